//! What a log may be believed about. An imported one is a stranger's claim: anyone can type a `citation` line.

use std::borrow::Cow;
use std::sync::Arc;

use reigner_core::event::{Citation, Event, EventKind, Grounding};
use reigner_core::evidence::Evidence;
use serde::Serialize;
use serde_json::{Value, json};

use super::{SavedSession, Session};
use crate::citations::{Ledger, still_holds};
use crate::history::Aside;

/// A saved citation, checked again.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recheck {
    /// The round that first made it, from 1.
    pub round: usize,
    /// As it was saved.
    #[serde(flatten)]
    pub citation: Citation,
    /// Whether its source still has it.
    pub holds: bool,
    /// Why it does not hold.
    pub reason: Option<String>,
}

impl Session {
    /// The events that the citation checker may build on. Of the imported ones, these are the citations that
    /// hold today, and the calculations, which it does again. `is_hooked` says that hooks may edit results.
    pub(crate) fn vouched(&self, evidence: &[Arc<dyn Evidence>], is_hooked: bool) -> Vec<Cow<'_, EventKind>> {
        let (imported, own) = self.events.split_at(self.imported_events.min(self.events.len()));
        // A number that was free while its citation did not hold may have gone to another.
        let is_taken = |number| citations(own).any(|citation| citation.number == number);
        let believed = imported.iter().filter_map(|event| match &event.kind {
            EventKind::Citation(claim) if claim.grounding.is_some() && !is_taken(claim.number) => {
                Some(Cow::Owned(EventKind::Citation(confirm(claim, evidence)?)))
            }
            EventKind::ToolCall { name, .. } if name == "calculate" => Some(Cow::Borrowed(&event.kind)),
            EventKind::ToolResult { .. } => Some(Cow::Borrowed(&event.kind)),
            _ => None,
        });
        believed.chain(own.iter().map(|event| self.as_evidence(event, is_hooked))).collect()
    }

    /// Whether a hook changed this citation. `is_hooked` says that one could have, if the private file is lost.
    pub(crate) fn is_rewritten(&self, citation: &Citation, is_hooked: bool) -> bool {
        let mut asides = self.asides.iter().filter_map(|entry| entry.aside());
        (is_hooked && self.asides.is_empty())
            || asides.any(|aside| matches!(aside, Aside::Seal(seal) if seal.is_of(citation)))
    }

    /// An event of this session's own, less whatever hooks put into a tool's result.
    pub(crate) fn as_evidence<'a>(&self, event: &'a Event, is_hooked: bool) -> Cow<'a, EventKind> {
        let EventKind::ToolResult { call_id, result, .. } = &event.kind else {
            return Cow::Borrowed(&event.kind);
        };
        let from = self.asides.partition_point(|entry| entry.before < event.seq);
        let mut beside = self.asides[from..].iter().take_while(|entry| entry.before == event.seq);
        let returned = beside.find_map(|entry| match entry.aside()? {
            Aside::Returned { unedited } => Some(unedited),
            _ => None,
        });
        let result = match returned {
            _ if result.get("error").is_some_and(Value::is_string) => return Cow::Borrowed(&event.kind),
            Some(Some(unedited)) => unedited.clone(),
            // Nothing tells the tool's words from a hook's, as when the private file is lost.
            None if is_hooked => json!({}),
            _ => return Cow::Borrowed(&event.kind),
        };
        Cow::Owned(EventKind::ToolResult {
            call_id: call_id.clone(),
            result,
            truncated: false,
            cached: false,
        })
    }
}

fn citations(events: &[Event]) -> impl Iterator<Item = &Citation> {
    events.iter().filter_map(|event| match &event.kind {
        EventKind::Citation(citation) => Some(citation),
        _ => None,
    })
}

/// Registers a claim afresh, so that its file, page and grounding are the host's findings too. The quote stays
/// as it was claimed and found, since a new one would not have passed the hooks.
fn confirm(claim: &Citation, evidence: &[Arc<dyn Evidence>]) -> Option<Citation> {
    let check = |quote: &str| {
        let args =
            json!({ "source": claim.source, "locator": claim.locator, "value": claim.value, "quote": quote });
        Some(Ledger::default().check_citation(&args, evidence).ok()?.into_citation())
    };
    // The lines shown for a list need not follow one another.
    let mut found = check(claim.quote.trim_matches('…'))
        .or_else(|| check("").filter(|found| found.quote == claim.quote))?;
    (found.number, found.quote) = (claim.number, claim.quote.clone());
    Some(found)
}

impl SavedSession {
    /// Checks each distinct citation against `evidence` as it is today.
    #[doc(hidden)]
    pub fn recheck(&self, evidence: &[Arc<dyn Evidence>]) -> Vec<Recheck> {
        let (mut checks, mut round) = (Vec::<Recheck>::new(), 0);
        let asides = self.asides();
        let check = |citation: &Citation| {
            let seal = asides.iter().find_map(|entry| match entry.aside()? {
                Aside::Seal(seal) if seal.is_of(citation) => Some(seal),
                _ => None,
            });
            let held =
                seal.map_or_else(|| still_holds(citation, evidence), |seal| seal.holds(citation, evidence));
            held.err().map(|refusal| refusal.error)
        };
        for (index, event) in self.events().iter().enumerate() {
            match &event.kind {
                EventKind::UserQuery { .. } => round += 1,
                EventKind::Citation(citation) if checks.iter().all(|check| check.citation != *citation) => {
                    let reason = match index < self.meta().imported_events {
                        true if citation.grounding == Some(Grounding::Tool) => {
                            Some("only the imported log says that the tool returned this".to_owned())
                        }
                        true => check(citation).map(|reason| {
                            format!("{reason}; or the imported log has it redacted or altered")
                        }),
                        false => check(citation),
                    };
                    checks.push(Recheck {
                        round,
                        citation: citation.clone(),
                        holds: reason.is_none(),
                        reason,
                    });
                }
                _ => {}
            }
        }
        checks
    }
}
