//! Builds a Rust plugin with cargo.

use std::path::{Path, PathBuf};

use reigner::Error;
use serde::Deserialize;

use super::{missing, output, program, read};

const TARGET: &str = "wasm32-wasip2";
const INSTALL_RUST: &str = if cfg!(windows) {
    "winget install Rustlang.Rustup\nrustup target add wasm32-wasip2"
} else {
    "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh\nrustup target add wasm32-wasip2"
};

/// The part of cargo's `compiler-artifact` message that says what was built, and where.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

pub(super) fn build(dir: &Path) -> Result<Vec<u8>, Error> {
    let mut cargo = program(dir, "cargo", INSTALL_RUST)?;
    require_target(dir)?;
    cargo.args(["build", "--release", "--lib", "--target", TARGET]);
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;

    // Only cargo knows the target folder, which a variable or any of its config files may move.
    let manifest = dir.join("Cargo.toml");
    let component = messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path.canonicalize().ok() == manifest.canonicalize().ok())
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    read(&component.ok_or_else(|| {
        Error::Usage(format!(
            "{} builds no component. Add `crate-type = [\"cdylib\"]` under `[lib]`.",
            manifest.display()
        ))
    })?)
}

/// Asked in `dir`, where a `rust-toolchain.toml` may choose another toolchain.
fn require_target(dir: &Path) -> Result<(), Error> {
    let mut rustc = program(dir, "rustc", INSTALL_RUST)?;
    let libraries = output(rustc.args(["--print", "target-libdir", "--target", TARGET]))?;
    if Path::new(libraries.trim()).is_dir() {
        return Ok(());
    }
    Err(missing(&format!("Rust's {TARGET} target"), &format!("rustup target add {TARGET}")))
}
