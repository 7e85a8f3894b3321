//! What a log may be believed about. An imported one is a stranger's claim: anyone can type a `citation` line.

use std::borrow::Cow;
use std::sync::Arc;

use reigner_core::event::{Citation, Event, EventKind, Grounding};
use reigner_core::evidence::Evidence;
use serde::Serialize;
use serde_json::json;

use super::{SavedSession, Session};
use crate::citations::{Ledger, still_holds};

/// A saved citation, checked again.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recheck {
    /// The round that first made it, from 1.
    pub round: usize,
    #[serde(flatten)]
    pub citation: Citation,
    pub holds: bool,
    /// Why it does not hold.
    pub reason: Option<String>,
}

impl Session {
    /// The events that the citation checker may build on. Of the imported ones, these are the citations that
    /// hold today, and the calculations, which it does again.
    pub(crate) fn vouched(&self, evidence: &[Arc<dyn Evidence>]) -> Vec<Cow<'_, EventKind>> {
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
        believed.chain(own.iter().map(|event| Cow::Borrowed(&event.kind))).collect()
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
    let found = check(claim.quote.trim_matches('…'))
        .or_else(|| check("").filter(|found| found.quote == claim.quote))?;
    Some(Citation { number: claim.number, quote: claim.quote.clone(), ..found })
}

impl SavedSession {
    /// Checks each distinct citation against `evidence` as it is today.
    #[doc(hidden)]
    pub fn recheck(&self, evidence: &[Arc<dyn Evidence>]) -> Vec<Recheck> {
        let (mut checks, mut round) = (Vec::<Recheck>::new(), 0);
        for (index, event) in self.events().iter().enumerate() {
            match &event.kind {
                EventKind::UserQuery { .. } => round += 1,
                EventKind::Citation(citation) if checks.iter().all(|check| check.citation != *citation) => {
                    let is_hearsay =
                        index < self.meta().imported_events && citation.grounding == Some(Grounding::Tool);
                    let reason = match is_hearsay {
                        true => Some("only the imported log says that the tool returned this".to_owned()),
                        false => still_holds(citation, evidence).err().map(|refusal| refusal.error),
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
