//! Puts a component into a registry.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use reigner::Error;
use reigner_core::config::ConfigError;
use reigner_core::env::Env;
use reigner_packages::{
    Artifact, Digest, MAX_COMPONENT_BYTES, OnConflict, Reference, Registry, Signer, SigningKey,
};
use serde::Serialize;

use super::{COMPONENT_FILE, Scratch};

/// A component that is fit to publish.
pub struct Release {
    artifact: Artifact,
    name: String,
    version: String,
}

#[derive(Debug, Serialize)]
pub struct Published {
    pub reference: Reference,
    pub name: String,
    pub version: String,
    /// Of the OCI manifest, as a lock pins it.
    pub digest: Digest,
    /// Of the file.
    pub component: Digest,
    /// Whether the tag already held this component.
    pub unchanged: bool,
    /// The key that it was signed with just now.
    pub signer: Option<Signer>,
}

impl Release {
    /// Reads a component, or the one in a plugin's folder. Nothing is compiled or run.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() { &path.join(COMPONENT_FILE) } else { path };
        let refuse = |cause: &str| ConfigError::in_file(path, cause);
        let unreadable =
            |error| refuse(&format!("{error}. Name the .wasm file that `reigner plugin build` wrote."));
        let mut file = File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > MAX_COMPONENT_BYTES {
            let limit = MAX_COMPONENT_BYTES >> 20;
            return Err(refuse(&format!("it is larger than {limit} MB, the limit for a plugin")).into());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unreadable)?;

        let plugin = Scratch::holding(&bytes)?.inspect(path)?;
        let manifest = plugin.manifest.ok_or_else(|| {
            refuse(
                "a published plugin needs a manifest, so that its users can see what it asks for\n  Build it with \
                 `reigner plugin build`, or add one with `reigner plugin pack`.",
            )
        })?;
        if plugin.exports.is_empty() {
            let cause = "it exports no tool, skill, hook, loader or extractor, so no project could use it";
            return Err(refuse(cause).into());
        }
        let artifact = Artifact::new(bytes, &manifest).map_err(|cause| refuse(&cause))?;
        Ok(Self { artifact, name: manifest.name, version: manifest.version })
    }

    pub async fn publish(
        self,
        reference: Reference,
        on_conflict: OnConflict,
        key: Option<&SigningKey>,
        env: &Env,
    ) -> Result<Published, Error> {
        let registry = Registry::new(env);
        let upload = registry.upload(&reference, &self.artifact, on_conflict).await?;
        if let Some(key) = key {
            reigner_packages::sign(&registry, &reference, &upload.package, key).await?;
        }
        registry.release(&upload).await?;
        Ok(Published {
            reference,
            name: self.name,
            version: self.version,
            digest: upload.package.digest,
            component: upload.package.component,
            unchanged: upload.was_published,
            signer: key.map(SigningKey::signer),
        })
    }
}
