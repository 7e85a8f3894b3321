//! What a search of the library returns.

use serde::{Deserialize, Serialize};

use crate::schema::Identifiers;

/// The tool that searches all documents, and returns [`Hits`].
pub const SEARCH_TOOL: &str = "bm25_search";
/// Stands in a snippet wherever text is left out.
pub const GAP: &str = "\n…\n";

/// What a search found.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Hits {
    /// Best first.
    pub hits: Vec<Hit>,
    /// How many there are in all.
    pub total_matches: usize,
    /// Whether that is more than `hits` holds.
    pub has_more: bool,
    /// Always false here: whoever cuts a result sets it.
    pub truncated: bool,
    /// Why no query could have found anything: the library is empty, or the filters leave nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// A sentence that counts the files and pages that could not be read, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

/// One passage.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Hit {
    /// The entity's identifiers, joined by `/` in the order of their names.
    pub id: String,
    /// Higher is better. It compares only with the others of its search.
    pub score: f64,
    /// The values of the placeholders in the schema's `entity_path`.
    pub identifiers: Identifiers,
    /// The raw file, or its URL.
    pub source: String,
    /// The artifact, which is what a citation names.
    pub path: String,
    /// Where the passage starts in the artifact, in characters.
    pub offset: usize,
    /// The artifact's line on which the passage starts, from 1.
    pub line: usize,
    /// The artifact's line that has the header row, if the passage starts inside a table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_line: Option<usize>,
    /// From 1, in a document that has pages.
    pub page: Option<u32>,
    /// The headings that it is under, outermost first.
    pub headings: Vec<String>,
    /// The passage. Its page's opening and its table's header come first, each followed by a line of only `…`.
    pub snippet: String,
    /// How many such lines come before the passage, which may have some of its own.
    #[serde(skip_serializing_if = "is_zero")]
    pub gaps: usize,
}

impl Hit {
    /// The snippet in two parts: what leads up to the passage, and the passage itself.
    pub fn parts(&self) -> (&str, &str) {
        let Some(last) = self.gaps.checked_sub(1) else { return ("", &self.snippet) };
        match self.snippet.match_indices(GAP).nth(last) {
            Some((at, gap)) => (&self.snippet[..at], &self.snippet[at + gap.len()..]),
            // The snippet was cut before its passage.
            None => (&self.snippet, ""),
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
