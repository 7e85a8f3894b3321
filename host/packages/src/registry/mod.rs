//! Fetches packages from OCI registries, and the manifests and blobs that packages and signatures are made of.
//!
//! It makes its own requests, and takes only types from `oci-client`. That crate's client hides the status of a failure
//! and the links between pages, and cannot log in to a catalog.

mod challenge;
mod connection;
mod listing;
mod publish;
mod referrers;
mod request_error;
mod transport;

use std::collections::HashMap;
use std::sync::Arc;

use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use reigner_core::env::Env;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use tokio::sync::Mutex;

use self::connection::Connection;
pub use self::publish::{OnConflict, Upload};
use self::request_error::RequestError;
use self::transport::read;
use crate::{Digest, Error, Package, Reference, Result};

/// What the distribution specification asks registries to accept.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;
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
    /// By registry.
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
        let connection = self.connection(reference).await?;
        let request = connection.client.get(connection.url(&manifest_path(reference)));
        let request = request.header(ACCEPT, MANIFEST_TYPES.join(", "));
        let pull =
            async { read(connection.call(&pull_scope(reference), request).await?, MAX_MANIFEST_BYTES).await };
        match pull.await {
            Ok(bytes) if reference.digest().is_some_and(|asked| *asked != Digest::of(&bytes)) => {
                Err(Error::Altered { reference: reference.to_string() })
            }
            Ok(bytes) => Ok(Some(bytes)),
            Err(RequestError::Missing) => Ok(None),
            Err(error) => Err(connection.explain(reference, error)),
        }
    }

    /// A blob of the reference's repository, checked against `digest`. No more than `max_bytes` are read.
    pub(crate) async fn blob(
        &self,
        reference: &Reference,
        digest: &Digest,
        max_bytes: u64,
    ) -> Result<Vec<u8>> {
        let connection = self.connection(reference).await?;
        let request =
            connection.client.get(connection.url(&format!("{}/blobs/{digest}", reference.repository())));
        let pull = async { read(connection.call(&pull_scope(reference), request).await?, max_bytes).await };
        match pull.await {
            Ok(bytes) if Digest::of(&bytes) == *digest => Ok(bytes),
            Ok(_) | Err(RequestError::TooLarge(_)) => {
                Err(Error::Altered { reference: reference.to_string() })
            }
            Err(error) => Err(connection.explain(reference, error)),
        }
    }

    /// Stores a manifest under the reference's digest if it has one, and otherwise under its tag.
    pub(crate) async fn put_manifest(
        &self,
        reference: &Reference,
        media_type: &str,
        bytes: &[u8],
    ) -> Result<()> {
        let connection = self.connection(reference).await?;
        let request = connection.client.put(connection.url(&manifest_path(reference)));
        let request = request.header(CONTENT_TYPE, media_type).body(bytes.to_vec());
        let outcome = connection.call(&push_scope(reference), request).await;
        outcome.map(drop).map_err(|error| connection.explain(reference, error))
    }

    /// Stores a blob in the reference's repository. It goes in one piece, since not every registry takes several.
    pub(crate) async fn put_blob(&self, reference: &Reference, bytes: &[u8]) -> Result<()> {
        let connection = self.connection(reference).await?;
        let scope = push_scope(reference);
        let push = async {
            let start = connection.url(&format!("{}/blobs/uploads/", reference.repository()));
            let started =
                connection.call(&scope, connection.client.post(start).header(CONTENT_LENGTH, 0)).await?;
            let location = started.headers().get(LOCATION).and_then(|location| location.to_str().ok());
            let location =
                location.ok_or_else(|| RequestError::Failed("it named no place to upload to".into()))?;
            let mut url = started.url().join(location)?;
            url.query_pairs_mut().append_pair("digest", Digest::of(bytes).as_str());
            let request = connection.client.put(url).header(CONTENT_TYPE, "application/octet-stream");
            connection.call(&scope, request.body(bytes.to_vec())).await
        };
        push.await.map(drop).map_err(|error| connection.explain(reference, error))
    }

    async fn connection(&self, reference: &Reference) -> Result<Arc<Connection>> {
        let mut connections = self.connections.lock().await;
        if let Some(connection) = connections.get(reference.registry()) {
            return Ok(connection.clone());
        }
        let connection = Arc::new(Connection::open(reference, &self.env, &self.hosts).await?);
        connections.insert(reference.registry().to_owned(), connection.clone());
        Ok(connection)
    }
}

fn manifest_path(reference: &Reference) -> String {
    let version = reference.digest().map(Digest::as_str).or(reference.tag()).unwrap_or_default();
    format!("{}/manifests/{version}", reference.repository())
}

fn pull_scope(reference: &Reference) -> String {
    format!("repository:{}:pull", reference.repository())
}

fn push_scope(reference: &Reference) -> String {
    format!("{},push", pull_scope(reference))
}
