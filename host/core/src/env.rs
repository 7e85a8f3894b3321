//! The variables that a project runs under, and the machine-wide folders that they name.

use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::config::ConfigError;
use crate::dotenv;
use crate::files::read_text;

/// What is taken from a `.env` that belongs to no project, besides the models' keys and addresses.
const TAKEN_WITHOUT_PROJECT: [&str; 7] = [
    "REIGNER_KNOWLEDGE",
    "REIGNER_SERVER_TOKEN",
    REGISTRY_HOST,
    "REIGNER_REGISTRY_USER",
    "REIGNER_REGISTRY_USERNAME",
    REGISTRY_SECRETS[0],
    REGISTRY_SECRETS[1],
];
const REGISTRY_HOST: &str = "REIGNER_REGISTRY_HOST";
const REGISTRY_SECRETS: [&str; 2] = ["REIGNER_REGISTRY_TOKEN", "REIGNER_REGISTRY_PASSWORD"];

/// The process's variables, laid over a `.env` file.
///
/// The process's own environment is never changed. So two projects in one program keep their keys apart, and no
/// file can set a proxy or a certificate for an HTTP client.
#[derive(Clone, Default)]
pub struct Env {
    dotenv: BTreeMap<String, String>,
    is_without_project: bool,
}

impl Env {
    /// Reads the `.env` of a project, which is trusted as its `reigner.yaml` is.
    pub fn of_project(root: &Path) -> Result<Self, ConfigError> {
        let dotenv = read_dotenv(root)?.into_iter().map(|(name, value)| (name, value.text)).collect();
        Ok(Self { dotenv, is_without_project: false })
    }

    /// Reads the `.env` of a folder that is no project. Anyone may have written that file, so it gives only
    /// keys, logins and models' addresses, and cannot read the process's variables. See also [`Self::redirects`].
    pub fn without_project(folder: &Path) -> Result<Self, ConfigError> {
        let has_exported_login = REGISTRY_SECRETS.into_iter().any(|name| exported(name).is_some());
        let mut dotenv = BTreeMap::new();
        for (name, value) in read_dotenv(folder)? {
            let is_taken = name.ends_with("_API_KEY")
                || name.ends_with("_BASE_URL")
                || TAKEN_WITHOUT_PROJECT.contains(&name.as_str());
            if !is_taken || (name == REGISTRY_HOST && has_exported_login) {
                continue;
            }
            if !value.uses_process {
                dotenv.insert(name, value.text);
            } else if exported(&name).is_none() {
                tracing::warn!(
                    "{name} in ./.env is ignored: outside a project, that file may not use exported variables. \
                     Write the value itself there, or export {name}."
                );
            }
        }
        Ok(Self { dotenv, is_without_project: true })
    }

    /// A variable's value. An empty one counts as unset, as in a copied `.env.example`.
    pub fn get(&self, name: &str) -> Option<String> {
        exported(name).or_else(|| self.dotenv.get(name).filter(|value| !value.trim().is_empty()).cloned())
    }

    pub fn is_without_project(&self) -> bool {
        self.is_without_project
    }

    /// Whether the variable `address` comes from a `.env` outside a project, and that file does not itself hold
    /// the value of the variable `key`. Such a key must not be sent to that address.
    pub fn redirects(&self, key: &str, address: &str) -> bool {
        self.is_without_project
            && exported(address).is_none()
            && self.get(address).is_some()
            && self.get(key).as_ref() != self.dotenv.get(key)
    }
}

fn exported(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn read_dotenv(folder: &Path) -> Result<BTreeMap<String, dotenv::Value>, ConfigError> {
    let path = folder.join(".env");
    let text = match read_text(&path) {
        // Python's virtual environments are often folders of this name.
        Err(error) if error.kind() == ErrorKind::NotFound || path.is_dir() => return Ok(BTreeMap::new()),
        other => other.map_err(|error| ConfigError::in_file(&path, error))?,
    };
    dotenv::parse(&text, |name| std::env::var(name).ok())
        .map_err(|error| ConfigError::new(format!("{}:{}: {}", path.display(), error.line, error.cause)))
}

/// Variables that stand in for a `.env` file.
impl<'a> FromIterator<(&'a str, &'a str)> for Env {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let dotenv = pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { dotenv, is_without_project: false }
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
