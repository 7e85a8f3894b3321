//! What the library's manifest says of an entity that an earlier ingest made.

use reigner_core::Object;
use reigner_library::store::Reader;
use reigner_library::{Error, Manifest};
use serde::Deserialize;
use serde_json::json;

use crate::fingerprint::Fingerprint;
use crate::meter::Bill;

/// In the `extractor` block: the list that named the entity's URL.
pub(crate) const URL_LIST: &str = "url_list";

#[derive(Clone)]
pub(crate) struct Record {
    pub entity: String,
    pub manifest: Manifest,
    /// The raw file, if it is known.
    pub file: Option<String>,
    /// Of the extraction.
    pub fingerprint: Fingerprint,
    pub bill: Bill,
}

impl Record {
    /// Whether the entity is withdrawn makes no difference.
    pub fn read(reader: &Reader, entity: &str) -> Result<Option<Self>, Error> {
        let reader = reader.with_withdrawn();
        let Some(mut manifest) = reader.manifest(entity)? else { return Ok(None) };
        let source =
            if manifest.source.is_some() { manifest.source.clone() } else { reader.source(entity)? };
        let block = manifest.extractor.get_or_insert_with(Object::new);
        block.entry("schema_version").or_insert_with(|| json!(manifest.schema_version));
        Ok(Some(Self {
            entity: entity.to_owned(),
            fingerprint: Fingerprint::deserialize(&*block).unwrap_or_default(),
            bill: Bill::deserialize(&*block).unwrap_or_default(),
            file: source.map(|source| source.file),
            manifest,
        }))
    }

    /// Whether a model wrote its extraction.
    pub fn is_paid(&self) -> bool {
        self.bill.model.is_some()
    }

    /// Whether the entity has the document's own words, and not only an extraction.
    pub fn has_text(&self) -> bool {
        self.manifest.source.is_some()
    }

    /// The file on disk that it was made from: its own, or the one that its own is inside.
    pub fn on_disk(&self) -> Option<&str> {
        self.manifest.source.as_ref().and_then(|it| it.container.as_deref()).or(self.file.as_deref())
    }

    pub fn url_list(&self) -> Option<&str> {
        self.manifest.extractor.as_ref()?.get(URL_LIST)?.as_str()
    }

    /// The hashes by which its raw file is known.
    pub fn hashes(&self) -> impl Iterator<Item = &str> {
        self.fingerprint.hashes().chain(self.manifest.source.as_ref().map(|source| source.sha256.as_str()))
    }
}
