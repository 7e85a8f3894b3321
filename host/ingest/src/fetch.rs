//! A planned document, and how to get its bytes and the loader that takes them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::Object;
use reigner_core::document::{Loader, Source};
use reigner_core::schema::Identifiers;
use reigner_library::Library;
use reigner_library::store::Stamp;
use serde_json::json;
use url::Url;

use crate::cache::Entry;
use crate::fingerprint::RawHashes;
use crate::pipeline::Pipeline;
use crate::run::blocking;
use crate::unpack::{Cursor, Slot};

/// A file is copied into a guest's 32-bit memory, with room left to work in.
const MAX_FILE_MIB: u64 = 256;
pub(crate) const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

/// One file or URL, and its entity.
pub struct Planned {
    /// The raw file, as the library records it.
    pub file: String,
    pub entity: String,
    pub(crate) origin: Origin,
    pub(crate) source: Source,
    pub(crate) identifiers: Identifiers,
    /// Whether `entity` is a name that it had before, and not the one that the pipeline would give it.
    pub(crate) keeps_name: bool,
    /// Of a file, in bytes.
    pub(crate) size: u64,
    /// Why the files inside it could not be unpacked, or not all of them.
    pub(crate) unpack_failure: Option<String>,
    /// For the cache.
    pub(crate) stamp: Option<Stamp>,
    /// Its entry in the cache, if that still holds. It then needs no work, and has no `identifiers` or `source.meta`.
    pub(crate) unchanged: Option<Entry>,
}

/// Where a document's bytes are. A `url` may hold credentials, so it is never stored or shown.
pub(crate) enum Origin {
    File {
        location: Location,
        loader: Arc<dyn Loader>,
    },
    /// `on_disk` is the outermost of its containers, as the library records it.
    Child {
        slot: Slot,
        loader: Arc<dyn Loader>,
        on_disk: String,
    },
    Url {
        url: Url,
        list: String,
    },
}

/// Where a raw file that is inside no other is read from.
#[derive(Clone)]
pub(crate) enum Location {
    Disk(PathBuf),
    /// The shared store of this library, under this name.
    Shared(Arc<Library>, String),
}

impl Location {
    pub async fn read(&self) -> Result<Vec<u8>, FetchError> {
        let (library, file) = match self {
            Self::Disk(path) => return read(path).await,
            Self::Shared(library, file) => (library.clone(), file.clone()),
        };
        let bytes = blocking(move || {
            let mut bytes = Vec::new();
            let is_there = library.shared().map_or(Ok(false), |store| store.read_raw(&file, &mut bytes));
            is_there.map(|is_there| is_there.then_some(bytes))
        });
        let bytes = bytes.await?.ok_or_else(|| "it has been removed from the shared library".to_owned())?;
        check_size(bytes.len() as u64)?;
        Ok(bytes)
    }
}

pub(crate) struct Raw {
    pub bytes: Arc<Vec<u8>>,
    pub hashes: RawHashes,
    pub loader: Arc<dyn Loader>,
    pub source: Source,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
    /// The file could not be got this time, and may not have changed.
    #[error("{0}")]
    Unreachable(String),
    /// The file is now empty, too large, or gone from its server.
    #[error("{0}")]
    Unusable(String),
    /// The shared store that has it has failed, which says nothing of the file.
    #[error(transparent)]
    Store(#[from] reigner_library::Error),
}

impl From<String> for FetchError {
    fn from(cause: String) -> Self {
        Self::Unreachable(cause)
    }
}

impl Planned {
    pub(crate) fn new(file: String, name: String, origin: Origin) -> Self {
        Self {
            file,
            entity: String::new(),
            origin,
            source: Source { name, meta: Object::new() },
            identifiers: Identifiers::new(),
            keeps_name: false,
            size: 0,
            unpack_failure: None,
            stamp: None,
            unchanged: None,
        }
    }

    pub(crate) fn name(&mut self, entity: String, identifiers: Identifiers) {
        self.source.meta.insert("identifiers".to_owned(), json!(identifiers));
        self.entity = entity;
        self.identifiers = identifiers;
    }

    /// The name of the loader that takes it. A URL's is not known until it is fetched.
    pub fn loader(&self) -> &str {
        match &self.origin {
            Origin::File { loader, .. } | Origin::Child { loader, .. } => &loader.id().name,
            Origin::Url { .. } => "url",
        }
    }

    pub(crate) fn url_list(&self) -> Option<&str> {
        match &self.origin {
            Origin::File { .. } | Origin::Child { .. } => None,
            Origin::Url { list, .. } => Some(list),
        }
    }

    /// The file on disk that it is inside, if it is inside one.
    pub(crate) fn container(&self) -> Option<&str> {
        match &self.origin {
            Origin::Child { on_disk, .. } => Some(on_disk),
            Origin::File { .. } | Origin::Url { .. } => None,
        }
    }

    /// Its own file, or the outermost of those that it is inside.
    pub(crate) fn on_disk(&self) -> &str {
        self.container().unwrap_or(&self.file)
    }

    pub(crate) fn unpack_warning(&self) -> Option<String> {
        self.unpack_failure.as_ref().map(|cause| format!("files inside it were not read: {cause}"))
    }

    pub(crate) fn is_picture(&self) -> bool {
        let (Origin::File { loader, .. } | Origin::Child { loader, .. }) = &self.origin else { return false };
        loader.manifest().and_then(|it| it.loader.as_ref()).is_some_and(|traits| traits.only_pictures)
    }
}

impl Pipeline {
    /// A child's bytes are quick to get only in the order of the plan, through one `cursor`.
    pub(crate) async fn fetch(&self, document: &Planned, cursor: &mut Cursor) -> Result<Raw, FetchError> {
        let source = document.source.clone();
        let (bytes, loader) = match &document.origin {
            Origin::File { location, loader } => (location.read().await?, loader),
            Origin::Child { slot, loader, .. } => (cursor.read(self, slot).await?, loader),
            Origin::Url { url, .. } => return self.download(url, source).await,
        };
        Ok(Raw { hashes: RawHashes::of(&bytes), bytes: Arc::new(bytes), loader: loader.clone(), source })
    }
}

async fn read(path: &Path) -> Result<Vec<u8>, FetchError> {
    let unreadable = |error| FetchError::Unreachable(format!("cannot be read: {error}"));
    check_size(tokio::fs::metadata(path).await.map_err(unreadable)?.len())?;
    tokio::fs::read(path).await.map_err(unreadable)
}

pub(crate) fn check_size(bytes: u64) -> Result<(), FetchError> {
    match bytes {
        0 => Err(FetchError::Unusable("the file is empty".to_owned())),
        size if size > MAX_FILE_BYTES => Err(FetchError::Unusable(format!(
            "it is {} MiB, over the limit of {MAX_FILE_MIB} MiB; split it",
            size.div_ceil(1 << 20)
        ))),
        _ => Ok(()),
    }
}

/// What plugins are told of a file.
pub(crate) fn describe(name: &str, bytes: u64) -> Object {
    Object::from_iter([
        ("filename".to_owned(), json!(name.rsplit('/').next())),
        ("size_bytes".to_owned(), json!(bytes)),
        ("content_type".to_owned(), json!(mime_guess::from_path(name).first_or_octet_stream().essence_str())),
    ])
}
