//! Fetches packages from OCI registries, and the manifests and blobs that packages and signatures are made of.

mod connection;
mod publish;
mod request_error;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, ImageIndexEntry, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use reigner_core::env::Env;
use reqwest::header::HeaderValue;
use tokio::sync::Mutex;
use tokio::time::timeout;

use self::connection::{Connection, Session};
pub use self::publish::{OnConflict, Upload};
use self::request_error::RequestError;
use crate::{Digest, Error, Package, Reference, Result};

/// For an answer, and between the parts of a download.
const PATIENCE: Duration = Duration::from_secs(30);
/// For all of one blob, either way.
const TRANSFER: Duration = Duration::from_secs(15 * 60);
/// What the distribution specification asks registries to accept.
const MAX_MANIFEST_BYTES: usize = 4 << 20;
/// Indexes too, since some registries report a type that was not asked for as missing.
const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

/// Any number of registries, with the user's logins.
pub struct Registry {
    env: Env,
    /// The registries that the project uses.
    hosts: Vec<String>,
    /// By repository, since a login that opens one need not open its neighbour.
    connections: Mutex<HashMap<String, Arc<Connection>>>,
}

impl Registry {
    /// Touches no file and no network.
    pub fn new(env: &Env) -> Self {
        Self { env: env.clone(), hosts: Vec::new(), connections: Mutex::default() }
    }

    /// For a project that uses `references`. A login that names no host may be meant for any of their registries.
    #[must_use]
    pub fn among<'a>(self, references: impl Iterator<Item = &'a Reference>) -> Self {
        Self { hosts: references.map(|reference| reference.registry().to_owned()).collect(), ..self }
    }

    /// The package at `reference`: by its digest if it has one, and otherwise wherever its tag points now.
    pub async fn resolve(&self, reference: &Reference) -> Result<Package> {
        let manifest = self.manifest(reference).await?;
        let manifest = manifest.ok_or_else(|| Error::Missing { reference: reference.to_string() })?;
        Package::parse(manifest).map_err(|cause| Error::Unusable { reference: reference.to_string(), cause })
    }

    /// The package's component, checked against its digest.
    pub async fn download(&self, reference: &Reference, package: &Package) -> Result<Vec<u8>> {
        self.blob(reference, &package.component, package.size).await
    }

    /// A manifest or an index, byte for byte, checked against the reference's digest if it has one.
    pub async fn manifest(&self, reference: &Reference) -> Result<Option<Vec<u8>>> {
        let pull = |Session { client, auth, image }| async move {
            let pulled = timeout(PATIENCE, client.pull_manifest_raw(&image, &auth, &MANIFEST_TYPES)).await?;
            match pulled.map_err(RequestError::from) {
                Ok((bytes, _)) if bytes.len() > MAX_MANIFEST_BYTES => Err(RequestError::Failed(format!(
                    "it sent a manifest of over {} MB",
                    MAX_MANIFEST_BYTES >> 20
                ))),
                Ok((bytes, _)) if reference.digest().is_some_and(|asked| *asked != Digest::of(&bytes)) => {
                    Err(RequestError::Altered)
                }
                Ok((bytes, _)) => Ok(Some(bytes.to_vec())),
                Err(RequestError::Missing) => Ok(None),
                Err(error) => Err(error),
            }
        };
        self.connection(reference).await?.call(reference, pull).await
    }

    /// A blob of the reference's repository, checked against `digest`. No more than `max_bytes` are read.
    pub async fn blob(&self, reference: &Reference, digest: &Digest, max_bytes: u64) -> Result<Vec<u8>> {
        let pull = |session| async move { timeout(TRANSFER, read_blob(session, digest, max_bytes)).await? };
        self.connection(reference).await?.call(reference, pull).await
    }

    /// The manifests that name `subject` as theirs: from the referrers API, or the tag that stands in for it.
    pub async fn referrers(&self, reference: &Reference, subject: &Digest) -> Result<Vec<ImageIndexEntry>> {
        let list = |Session { client, image, .. }| async move {
            let image = image.clone_with_digest(subject.to_string());
            Ok(timeout(PATIENCE, client.pull_referrers(&image, None)).await??.manifests)
        };
        self.connection(reference).await?.call(reference, list).await
    }

    /// Stores a manifest under the reference's digest if it has one, and otherwise under its tag.
    pub async fn put_manifest(
        &self,
        reference: &Reference,
        media_type: &'static str,
        bytes: &[u8],
    ) -> Result<Digest> {
        let push = |Session { client, image, .. }| async move {
            let push = client.push_manifest_raw(&image, bytes.to_vec(), HeaderValue::from_static(media_type));
            timeout(PATIENCE, push).await??;
            Ok(Digest::of(bytes))
        };
        self.connection(reference).await?.call(reference, push).await
    }

    /// Stores a blob in the reference's repository.
    pub async fn put_blob(&self, reference: &Reference, bytes: &[u8]) -> Result<Digest> {
        let push = |Session { client, image, .. }| async move {
            let digest = Digest::of(bytes);
            timeout(TRANSFER, client.push_blob(&image, bytes.to_vec(), digest.as_str())).await??;
            Ok(digest)
        };
        self.connection(reference).await?.call(reference, push).await
    }

    async fn connection(&self, reference: &Reference) -> Result<Arc<Connection>> {
        let mut connections = self.connections.lock().await;
        if let Some(connection) = connections.get(&reference.name()) {
            return Ok(connection.clone());
        }
        let is_alone = self.hosts.iter().all(|host| host == reference.registry());
        let connection = Arc::new(Connection::open(reference, &self.env, is_alone).await?);
        connections.insert(reference.name(), connection.clone());
        Ok(connection)
    }
}

async fn read_blob(session: Session, digest: &Digest, max_bytes: u64) -> Result<Vec<u8>, RequestError> {
    // Asked for by digest alone: a descriptor's `urls` would let a manifest send the request anywhere.
    let request = session.client.pull_blob_stream(&session.image, digest.as_str());
    let mut parts = timeout(PATIENCE, request).await??;
    let mut bytes = Vec::new();
    while let Some(part) = timeout(PATIENCE, parts.try_next()).await?? {
        if (bytes.len() + part.len()) as u64 > max_bytes {
            return Err(RequestError::Altered);
        }
        bytes.extend_from_slice(&part);
    }
    if Digest::of(&bytes) == *digest { Ok(bytes) } else { Err(RequestError::Altered) }
}
