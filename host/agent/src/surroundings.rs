//! A saved citation amid its source's text, for a reader who wants to see more than the line.

mod screen;
mod table;

use std::ops::Range;

use reigner_checker::{CitedText, QuoteDigest};
use reigner_core::event::{Citation, Event, Grounding, Origin};
use reigner_core::evidence::Original;
use reigner_core::hook::Point;
use serde::Serialize;
use serde_json::Value;

use self::screen::Screen;
pub use self::table::{ExcerptRow, TableExcerpt};
use crate::{Agent, SavedSession};

/// The most that is shown on each side of the quote, in bytes.
const CONTEXT: usize = 800;

/// `before`, `match` and `after` run on from one another. With no place to show, `match` is the saved quote.
#[derive(Debug, Serialize)]
pub struct Surroundings {
    #[serde(flatten)]
    pub citation: Citation,
    status: SourceStatus,
    /// What `status` means, for the reader.
    note: Option<&'static str>,
    pub before: String,
    pub r#match: String,
    pub after: String,
    /// The table that the quote is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<TableExcerpt>,
    /// The words of the quote that the OCR engine was not sure of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubtful_words: Vec<String>,
    /// Set if the quote was found in a document's own words.
    #[serde(skip)]
    pub document: Option<CitedDocument>,
}

/// The document that has a citation's quote today.
#[derive(Debug)]
pub struct CitedDocument {
    /// The path of its text.
    pub path: String,
    /// Where the cited value is now. It has not been through the hooks.
    pub origin: Origin,
    /// Whether a hook may hide any of it. Its pages and its raw file, which no hook can mask, must then not be shown.
    pub is_masked: bool,
}

/// How a citation stands to its source today. Only the first four come with surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceStatus {
    /// It is as it was cited.
    Current,
    /// The file has changed, and still has the quote.
    Edited,
    /// The library has the quote, but the raw file has changed since it was ingested.
    FileChanged,
    /// The library has the quote, but the raw file is not there.
    FileGone,
    /// The source no longer has the quote.
    Changed,
    /// The source no longer exists, or cannot be read.
    Gone,
    /// A hook may hide the text around the quote.
    Withheld,
    /// The quote is from a tool's result, or was never checked.
    QuoteOnly,
}

impl SourceStatus {
    fn note(self) -> Option<&'static str> {
        Some(match self {
            Self::Current => return None,
            Self::Edited => {
                "The file has changed since it was cited. It still says this, perhaps on another page or line."
            }
            Self::FileChanged => {
                "The file has changed since it was read, and may no longer say this. This is its earlier text."
            }
            Self::FileGone => {
                "The file is gone, or cannot be opened. This is the text that was read from it."
            }
            Self::Changed => "The source has changed, and no longer says this.",
            Self::Gone => "The source is gone, or can no longer be read.",
            Self::Withheld => {
                "Only the quote is shown, because a plugin may hide some of the text around it."
            }
            Self::QuoteOnly => "This was not found in a document, so there is no passage to open.",
        })
    }
}

impl Surroundings {
    fn of_quote(citation: &Citation, status: SourceStatus) -> Self {
        Self {
            citation: citation.clone(),
            status,
            note: status.note(),
            before: String::new(),
            r#match: citation.quote.clone(),
            after: String::new(),
            table: None,
            doubtful_words: Vec::new(),
            document: None,
        }
    }

    /// Sets the status, and the note that goes with it.
    pub fn set_status(&mut self, status: SourceStatus) {
        self.status = status;
        self.note = status.note();
    }
}

impl Agent {
    /// Whether it has a hook that can change what a citation quotes.
    pub fn masks_citations(&self) -> bool {
        self.hooks.any_at(Point::OnCitation)
    }

    /// `None` if the session has no citation of this number.
    pub async fn surroundings(&self, session: &SavedSession, number: u32) -> Option<Surroundings> {
        let cited = |event: &Event| event.citation().is_some_and(|citation| citation.number == number);
        let at = session.events().iter().rposition(cited)?;
        let citation = session.events()[at].citation()?;
        let opened =
            self.open(citation, session.digest_of(citation).as_ref(), &session.events()[..=at]).await;
        Some(opened.unwrap_or_else(|status| Surroundings::of_quote(citation, status)))
    }

