//! Publishes a component in two steps, so that it can be signed before its tag shows it to anyone.

use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;

use crate::{Artifact, Digest, Error, Package, Reference, Registry, Result};

/// What to do when the tag already points to another component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Refuse,
    Replace,
}

/// A package that is in the registry, though its tag may not point to it yet.
#[must_use = "nothing is published until `Registry::release`"]
pub struct Upload {
    pub package: Package,
    /// Whether the tag already pointed to this component.
    pub was_published: bool,
    reference: Reference,
}

impl Registry {
    /// Uploads `artifact`, and leaves the tag alone.
    pub async fn upload(
        &self,
        reference: &Reference,
        artifact: &Artifact,
        on_conflict: OnConflict,
    ) -> Result<Upload> {
        if reference.digest().is_some() {
            return Err(Error::Invalid(format!(
                "cannot publish to {reference}: a digest comes from the content\n  Name a tag alone, as in \
                 oci://{}:1.0.0",
                reference.name()
            )));
        }
        let upload = |package, was_published| Upload { package, was_published, reference: reference.clone() };
        match self.published(reference, artifact, on_conflict).await {
            Ok(Some(package)) => return Ok(upload(package, true)),
            // Some registries refuse to be asked about a repository until an upload has made it.
            Ok(None) | Err(Error::Refused { .. }) => {}
            Err(error) => return Err(error),
        }
        self.put_blob(reference, &artifact.config).await?;
        self.put_blob(reference, &artifact.component).await?;
        // Registries cannot set a tag only if it is free, so look again as late as possible.
        Ok(match self.published(reference, artifact, on_conflict).await? {
            Some(package) => upload(package, true),
            None => upload(artifact.package.clone(), false),
        })
    }

    /// Points the tag at the upload.
    pub async fn release(&self, upload: &Upload) -> Result<()> {
        if upload.was_published {
            return Ok(());
        }
        let reference = &upload.reference;
        match self.put_manifest(reference, OCI_IMAGE_MEDIA_TYPE, &upload.package.manifest).await {
            Err(error) if error.may_be_immutable_tag() && self.manifest(reference).await?.is_some() => {
                Err(Error::Immutable { reference: reference.to_string() })
            }
            outcome => outcome,
        }
    }

    /// The package at the tag, if that holds the same component, whichever tool put it there.
    async fn published(
        &self,
        reference: &Reference,
        artifact: &Artifact,
        on_conflict: OnConflict,
    ) -> Result<Option<Package>> {
        let Some(manifest) = self.manifest(reference).await? else { return Ok(None) };
        let existing = Digest::of(&manifest);
        match Package::parse(manifest) {
            Ok(package) if package.component == artifact.package.component => Ok(Some(package)),
            _ if on_conflict == OnConflict::Replace => Ok(None),
            _ => Err(Error::Exists { reference: reference.to_string(), existing }),
        }
    }
}
