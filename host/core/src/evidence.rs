//! What the citation checker may read: the library, the repositories, and nothing that a model only claims.

use std::sync::Arc;

use crate::source_map::SourceMap;
use crate::trace::Trace;
use crate::{Failure, Object};

/// A store of things that can be cited.
pub trait Evidence: Send + Sync {
    /// What a citation's `source` names, or `None` if this store has no such thing.
    ///
    /// An error says why the thing cannot be cited, in words that let a model correct itself.
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure>;

    /// The name of something in this store that `source` may be a slip for.
    fn suggest(&self, _source: &str) -> Option<String> {
        None
    }
}

/// One citable thing.
#[derive(Clone, Debug)]
pub struct Exhibit {
    /// Its proper name, which the citation records.
    pub path: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A document's own words.
    Original(Arc<Original>),
    /// Text that an extractor wrote, and the document that it was written from, if that was kept.
    Section { text: String, original: Option<Arc<Original>> },
    /// A JSON artifact that an extractor wrote, and those of its traces that still hold.
    Fields { fields: Object, original: Option<Arc<Original>>, traces: Vec<Trace> },
}

/// A document's own words, and where they came from.
#[derive(Debug)]
pub struct Original {
    /// The raw file's path, or its URL.
    pub file: String,
    /// Of the raw file.
    pub sha256: String,
    pub text: String,
    pub map: SourceMap,
}
