//! Puts a component into a registry.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use reigner::Error;
use reigner_core::config::ConfigError;
use reigner_core::env::Env;
use reigner_packages::{
    Artifact, Digest, MAX_COMPONENT_BYTES, OnConflict, Package, Reference, Registry, Signer, SigningKey,
};
use serde::Serialize;

use super::scratch::Scratch;
use super::{COMPONENT_FILE, embed};

/// A component that is fit to publish.
pub struct Release {
    artifact: Artifact,
    component: Vec<u8>,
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
    /// Whether the tag already held this component, or another build of its sources.
    pub unchanged: bool,
    /// The key that was given, which has signed it.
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
        let artifact = Artifact::new(bytes.clone(), &manifest).map_err(|cause| refuse(&cause))?;
        Ok(Self { artifact, component: bytes, name: manifest.name, version: manifest.version })
    }

    pub async fn publish(
        self,
        reference: Reference,
        on_conflict: OnConflict,
        key: Option<&SigningKey>,
        env: &Env,
    ) -> Result<Published, Error> {
        let registry = Registry::new(env);
        let (package, unchanged) = match registry.upload(&reference, &self.artifact, on_conflict).await {
            Ok(upload) => {
                if let Some(key) = key {
                    reigner_packages::sign(&registry, &reference, &upload.package, key).await?;
                }
                registry.release(&upload).await?;
                (upload.package, upload.was_published)
            }
            Err(conflict @ reigner_packages::Error::Exists { .. }) => {
                (self.earlier_build(&registry, &reference, key).await.ok_or(conflict)?, true)
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Published {
            reference,
            name: self.name,
            version: self.version,
            digest: package.digest,
            component: package.component,
            unchanged,
            signer: key.map(SigningKey::signer),
        })
    }

    /// The package at the tag, if it is another build of these sources, as when a release is retried on a new machine.
    /// Anyone who can push could claim that, so `key` never signs it, and must have signed it already.
    async fn earlier_build(
        &self,
        registry: &Registry,
        reference: &Reference,
        key: Option<&SigningKey>,
    ) -> Option<Package> {
        let package = registry.resolve(reference).await.ok()?;
        if let Some(key) = key {
            let found = reigner_packages::fetch(registry, reference, &package).await;
            if !found.signatures.has_one_by(key, reference, &package) {
                return None;
            }
        }
        let published = registry.download(reference, &package).await.ok()?;
        if !embed::have_same_sources(&self.component, &published) {
            return None;
        }
        tracing::info!("{reference} holds another build of the same sources. To replace it, add --force.");
        Some(package)
    }
}
