//! Reads a finished round or ingest for what went wrong, and what worked next.
//!
//! Errors and arguments are only ever looked at here, to choose among enumerated causes and declared names.

use reigner_core::event::{ErrorCause, Event, EventKind};
use reigner_core::schema::{Schema, SchemaRule, Violation};
use reigner_core::tool::{CITE_TOOL, CLARIFY_TOOL, NOTE_TOOL, STOP_TOOL, SUBMIT_TOOL, ToolSpec};
use reigner_core::{CallFailure, Input};
use serde_json::Value;

use crate::mistake::{Cause, Fix, Mistake, Name};
use crate::{AgentName, Run, Stage};

/// How an ingest failed on a document.
pub enum IngestFailure<'a> {
    /// It could not be read, loaded or stored.
    Unreadable,
    /// It could not be extracted. With no violations, the cause was not the schema.
    Extraction(&'a [Violation]),
}

struct Call<'a> {
    turn: u32,
    /// `None` if no such tool is wired.
    spec: Option<&'a ToolSpec>,
    args: &'a Value,
    fault: Option<(Cause, Option<Name>)>,
}

impl Call<'_> {
    fn tool(&self) -> Option<Name> {
        Name::new(&self.spec?.name)
    }
}

impl Run {
    /// The last round of a session's `events`.
    pub fn of_round(stage: Stage, agent: AgentName, events: &[Event], tools: &[ToolSpec]) -> Self {
        let start = events.iter().rposition(Event::starts_round);
        let round = &events[start.unwrap_or(0)..];
        let mut run = Self::new(stage, agent);
        if let Some(setup) = events.iter().rev().find_map(|event| event.details.setup.as_ref()) {
            run.model.clone_from(&setup.model);
            run.consulted = setup.knowledge.iter().flat_map(|briefing| briefing.entries.clone()).collect();
        }
        let mut oracle_turns = Vec::new();
        for event in round {
            if let EventKind::Oracle { to_model, .. } = &event.kind {
                run.oracle = Some(to_model.clone());
                oracle_turns.push(event.turn + 1);
            }
        }
        if let Some(last) = round.last() {
            run.end(last);
        }

        let calls = calls(round, tools);
        for (at, call) in calls.iter().enumerate() {
            run.calls.extend(call.tool().map(|tool| (tool, call.fault.is_none())));
            if let Some((cause, argument)) = call.fault.clone() {
                let agent =
                    if oracle_turns.contains(&call.turn) { AgentName::oracle() } else { run.agent.clone() };
                let fix = fix(call, &calls[at + 1..], run.success);
                run.note(Mistake { agent, cause, tool: call.tool(), argument, fix });
            }
        }
        run
    }

    pub fn of_ingest<'a>(failures: impl IntoIterator<Item = IngestFailure<'a>>, schema: &Schema) -> Self {
        let mut run = Self::new(Stage::Ingest, AgentName::extractor());
        for failure in failures {
            for (cause, argument) in extraction_faults(&failure, schema) {
                run.note(Mistake { agent: run.agent.clone(), cause, tool: None, argument, fix: None });
            }
        }
        run.success = run.mistakes.is_empty();
        run
    }

    fn end(&mut self, last: &Event) {
        self.session = Some(last.session_id.clone());
        let (usage, cost_usd) = last.round_totals();
        self.tokens = usage.total;
        self.cost_usd = cost_usd;
        let mut faults = Vec::new();
        match &last.kind {
            EventKind::FinalAnswer { metadata, .. } => {
                let is_backed = metadata.unsupported.is_empty();
                self.success = is_backed && !metadata.no_progress;
                if metadata.repaired || !is_backed {
                    faults.push((Cause::Unsupported, is_backed.then_some(Fix::Repaired)));
                }
                faults.extend(metadata.last_turn.then_some((Cause::TurnLimit, None)));
            }
            EventKind::Error { error, .. } => faults.extend(match ErrorCause::of(error) {
                Some(ErrorCause::TurnLimit) => Some((Cause::TurnLimit, None)),
                Some(ErrorCause::ErrorLimit) => Some((Cause::ErrorLimit, None)),
                Some(ErrorCause::Provider) => Some((Cause::Provider, None)),
                _ => None,
            }),
            _ => {}
        }
        for (cause, fix) in faults {
            self.note(Mistake { agent: self.agent.clone(), cause, tool: None, argument: None, fix });
        }
    }
}

/// The calls that were run, in order.
fn calls<'a>(round: &'a [Event], tools: &'a [ToolSpec]) -> Vec<Call<'a>> {
    let mut open = Vec::new();
    let mut calls = Vec::new();
    for event in round {
        match &event.kind {
            EventKind::ToolCall { name, args, call_id } => open.push((call_id, name, args)),
            EventKind::ToolResult { call_id, result, .. } => {
                let Some(at) = open.iter().position(|(id, ..)| *id == call_id) else { continue };
                let (_, name, args) = open.remove(at);
                let failure = event.failure();
                let spec =
                    tools.iter().find(|spec| spec.name == *name && failure != Some(CallFailure::UnknownTool));
                if failure != Some(CallFailure::NotRun) {
                    calls.push(Call { turn: event.turn, spec, args, fault: fault(spec, event, result) });
                }
            }
            _ => {}
        }
    }
    calls
}

