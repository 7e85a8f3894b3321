//! Documents on their way into the library, and the plugins that read and compile them.

use std::ops::ControlFlow;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::model::Model;
use crate::picture::{Picture, RenderOptions};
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
    /// The key of `meta` under which it lists the pages that the host is to read by OCR.
    pub const OCR_PAGES: &str = "ocr_pages";
    /// The key of `meta` under which it gives the extension of what the file really is, in place of any text.
    pub const READ_AS: &str = "read_as";

    /// Whether it has no text, and does not say where else its text is.
    pub fn is_blank(&self) -> bool {
        let mut elsewhere = [Self::OCR_PAGES, Self::READ_AS].iter().filter_map(|key| self.meta.get(*key));
        self.blocks.iter().all(|block| block.text.trim().is_empty())
            && elsewhere.all(|value| value.as_array().is_some_and(Vec::is_empty))
    }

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

/// A file inside another. Its name is a stranger's text.
pub struct Child {
    pub name: String,
    /// The error is why it alone could not be unpacked.
    pub content: Result<Vec<u8>, String>,
}

/// Takes a container's children one at a time, for as long as it wants more.
pub type ChildSink = Box<dyn Fn(Child) -> ControlFlow<()> + Send>;

/// Turns a file's bytes into located text.
#[async_trait]
pub trait Loader: Send + Sync {
    fn id(&self) -> &PluginId;
    fn manifest(&self) -> Option<&Manifest>;
    /// In lower case, without the dot.
    fn extensions(&self) -> &[String];
    async fn load(&self, source: &Source, bytes: &[u8]) -> Result<Document, Failure>;
    /// Whether its files may hold others.
    fn holds_files(&self) -> bool;
    /// Only for a loader that [`Self::holds_files`]. After a failure, the children that came before it are good.
    async fn unpack(&self, source: &Source, bytes: Vec<u8>, sink: ChildSink) -> Result<(), Failure>;
    /// Whether [`Self::render`] can draw the pages of a file with this name.
    fn draws(&self, name: &str) -> bool;
    /// Draws a page, which counts from 1, as a viewer shows it.
    async fn render(
        &self,
        source: &Source,
        bytes: Arc<Vec<u8>>,
        page: u32,
        options: RenderOptions,
    ) -> Result<Picture, Failure>;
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
    /// The digest of all of its component that can affect a result, which leaves out its README.
    fn code_digest(&self) -> &str {
        &self.id().digest
    }
    fn manifest(&self) -> Option<&Manifest>;
    /// `None` keeps the pipeline's naming.
    async fn identify(&self, source: &Source) -> Result<Option<Identifiers>, Failure>;
    async fn extract(&self, job: Job<'_>) -> Result<Extraction, Failure>;
}
