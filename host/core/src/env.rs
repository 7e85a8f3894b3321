//! The variables that a project runs under, and the machine-wide folders that they name.

use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::config::ConfigError;
use crate::dotenv;
use crate::files::read_text;

/// The process's variables, laid over a project's `.env`.
///
/// The process's own environment is never changed, so two projects in one program keep their keys apart.
#[derive(Clone, Default)]
pub struct Env {
    dotenv: BTreeMap<String, String>,
}

impl Env {
    /// Reads `.env` in `folder`, if there is one.
    pub fn load(folder: &Path) -> Result<Self, ConfigError> {
        let path = folder.join(".env");
        let text = match read_text(&path) {
            // Python's virtual environments often have this name.
            Err(error) if error.kind() == ErrorKind::NotFound || path.is_dir() => return Ok(Self::default()),
            other => other.map_err(|error| ConfigError::in_file(&path, error))?,
        };
        let dotenv = dotenv::parse(&text, |name| std::env::var(name).ok()).map_err(|fault| {
            ConfigError::new(format!("{}:{}: {}", path.display(), fault.line, fault.cause))
        })?;
        Ok(Self { dotenv })
    }

    /// A variable's value. An empty one counts as unset, as in a copied `.env.example`.
    pub fn get(&self, name: &str) -> Option<String> {
        let set = |value: &String| !value.trim().is_empty();
        std::env::var(name).ok().filter(set).or_else(|| self.dotenv.get(name).cloned().filter(set))
    }
}

/// Variables that stand in for a `.env` file.
impl<'a> FromIterator<(&'a str, &'a str)> for Env {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        Self { dotenv: pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect() }
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.dotenv.keys()).finish()
    }
}

/// `$REIGNER_HOME`, or `~/.reigner`.
pub fn home_dir() -> Result<PathBuf, ConfigError> {
    folder_from("REIGNER_HOME")
        .or_else(|| Some(dirs::home_dir()?.join(".reigner")))
        .ok_or_else(|| ConfigError::new("there is no home folder; set REIGNER_HOME"))
}

/// `reigner` in the user's cache folder.
///
/// It holds native code, so a project's `.env` has no say in where it is.
pub fn cache_dir() -> Result<PathBuf, ConfigError> {
    let base = folder_from("XDG_CACHE_HOME").or_else(dirs::cache_dir);
    Ok(base.ok_or_else(|| ConfigError::new("there is no cache folder; set XDG_CACHE_HOME"))?.join("reigner"))
}

fn folder_from(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// Resolves a path from a config file: `~` is the home folder, and a relative path starts at `root`.
pub fn resolve_path(root: &Path, path: &Path) -> PathBuf {
    let full = match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => root.join(path),
    };
    full.components().collect()
}
