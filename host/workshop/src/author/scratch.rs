//! Runs a component that belongs to no project.

use std::path::Path;

use reigner::Error;
use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::env::cache_dir;
use reigner_sandbox::{Inspection, Sandbox, Services};
use tempfile::TempDir;

use super::COMPONENT_FILE;

pub(super) fn sandbox_at(root: &Path) -> Result<Sandbox, ConfigError> {
    Ok(Sandbox::for_author(cache_dir()?, Services { root: root.to_owned(), ..Services::default() }))
}

/// A project that holds only a component. What the sandbox keeps for a project goes away with it.
pub(super) struct Scratch(TempDir);

impl Scratch {
    pub fn holding(component: &[u8]) -> Result<Self, Error> {
        let folder = TempDir::new().map_err(|error| Error::io(&std::env::temp_dir(), error))?;
        crate::template::write(&folder.path().join(COMPONENT_FILE), component)?;
        Ok(Self(folder))
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn sandbox(&self) -> Result<Sandbox, ConfigError> {
        sandbox_at(self.root())
    }

    pub fn entry(&self) -> PluginEntry {
        PluginRef::Path(COMPONENT_FILE.into()).into()
    }

    /// [`Self::inspect`], with the digest that publishing would give it.
    pub fn describe(&self, shown: &Path) -> Result<Inspection, Error> {
        let plugin = self.inspect(shown)?;
        let digest = reigner_supply::describe(&self.sandbox()?, &self.entry(), None)?.digest;
        Ok(Inspection { digest, ..plugin })
    }

    /// Errors and the result call the component `shown`.
    pub fn inspect(&self, shown: &Path) -> Result<Inspection, Error> {
        let reference = shown.display().to_string();
        match self.sandbox()?.inspect(&self.entry(), None) {
            Ok(inspection) => Ok(Inspection { reference, ..inspection }),
            Err(error) => Err(Error::Usage(error.to_string().replacen(COMPONENT_FILE, &reference, 1))),
        }
    }
}
