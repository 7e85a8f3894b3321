//! A conversation in the order of roles that the strictest servers and chat templates demand.

use reigner_core::model::{Message, Turn};
use serde::Deserialize;
use serde_json::Value;

use super::reasoning::Reasoning;

pub enum Entry<'a> {
    User(&'a str),
    Assistant {
        turn: &'a Turn,
        reasoning: Reasoning,
    },
    /// A turn that no model wrote. Mistral refuses a user's message straight after a result or another user's.
    Bridge(&'static str),
    Result {
        call_id: &'a str,
        name: &'a str,
        content: String,
    },
}

/// Only the reasoning that `model` wrote itself is kept.
pub fn entries<'a>(messages: &'a [Message], model: &str) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for message in messages {
        match message {
            Message::User(text) | Message::Notice(text) => {
                entries.extend(match entries.last() {
                    Some(Entry::Result { .. }) => Some(Entry::Bridge("I have read the results.")),
                    Some(Entry::User(_)) => Some(Entry::Bridge("Noted.")),
                    _ => None,
                });
                entries.push(Entry::User(text));
            }
            // Servers refuse an empty turn.
            Message::Assistant(turn) if turn.calls.is_empty() && turn.text.trim().is_empty() => {}
            Message::Assistant(turn) => {
                let raw = turn.raw.as_ref().filter(|raw| raw.model == model);
                let reasoning =
                    raw.and_then(|raw| Reasoning::deserialize(&raw.payload).ok()).unwrap_or_default();
                entries.push(Entry::Assistant { turn, reasoning });
            }
            Message::ToolResult { call_id, name, result, .. } => {
                let content =
                    if let Value::String(text) = result { text.clone() } else { result.to_string() };
                entries.push(Entry::Result { call_id, name, content });
            }
        }
    }
    entries
}
