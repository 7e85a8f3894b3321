//! `extraction_meta.json`: what an entity holds, and what made it.

use std::collections::BTreeMap;

use reigner_core::Object;
use reigner_core::files::refuse_later;
use reigner_core::schema::{Identifiers, MAP_FILE, SOURCE_FILE};
use reigner_core::trace::Trace;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The stored form of the manifest. A reader refuses a later one.
pub(crate) const FORMAT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Manifest {
    /// 0 if the manifest states none.
    #[serde(default)]
    pub format: u32,
    pub schema_version: String,
    pub identifiers: Identifiers,
    pub written_at: String,
    /// Every other file of the entity, sorted.
    pub files: Vec<String>,
    /// The length of each, in bytes, as it was written.
    #[serde(default)]
    pub sizes: BTreeMap<String, u64>,
    /// What made the extraction, what it cost, and what the extractor reported.
    pub extractor: Option<Object>,
    /// Since format 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<TextInfo>,
    /// `None` if the entity has only an extraction, and no text. See [`crate::python`].
    pub source: Option<SourceInfo>,
    /// Kept outside the `extractor` block, so that an extractor cannot forge them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traces: Option<Traces>,
}

/// The raw file that an entity was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct SourceInfo {
    /// Its path as shown to people, or its URL.
    pub file: String,
    /// Its path below the ingested folder.
    pub name: String,
    /// If it is inside another file, the one of those that is on disk, in the form of `file`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub sha256: String,
    pub title: Option<String>,
    pub pages: Option<u32>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The pages whose words the loader could not read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_pages: Vec<u32>,
}

/// What made `source.md` and its map, and their digests as they were written.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct TextInfo {
    /// A digest of the raw file, the loader's code and its config.
    pub fingerprint: String,
    /// The extension whose loader read the file, if that is not the file's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_as: Option<String>,
    /// If it has scanned pages, a digest of what read them, or a mark that some are still to be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ocr: Option<String>,
    pub sha256: String,
    pub map_sha256: String,
}

/// What the host learned by looking up an entity's fields in its document.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Traces {
    /// Of the `source.md` that was searched.
    pub source_sha256: String,
    pub found: Vec<Trace>,
    pub untraced: Vec<Untraced>,
}

/// A value that has no place in its document.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Untraced {
    /// The JSON artifact.
    pub file: String,
    /// The path to the value, such as `sites.0.name`.
    pub field: String,
    /// The value, cut short if it is long.
    pub value: String,
    /// Why it has no place.
    pub reason: String,
}

impl Manifest {
    /// Errors call it `path`.
    pub(crate) fn parse(path: &str, json: &[u8]) -> Result<Self, Error> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        match serde_json::from_slice::<Self>(json) {
            Ok(manifest) if manifest.format <= FORMAT => Ok(manifest),
            other => {
                refuse_later(json, "format", FORMAT)
                    .map_err(|cause| Error::Later { path: path.to_owned(), cause })?;
                let cause = other.err().map(|error| error.to_string()).unwrap_or_default();
                Err(Error::Manifest { path: path.to_owned(), cause })
            }
        }
    }

    /// The names of the files that the extractor wrote.
    pub fn artifacts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str).filter(|name| ![SOURCE_FILE, MAP_FILE].contains(name))
    }

    /// The digest of `source.md` as it was written. Format 1 has it only with its traces.
    pub fn text_sha256(&self) -> Option<&str> {
        let traced = self.traces.as_ref().map(|traces| traces.source_sha256.as_str());
        self.text.as_ref().map(|text| text.sha256.as_str()).or(traced)
    }

    /// With sorted keys, so that a library kept in git has small diffs.
    pub(crate) fn render(&self) -> String {
        let mut value = serde_json::json!(self);
        value.sort_all_objects();
        format!("{value:#}\n")
    }
}
