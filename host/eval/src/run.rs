//! What a case's session shows: how it ended, what it called and what it spent.

use std::collections::HashMap;

use reigner_core::event::{AnswerMetadata, Citation, Event, EventKind};
use reigner_core::evidence::Evidence;
use reigner_core::finding::Finding;
use reigner_core::model::StopReason;
use reigner_core::tool::ToolSpec;

use crate::{Call, Spend};

/// One question's run, in a session of its own.
pub struct Run<'a> {
    pub events: &'a [Event],
    /// The agent's tools.
    pub tools: &'a [ToolSpec],
    /// The documents that its citations may name.
    pub evidence: &'a dyn Evidence,
    pub seconds: f64,
    /// Why the session could not be started or saved, which its events cannot say.
    pub error: Option<String>,
}

pub(crate) enum Ending<'a> {
    Answer(&'a str),
    Withheld,
    Clarification(&'a str),
    Error(&'a str),
    Nothing,
}

impl Run<'_> {
    pub(crate) fn ending(&self) -> Ending<'_> {
        if let Some(error) = &self.error {
            return Ending::Error(error);
        }
        match self.events.last().map(|event| &event.kind) {
            Some(EventKind::FinalAnswer { metadata, .. }) if metadata.withheld => Ending::Withheld,
            Some(EventKind::FinalAnswer { text, metadata })
                if !metadata.no_progress && !text.trim().is_empty() =>
            {
                Ending::Answer(text)
            }
            Some(EventKind::Clarification { question, .. }) => Ending::Clarification(question),
            Some(EventKind::Error { error, .. }) => Ending::Error(error),
            _ => Ending::Nothing,
        }
    }

    fn metadata(&self) -> Option<&AnswerMetadata> {
        if let EventKind::FinalAnswer { metadata, .. } = &self.events.last()?.kind {
            Some(metadata)
        } else {
            None
        }
    }

    /// What the check found in the answer.
    pub(crate) fn findings(&self) -> &[Finding] {
        self.metadata().map_or(&[], |metadata| &metadata.findings)
    }

    pub(crate) fn is_cut_off(&self) -> bool {
        self.metadata().is_some_and(|metadata| metadata.stop_reason == Some(StopReason::MaxTokens))
    }

    pub(crate) fn answer(&self) -> Option<&str> {
        if let Ending::Answer(text) = self.ending() { Some(text) } else { None }
    }

    pub(crate) fn clarification(&self) -> Option<&str> {
        if let Ending::Clarification(question) = self.ending() { Some(question) } else { None }
    }

    pub(crate) fn spend(&self) -> Spend {
        let (usage, cost_usd) = self.events.last().map(Event::round_totals).unwrap_or_default();
        Spend { tokens: usage.total, seconds: self.seconds, cost_usd }
    }

    /// Whether a citation may name the tool as its source.
    pub(crate) fn is_citable(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.citable && tool.name == name)
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        let mut open = HashMap::new();
        for Event { kind, details, .. } in self.events {
            match kind {
                EventKind::ToolCall { name, args, call_id } => {
                    open.insert(call_id, calls.len());
                    calls.push(Call { name: name.clone(), args: args.clone(), error: None });
                }
                EventKind::ToolResult { call_id, result, .. } => {
                    if let Some((at, failure)) = open.remove(call_id).zip(details.failure.as_deref()) {
                        calls[at].error = Some(result["error"].as_str().unwrap_or(failure).to_owned());
                    }
                }
                _ => {}
            }
        }
        calls
    }

    /// One for each number.
    pub(crate) fn citations(&self) -> Vec<Citation> {
        let mut citations: Vec<Citation> = Vec::new();
        for new in self.events.iter().filter_map(Event::citation) {
            if citations.iter().all(|old| old.number != new.number) {
                citations.push(new.clone());
            }
        }
        citations
    }
}
