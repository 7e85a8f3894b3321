//! What the citation checker may read: the library, the repositories, and nothing that a model only claims.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::query::{Query, QueryResult};
use crate::source_map::SourceMap;
use crate::trace::Trace;
use crate::{Failure, Object, text};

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

    /// The SHA-256 of the raw file that `source` was read from, if that is known and can still be cited.
    fn digest(&self, source: &str) -> Option<String> {
        let original = match self.exhibit(source).ok()??.content {
            Content::Original(original) => original,
            Content::Section { original, .. } | Content::Fields { original, .. } => original?,
        };
        Some(original.sha256.clone())
    }

    /// A name that [`Self::exhibit`] takes for each document in this store. The check reads the words of these names, to
    /// tell when a claim is about another document than the one that it cites.
    fn documents(&self) -> Vec<String> {
        Vec::new()
    }

    /// What `query` gives today over a table of `source`. `None` if this store runs no queries.
    fn rerun(&self, _source: &str, _query: &Query) -> Option<Result<QueryResult, Failure>> {
        None
    }

    /// What this store should hold and could not read, if anything.
    fn unread(&self) -> Option<Unread> {
        None
    }
}

/// One citable thing.
#[derive(Clone, Debug)]
pub struct Exhibit {
    /// Its proper name, which the citation records.
    pub path: String,
    /// The name of the document that it was written from; or `path` again, if it is one.
    pub document_path: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A document's own words.
    Original(Arc<Original>),
    /// Text that an extractor wrote, and the document that it was written from, if that was kept.
    Section { text: String, original: Option<Arc<Original>> },
    /// A JSON artifact that an extractor wrote.
    Fields {
        fields: Object,
        /// The fields that describe the file, such as its name. They are not in `fields`, and back nothing.
        computed: Object,
        original: Option<Arc<Original>>,
        /// Those that still hold.
        traces: Vec<Trace>,
    },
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

/// How much of a library could not be read. It displays as a sentence for the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Unread {
    /// The files of which nothing was read.
    pub files: usize,
    /// The pages that were not read in the other files.
    pub pages: usize,
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [(self.files, "file"), (self.pages, "page")].into_iter().filter(|(count, _)| *count > 0);
        let parts: Vec<String> = parts.map(|(count, noun)| text::count(count, noun)).collect();
        write!(f, "{} could not be read, so the answer may be there", parts.join(" and "))
    }
}