fn fault(spec: Option<&ToolSpec>, event: &Event, result: &Value) -> Option<(Cause, Option<Name>)> {
    let Some(spec) = spec else { return Some((Cause::UnknownTool, None)) };
    let declared = |name: &str| arguments(spec).find(|declared| declared.as_str() == name);
    let is_empty = |key: &str| result[key].as_array().is_some_and(Vec::is_empty);
    let cause = match (event.failure(), &event.details.wrong) {
        // Only built-in tools count: an empty `hits` from a custom tool may not be a failure.
        (None, _) if !spec.citable && (is_empty("hits") || is_empty("matches")) => Cause::EmptySearch,
        (None, _) => return None,
        (_, Some(Input::MissingArgument(name))) => return Some((Cause::MissingArgument, declared(name))),
        (_, Some(Input::Argument(name))) => {
            return Some((Cause::BadArgument, name.as_deref().and_then(declared)));
        }
        (_, Some(Input::UnknownArgument)) => Cause::UnknownArgument,
        (_, Some(Input::Path)) => Cause::UnknownPath,
        (_, Some(Input::Section)) => Cause::UnknownSection,
        (_, Some(Input::Page)) => Cause::UnknownPage,
        (_, Some(Input::Source)) => Cause::CitedSource,
        (_, Some(Input::Quote)) => Cause::CitedQuote,
        (_, Some(Input::Locator)) => Cause::CitedPlace,
        (Some(CallFailure::RefusedCitation), None) => Cause::CitedValue,
        (Some(CallFailure::Denied), None) => Cause::Denied,
        (Some(CallFailure::Transient), None) => Cause::Transient,
        (Some(CallFailure::InvalidInput), None) => Cause::Rejected,
        (Some(_), None) => Cause::Failed,
    };
    Some((cause, None))
}

/// The arguments that the tool declares. What a model made up is not among them.
fn arguments(spec: &ToolSpec) -> impl Iterator<Item = Name> {
    spec.input_schema["properties"].as_object().into_iter().flatten().filter_map(|(name, _)| Name::new(name))
}

/// What the model did, once it had seen the failure, that worked.
fn fix(failed: &Call, later: &[Call], run_succeeded: bool) -> Option<Fix> {
    // A run uses these whatever went wrong, so they are never what fixed it.
    const NO_REMEDY: [&str; 5] = [SUBMIT_TOOL, STOP_TOOL, NOTE_TOOL, CLARIFY_TOOL, CITE_TOOL];
    let worked: Vec<&Call> =
        later.iter().filter(|call| call.turn > failed.turn && call.fault.is_none()).collect();
    let other = |call: &&Call| call.tool().filter(|tool| !NO_REMEDY.contains(&tool.as_str()));
    let Some(at) = worked.iter().position(|call| call.spec == failed.spec) else {
        return worked.iter().find_map(other).filter(|_| run_succeeded).map(Fix::Instead);
    };
    let again = worked[at];
    if again.args == failed.args {
        return Some(Fix::Retried);
    }
    let first = worked[..at].iter().rev().filter(|call| call.turn < again.turn).find_map(other);
    let differs = |name: &Name| again.args[name.as_str()] != failed.args[name.as_str()];
    first.map(Fix::First).or_else(|| arguments(failed.spec?).find(differs).map(Fix::Changed))
}

/// The causes of a failure, each with the declared section, artifact or field that it is about.
fn extraction_faults(failure: &IngestFailure, schema: &Schema) -> Vec<(Cause, Option<Name>)> {
    let violations = match failure {
        IngestFailure::Unreadable => return vec![(Cause::Unreadable, None)],
        IngestFailure::Extraction([]) => return vec![(Cause::Extractor, None)],
        IngestFailure::Extraction(violations) => violations,
    };
    let sections = schema.sections.iter().map(|section| &section.name);
    let artifacts =
        schema.json_artifacts.iter().flat_map(|artifact| artifact.fields.keys().chain([&artifact.name]));
    // A model may have made a name up, so only those that the schema declares reach a lesson.
    let declared: Vec<&String> = sections.chain(artifacts).collect();
    let fault = |violation: &Violation| {
        let cause = match violation.rule {
            SchemaRule::Required => Cause::MissingPart,
            SchemaRule::MaxLength => Cause::LongSection,
            SchemaRule::Type => Cause::WrongType,
            _ => return None,
        };
        let name = violation.name.as_ref().filter(|name| declared.contains(name))?;
        Some((cause, Name::new(name)))
    };
    let faults: Vec<_> = violations.iter().filter_map(fault).collect();
    if faults.is_empty() { vec![(Cause::InvalidExtraction, None)] } else { faults }
}
