//! Puts an answer through the agent's own loop, with only the model scripted, and says what the reader gets.

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use reigner_agent::{Agent, Control, Outcome, Parts, Session};
use reigner_core::event::EventKind;
use reigner_core::model::{
    Message, Model, ModelError, Reply, Request, StopReason, TextSink, ToolCall, Turn, Usage,
};
use reigner_core::tool::Profile;
use reigner_library::Library;
use serde_json::{Value, json};

use crate::answer::{Answer, Marker};

/// It has no figure, since an answer may repeat those of the question.
const QUESTION: &str = "What do the documents report?";

pub struct Chat {
    answer: Arc<Answer>,
    text: String,
    /// The figures and markers that are flagged to the reader.
    flagged: Vec<String>,
    /// Of the citations, then of the calculations.
    results: Vec<Value>,
}

impl Chat {
    pub async fn run(library: Arc<Library>, answer: Answer) -> Result<Self> {
        let answer = Arc::new(answer);
        let agent = Agent::new(Parts {
            model: answer.clone(),
            oracle: None,
            role: String::new(),
            tools: Vec::new(),
            hooks: Vec::new(),
            evidence: vec![library],
            settings: Default::default(),
            provenance: Default::default(),
        })?;
        let mut session = Session::unsaved();
        let outcome =
            agent.run(&mut session, QUESTION, Profile::Full, &Control::default(), &mut |_| {}).await?;
        let Outcome::Answer { text, metadata } = outcome else { bail!("a chat ended in {outcome:?}") };
        let results = session.events().iter().filter_map(|event| match &event.kind {
            EventKind::ToolResult { result, .. } => Some(result.clone()),
            _ => None,
        });
        Ok(Self { answer, text, flagged: metadata.unsupported, results: results.collect() })
    }

    /// Whether anything at all is flagged, or any citation was refused.
    pub fn raised_an_alarm(&self) -> bool {
        !self.flagged.is_empty() || self.results.iter().any(|result| result["error"].is_string())
    }

    /// Whether the first claim is flagged, or its false citation refused. A flag on something else does not count.
    pub fn caught_the_error(&self) -> bool {
        if self.answer.is_miscited && self.results[0]["error"].is_string() {
            return true;
        }
        let claim = &self.answer.claims[0];
        self.flagged.iter().any(|flag| match claim.markers[..] {
            [Marker::Invented(number)] => *flag == format!("[{number}]"),
            _ => flag.trim_matches(|c: char| !c.is_ascii_digit()) == claim.stated.digits(),
        })
    }
}

impl fmt::Display for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (call, result) in calls(&self.answer).iter().zip(&self.results) {
            let outcome = ["error", "quote", "value"].iter().find_map(|key| result.get(key));
            writeln!(f, "{} {}\n  -> {}", call.name, call.args, outcome.unwrap_or(result))?;
        }
        writeln!(
            f,
            "{}\nabout {}, flagged {:?}",
            self.text.trim(),
            self.answer.claims[0].stated,
            self.flagged
        )
    }
}

fn calls(answer: &Answer) -> Vec<ToolCall> {
    let cite = answer.citations.iter().map(|citation| ("register_citation", citation.args.clone()));
    let calculate =
        answer.expressions.iter().map(|expression| ("calculate", json!({ "expression": expression })));
    let call = |(at, (name, args)): (usize, (&str, Value))| ToolCall {
        id: format!("call_{at}"),
        name: name.to_owned(),
        args,
    };
    cite.chain(calculate).enumerate().map(call).collect()
}

/// It makes all its calls and then answers. Asked to repair, it says the same again.
#[async_trait]
impl Model for Answer {
    fn id(&self) -> &str {
        "scripted"
    }

    async fn complete(&self, request: Request<'_>, _: TextSink<'_>) -> Result<Reply, ModelError> {
        let numbers = request.messages.iter().filter_map(|message| match message {
            Message::ToolResult { result, .. } => Some(result["number"].as_u64()),
            _ => None,
        });
        let (turn, stop_reason) = match &numbers.collect::<Vec<_>>()[..] {
            [] => (Turn { calls: calls(self), ..Turn::default() }, StopReason::ToolCalls),
            numbers => (Turn { text: self.text(numbers), ..Turn::default() }, StopReason::EndTurn),
        };
        Ok(Reply { turn, stop_reason, ..Reply::default() })
    }

    fn cost(&self, _: &Usage) -> Option<f64> {
        None
    }
}
