//! What a search of the library returns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::schema::Identifiers;
use crate::table::Measure;
use crate::tool::CUT_MARK;

/// The tool that searches all documents, and returns [`Hits`].
pub const SEARCH_TOOL: &str = "bm25_search";
/// The tool that shows the opening of each document that passes a filter, and returns [`Hits`].
pub const OPENINGS_TOOL: &str = "filtered_search";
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
    /// Whether any hit is `truncated`, or the result was cut to fit a budget.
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
    /// From 1, in a document that has pages.
    pub page: Option<u32>,
    /// The number that is printed on the page, such as `iv` or `A-2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_label: Option<String>,
    /// The headings that it is under, outermost first.
    pub headings: Vec<String>,
    /// The passage, after its page's opening and its table's caption and header, and with what else on the page
    /// matches. A line of only `…` stands between these, and at a cut inside a paragraph or a table.
    pub snippet: String,
    /// Where each unbroken part of the snippet is in the artifact, in order.
    pub parts: Vec<Part>,
    /// The tables that the snippet has rows of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<HitTable>,
    /// Whether one of those tables was too large to show whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// An unbroken part of a snippet.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Part {
    /// Where it starts in the artifact, in characters.
    pub offset: usize,
    /// The artifact's line on which it starts, from 1.
    pub line: usize,
    /// How many lines it has.
    pub lines: usize,
    /// Whether it is only there to read the rest by, as a page's opening is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lead: bool,
}

/// A table of a hit.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HitTable {
    /// The artifact's line that has its first row.
    pub line: usize,
    /// The artifact's line that has its last row.
    pub last_line: usize,
    /// How many of its first rows are headings.
    pub header_rows: usize,
    /// The headings that it is under, unless they are the hit's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headings: Option<Vec<String>>,
    /// Its title, or the words that introduce it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// The `scale` and `unit` that the page states for the whole table.
    #[serde(flatten)]
    pub measure: Measure,
    /// The words that state them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Hit {
    /// Each part, with its bytes in the snippet. `None` if a hook has added or removed lines.
    pub fn placed_parts(&self) -> Option<Vec<(&Part, Range<usize>)>> {
        let mut placed = Vec::new();
        let mut start = if self.snippet.starts_with(GAP) { GAP.len() } else { 0 };
        for part in &self.parts {
            let rest = self.snippet.get(start..)?;
            let length =
                rest.match_indices('\n').nth(part.lines.checked_sub(1)?).map_or(rest.len(), |(at, _)| at);
            placed.push((part, start..start + length));
            let (text, after) = rest.split_at(length);
            if after.is_empty() && text.ends_with(CUT_MARK) {
                break;
            }
            if text.split('\n').count() != part.lines || !(after.is_empty() || after.starts_with(GAP)) {
                return None;
            }
            start += length + GAP.len();
        }
        Some(placed).filter(|placed| !placed.is_empty())
    }
}
