//! Documents on their way into the library, and the plugins that read and compile them.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::model::Model;
use crate::schema::{Identifiers, Schema};
use crate::{Failure, Object};

/// Where a document came from.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Source {
    /// The path below the ingested folder, with `/` separators, or a URL.
    pub name: String,
    /// `filename`, `size_bytes`, `content_type`, `identifiers`.
    pub meta: Object,
}

/// A run of the document's own words, as Markdown. It never spans two pages.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Block {
    pub text: String,
    /// The physical page or slide, from 1.
    pub page: Option<u32>,
    /// The enclosing headings, outermost first.
    pub headings: Vec<String>,
    /// Any finer position. `line` and `row` are those of the block's first line, and count up from there.
    pub locator: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Document {
    pub title: Option<String>,
    pub blocks: Vec<Block>,
    /// Front matter, author, page count.
    pub meta: Object,
    /// What could not be read, such as a page without a text layer.
    pub warnings: Vec<String>,
}

impl Document {
    /// The keys of `meta` under which a loader may count the pages.
    pub const PAGE_COUNTS: [&str; 2] = ["pages", "page_count"];
    /// The key of `meta` under which it lists the pages that it could not read.
    pub const UNREAD_PAGES: &str = "unread_pages";

    /// Blank pages at the end have no blocks, so the loader's own count is used too.
    pub fn pages(&self) -> Option<u32> {
        let counted = Self::PAGE_COUNTS.iter().find_map(|key| self.meta.get(*key)?.as_u64()?.try_into().ok());
        counted.max(self.blocks.iter().filter_map(|block| block.page).max())
    }
}

/// One file that an extractor wrote. Its name is unchecked until it meets [`Schema::check_artifact_name`].
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Artifact {
    pub name: String,
    pub content: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Extraction {
    pub sections: Vec<Artifact>,
    pub json_artifacts: Vec<Artifact>,
    /// Kept in the entity's manifest.
    pub meta: Object,
}

/// Exactly which code a plugin is, and how it is configured.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct PluginId {
    /// From its manifest, or else its file.
    pub name: String,
    /// As the project wrote it.
    pub reference: String,
    /// `sha256:…` of the component.
    pub digest: String,
    pub config: Object,
    /// It ships inside the binary.
    pub bundled: bool,
}

/// Turns a file's bytes into located text.
#[async_trait]
pub trait Loader: Send + Sync {
    fn id(&self) -> &PluginId;
    /// In lower case, without the dot.
    fn extensions(&self) -> &[String];
    async fn load(&self, source: &Source, bytes: &[u8]) -> Result<Document, Failure>;
}

/// What an extractor works from.
pub struct Job<'a> {
    pub source: &'a Source,
    pub raw: &'a [u8],
    pub document: &'a Document,
    pub schema: &'a Schema,
    /// The model that it may call, which counts what this document costs.
    pub model: Option<Arc<dyn Model>>,
}

/// Compiles a document into the artifacts that the schema declares.
#[async_trait]
pub trait Extractor: Send + Sync {
    fn id(&self) -> &PluginId;
    fn manifest(&self) -> Option<&Manifest>;
    /// `None` keeps the pipeline's naming.
    async fn identify(&self, source: &Source) -> Result<Option<Identifiers>, Failure>;
    async fn extract(&self, job: Job<'_>) -> Result<Extraction, Failure>;
}