    /// `events` end with the citation's own.
    async fn open(
        &self,
        citation: &Citation,
        digest: Option<&QuoteDigest>,
        events: &[Event],
    ) -> Result<Surroundings, SourceStatus> {
        if citation.grounding.is_none_or(|grounding| grounding == Grounding::Tool) {
            return Err(SourceStatus::QuoteOnly);
        }
        let exhibit = self.sources.get(&citation.source).ok_or(SourceStatus::Gone)?;
        let cited = CitedText::of(citation, &exhibit).ok_or(SourceStatus::Gone)?;
        if !self.has_plugins_of(events) {
            return Err(SourceStatus::Withheld);
        }
        let is_edited =
            cited.original.zip(citation.origin.as_ref()).is_some_and(|(now, then)| now.sha256 != then.sha256);
        // A masked quote cannot be found without its digest, which an imported session lacks.
        let may_be_masked = !is_edited && digest.is_none() && self.masks_citations();
        let place = cited.find(citation, digest).ok_or(if may_be_masked {
            SourceStatus::Withheld
        } else {
            SourceStatus::Changed
        })?;

        let path = if cited.original.is_some() { &exhibit.document_path } else { &exhibit.path };
        let screen = Screen::new(self, path, &cited.text, citation, events);
        let (shown, [start, end]) =
            screen.around([place.start, place.end]).await.ok_or(SourceStatus::Withheld)?;
        let [before, found, after] = split(&shown, start..end);
        let status = if is_edited { SourceStatus::Edited } else { SourceStatus::Current };
        let mut opened =
            Surroundings { before, r#match: found, after, ..Surroundings::of_quote(citation, status) };
        let Some(original) = cited.original else { return Ok(opened) };

        opened.doubtful_words = doubtful_words(original, &place, &opened.r#match);
        let (table, cells) = table::excerpt(&screen, original, &place, citation).await.unzip();
        opened.table = table;
        // The saved boxes are those of the value alone, where the quote may be a whole paragraph.
        let saved = citation.origin.clone().filter(|origin| !is_edited && !origin.boxes.is_empty());
        let places = cells.filter(|cells| !cells.is_empty()).unwrap_or_else(|| vec![place]);
        if let Some(mut origin) = saved.or_else(|| Origin::of(original, &places)) {
            // An imported log can claim any file.
            origin.file.clone_from(&original.file);
            let is_masked = !screen.hides_nothing().await;
            opened.document = Some(CitedDocument { path: path.clone(), origin, is_masked });
        }
        Ok(opened)
    }

    /// False if the round ran with a plugin that is no longer here to hide what it hid then.
    fn has_plugins_of(&self, events: &[Event]) -> bool {
        let names = |plugins: Option<&Value>| -> Vec<Value> {
            plugins
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
                .map(|plugin| plugin["name"].clone())
                .collect()
        };
        let then =
            events.iter().rev().find_map(|event| event.details.setup.as_ref()?.provenance.get("plugins"));
        let now = names(self.provenance.get("plugins"));
        names(then).iter().all(|name| now.contains(name))
    }
}

/// The doubtful words at `place`, as far as the hooks have left them in `shown`.
fn doubtful_words(original: &Original, place: &Range<usize>, shown: &str) -> Vec<String> {
    let spans = original.map.spans.iter().filter(|span| span.start < place.end && place.start < span.end);
    let words = spans.flat_map(|span| {
        span.doubtful
            .iter()
            .map(|(start, end)| span.start.saturating_add(*start)..span.start.saturating_add(*end))
    });
    let words = words.filter(|word| place.contains(&word.start)).filter_map(|word| original.text.get(word));
    words.filter(|word| shown.contains(word)).map(str::to_owned).collect()
}

/// What comes before `place`, what is in it and what comes after. A side is cut at a line if it has one to
/// spare, or else at a word, with `…`.
fn split(text: &str, place: Range<usize>) -> [String; 3] {
    let start = text.ceil_char_boundary(place.start.saturating_sub(CONTEXT));
    let end = text.floor_char_boundary(place.end + CONTEXT);
    let lead = &text[start..place.start];
    let tail = &text[place.end..end];
    let before = match lead.split_once('\n') {
        _ if start == 0 => lead.to_owned(),
        Some((_, lines)) if !lines.trim().is_empty() => lines.trim_start_matches('\n').to_owned(),
        _ => format!("…{}", lead.split_once(' ').map_or(lead, |(_, words)| words)),
    };
    let after = match tail.rsplit_once('\n') {
        _ if end == text.len() => tail.trim_end().to_owned(),
        Some((lines, _)) if !lines.trim().is_empty() => lines.trim_end().to_owned(),
        _ => format!("{}…", tail.rsplit_once(' ').map_or(tail, |(words, _)| words)),
    };
    [before, text[place].to_owned(), after]
}
