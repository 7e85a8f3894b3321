//! Manifests that refer to a package, such as signatures.
//!
//! A registry lists them itself if it has the referrers API. Otherwise clients keep an index under the tag
//! `sha256-DIGEST`. Where that tag cannot be changed, reigner continues the index under `sha256-DIGEST.2` and so on.

use oci_client::manifest::{
    ImageIndexEntry, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciImageIndex, OciImageManifest,
};
use serde_json::json;

use super::request_error::RequestError;
use super::{Registry, pull_scope};
use crate::{Digest, Reference, Result};

const MAX_INDEXES: usize = 100;

impl Registry {
    /// The manifests that name `subject` as theirs.
    pub(crate) async fn referrers(
        &self,
        reference: &Reference,
        subject: &Digest,
    ) -> Result<Vec<ImageIndexEntry>> {
        match self.listed_referrers(reference, subject).await? {
            Some(listed) => Ok(listed),
            None => Ok(self.indexes(reference, subject).await?.concat()),
        }
    }

    /// Stores `manifest`, whose subject is `subject`, so that [`Self::referrers`] finds it. No tag need be mutable.
    pub(crate) async fn put_referrer(
        &self,
        reference: &Reference,
        subject: &Digest,
        manifest: &OciImageManifest,
    ) -> Result<()> {
        let bytes = json!(manifest).to_string().into_bytes();
        let digest = Digest::of(&bytes);
        if self.referrers(reference, subject).await?.iter().any(|entry| entry.digest == digest.as_str()) {
            return Ok(());
        }
        self.put_manifest(&reference.with_digest(&digest), OCI_IMAGE_MEDIA_TYPE, &bytes).await?;
        if self.listed_referrers(reference, subject).await?.is_some() {
            return Ok(());
        }
        let entry = ImageIndexEntry {
            media_type: OCI_IMAGE_MEDIA_TYPE.to_owned(),
            digest: digest.to_string(),
            size: bytes.len() as i64,
            platform: None,
            annotations: manifest.annotations.clone(),
            artifact_type: manifest.artifact_type.clone(),
        };
        let indexes = self.indexes(reference, subject).await?;
        if let Some(last) = indexes.last() {
            let entries = [last.as_slice(), std::slice::from_ref(&entry)].concat();
            match self.put_index(&index_tag(reference, subject, indexes.len())?, &entries).await {
                Err(error) if error.may_be_immutable_tag() => {}
                outcome => return outcome,
            }
        }
        self.put_index(&index_tag(reference, subject, indexes.len() + 1)?, &[entry]).await
    }

    /// `None` if the registry has no referrers API. It says so with 404, 400 or 406, among others, or with a web page.
    async fn listed_referrers(
        &self,
        reference: &Reference,
        subject: &Digest,
    ) -> Result<Option<Vec<ImageIndexEntry>>> {
        let connection = self.connection(reference).await?;
        let path = format!("{}/referrers/{subject}", reference.repository());
        match connection.pages::<Index>(&pull_scope(reference), &path, OCI_IMAGE_INDEX_MEDIA_TYPE).await {
            Ok(pages) => Ok(Some(pages.into_iter().flat_map(Index::entries).collect())),
            Err(RequestError::Missing | RequestError::Rejected(_)) => Ok(None),
            Err(error) => Err(connection.explain(reference, error)),
        }
    }

    /// The entries under each tag that stands in for the API.
    async fn indexes(&self, reference: &Reference, subject: &Digest) -> Result<Vec<Vec<ImageIndexEntry>>> {
        let mut indexes = Vec::new();
        for number in 1..=MAX_INDEXES {
            let Some(bytes) = self.manifest(&index_tag(reference, subject, number)?).await? else { break };
            indexes.push(serde_json::from_slice(&bytes).map(Index::entries).unwrap_or_default());
        }
        Ok(indexes)
    }

    async fn put_index(&self, tag: &Reference, entries: &[ImageIndexEntry]) -> Result<()> {
        let index = json!(OciImageIndex {
            schema_version: 2,
            media_type: Some(OCI_IMAGE_INDEX_MEDIA_TYPE.to_owned()),
            manifests: entries.to_vec(),
            artifact_type: None,
            annotations: None,
        });
        self.put_manifest(tag, OCI_IMAGE_INDEX_MEDIA_TYPE, index.to_string().as_bytes()).await
    }
}

/// An image index. Some registries write an empty list as `null`.
#[derive(serde::Deserialize)]
struct Index {
    #[serde(deserialize_with = "serde::Deserialize::deserialize")]
    manifests: Option<Vec<ImageIndexEntry>>,
}

impl Index {
    fn entries(self) -> Vec<ImageIndexEntry> {
        self.manifests.unwrap_or_default()
    }
}

fn index_tag(reference: &Reference, subject: &Digest, number: usize) -> Result<Reference> {
    let suffix = if number == 1 { String::new() } else { format!(".{number}") };
    reference.with_tag(&format!("sha256-{}{suffix}", subject.hex()))
}
