//! The compilers of each language: one file for each, and here what they share to find and run programs.
//!
//! A toolchain is `build(dir) -> Result<Built, Error>`, where `dir` is absolute and its `.reigner-sdk` is up to date.

mod c;
mod go;
mod js;
mod python;
mod rust;
mod shell;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use reigner::Error;
use serde::Deserialize;

use super::Language;
use super::build_table::ShellCommand;
use crate::program::is_program;

/// Where a plugin's own copies of its tools are. They are pinned, so they outrank `PATH`.
const LOCAL_FOLDERS: [&str; 3] = [".venv/bin", ".venv/Scripts", "node_modules/.bin"];
const INSTALL_LINKER: &str =
    "rustup target add wasm32-wasip2\n# Rust's toolchain carries it, as does wasi-sdk";

pub(super) struct Built {
    /// It has no manifest.
    pub component: Vec<u8>,
    /// The files that were read, and the folders where a new file would have been.
    pub inputs: Vec<PathBuf>,
    pub snapshot_of: Option<Snapshot>,
}

/// Says what a component is, if it is an interpreter's saved memory.
pub(super) struct Snapshot {
    /// Identifies the interpreter and its program, on any machine.
    pub program: String,
    /// A file of the installed toolchain that made it.
    pub toolchain: PathBuf,
}

/// What the build script of the Python or JavaScript SDK says of its work, as JSON.
#[derive(Deserialize)]
struct Report {
    exports: Vec<String>,
    inputs: Vec<PathBuf>,
    digest: String,
    /// The `package.json` of the JavaScript engine.
    #[serde(default)]
    engine: PathBuf,
}

/// What builds a folder.
pub(super) enum Toolchain {
    Sdk(Language),
    Shell(ShellCommand),
}

impl Toolchain {
    pub fn language(&self) -> Option<Language> {
        match self {
            Self::Sdk(language) => Some(*language),
            Self::Shell(_) => None,
        }
    }

    /// `declared` are the files that `[build]` names.
    pub async fn build(&self, dir: &Path, declared: &BTreeSet<PathBuf>) -> Result<Built, Error> {
        match self {
            Self::Shell(command) => shell::build(dir, command),
            Self::Sdk(Language::Rust) => rust::build(dir),
            Self::Sdk(Language::Python) => python::build(dir, declared).await,
            Self::Sdk(Language::Js) => js::build(dir),
            Self::Sdk(Language::Go) => go::build(dir),
            Self::Sdk(Language::C) => c::build(dir),
        }
    }
}

impl Report {
    fn read(path: &Path) -> Result<Self, Error> {
        serde_json::from_slice(&read(path)?).map_err(|error| Error::io(path, error.into()))
    }
}

/// Those directly in `dir`. They are sorted, so that the same files give the same component.
pub(super) fn files_with_extension(dir: &Path, extension: &str) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(dir).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut files: Vec<_> =
        entries.map_err(|error| Error::io(dir, error))?.iter().map(fs::DirEntry::path).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    Ok(files)
}

/// `wasm-component-ld`, which makes a component of a module for WASI preview 1.
fn component_linker(dir: &Path) -> Result<PathBuf, Error> {
    let found = find(dir, "wasm-component-ld").or_else(|| {
        let libraries = output(command(dir, &find(dir, "rustc")?).args(["--print", "target-libdir"])).ok()?;
        let linker = Path::new(libraries.trim()).with_file_name("bin").join("wasm-component-ld");
        Some(linker.with_extension(env::consts::EXE_EXTENSION)).filter(|linker| is_program(linker))
    });
    found.ok_or_else(|| missing("`wasm-component-ld`", INSTALL_LINKER))
}

/// What the rules of a makefile depend on, which is how cargo and clang list the files that they read.
fn prerequisites(dir: &Path, rules: &str) -> Vec<PathBuf> {
    // No path has a NUL, so one can stand for an escaped space while the list is split.
    let rules = rules.replace("\r\n", "\n").replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#");
    let lists = rules.lines().filter_map(|rule| Some(rule.split_once(": ")?.1));
    lists.flat_map(str::split_ascii_whitespace).map(|path| dir.join(path.replace('\0', " "))).collect()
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
