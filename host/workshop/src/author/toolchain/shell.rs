//! Builds a plugin with the command that its `plugin.toml` names.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use reigner::Error;

use super::{Built, LOCAL_FOLDERS, command, run};
use crate::author::build_table::ShellCommand;

const PREVIOUS_OUTPUT: &str = ".reigner-previous.wasm";

pub(super) fn build(dir: &Path, ShellCommand { line, output }: &ShellCommand) -> Result<Built, Error> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders =
        LOCAL_FOLDERS.map(|folder| dir.join(folder)).into_iter().chain(env::split_paths(&inherited));
    // A folder whose name has the separator in it cannot be on the path.
    let path = env::join_paths(folders).unwrap_or_else(|_| inherited.clone());
    tracing::info!("Running {}", line.trim());

    // An earlier output is moved aside, so that it cannot pass for the result of a command that writes somewhere else.
    let output = dir.join(output);
    let aside = output.with_file_name(PREVIOUS_OUTPUT);
    let was_moved = output.is_file() && fs::rename(&output, &aside).is_ok();
    let ran = run(shell(dir, line).env("PATH", path));
    let written = fs::read(&output);
    if was_moved {
        // The command may have removed the folder, and the earlier output with it.
        let _ = if written.is_ok() { fs::remove_file(&aside) } else { fs::rename(&aside, &output) };
    }
    ran?;
    let component = written.map_err(|error| {
        Error::Failed(format!(
            "{}: {error}. The build command succeeded, so check `output` in plugin.toml.",
            output.display()
        ))
    })?;
    Ok(Built { component, inputs: Vec::new(), snapshot_of: None })
}

/// A script of several lines stops at the first that fails.
#[cfg(not(windows))]
fn shell(dir: &Path, line: &str) -> Command {
    let mut shell = command(dir, Path::new("/bin/sh"));
    shell.args(["-e", "-c", &line.replace("\r\n", "\n")]);
    shell
}

#[cfg(windows)]
fn shell(dir: &Path, line: &str) -> Command {
    let mut shell = command(dir, Path::new("cmd"));
    let lines: Vec<_> = line.lines().filter(|line| !line.trim().is_empty()).collect();
    std::os::windows::process::CommandExt::raw_arg(
        shell.args(["/S", "/C"]),
        format!("\"{}\"", lines.join(" && ")),
    );
    shell
}
