//! A saved citation amid its source's text, for a reader who wants to see more than the line.
//!
//! The text is more than the session was shown, so the hooks see it first, and see all of it: a cut made before
//! them could split a secret so that they no longer knew it.

use std::ops::Range;

use reigner_core::event::{Citation, Event, EventKind, Grounding, Origin};
use reigner_core::evidence::{Content, Original};
use reigner_core::quote::Haystack;
use reigner_core::tool::CallContext;
use serde::Serialize;
use serde_json::{Value, json};

use super::passage::Listing;
use super::register::todays;
use crate::hooks::HookError;
use crate::{Agent, SavedSession};

/// The most that is shown on each side of the quote, in bytes.
const CONTEXT: usize = 800;
/// How many places that read alike are compared with the citation's position.
const MAX_PLACES: usize = 1000;
/// The tools by which an agent reads a whole source. The hooks take the reading for a call to one of them.
const READERS: [&str; 2] = ["read_artifact_file", "fs_read"];

/// `before`, `match` and `after` run on from one another. With no place to show, `match` is the saved quote.
#[derive(Debug, Serialize)]
pub struct Surroundings {
    #[serde(flatten)]
    pub citation: Citation,
    pub status: Standing,
    /// What `status` means, for the reader.
    pub note: Option<&'static str>,
    pub before: String,
    pub r#match: String,
    pub after: String,
}

/// How a citation stands to its source today. Only the first two come with surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Current,
    Edited,
    Changed,
    Gone,
    Withheld,
    QuoteOnly,
}

