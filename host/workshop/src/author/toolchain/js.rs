//! Builds a JavaScript or TypeScript plugin with the SDK's own build script, which finds its npm packages.

use std::path::Path;
use std::process::Stdio;

use reigner::Error;

use super::{Built, Report, Snapshot, missing, program, read};
use crate::author::sdk;

/// The script's exit code when what it printed is the command that installs its packages.
const PACKAGES_MISSING: i32 = 2;
const INSTALL_NODE: &str = if cfg!(windows) {
    "winget install OpenJS.NodeJS.LTS"
} else if cfg!(target_os = "macos") {
    "brew install node"
} else {
    "sudo snap install node --classic --channel=22"
};

pub(super) fn build(dir: &Path) -> Result<Built, Error> {
    let sdk = dir.join(sdk::FOLDER);
    let component = sdk.join("component.wasm");
    let report = sdk.join("report.json");
    let mut node = program(dir, "node", INSTALL_NODE)?;
    node.arg(sdk.join("guest-sdk/js/build/main.js")).arg(dir).arg(&component).arg(&report);
    let done = node.stderr(Stdio::inherit()).output();
    let done = done.map_err(|error| Error::Failed(format!("`node` cannot be run: {error}")))?;
    match done.status.code() {
        Some(0) => {
            let Report { inputs, digest, engine, .. } = Report::read(&report)?;
            let snapshot = Snapshot { program: digest, toolchain: engine };
            Ok(Built { component: read(&component)?, inputs, snapshot_of: Some(snapshot) })
        }
        Some(PACKAGES_MISSING) => {
            let install = String::from_utf8_lossy(&done.stdout);
            Err(missing("its npm toolchain", &format!("cd \"{}\"\n{}", dir.display(), install.trim())))
        }
        _ => Err(Error::Failed(format!("{} was not built. The cause is above.", dir.display()))),
    }
}
