//! Builds a Python plugin in two stages.
//!
//! componentize-py makes an interpreter that has the SDK and the standard library loaded. That is slow, so it is kept
//! for every plugin with the same toolchain and exports. Each build then imports the plugin there, and saves the memory
//! again.

mod snapshot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use reigner::Error;
use serde_json::json;
use tempfile::TempDir;

use super::{Built, Report, Snapshot, command, find, missing, output, program, read, run};
use crate::author::scratch::Scratch;
use crate::author::{Language, build_cache, sdk};
use crate::template;

/// The function that `_guest/start.py` leaves in `sys`, as a C string.
const LOAD_PLUGIN: &str = "reigner_load_plugin\0";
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

pub(super) async fn build(dir: &Path, declared: &BTreeSet<PathBuf>) -> Result<Built, Error> {
    let componentize = find(dir, "componentize-py").ok_or_else(|| {
        let install = format!("{PYTHON} -m venv .venv\n{PIP} install {REQUIREMENT}");
        missing("`componentize-py`", &format!("cd \"{}\"\n{install}", dir.display()))
    })?;
    let work = TempDir::new().map_err(|error| Error::io(&std::env::temp_dir(), error))?;
    let work = work.path();

    let declared: Vec<_> = declared.iter().map(|path| path.to_string_lossy()).collect();
    template::write(&work.join("declared.json"), json!(declared).to_string().as_bytes())?;
    run(script(dir)?.arg("pack").arg(work))?;
    let Report { exports, inputs, digest, .. } = Report::read(&work.join("report.json"))?;

    let version = output(command(dir, &componentize).arg("--version"))?.trim().to_owned();
    let interpreter = interpreter(dir, &componentize, &version, &exports, work)?;
    let component = load_plugin(&interpreter, read(&work.join("plugin.pack"))?).await?;
    let snapshot = Snapshot { program: format!("{version} {digest}"), toolchain: componentize };
    Ok(Built { component, inputs, snapshot_of: Some(snapshot) })
}

/// The SDK's build script. It imports the plugin, so it runs in the Python that sees the plugin's packages.
fn script(dir: &Path) -> Result<Command, Error> {
    let mut python = program(dir, PYTHON, INSTALL_PYTHON)?;
    python.arg("-B").arg(dir.join(sdk::FOLDER).join("guest-sdk/python/build.py"));
    Ok(python)
}

fn interpreter(
    dir: &Path,
    componentize: &Path,
    version: &str,
    exports: &[String],
    work: &Path,
) -> Result<Vec<u8>, Error> {
    let key = build_cache::Key::new(
        componentize,
        &json!([sdk::digest(Language::Python), version, exports]).to_string(),
    );
    if let Some(interpreter) = build_cache::get(&key) {
        return Ok(interpreter);
    }
    tracing::info!(
        "Preparing a Python interpreter with componentize-py. This takes about half a minute, once."
    );
    let path = work.join("interpreter.wasm");
    run(script(dir)?.arg("interpreter").arg(componentize).arg(&path).args(exports))?;
    let interpreter = read(&path)?;
    build_cache::put(&key, &interpreter);
    Ok(interpreter)
}

/// Runs the plugin's top-level code in the sandbox, and returns a component that starts from the result.
async fn load_plugin(interpreter: &[u8], pack: Vec<u8>) -> Result<Vec<u8>, Error> {
    let unusable = |cause| {
        Error::Failed(format!(
            "the interpreter that componentize-py made cannot be used: {cause}. Install {REQUIREMENT}."
        ))
    };
    tracing::info!("Importing plugin.py in the sandbox");
    let scratch = Scratch::holding(&snapshot::with_entry_point(interpreter).map_err(unusable)?)?;
    let memory = scratch.sandbox()?.snapshot(&scratch.entry(), LOAD_PLUGIN, pack).await;
    let memory = memory.map_err(|failure| Error::Failed(format!("plugin.py cannot be built: {failure}")))?;
    snapshot::with_memory(interpreter, &memory).map_err(unusable)
}
