//! Where the words in a session came from: its citations, and the documents that each event drew on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Object;
use crate::evidence::Original;
use crate::marks::Mark;
use crate::query::Query;
use crate::source_map::Position;
use crate::table::Cell;

/// A value that the host found in its source.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// The artifact, file or tool that holds it.
    pub source: String,
    /// Where in the source, such as a `page`, `line` or `field`.
    pub locator: Object,
    /// What was cited.
    pub value: Value,
    /// Its `[n]`. 0 in a log of the Python original, which did not number citations.
    #[serde(default)]
    pub number: u32,
    /// The line that matched, in the source's own spelling.
    #[serde(default)]
    pub quote: String,
    /// `None` in a log of the Python original, which did not check citations.
    #[serde(default)]
    pub grounding: Option<Grounding>,
    /// Its place in the raw file, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// What the value is a figure of, if it is in a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    /// Set if some of the value is struck out or hidden in the document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// The query over a table of `source` that gave the value, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<Query>,
}

impl Citation {
    /// One that has no number and no origin yet.
    #[doc(hidden)]
    pub fn new(source: String, locator: Object, value: Value, quote: String, grounding: Grounding) -> Self {
        Self {
            source,
            locator,
            value,
            number: 0,
            quote,
            grounding: Some(grounding),
            origin: None,
            cell: None,
            mark: None,
            query: None,
        }
    }

    /// What a reader should know of how its words were read, such as "ocr" or "struck in the document".
    pub fn caveats(&self) -> Vec<String> {
        let origin = self.origin.as_ref();
        let ocr = origin.filter(|origin| origin.ocr).map(|_| "ocr".to_owned());
        let doubt = origin.filter(|origin| origin.doubtful).map(|_| "a word of it is doubtful".to_owned());
        let mark = self.mark.map(|mark| format!("has text that is {mark} in the document"));
        [ocr, doubt, mark].into_iter().flatten().collect()
    }
}

crate::keywords! {
    /// Whose words a citation was found in.
    #[non_exhaustive]
    pub enum Grounding {
        /// The document's own.
        Source = "source",
        /// Only an extractor's.
        Artifact = "artifact",
        /// What a custom tool returned in this session.
        Tool = "tool",
    }
}

/// The place in the raw file that a citation reaches.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// Its path, or its URL.
    pub file: String,
    /// The page, line and headings.
    #[serde(flatten)]
    pub position: Position,
    /// Of the file's bytes when it was read, in hexadecimal.
    pub sha256: String,
    /// `[left, top, right, bottom]` of each printed line or cell that holds the value, as fractions of the page as it is
    /// shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub boxes: Vec<[f64; 4]>,
    /// The words were recognised in a picture.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ocr: bool,
    /// The OCR engine was not sure of a word in the value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub doubtful: bool,
}

impl Origin {
    /// Where `places` of the document's text were in its raw file. The first gives the position.
    #[doc(hidden)]
    pub fn of(original: &Original, places: &[Range<usize>]) -> Option<Self> {
        let map = &original.map;
        let start = places.first()?.start;
        let position = map.position(&original.text, start);
        let is_on_page =
            |place: &&Range<usize>| map.span_at(place.start).and_then(|it| it.page) == position.page;
        Some(Self {
            file: original.file.clone(),
            sha256: original.sha256.clone(),
            boxes: places.iter().filter(is_on_page).flat_map(|place| map.boxes(place)).collect(),
            ocr: map.span_at(start).is_some_and(|span| span.ocr),
            doubtful: places.iter().any(|place| map.is_doubtful(place)),
            position,
        })
    }
}

/// The documents that an event brought into its session, by their paths below the source folder. The path is empty if it
/// is not known.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct DrewOn {
    /// Those of which it has some text, each with the SHA-256 of its raw file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shown: BTreeMap<String, String>,
    /// Those that it lists or suggests.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub named: BTreeSet<String>,
    /// Set if a tool may have read copies of any documents that the user could read. It is a digest of the rules that
    /// kept them from the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub any_under: Option<String>,
}

impl DrewOn {
    /// Whether it drew on nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds what `other` drew on.
    pub fn merge(&mut self, other: Self) {
        self.shown.extend(other.shown);
        self.named.extend(other.named);
        self.any_under = self.any_under.take().or(other.any_under);
    }
}
