//! Reads back from a conversation what has been done about its last question.

use std::collections::HashMap;

use reigner_core::model::{Message, ToolCall};
use serde::Deserialize;
use serde_json::Value;

use super::passage::Hit;

pub const SEARCH: &str = "bm25_search";
pub const CITE: &str = "register_citation";

#[derive(Default)]
pub struct Round<'a> {
    pub question: &'a str,
    pub searches: usize,
    pub hits: Vec<Hit>,
    pub library_is_empty: bool,
    /// Why a search failed.
    pub failure: Option<&'a str>,
    pub has_cited: bool,
    /// The quotes that the host accepted, with their numbers.
    pub cited: HashMap<&'a str, u64>,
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
                    round.searches += calls.iter().filter(|call| call.name == SEARCH).count();
                    round.has_cited |= calls.iter().any(|call| call.name == CITE);
                }
                Message::ToolResult { call_id, result, is_error, .. } => {
                    match calls.iter().find(|call| call.id == *call_id) {
                        Some(call) if call.name == SEARCH && *is_error => {
                            round.failure =
                                result["error"].as_str().or(result.as_str()).or(Some("no cause was given"));
                        }
                        Some(call) if call.name == SEARCH => round.take_hits(result),
                        Some(call) if call.name == CITE && result["ok"] == true => {
                            round.cited.extend(call.args["quote"].as_str().zip(result["number"].as_u64()));
                        }
                        _ => {}
                    }
                }
            }
        }
        round
    }

    fn take_hits(&mut self, result: &Value) {
        // A list that was cut to fit may have become an object with `items`.
        let hits =
            result["hits"].as_array().or(result["hits"]["items"].as_array()).map_or(&[][..], Vec::as_slice);
        self.library_is_empty = hits.is_empty() && result["note"].is_string();
        // JSON artifacts are an extractor's words, not the document's.
        for hit in hits
            .iter()
            .filter_map(|hit| Hit::deserialize(hit).ok())
            .filter(|hit| !hit.path.ends_with(".json"))
        {
            if !self.hits.iter().any(|seen| seen.path == hit.path && seen.snippet == hit.snippet) {
                self.hits.push(hit);
            }
        }
    }
}
