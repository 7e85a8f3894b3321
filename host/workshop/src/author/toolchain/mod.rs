//! The compilers of each language: one file for each, and here what they share to find and run programs.
//!
//! A toolchain is `build(dir) -> Result<Vec<u8>, Error>`. `dir` is absolute, its `.reigner-sdk` is up to date, and
//! the result is a component with no manifest.

mod c;
mod js;
mod python;
mod rust;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use reigner::Error;

use super::Language;

/// Where a plugin's own copies of its tools are. They are pinned, so they outrank `PATH`.
const LOCAL_FOLDERS: [&str; 3] = [".venv/bin", ".venv/Scripts", "node_modules/.bin"];

pub(super) fn build(language: Language, dir: &Path) -> Result<Vec<u8>, Error> {
    match language {
        Language::Rust => rust::build(dir),
        Language::Python => python::build(dir),
        Language::Js => js::build(dir),
        Language::C => c::build(dir),
    }
}

/// Looks for a program in the plugin's folder, then on `PATH`.
fn find(dir: &Path, name: &str) -> Option<PathBuf> {
    crate::program::find(name, LOCAL_FOLDERS.map(|folder| dir.join(folder)))
}

/// The program `name`, set to run in `dir`. `install` is the command that installs it, for when it is missing.
fn program(dir: &Path, name: &str, install: &str) -> Result<Command, Error> {
    let path = find(dir, name).ok_or_else(|| missing(&format!("`{name}`"), install))?;
    Ok(command(dir, &path))
}

/// The program at `path`, set to run in `dir`.
fn command(dir: &Path, path: &Path) -> Command {
    let mut command = Command::new(path);
    command.current_dir(dir).stdin(Stdio::null());
    command
}

/// `what` is not installed. `install` may be several lines.
fn missing(what: &str, install: &str) -> Error {
    let install = install.replace('\n', "\n      ");
    Error::Usage(format!(
        "building this plugin needs {what}, which was not found. To install it:\n\n      {install}"
    ))
}

/// Runs `command` with all of its output on stderr, since stdout is for reigner's own result.
fn run(command: &mut Command) -> Result<(), Error> {
    output(command.stdout(io::stderr())).map(drop)
}

/// Runs `command` and returns its stdout. Its stderr is the user's.
fn output(command: &mut Command) -> Result<String, Error> {
    tracing::debug!(target: "plugins", "running {command:?}");
    let path = PathBuf::from(command.get_program());
    let name = path.file_stem().unwrap_or_default().display();
    let output = command.stderr(Stdio::inherit()).output();
    let output =
        output.map_err(|error| Error::Failed(format!("{} cannot be run: {error}", path.display())))?;
    if !output.status.success() {
        let status = output.status;
        return Err(Error::Failed(format!("`{name}` failed ({status}). Its messages are above.")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Reads what a compiler wrote.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| Error::io(path, error))
}
