//! The `ask` tool: the whole agent in one call.

use std::fmt::Write;

use reigner::{AnswerMetadata, Citation, Event, EventKind, Grounding, Outcome, Profile, Update};
use reigner_core::model::StopReason;
use reigner_core::tool::arguments;
use rmcp::model::{CallToolResult, ContentBlock, Tool, ToolAnnotations, object};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::sync::mpsc::UnboundedSender;

use super::tools::{Place, failure};
use super::transport::Transport;
use crate::record::Action;
use crate::runs::Slot;
use crate::visit::{SessionRefusal, Visit};

pub(super) const NAME: &str = "ask";

/// Takes a line for the client's progress report at each step of a run.
pub(super) type Steps = UnboundedSender<String>;

/// A client's last question that was cancelled, and its session. A client that times out gets no result, and so no
/// `session_id`. If it asks the same again, the run goes on from what that session had found.
#[derive(Default)]
pub(super) struct Unfinished(Mutex<Option<(String, String)>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// `POST /run` calls it `query`.
    #[serde(alias = "query")]
    question: String,
    session_id: Option<String>,
}

#[derive(Serialize)]
struct Source<'a> {
    number: u32,
    source: &'a str,
    value: &'a Value,
    quote: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    #[serde(skip)]
    caveats: Vec<String>,
}

impl<'a> Source<'a> {
    fn of(citation: &'a Citation) -> Self {
        Self {
            number: citation.number,
            source: &citation.source,
            value: &citation.value,
            quote: &citation.quote,
            place: Place::of(citation),
            caveats: citation.caveats(),
        }
    }
}

pub(super) fn describe() -> Tool {
    let description = "Put a question to this project's own agent, which searches the documents and answers \
        with citations that the host has checked. It is slower than searching yourself. The [n] markers in its \
        answer refer to the sources listed with that answer. Do not repeat a figure that it lists as unsupported.";
    let schema = json!({
        "type": "object",
        "properties": {
            "question": { "type": "string", "description": "The question, complete in itself." },
            "session_id": {
                "type": "string",
                "description": "The `session_id` of an earlier result, to follow it up or to reply to its question."
            }
        },
        "required": ["question"]
    });
    let annotations = ToolAnnotations::new().read_only(true).destructive(false);
    Tool::new(NAME, description, object(schema)).with_annotations(annotations)
}

/// Runs one question, and tells `steps` of each tool that the agent calls.
pub(super) async fn run(
    visit: Visit,
    args: Value,
    profile: Profile,
    transport: Transport,
    slot: Slot,
    steps: Steps,
    unfinished: &Unfinished,
) -> CallToolResult {
    let Arguments { question, session_id } = match arguments(args) {
        Ok(arguments) => arguments,
        Err(error) => return failure(error),
    };
    let session = match session_id.as_deref().map(str::trim).filter(|id| !id.is_empty()) {
        Some(id) => visit.resume(id),
        None => {
            let earlier = unfinished.0.lock().await.take_if(|(asked, _)| *asked == question);
            let resumed = earlier.and_then(|(_, id)| visit.resume(&id).ok());
            resumed.map_or_else(|| Ok(visit.harness.session()?), Ok)
        }
    };
    let mut session = match session {
        Ok(session) => session.with_profile(profile),
        Err(SessionRefusal::NoSession(id)) => {
            return failure(format!("session `{id:.128}` was not found. Give a whole `session_id`, or none"));
        }
        Err(SessionRefusal::Failed(error)) => return failure(transport.explain(error)),
        Err(refusal) => return failure(transport.message(refusal)),
    };
    let id = session.id().to_owned();
    if let Err(cause) =
        visit.caller.admit(Action::Ask { session_id: id.clone(), question: question.clone() }).await
    {
        return failure(cause);
    }
    slot.assign(&id, visit.user_id());
    let observer = |update: Update<'_>| {
        let Update::Event(event) = update else { return };
        let step = match &event.kind {
            EventKind::UserQuery { .. } => format!("asking the model, in session_id {id}"),
            EventKind::ToolCall { name, .. } => format!("calling {name}"),
            _ => return,
        };
        steps.send(step).ok();
    };
    let outcome = session.run_with(&question, slot.control(), observer).await;
    let last = session.events().last().cloned();
    drop(session);
    if slot.control().is_cancelled() {
        *unfinished.0.lock().await = Some((question, id.clone()));
    }
    match outcome {
        Ok(outcome) => report(&outcome, last, &id),
        Err(error) => failure(transport.explain(error)),
    }
}

