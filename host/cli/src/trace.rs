//! Follows one question's events, for its tool lines and its recap.

use console::truncate_str;
use reigner::{AnswerMetadata, Event, EventKind};
use serde_json::Value;

use crate::output::{count, one_line};

/// How many columns one argument may take in a tool line. An error may take three times as many.
const VALUE_WIDTH: usize = 60;

#[derive(Default)]
pub struct Trace {
    /// One for each finished call, compaction and escalation. They hold no control characters.
    pub lines: Vec<String>,
    pub calls: usize,
    pub truncated: usize,
    pub tokens: u64,
    pub cost_usd: Option<f64>,
    /// What the check found in the question back, if the round ended with one.
    pub clarification: AnswerMetadata,
    /// The id and description of each call that has no result yet.
    open: Vec<(String, String)>,
}

impl Trace {
    /// Returns the line that `event` adds, if it adds one.
    pub fn observe(&mut self, event: &Event) -> Option<&str> {
        if let Some(usage) = event.details.usage {
            self.tokens = usage.total;
            self.cost_usd = event.details.cost_usd;
        }
        let line = match &event.kind {
            EventKind::ToolCall { name, args, call_id } => {
                self.calls += 1;
                self.open.push((call_id.clone(), format!("{name} {}", arguments(args))));
                return None;
            }
            EventKind::ToolResult { call_id, result, truncated, cached } => {
                let (_, call) = self.open.remove(self.open.iter().position(|(id, _)| id == call_id)?);
                self.truncated += usize::from(*truncated);
                let (mark, mut notes) = match event.details.failure {
                    Some(_) => ('✗', vec![brief(result.get("error").unwrap_or(result), 3 * VALUE_WIDTH)]),
                    None => ('✓', Vec::from_iter(gist(result))),
                };
                notes.extend(truncated.then(|| "truncated".to_owned()));
                notes.extend(cached.then(|| "cached".to_owned()));
                format!("{mark} {call} {} {}", if notes.is_empty() { "" } else { "→" }, notes.join(", "))
            }
            EventKind::Compaction { tokens_freed, .. } => {
                format!("· compacted the history, freeing {}", count(*tokens_freed, "token"))
            }
            EventKind::Oracle { to_model, reason, .. } => format!("· escalated to {to_model}: {reason}"),
            EventKind::FinalAnswer { metadata, .. } => {
                self.tokens = metadata.usage.total;
                self.cost_usd = metadata.cost_usd;
                return None;
            }
            EventKind::Clarification { .. } => {
                self.clarification = clarification_check(Some(event));
                return None;
            }
            _ => return None,
        };
        self.lines.push(one_line(&line));
        self.lines.last().map(String::as_str)
    }

    /// The trace of the last question in `events`.
    pub fn of_last_question(events: &[Event]) -> Self {
        let start = events.iter().rposition(|event| matches!(event.kind, EventKind::UserQuery { .. }));
        let mut trace = Self::default();
        events[start.unwrap_or(0)..].iter().for_each(|event| _ = trace.observe(event));
        trace
    }
}

fn arguments(args: &Value) -> String {
    let Value::Object(fields) = args else { return brief(args, VALUE_WIDTH) };
    let pairs = fields.iter().map(|(key, value)| match value {
        Value::String(_) => format!("{key}=\"{}\"", brief(value, VALUE_WIDTH)),
        _ => format!("{key}={}", brief(value, VALUE_WIDTH)),
    });
    pairs.collect::<Vec<_>>().join(" ")
}

fn brief(value: &Value, width: usize) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    truncate_str(&one_line(&text), width, "…").into_owned()
}

/// What a result amounts to: a citation's number, a value, or the length of its first list.
fn gist(result: &Value) -> Option<String> {
    if let (Some(_), Some(number)) = (result.get("citation_id"), result.get("number")) {
        return Some(format!("[{number}]"));
    }
    match result {
        Value::Null => None,
        Value::Array(items) => Some(count(items.len(), "item")),
        Value::Object(fields) => fields.iter().find_map(|(key, value)| match value {
            _ if key == "value" => Some(brief(value, VALUE_WIDTH)),
            Value::Array(items) if key == "hits" => Some(count(items.len(), "hit")),
            Value::Array(items) => Some(format!("{key}: {}", items.len())),
            Value::String(text) if key == "content" => Some(count(text.chars().count(), "character")),
            _ => None,
        }),
        scalar => Some(brief(scalar, VALUE_WIDTH)),
    }
}

/// What the check found in a `clarification` event, in the shape of an answer's.
pub fn clarification_check(event: Option<&Event>) -> AnswerMetadata {
    let mut metadata = AnswerMetadata::default();
    if let Some(event) = event {
        metadata.unsupported.clone_from(&event.details.unsupported);
        metadata.findings.clone_from(&event.details.findings);
        metadata.sources.clone_from(&event.details.sources);
    }
    metadata
}
