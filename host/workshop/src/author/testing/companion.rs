//! Another plugin that takes part in a case: a loader that feeds the extractor, or an extractor that the loader feeds.

use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::env::resolve_path;
use reigner_core::manifest::Requests;
use serde::Deserialize;

use crate::author::build;
use crate::author::scratch::Scratch;
use crate::template;

/// As a pipeline writes it, except that a path may be a plugin's folder.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(super) struct Companion(pub PluginEntry);

/// A companion that the scratch project can run.
pub(super) struct Installed {
    pub reference: PluginRef,
    pub requests: Requests,
}

impl Companion {
    /// Where it is, unless it is bundled. `dir` is the folder of the plugin under test.
    pub fn path(&self, dir: &Path) -> Option<PathBuf> {
        match &self.0.reference {
            PluginRef::Path(path) => Some(resolve_path(dir, path)),
            PluginRef::Name(_) | PluginRef::Oci(_) => None,
        }
    }

    /// Builds it if it has changed, and copies it into `scratch` as the file `name`.
    pub async fn install(&self, dir: &Path, scratch: &Scratch, name: &str) -> Result<Installed, Error> {
        let mut reference = self.0.reference.clone();
        if let Some(path) = self.path(dir) {
            let component = if path.is_dir() {
                build::current(&path).await?
            } else {
                fs::read(&path).map_err(|error| ConfigError::in_file(&path, error))?
            };
            template::write(&scratch.root().join(name), &component)?;
            reference = PluginRef::Path(name.into());
        }
        let plugin = scratch.sandbox()?.inspect(&reference.clone().into(), None);
        let plugin = plugin.map_err(|error| self.named(&reference, &error))?;
        Ok(Installed { reference, requests: plugin.requested.unwrap_or_default() })
    }

    /// An error of the sandbox's, with the reference that the test file has in place of the one in the scratch project.
    fn named(&self, installed: &PluginRef, error: &ConfigError) -> Error {
        Error::Usage(error.to_string().replacen(&installed.to_string(), &self.0.reference.to_string(), 1))
    }
}
