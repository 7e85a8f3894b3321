//! Builds a Python plugin with componentize-py, through the SDK's own build script.

use std::fs;
use std::path::Path;

use reigner::Error;

use super::{find, missing, program, read, run};

/// The SDK is written against the bindings that this version generates.
const REQUIREMENT: &str = "componentize-py==0.25.1";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PIP: &str = if cfg!(windows) { r".venv\Scripts\pip" } else { ".venv/bin/pip" };
const INSTALL_PYTHON: &str = if cfg!(windows) {
    "winget install Python.Python.3.13"
} else if cfg!(target_os = "macos") {
    "brew install python"
} else {
    "sudo apt-get install python3 python3-venv"
};

pub(super) fn build(dir: &Path) -> Result<Vec<u8>, Error> {
    let componentize = find(dir, "componentize-py").ok_or_else(|| {
        let install = format!("{PYTHON} -m venv .venv\n{PIP} install {REQUIREMENT}");
        missing("`componentize-py`", &format!("cd \"{}\"\n{install}", dir.display()))
    })?;
    let sdk = dir.join(".reigner-sdk");
    let component = sdk.join("python.wasm");
    // The script imports the plugin to learn its exports, so it runs in the Python that sees the plugin's packages.
    let mut python = program(dir, PYTHON, INSTALL_PYTHON)?;
    run(python.arg("-B").arg(sdk.join("guest-sdk/python/build.py")).arg(componentize).arg(&component))?;
    let bytes = read(&component)?;
    fs::remove_file(&component).map_err(|error| Error::io(&component, error))?;
    Ok(bytes)
}