impl Standing {
    fn note(self) -> Option<&'static str> {
        Some(match self {
            Self::Current => return None,
            Self::Edited => {
                "The file has changed since it was cited. It still says this, perhaps on another page or line."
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

impl Agent {
    /// `None` if the session has no citation of this number.
    pub async fn surroundings(&self, session: &SavedSession, number: u32) -> Option<Surroundings> {
        let (at, citation) =
            session.events().iter().enumerate().rev().find_map(|(at, event)| match &event.kind {
                EventKind::Citation(citation) if citation.number == number => Some((at, citation)),
                _ => None,
            })?;
        let (status, [before, found, after]) = match self.open(citation, &session.events()[..=at]).await {
            Ok(opened) => opened,
            Err(status) => (status, [String::new(), citation.quote.clone(), String::new()]),
        };
        let (citation, note) = (citation.clone(), status.note());
        Some(Surroundings { citation, status, note, before, r#match: found, after })
    }

    /// `events` end with the citation's own.
    async fn open(&self, citation: &Citation, events: &[Event]) -> Result<(Standing, [String; 3]), Standing> {
        let grounding =
            citation.grounding.filter(|found| *found != Grounding::Tool).ok_or(Standing::QuoteOnly)?;
        let exhibit = todays(&citation.source, &self.evidence).map_err(|_| Standing::Gone)?;
        let (raw, original) = match (&exhibit.content, grounding) {
            (Content::Original(original), _) => (original.text.clone(), Some(original)),
            (Content::Section { original, .. } | Content::Fields { original, .. }, Grounding::Source) => {
                (original.as_ref().ok_or(Standing::Gone)?.text.clone(), original.as_ref())
            }
            (Content::Section { text, .. }, _) => (text.clone(), None),
            (Content::Fields { fields, .. }, _) => (Listing::of(&Value::Object(fields.clone())).text, None),
        };
        if !self.has_plugins_of(events) {
            return Err(Standing::Withheld);
        }
        let shown = self.screen(&raw, citation, events).await.inspect_err(|error| tracing::warn!("{error}"));
        let shown = shown.ok().flatten().ok_or(Standing::Withheld)?;

        let cited = original.map(AsRef::as_ref).zip(citation.origin.as_ref());
        let is_same_file = cited.map(|(original, origin)| original.sha256 == origin.sha256);
        let Some(place) = locate(&shown, &citation.quote, cited) else {
            let is_hidden = shown != raw && is_same_file != Some(false);
            return Err(if is_hidden { Standing::Withheld } else { Standing::Changed });
        };
        let status = if is_same_file == Some(false) { Standing::Edited } else { Standing::Current };
        Ok((status, split(&shown, place)))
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

    /// `text` as the hooks would let the agent read it and quote it. `None` if they would not let it.
    async fn screen(
        &self,
        text: &str,
        citation: &Citation,
        events: &[Event],
    ) -> Result<Option<String>, HookError> {
        let rounds = events.iter().filter(|event| matches!(event.kind, EventKind::UserQuery { .. })).count();
        let context = events.last().map_or_else(CallContext::default, |event| CallContext {
            session_id: event.session_id.clone(),
            round: u32::try_from(rounds).unwrap_or(u32::MAX),
            turn: event.turn,
        });
        let is_wired = |name: &&str| self.tools().iter().any(|tool| tool.name == *name);
        let wired: Vec<_> = READERS.into_iter().filter(is_wired).collect();
        let mut text = text.to_owned();
        for name in if wired.is_empty() { &READERS[..1] } else { &wired[..] } {
            let mut call = json!({ "id": "passage", "name": name, "args": { "path": citation.source } });
            if self.hooks.before_tool_call(call.clone(), &context).await?["path"] != citation.source {
                return Ok(None);
            }
            call["result"] = json!({ "path": citation.source, "content": text, "offset": 0 });
            (call["truncated"], call["cached"], call["duration_ms"]) = (false.into(), false.into(), 0.into());
            let Value::Object(mut result) = self.hooks.after_tool_call(call, &context).await? else {
                return Ok(None);
            };
            let Some(Value::String(shown)) = result.remove("content") else { return Ok(None) };
            text = shown;
        }
        let mut widened = citation.clone();
        widened.quote = text;
        Ok(Some(self.hooks.on_citation(widened, &context).await?.quote))
    }
}

/// Where `shown` has the quote: at the cited position, if it has it more than once.
fn locate(shown: &str, quote: &str, cited: Option<(&Original, &Origin)>) -> Option<Range<usize>> {
    let haystack = Haystack::new(shown);
    let mut quote = quote.trim_matches('…');
    let mut places = haystack.find(quote);
    if places.is_empty() {
        // The lines shown for a list need not follow one another.
        let lines = quote.lines().map(|line| line.trim_matches('…'));
        let lines: Vec<_> = lines.filter(|line| line.contains(char::is_alphanumeric)).collect();
        if haystack.first_two_of_each(&lines).iter().any(Vec::is_empty) {
            return None;
        }
        quote = lines.first()?;
        places = haystack.find(quote);
    }
    // A search leaves out the punctuation at either end.
    let widen = |place: Range<usize>| {
        let start = quote.find(&shown[place.clone()]).and_then(|lead| place.start.checked_sub(lead));
        let whole = start.map(|start| start..start + quote.len());
        whole.filter(|whole| shown.get(whole.clone()) == Some(quote)).unwrap_or(place)
    };
    let Some((original, origin)) = cited.filter(|_| places.len() > 1) else {
        return places.into_iter().next().map(widen);
    };
    // Hooks move offsets, but seldom lines.
    let starts = |text: &str| -> Vec<usize> {
        [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
    };
    let (shown_lines, raw_lines) = (starts(shown), starts(&original.text));
    let is_there = |place: &&Range<usize>| {
        let line = |offset| shown_lines.partition_point(|start| *start <= offset) - 1;
        let mut lines = (line(place.start)..=line(place.end)).filter_map(|line| raw_lines.get(line));
        lines.any(|start| original.map.position(&original.text, *start) == origin.position)
    };
    places.iter().take(MAX_PLACES).find(is_there).or(places.first()).cloned().map(widen)
}

/// What comes before `place`, what is in it and what comes after. A side is cut at a line if it has one to
/// spare, or else at a word, with `…`.
fn split(text: &str, place: Range<usize>) -> [String; 3] {
    let start = text.ceil_char_boundary(place.start.saturating_sub(CONTEXT));
    let end = text.floor_char_boundary(place.end + CONTEXT);
    let (lead, tail) = (&text[start..place.start], &text[place.end..end]);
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