/// Clients show a model either the text or the structure, so each says everything. `last` is the round's last event.
fn report(outcome: &Outcome, last: Option<Event>, session_id: &str) -> CallToolResult {
    let (text, mut fields, failed) = match outcome {
        Outcome::Answer { metadata, .. } if metadata.no_progress => {
            let message = "the model gave no answer";
            (message.to_owned(), json!({ "error": message }), true)
        }
        Outcome::Answer { text, metadata } => {
            let sources: Vec<_> = metadata.sources.iter().map(Source::of).collect();
            let fields = json!({
                "answer": text, "sources": sources, "calculations": metadata.calculations,
                "unsupported": metadata.unsupported, "findings": metadata.findings,
                "unread": metadata.unread, "withheld": metadata.withheld,
                "cut_off": is_cut_off(metadata), "last_turn": metadata.last_turn,
                "usage": metadata.usage, "cost_usd": metadata.cost_usd,
            });
            (in_words(text, &sources, metadata), fields, metadata.withheld)
        }
        Outcome::Clarification { question, candidates } => {
            let options: String = candidates.iter().map(|candidate| format!("\n- {candidate}")).collect();
            let details = last.map(|event| event.details).unwrap_or_default();
            let sources: Vec<_> = details.sources.iter().map(Source::of).collect();
            let mut metadata = AnswerMetadata::default();
            metadata.unsupported.clone_from(&details.unsupported);
            metadata.findings.clone_from(&details.findings);
            let asked = in_words(&format!("{question}{options}"), &sources, &metadata);
            let fields = json!({
                "clarification": question, "candidates": candidates,
                "sources": sources, "unsupported": details.unsupported, "findings": details.findings,
            });
            (format!("{asked}\n\nReply by calling `{NAME}` again with this session_id."), fields, false)
        }
        Outcome::Error { message } => (message.clone(), json!({ "error": message }), true),
    };
    fields["session_id"] = session_id.into();
    let content = vec![ContentBlock::text(format!("{text}\n\nsession_id: {session_id}"))];
    let mut result = if failed { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = Some(fields);
    result
}

fn in_words(answer: &str, sources: &[Source<'_>], metadata: &AnswerMetadata) -> String {
    let mut text = answer.trim_end().to_owned();
    if !sources.is_empty() || !metadata.calculations.is_empty() {
        text += "\n\nSources";
    }
    for Source { number, source, quote, place, caveats, .. } in sources {
        let caveat = match place.grounding {
            Some(Grounding::Artifact) => " (found only in extracted text, not in the document)",
            Some(Grounding::Tool) => " (found in the tool's result)",
            _ => "",
        };
        let caveats: String = caveats.iter().map(|caveat| format!(" ({caveat})")).collect();
        let cell = place.cell.map(|cell| format!("{}, in ", cell.with_text())).unwrap_or_default();
        let place = place.in_words().unwrap_or_else(|| (*source).to_owned());
        _ = write!(text, "\n[{number}] {place}{caveat}{caveats}: {cell}“{}”", quote.replace('\n', " "));
    }
    for calculation in &metadata.calculations {
        _ = write!(text, "\ncalculated: {} = {}", calculation.expression, calculation.value);
    }
    if !metadata.unsupported.is_empty() {
        _ = write!(text, "\n\nUnsupported by any citation: {}", metadata.unsupported.join(", "));
    }
    for finding in &metadata.findings {
        let place = finding.place(answer).filter(|_| !metadata.withheld);
        let line = place.map(|place| format!("line {}: ", answer[..place.start].matches('\n').count() + 1));
        _ = write!(text, "\n- {}{finding}", line.unwrap_or_default());
    }
    if let Some(unread) = metadata.unread {
        _ = write!(text, "\n\n{unread}. `list_documents` names them.");
    }
    if is_cut_off(metadata) {
        text += "\n\nThe answer was cut off at the model's limit on output.";
    }
    if metadata.last_turn {
        text += "\n\nThe agent ran out of turns, and answered from what it had.";
    }
    text
}

fn is_cut_off(metadata: &AnswerMetadata) -> bool {
    metadata.stop_reason == Some(StopReason::MaxTokens)
}
