//! One run as telemetry knows it, and the events that it is stored as.

use std::fmt;
use std::time::Duration;

use reigner_core::tool::{NOTE_TOOL, STOP_TOOL};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::mistake::{Mistake, Name};

pub const TASK_ERROR: &str = "error.task";
pub const AGENT_COMPLETE: &str = "agent.complete";
pub const PIPELINE_END: &str = "pipeline.end";
pub const PREVENTED: &str = "knowledge.prevented_failure";

/// An agent's name, which is also that of its file of tips.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct AgentName(String);

impl AgentName {
    pub fn chat() -> Self {
        Self("chat".to_owned())
    }

    pub fn oracle() -> Self {
        Self("oracle".to_owned())
    }

    pub fn extractor() -> Self {
        Self("extractor".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::str::FromStr for AgentName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let name = name.trim().to_lowercase();
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.len() <= 64
            && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        is_plain.then_some(Self(name)).ok_or("an agent's name is up to 64 letters, digits, `-` and `_`")
    }
}

impl TryFrom<String> for AgentName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

reigner_core::keywords! {
    /// The command that a run was part of.
    pub enum Stage {
        Chat = "chat",
        Ingest = "ingest",
        /// It is recorded for the user alone.
        Ask = "ask",
    }
}

/// One question, or one ingest.
#[derive(Clone, Debug)]
pub struct Run {
    pub stage: Stage,
    pub agent: AgentName,
    pub model: String,
    pub duration: Duration,
    pub tokens: u64,
    /// `None` if a price is not known.
    pub cost_usd: Option<f64>,
    /// The ids of the entries that its prompt held.
    pub consulted: Vec<String>,
    pub(crate) id: String,
    pub(crate) session: Option<String>,
    /// The oracle's model, if it took a turn.
    pub(crate) oracle: Option<String>,
    pub(crate) success: bool,
    /// Each call to a wired tool, and whether it worked.
    pub(crate) calls: Vec<(Name, bool)>,
    pub(crate) mistakes: Vec<Mistake>,
}

pub(crate) struct Event {
    pub name: &'static str,
    /// What it is counted under: a failure, or a sequence of tools.
    pub subject: Option<String>,
    pub ok: bool,
    pub data: Value,
}

impl Run {
    /// A longer sequence is too particular to recur.
    const LONGEST_SEQUENCE: usize = 6;

    pub(crate) fn new(stage: Stage, agent: AgentName) -> Self {
        Self {
            stage,
            agent,
            model: String::new(),
            duration: Duration::ZERO,
            tokens: 0,
            cost_usd: None,
            consulted: Vec::new(),
            id: uuid::Uuid::new_v4().simple().to_string(),
            session: None,
            oracle: None,
            success: false,
            calls: Vec::new(),
            mistakes: Vec::new(),
        }
    }

    /// Keeps one of each kind, with the first fix that any of them had.
    pub(crate) fn note(&mut self, mistake: Mistake) {
        match self.mistakes.iter_mut().find(|known| known.subject() == mistake.subject()) {
            Some(known) => known.fix = known.fix.take().or(mistake.fix),
            None => self.mistakes.push(mistake),
        }
    }

    /// The tools that worked, in order and without immediate repeats.
    fn sequence(&self) -> Vec<&str> {
        let worked = self.calls.iter().filter(|(_, ok)| *ok).map(|(tool, _)| tool.as_str());
        let mut tools: Vec<_> = worked.filter(|tool| ![STOP_TOOL, NOTE_TOOL].contains(tool)).collect();
        tools.dedup();
        if tools.len() > Self::LONGEST_SEQUENCE { Vec::new() } else { tools }
    }

    pub(crate) fn sequence_subject(&self) -> Option<String> {
        let tools = self.sequence();
        (!tools.is_empty()).then(|| format!("{}:{}", self.agent, tools.join("+")))
    }

    /// The learned failures that it was told of and had the chance to repeat, and did not.
    fn prevented(&self) -> impl Iterator<Item = &str> {
        let told = self.consulted.iter().filter_map(|id| id.strip_prefix("failures:"));
        told.filter(|subject| {
            let had_chance = subject.split(':').nth(1).is_some_and(|tool| match tool {
                "" => self.success,
                tool => self.calls.iter().any(|(called, _)| called.as_str() == tool),
            });
            had_chance && self.mistakes.iter().all(|mistake| mistake.subject() != *subject)
        })
    }

    pub(crate) fn events(&self) -> Vec<Event> {
        let Self { agent, stage, model, success, consulted, .. } = self;
        let mut events = Vec::new();
        let duration = self.duration.as_millis() as u64;
        let mut add = |name, subject, mut data: Value| {
            data["stage"] = json!(stage);
            if data["agent"].is_null() {
                data["agent"] = json!(agent);
            }
            events.push(Event { name, subject, ok: *success, data });
        };
        if !consulted.is_empty() {
            add("knowledge.consulted", None, json!({ "entries": consulted, "entryCount": consulted.len() }));
        }
        for (tool, ok) in &self.calls {
            add("tool.invoke", None, json!({ "tool": tool, "success": ok }));
        }
        for mistake in &self.mistakes {
            let mut data = json!(mistake);
            data["message"] = json!(mistake.title());
            add(TASK_ERROR, Some(mistake.subject()), data);
        }
        for subject in self.prevented() {
            add(PREVENTED, None, json!({ "failure": subject }));
        }
        if *success && !consulted.is_empty() {
            add("knowledge.success", None, json!({ "entryCount": consulted.len() }));
        }
        let end = json!({
            "model": model, "success": success, "duration": duration, "tokens": self.tokens,
            "costUsd": self.cost_usd, "consulted": !consulted.is_empty(), "session": self.session,
            "sequence": self.sequence(),
        });
        add(AGENT_COMPLETE, self.sequence_subject(), end);
        if let Some(model) = &self.oracle {
            // Its tokens are in the run's total.
            let end =
                json!({ "agent": AgentName::oracle(), "model": model, "success": success, "assisted": true });
            add(AGENT_COMPLETE, None, end);
        }
        add(
            PIPELINE_END,
            None,
            json!({ "success": success, "totalDurationMs": duration, "totalCost": self.cost_usd }),
        );
        events
    }
}
