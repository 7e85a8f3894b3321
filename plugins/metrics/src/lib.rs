//! Turns the loop into spans. They leave the machine, so they hold names, flags and counts, and never
//! arguments, results, messages or reasons, any of which may quote a document or a question.

use std::time::Duration;

use reigner_sdk::hook::{Compaction, Escalation, RunError, Steering, ToolResult};
use reigner_sdk::{Hooks, Result, Value};

/// These act on the loop itself.
const PSEUDO_TOOLS: [&str; 5] =
    ["escalate_to_oracle", "register_citation", "request_clarification", "save_note", "stop"];

struct Metrics;

#[reigner_sdk::hooks]
impl Hooks for Metrics {
    fn after_tool_call(call: ToolResult) -> Result<Option<Value>> {
        if let Some(span) = Span::of_call(call) {
            span.record();
        }
        Ok(None)
    }

    fn on_compaction(Compaction { level, tokens_freed, .. }: Compaction) -> Result<()> {
        Span::new("compaction")
            .with("reigner.level", level)
            .with("reigner.tokens_freed", tokens_freed)
            .record();
        Ok(())
    }

    fn on_error(event: RunError) -> Result<()> {
        Span::new("error").with("reigner.recoverable", event.recoverable).record();
        Ok(())
    }

    fn on_oracle_escalation(Escalation { from_model, to_model, .. }: Escalation) -> Result<()> {
        let span = Span::new("oracle_escalation");
        span.with("reigner.from_model", from_model).with("reigner.to_model", to_model).record();
        Ok(())
    }

    fn on_steering(event: Steering) -> Result<()> {
        Span::new("steering").with("reigner.mode", event.mode).record();
        Ok(())
    }
}

reigner_sdk::export_hooks!(Metrics);

#[derive(Debug, PartialEq)]
struct Span {
    name: String,
    duration: Duration,
    attributes: Vec<(&'static str, Value)>,
}

impl Span {
    fn new(name: &str) -> Self {
        let span = Self { name: format!("reigner.{name}"), duration: Duration::ZERO, attributes: Vec::new() };
        span.with("reigner.session_id", reigner_sdk::context().session_id)
    }

    fn of_call(call: ToolResult) -> Option<Self> {
        if PSEUDO_TOOLS.contains(&call.name.as_str()) {
            return None;
        }
        let span = Self::new(&format!("tool.{}", call.name))
            .with("reigner.tool", call.name)
            .with("reigner.truncated", call.truncated)
            .with("reigner.cached", call.cached);
        Some(Self { duration: Duration::from_millis(call.duration_ms), ..span })
    }

    fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.attributes.push((key, value.into()));
        self
    }

    fn record(self) {
        reigner_sdk::span(&self.name, self.duration, self.attributes);
    }
}

#[cfg(test)]
mod tests {
    use reigner_sdk::json;

    use super::*;

    fn call(name: &str) -> ToolResult {
        let mut call = ToolResult::default();
        call.args = json!({ "query": "private" });
        call.result = json!({ "hits": ["private"] });
        call.name = name.into();
        call.cached = true;
        call.duration_ms = 7;
        call
    }

    #[test]
    fn a_call_gives_its_name_flags_and_duration_and_nothing_else() {
        let expected = Span {
            name: "reigner.tool.bm25_search".into(),
            duration: Duration::from_millis(7),
            attributes: vec![
                ("reigner.session_id", json!("")),
                ("reigner.tool", json!("bm25_search")),
                ("reigner.truncated", json!(false)),
                ("reigner.cached", json!(true)),
            ],
        };
        assert_eq!(Span::of_call(call("bm25_search")), Some(expected));
    }

    #[test]
    fn a_pseudo_tool_gives_no_span() {
        assert_eq!(Span::of_call(call("register_citation")), None);
    }
}
