//! Builds a Rust plugin with cargo.

use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_preflight::TARGET;
use serde::Deserialize;

use super::{Built, missing, output, prerequisites, program, read};

/// Cargo also looks for these in the folders above a package.
const SETTINGS: [&str; 3] = ["Cargo.toml", "Cargo.lock", "rust-toolchain.toml"];
const INSTALL_RUST: &str = if cfg!(windows) {
    "winget install Rustlang.Rustup\nrustup target add wasm32-wasip2"
} else {
    "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh\nrustup target add wasm32-wasip2"
};

/// The part of cargo's `compiler-artifact` message that says what was built, and where.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

pub(super) fn build(dir: &Path) -> Result<Built, Error> {
    let mut cargo = program(dir, "cargo", INSTALL_RUST)?;
    require_target(dir)?;
    cargo.args(["build", "--release", "--lib", "--target", TARGET]);
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;

    // Only cargo knows the target folder, which a variable or any of its config files may move.
    let manifest = dir.join("Cargo.toml");
    let artifacts: Vec<Artifact> =
        messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let component = artifacts
        .iter()
        .filter(|artifact| artifact.manifest_path.canonicalize().ok() == manifest.canonicalize().ok())
        .flat_map(|artifact| &artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    let component = component.ok_or_else(|| {
        Error::Usage(format!(
            "{} builds no component. Add `crate-type = [\"cdylib\"]` under `[lib]`.",
            manifest.display()
        ))
    })?;

    let mut inputs = prerequisites(dir, &String::from_utf8_lossy(&read(&component.with_extension("d"))?));
    let local = artifacts.iter().filter(|artifact| artifact.package_id.contains("path+file:"));
    inputs.extend(local.map(|artifact| artifact.manifest_path.clone()));
    let settings = dir.ancestors().flat_map(|folder| SETTINGS.map(|name| folder.join(name)));
    inputs.extend(settings.chain([dir.join(".cargo/config.toml")]).filter(|file| file.is_file()));
    Ok(Built { component: read(component)?, inputs, snapshot_of: None })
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
