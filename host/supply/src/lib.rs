//! Takes a plugin from a registry to the sandbox, checked against the lock file. Internal.
//!
//! A run and the `reigner plugin` commands both go through it, so they cannot disagree on which bytes may run.

mod supply;

use std::path::PathBuf;

use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_packages::{Artifact, Reference};
use reigner_sandbox::{Export, Inspection, Sandbox};

pub use crate::supply::{Fetched, Supply, mismatch};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Packages(#[from] reigner_packages::Error),
    /// The text is the whole message.
    #[error("{0}")]
    Failed(String),
}

/// One plugin entry of the config or of a pipeline.
pub struct Listing {
    /// The file that has the entry.
    pub file: PathBuf,
    /// What the entry lists the plugin as.
    pub export: Export,
    /// The entry as it is written.
    pub entry: PluginEntry,
    /// `None` unless the plugin comes from a registry.
    pub remote: Option<Reference>,
}

/// [`Sandbox::inspect`], with the digest that publishing a file or a bundled plugin would give it. That reads the
/// whole component, so a run does without it. A registry plugin's digest is in its pin.
pub fn describe(
    sandbox: &Sandbox,
    entry: &PluginEntry,
    export: Option<Export>,
) -> Result<Inspection, ConfigError> {
    let mut plugin = sandbox.inspect(entry, export)?;
    if !matches!(entry.reference, PluginRef::Oci(_)) {
        let digest = Artifact::digest_of(sandbox.read(&entry.reference)?, plugin.manifest.as_ref());
        plugin.digest = digest.ok().map(|digest| digest.to_string());
    }
    Ok(plugin)
}

/// The registry reference that an entry has, or `None` if the plugin is bundled or a file.
pub fn remote(reference: &PluginRef) -> Result<Option<Reference>, reigner_packages::Error> {
    match reference {
        PluginRef::Oci(text) => Ok(Some(text.parse()?)),
        _ => Ok(None),
    }
}

/// `reference` as an entry has it.
pub fn written(reference: &Reference) -> PluginRef {
    PluginRef::Oci(reference.to_string().trim_start_matches("oci://").to_owned())
}
