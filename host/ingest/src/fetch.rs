//! A planned document, and how to get its bytes and the loader that takes them.

use std::sync::Arc;

use reigner_core::Object;
use reigner_core::document::{Loader, Source};
use reigner_core::schema::Identifiers;
use reigner_library::store::Stamp;
use serde_json::json;
use url::Url;

use crate::cache::Entry;
use crate::pipeline::Pipeline;
use crate::raw::{FetchError, Location, Raw, RawHashes};
use crate::unpack::{Cursor, Slot};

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
