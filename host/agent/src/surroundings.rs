//! A saved citation amid its source's text, for a reader who wants to see more than the line.
//!
//! The text is more than the session was shown. So if there are hooks, it is fetched by a real call to the tool that
//! reads the source, which they may deny or mask as they would for the model.

use std::ops::Range;

use reigner_checker::{CitedText, QuoteDigest};
use reigner_core::event::{Citation, Event, EventKind, Grounding};
use reigner_core::hook::Point;
use reigner_core::tool::{CallContext, FileAccess};
use serde::Serialize;
use serde_json::{Value, json};

use crate::align::change_at;
use crate::cut::page_text;
use crate::hooks::HookError;
use crate::{Agent, SavedSession};

/// The most that is shown on each side of the quote, in bytes.
const CONTEXT: usize = 800;
/// How much is read on each side. It is more than is shown, because `on_citation` sees nothing beyond it.
const READ: usize = 3 * CONTEXT;

/// `before`, `match` and `after` run on from one another. With no place to show, `match` is the saved quote.
#[derive(Debug, Serialize)]
pub struct Surroundings {
    #[serde(flatten)]
    pub citation: Citation,
    pub status: SourceStatus,
    /// What `status` means, for the reader.
    pub note: Option<&'static str>,
    pub before: String,
    pub r#match: String,
    pub after: String,
}

/// How a citation stands to its source today. Only the first two come with surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceStatus {
    Current,
    Edited,
    Changed,
    Gone,
    Withheld,
    QuoteOnly,
}

impl SourceStatus {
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
        let opened =
            self.open(citation, session.digest_of(citation).as_ref(), &session.events()[..=at]).await;
        let (status, [before, found, after]) =
            opened.unwrap_or_else(|status| (status, [String::new(), citation.quote.clone(), String::new()]));
        Some(Surroundings {
            citation: citation.clone(),
            status,
            note: status.note(),
            before,
            r#match: found,
            after,
        })
    }

    /// `events` end with the citation's own.
    async fn open(
        &self,
        citation: &Citation,
        digest: Option<&QuoteDigest>,
        events: &[Event],
    ) -> Result<(SourceStatus, [String; 3]), SourceStatus> {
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
        let may_be_masked = !is_edited && digest.is_none() && self.hooks.any_at(Point::OnCitation);
        let place = cited.find(citation, digest).ok_or(if may_be_masked {
            SourceStatus::Withheld
        } else {
            SourceStatus::Changed
        })?;

        let text = &*cited.text;
        let start = text.ceil_char_boundary(place.start.saturating_sub(READ));
        let raw = &text[start..text.floor_char_boundary(place.end + READ)];
        let path = if cited.original.is_some() { &exhibit.document_path } else { &exhibit.path };
        let shown = self.screen(path, &text[..start], raw, citation, events).await;
        let shown = shown
            .inspect_err(|error| tracing::warn!("{error}"))
            .ok()
            .flatten()
            .ok_or(SourceStatus::Withheld)?;
        let first = change_at(raw, &shown, place.start - start).to.start;
        let place = first..change_at(raw, &shown, place.end - start).to.end.max(first);
        Ok((if is_edited { SourceStatus::Edited } else { SourceStatus::Current }, split(&shown, place)))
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

    /// `text`, which follows `before` in the file at `path`, as the hooks let the agent read it and quote it.
    /// `None` if they do not let it.
    async fn screen(
        &self,
        path: &str,
        before: &str,
        text: &str,
        citation: &Citation,
        events: &[Event],
    ) -> Result<Option<String>, HookError> {
        let context = events.last().map_or_else(CallContext::default, |event| CallContext {
            session_id: event.session_id.clone(),
            round: u32::try_from(crate::session::rounds(events)).unwrap_or(u32::MAX),
            turn: event.turn,
        });
        let mut widened = citation.clone();
        widened.quote = text.to_owned();
        if self.hooks.any_at(Point::BeforeToolCall) || self.hooks.any_at(Point::AfterToolCall) {
            let args =
                json!({ "path": path, "offset": before.chars().count(), "limit": text.chars().count() });
            let Some(shown) = self.read_through_hooks(args, text, &context).await? else { return Ok(None) };
            widened.quote = shown;
        }
        Ok(Some(self.hooks.on_citation(widened, &context).await?.quote))
    }

    /// Calls the reading tool that gives `text` for `args`, and returns what the hooks leave of it.
    async fn read_through_hooks(
        &self,
        args: Value,
        text: &str,
        context: &CallContext,
    ) -> Result<Option<String>, HookError> {
        for tool in self.toolbox.tools().filter(|tool| tool.spec().file_access == Some(FileAccess::Read)) {
            let Ok(result) = tool.call(args.clone(), context).await else { continue };
            if page_text(&result) != Some(text) {
                continue;
            }
            let Ok(windows) = tool.windows(&args, &result).await else { continue };
            let mut call = json!({ "id": "passage", "name": tool.spec().name, "args": args });
            if self.hooks.before_tool_call(call.clone(), context).await?["path"] != args["path"] {
                return Ok(None);
            }
            call["result"] = result;
            (call["truncated"], call["cached"], call["duration_ms"]) = (false.into(), false.into(), 0.into());
            let (shown, _) = self.hooks.after_tool_call(call, windows, context).await?;
            return Ok(shown["content"].as_str().map(str::to_owned));
        }
        Ok(None)
    }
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
