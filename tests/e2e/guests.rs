//! The components in `tests/guests`, built once for each run of the tests.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const TARGET: &str = "wasm32-wasip2";
/// Those of the bundled plugins, so that their dependencies are not built twice.
pub const RUSTFLAGS: &str = "-Ctarget-feature=+simd128";

/// The component that the package `name` builds. It has no manifest.
pub fn component(name: &str) -> Vec<u8> {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(build);
    std::fs::read(BUILT.join(format!("{}.wasm", name.replace('-', "_")))).unwrap()
}

/// `component`, with a `plugin.toml` appended as a custom section.
pub fn with_manifest(component: Vec<u8>, manifest: &str) -> Vec<u8> {
    with_section(component, "reigner-plugin", manifest)
}

pub fn with_section(mut component: Vec<u8>, name: &str, text: &str) -> Vec<u8> {
    let body = [&[name.len() as u8], name.as_bytes(), text.as_bytes()].concat();
    assert!(body.len() < 1 << 14, "the size must fit two bytes of LEB128");
    component.extend([0, body.len() as u8 | 0x80, (body.len() >> 7) as u8]);
    component.extend(body);
    component
}

fn build() -> PathBuf {
    // Where the bundled plugins were built, so the SDK's macros are already there.
    let target_dir = Path::new(env!("CARGO_BIN_EXE_reigner")).with_file_name("guests");
    let output = Command::new(env!("CARGO"))
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/guests"))
        .args(["build", "--release", "--locked", "--target", TARGET])
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    target_dir.join(TARGET).join("release")
}
