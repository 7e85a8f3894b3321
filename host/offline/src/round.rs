//! Reads back from a conversation what has been done about its last question.

use reigner_core::model::{Message, ToolCall};
use reigner_core::search::{Hit, Hits, OPENINGS_TOOL, SEARCH_TOOL};
use reigner_core::tool::{CITE_TOOL, CitationReceipt};
use serde::Deserialize;
use serde_json::Value;

#[derive(Default)]
pub struct Round<'a> {
    pub question: &'a str,
    /// How many turns have searched.
    pub search_turns: usize,
    pub hits: Vec<Hit>,
    /// The first passages of some of their documents.
    pub openings: Vec<Hit>,
    /// Why no search could have found anything, as the library says: it is empty, or still being filled.
    pub nothing_to_search: Option<String>,
    /// Why a search failed.
    pub failure: Option<&'a str>,
    pub has_cited: bool,
    /// The arguments of each citation that the host accepted, and what it gave back.
    accepted: Vec<(&'a Value, CitationReceipt)>,
}

impl<'a> Round<'a> {
    pub fn last_of(messages: &'a [Message]) -> Self {
        let mut round = Self::default();
        let start =
            messages.iter().rposition(|message| matches!(message, Message::User(_))).unwrap_or_default();
        let mut calls: &[ToolCall] = &[];
        for message in &messages[start..] {
            match message {
                Message::User(question) => round.question = question,
                Message::Notice(_) => {}
                Message::Assistant(turn) => {
                    calls = &turn.calls;
                    let searches =
                        |call: &ToolCall| [SEARCH_TOOL, OPENINGS_TOOL].contains(&call.name.as_str());
                    round.search_turns += usize::from(calls.iter().any(searches));
                    round.has_cited |= calls.iter().any(|call| call.name == CITE_TOOL);
                }
                Message::ToolResult { call_id, result, is_error, .. } => {
                    match calls.iter().find(|call| call.id == *call_id) {
                        Some(call) if call.name == SEARCH_TOOL && *is_error => {
                            round.failure =
                                result["error"].as_str().or(result.as_str()).or(Some("no cause was given"));
                        }
                        Some(call) if call.name == SEARCH_TOOL => round.take_hits(result),
                        Some(call) if call.name == OPENINGS_TOOL => {
                            round.openings.extend(Hits::deserialize(result).unwrap_or_default().hits);
                        }
                        Some(call) if call.name == CITE_TOOL => {
                            let receipt = CitationReceipt::deserialize(result).ok();
                            round.accepted.extend(receipt.map(|receipt| (&call.args, receipt)));
                        }
                        _ => {}
                    }
                }
            }
        }
        round
    }

    /// The number of the citation with these arguments, if it was accepted.
    pub fn number_of(&self, citation: &Value) -> Option<u32> {
        self.accepted.iter().find(|(args, _)| *args == citation).map(|(_, receipt)| receipt.number)
    }

    fn take_hits(&mut self, result: &Value) {
        let found = Hits::deserialize(result).unwrap_or_default();
        self.nothing_to_search = found.note.filter(|_| found.hits.is_empty());
        // JSON artifacts are an extractor's words, not the document's.
        for hit in found.hits.into_iter().filter(|hit| !hit.path.ends_with(".json")) {
            if !self.hits.iter().any(|seen| seen.path == hit.path && seen.snippet == hit.snippet) {
                self.hits.push(hit);
            }
        }
    }
}
