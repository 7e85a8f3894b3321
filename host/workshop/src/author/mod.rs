//! What a plugin's author does: make a project, build it, test it, and pack, inspect or publish a component.
//!
//! None of it needs a reigner project.

mod build;
mod build_cache;
mod build_table;
mod embed;
mod inputs;
mod new;
mod publish;
mod scratch;
mod sdk;
mod testing;
mod toolchain;

use std::path::{Component, Path, PathBuf};

use reigner::Error;
use reigner_core::config::PluginRef;
use reigner_sandbox::{Export, Inspection};

pub use self::build::{Reuse, before_publish, build, pack};
pub use self::new::{Created, create};
pub use self::publish::{Published, Release};
pub use self::sdk::write_interface;
pub use self::testing::{Mismatch, Suite, Verdict, Watch};

const COMPONENT_FILE: &str = "plugin.wasm";
const MANIFEST_FILE: &str = "plugin.toml";
const TEST_FILE: &str = "plugin.test.yaml";

reigner_core::keywords! {
    /// What a plugin is written in, by the name of its folder in `guest-sdk/`.
    pub enum Language {
        Rust = "rust",
        Python = "python",
        Js = "js",
        Go = "go",
        C = "c",
    }
}

reigner_core::keywords! {
    /// A template, which has one export.
    pub enum Kind {
        Tool = "tool",
        Skill = "skill",
        Hook = "hook",
        Loader = "loader",
        Extractor = "extractor",
    }
}

impl Language {
    /// The files that tell a project's language. Sources come first, since any project may keep a linter's
    /// settings in `package.json` or `pyproject.toml`.
    const MARKERS: [(&str, Self); 6] = [
        ("Cargo.toml", Self::Rust),
        ("plugin.py", Self::Python),
        ("plugin.c", Self::C),
        ("plugin.go", Self::Go),
        ("package.json", Self::Js),
        ("pyproject.toml", Self::Python),
    ];

    fn of(dir: &Path) -> Option<Self> {
        Self::MARKERS.into_iter().find(|(file, _)| dir.join(file).is_file()).map(|(_, language)| language)
    }
}

impl Kind {
    fn export(self) -> Export {
        match self {
            Self::Tool => Export::Tools,
            Self::Skill => Export::Skills,
            Self::Hook => Export::Hooks,
            Self::Loader => Export::Loader,
            Self::Extractor => Export::Extractor,
        }
    }
}

/// What a command's argument names. A plugin's folder stands for its component, and `oci://` may be left out.
pub(crate) fn reference(plugin: &str) -> Result<PluginRef, Error> {
    let path = Path::new(plugin);
    let is_host =
        |first: &str| !first.starts_with('.') && (first == "localhost" || first.contains(['.', ':']));
    if path.is_file() {
        Ok(PluginRef::Path(path.to_owned()))
    } else if path.join(COMPONENT_FILE).is_file() {
        Ok(PluginRef::Path(path.join(COMPONENT_FILE)))
    } else if plugin.split_once('/').is_some_and(|(first, _)| is_host(first))
        && !(plugin.contains("://") || path.is_absolute() || plugin.to_ascii_lowercase().ends_with(".wasm"))
    {
        Ok(PluginRef::Oci(plugin.trim().to_owned()))
    } else {
        plugin.parse().map_err(Error::Usage)
    }
}

/// Describes a file or a bundled plugin without compiling or running it.
pub(crate) fn inspect(reference: PluginRef) -> Result<Inspection, Error> {
    Ok(reigner_supply::describe(&scratch::sandbox_at(Path::new("."))?, &reference.into(), None)?)
}

/// The full path of a plugin's folder. Links are kept, because compilers refuse Windows' canonical paths.
fn folder(dir: &Path) -> Result<PathBuf, Error> {
    if !dir.is_dir() {
        return Err(Error::Usage(format!(
            "{} is not a folder. Name a plugin's folder, or make one with `reigner plugin new`.",
            dir.display()
        )));
    }
    std::path::absolute(dir).map_err(|error| Error::io(dir, error))
}

/// Whether `path` stays inside any folder that it is joined to.
fn is_below(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}
