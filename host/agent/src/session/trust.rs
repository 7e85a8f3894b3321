//! What a log may be believed about.
//!
//! A citation's source may have changed since it was checked. And an imported log is a stranger's claim: anyone can
//! type a `citation` line.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use reigner_checker::{CALCULATE_TOOL, Ledger, QuoteDigest, confirm, recheck, recheck_query};
use reigner_core::event::{Citation, Event, EventKind, Grounding, Origin};
use reigner_core::evidence::Evidence;
use reigner_core::hook::Point;
use serde::Serialize;
use serde_json::{Value, json};

use super::stored::PrivateLine;
use super::{SavedSession, Session};
use crate::Agent;
use crate::history::PrivateEvent;
use crate::hooks::Hooks;
use crate::sources::Sources;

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
    /// What can back an answer today. Of the imported events, that is the citations which are found again, and the
    /// calculations, which are done again. Any citation is checked again if its document has changed.
    pub(crate) fn ledger(&self, agent: &Agent) -> Ledger {
        let (imported, own) = self.events.split_at(self.imported_events.min(self.events.len()));
        // A number that was free while its citation did not hold may have gone to another.
        let is_taken =
            |number| own.iter().filter_map(Event::citation).any(|citation| citation.number == number);
        let believed = imported.iter().filter_map(|event| match &event.kind {
            EventKind::Citation(claim) if claim.grounding.is_some() && !is_taken(claim.number) => {
                let mut found = confirm(claim, &agent.sources.get(&claim.source)?)?;
                agent.hooks.drop_unseen_words(&mut found);
                Some(Cow::Owned(EventKind::Citation(found)))
            }
            EventKind::ToolCall { name, .. } if name == CALCULATE_TOOL => Some(Cow::Borrowed(&event.kind)),
            EventKind::ToolResult { .. } => Some(Cow::Borrowed(&event.kind)),
            _ => None,
        });
        let mut ledger = Ledger::default();
        for event in believed.chain(own.iter().map(|event| self.as_evidence(event, &agent.hooks))) {
            ledger.observe(&event, |name| agent.toolbox.is_citable(name));
        }

        let mut digests = HashMap::new();
        ledger.retain_citations(|citation| {
            if let Some(origin) = &citation.origin {
                let today = digests
                    .entry(citation.source.clone())
                    .or_insert_with(|| agent.sources.digest(&citation.source));
                if today.as_ref() == Some(&origin.sha256) {
                    return true;
                }
            }
            let Ok(origin) = origin_today(citation, &self.private, &agent.sources) else { return false };
            citation.origin = origin;
            agent.hooks.drop_unseen_words(citation);
            true
        });
        ledger
    }

    /// The numbers of the citations that a hook changed, with their digests. If the private file is lost, a hook
    /// could have changed any of them.
    pub(crate) fn rewritten(&self, hooks: &Hooks) -> HashMap<u32, Option<QuoteDigest>> {
        let may_be_any = hooks.any_at(Point::OnCitation) && self.private.is_empty();
        let all = self
            .events
            .iter()
            .filter_map(Event::citation)
            .map(|citation| (citation.number, digest_of(citation, &self.private).cloned()));
        all.filter(|(_, digest)| digest.is_some() || may_be_any).collect()
    }

    /// An event of this session's own, less whatever hooks put into a tool's result.
    pub(crate) fn as_evidence<'a>(&self, event: &'a Event, hooks: &Hooks) -> Cow<'a, EventKind> {
        let EventKind::ToolResult { call_id, result, .. } = &event.kind else {
            return Cow::Borrowed(&event.kind);
        };
        let from = self.private.partition_point(|entry| entry.before < event.seq);
        let mut beside = self.private[from..].iter().take_while(|entry| entry.before == event.seq);
        let returned = beside.find_map(|entry| match entry.event()? {
            PrivateEvent::Returned { unedited } => Some(unedited),
            _ => None,
        });
        let result = match returned {
            _ if result.get("error").is_some_and(Value::is_string) => return Cow::Borrowed(&event.kind),
            Some(Some(unedited)) => unedited.clone(),
            // Nothing tells the tool's words from a hook's, as when the private file is lost.
            None if hooks.any_at(Point::AfterToolCall) => json!({}),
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

fn digest_of<'a>(citation: &Citation, private: &'a [PrivateLine]) -> Option<&'a QuoteDigest> {
    private.iter().find_map(|entry| match entry.event()? {
        PrivateEvent::Digest(digest) if digest.is_of(citation) => Some(digest),
        _ => None,
    })
}

/// Where a saved citation is today, or why it no longer holds. What a tool once returned cannot change.
fn origin_today(
    citation: &Citation,
    private: &[PrivateLine],
    sources: &Sources,
) -> Result<Option<Origin>, String> {
    if let Some(query) = &citation.query {
        let today = sources.0.iter().find_map(|store| store.rerun(&citation.source, query));
        let today = today.ok_or("this project runs no queries")?;
        return recheck_query(citation, &today.map_err(|error| format!("the query now fails: {error}"))?);
    }
    if citation.grounding == Some(Grounding::Tool) {
        return Ok(None);
    }
    let gone = || format!("{} is gone, or can no longer be read", citation.source);
    recheck(citation, digest_of(citation, private), &sources.get(&citation.source).ok_or_else(gone)?)
}

impl SavedSession {
    /// The private lines, for their digests. Without them a masked quote is not found, which is the safe way to fail.
    fn digests(&self) -> Vec<PrivateLine> {
        self.private().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default()
    }

    pub(crate) fn digest_of(&self, citation: &Citation) -> Option<QuoteDigest> {
        digest_of(citation, &self.digests()).cloned()
    }

    /// Checks each distinct citation against `evidence` as it is today.
    #[doc(hidden)]
    pub fn recheck(&self, evidence: &[Arc<dyn Evidence>]) -> Vec<Recheck> {
        let sources = Sources(evidence.to_vec());
        let private = self.digests();
        let mut checks: Vec<Recheck> = Vec::new();
        let mut round = 0;
        for (index, event) in self.events().iter().enumerate() {
            match &event.kind {
                EventKind::UserQuery { .. } => round += 1,
                EventKind::Citation(citation) if checks.iter().all(|check| check.citation != *citation) => {
                    let mut reason = origin_today(citation, &private, &sources).err();
                    if index < self.meta().imported_events {
                        reason = match citation.grounding {
                            Some(Grounding::Tool) if citation.query.is_none() => {
                                Some("only the imported log says that the tool returned this".to_owned())
                            }
                            _ => reason.map(|reason| {
                                format!("{reason}; or the imported log has it redacted or altered")
                            }),
                        };
                    }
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
