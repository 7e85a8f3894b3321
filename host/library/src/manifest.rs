//! `extraction_meta.json`: what an entity holds, and what made it.

use reigner_core::Object;
use reigner_core::schema::Identifiers;
use serde::{Deserialize, Serialize};

use crate::Traces;

/// The stored form of the manifest. A reader refuses a later one.
pub(crate) const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Manifest {
    /// 0 in a manifest that the Python original wrote.
    #[serde(default)]
    pub format: u32,
    pub schema_version: String,
    pub identifiers: Identifiers,
    pub written_at: String,
    /// Every other file of the entity, sorted.
    pub files: Vec<String>,
    /// The length of each, in bytes, as it was written.
    #[serde(default)]
    pub sizes: std::collections::BTreeMap<String, u64>,
    pub extractor: Option<Object>,
    /// The Python original does not record this.
    pub source: Option<SourceInfo>,
    /// Outside `extractor`, where nothing that an extractor reports can reach.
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
    pub sha256: String,
    pub title: Option<String>,
    pub pages: Option<u32>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Manifest {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text).ok().filter(|manifest| manifest.format <= FORMAT)
    }

    /// With sorted keys, so that a library kept in git has small diffs.
    pub(crate) fn render(&self) -> String {
        let mut value = serde_json::json!(self);
        value.sort_all_objects();
        format!("{value:#}\n")
    }
}
