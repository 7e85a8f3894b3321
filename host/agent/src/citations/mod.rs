//! The citation checker: is a cited value in its source, and is each figure in an answer backed by one?
//!
//! It reads sources only through [`Evidence`] and the session only through its events, so a resumed session
//! is checked exactly as a live one is. `docs/citations.md` has the rules and their limits.

mod answer;
mod arithmetic;
mod backing;
mod edited;
mod labels;
mod locator;
mod markers;
mod masks;
mod passage;
mod register;
mod seal;
mod specs;
mod surroundings;
#[cfg(test)]
mod tests;
mod tool_use;
mod wording;
mod writes;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use reigner_core::Failure;
use reigner_core::event::{Calculation, Citation, Event, EventKind, Grounding};
use reigner_core::evidence::Evidence;
use reigner_core::figure::{Figure, Spacing, figures};
use serde_json::{Value, json};

pub use self::answer::Verdict;
use self::arithmetic::Evaluation;
use self::backing::Backer;
pub(crate) use self::edited::unedited;
pub use self::locator::citation_id;
pub(crate) use self::masks::Masks;
pub use self::register::{CheckedCitation, Refusal, still_holds};
pub(crate) use self::seal::Seal;
pub use self::specs::{calculate_spec, register_citation_spec};
pub use self::surroundings::{Standing, Surroundings};
use self::tool_use::ToolUse;
use self::writes::Writes;

/// How many citations a desk remembers, and how many results of custom tools and of `calculate`.
const DESK_CITATIONS: usize = 1000;
const DESK_RESULTS: usize = 200;

/// Everything in a session that can back a figure. It is rebuilt from the session's events.
#[derive(Clone, Default)]
pub struct Ledger {
    /// One for each number.
    citations: Vec<Citation>,
    /// The value that the host checked, by number. The citation's own is as the hooks left it, and backs nothing.
    checked: HashMap<u32, Value>,
    /// The numbers of those whose line a hook may have changed.
    rewritten: HashSet<u32>,
    /// The value in the latest call, if that was to `register_citation`. No hook sees that call.
    registering: Option<Value>,
    /// The numbers registered since the last question.
    this_round: Vec<u32>,
    /// What the user typed: questions and steering.
    questions: Vec<String>,
    /// The name and arguments of the calls that matter here and still await their results, by id.
    pending: HashMap<String, (String, Value)>,
    tool_uses: Vec<ToolUse>,
    evaluations: Vec<Evaluation>,
    writes: Writes,
}

impl Ledger {
    /// Takes in the session's next event. `citable` says whether a citation may name a tool as its source.
    pub fn observe(&mut self, event: &EventKind, citable: impl Fn(&str) -> bool) {
        match event {
            EventKind::UserQuery { query } => {
                self.questions.push(query.clone());
                self.this_round.clear();
            }
            EventKind::Steering { message, .. } => self.questions.push(message.clone()),
            // A citation with no grounding is from a log that nothing checked.
            EventKind::Citation(citation) if citation.grounding.is_some() => {
                let checked = self.registering.take();
                if self.citation(citation.number).is_none() {
                    self.checked.extend(checked.map(|value| (citation.number, value)));
                    self.citations.push(citation.clone());
                }
                self.this_round.push(citation.number);
            }
            EventKind::ToolCall { name, args, call_id } => {
                self.registering = (name == "register_citation").then(|| args["value"].clone());
                if name == "calculate" || citable(name) {
                    self.pending.insert(call_id.clone(), (name.clone(), args.clone()));
                } else {
                    self.pending.remove(call_id);
                }
            }
            EventKind::ToolResult { call_id, result, .. } => {
                if let Some((name, args)) = self.pending.remove(call_id) {
                    self.observe_result(name, args, result);
                }
            }
            _ => {}
        }
    }

    /// Takes in the session's next event, whether or not it is believed: a write only rules evidence out.
    pub fn track_writes(&mut self, event: &Event) {
        self.writes.observe(&event.kind, event.details.failure.as_deref());
    }

    /// Takes note of the citations that `is_rewritten`: only their values back anything.
    pub(crate) fn mark_rewritten(&mut self, is_rewritten: impl Fn(&Citation) -> bool) {
        self.rewritten = self.citations.iter().filter(|it| is_rewritten(it)).map(|it| it.number).collect();
    }

    /// Adds what `later` holds, and forgets the oldest entries: a [`crate::Desk`] may stay open for months.
    /// At most one of the two may have citations, since each numbers its own.
    pub(crate) fn absorb(&mut self, later: Self) {
        fn keep_latest<T>(kept: &mut Vec<T>, more: Vec<T>, most: usize) {
            kept.extend(more);
            kept.drain(..kept.len().saturating_sub(most));
        }
        keep_latest(&mut self.citations, later.citations, DESK_CITATIONS);
        keep_latest(&mut self.tool_uses, later.tool_uses, DESK_RESULTS);
        keep_latest(&mut self.evaluations, later.evaluations, DESK_RESULTS);
        let oldest = self.citations.first().map_or(0, |citation| citation.number);
        self.checked.extend(later.checked);
        self.checked.retain(|number, _| *number >= oldest);
    }

    fn observe_result(&mut self, name: String, args: Value, result: &Value) {
        if result.get("error").is_some_and(Value::is_string) {
            return;
        }
        match name.as_str() {
            "calculate" => self.evaluations.extend(Evaluation::of(&args).ok()),
            _ => self.tool_uses.push(ToolUse { name, args, result: result.clone() }),
        }
    }

    /// The session's citations, one for each number, in the order of their first registration.
    pub fn citations(&self) -> &[Citation] {
        &self.citations
    }

    /// Checks the arguments of `register_citation`. The citation joins the ledger when its event is observed.
    pub fn check_citation(
        &self,
        args: &Value,
        evidence: &[Arc<dyn Evidence>],
    ) -> Result<CheckedCitation, Refusal> {
        register::check(self, args, evidence)
    }

    /// Checks arguments that may have been copied from a masked passage. A refusal would quote what was masked,
    /// so none is given.
    pub(crate) fn check_masked(
        &self,
        args: &Value,
        masks: &Masks,
        evidence: &[Arc<dyn Evidence>],
    ) -> Option<CheckedCitation> {
        let source = args["source"].as_str()?.trim();
        let tool = source.strip_prefix("tool:").unwrap_or(source);
        // Of a tool's result only the unmasked part is kept.
        let readings = match self.tool_uses.iter().any(|used| used.name == tool) {
            true => masks.readings(tool, args, Some(edited::GAP)),
            false => masks.readings(source, args, None),
        };
        let mut checked = readings.iter().find_map(|reading| self.check_citation(reading, evidence).ok())?;
        let new = &mut checked.0;
        if new.grounding != Some(Grounding::Tool) {
            // Undone, it may hold part of a secret, which no hook would know for one.
            new.value = args["value"].clone();
        }
        let is_same = |old: &&Citation| {
            *self.checked_value(old) == args["value"]
                && citation_id(old) == citation_id(new)
                && old.origin == new.origin
        };
        new.number = self.citations.iter().find(is_same).map_or(new.number, |old| old.number);
        Some(checked)
    }

    /// Runs the `calculate` tool.
    pub fn calculate(&self, args: &Value) -> Result<Value, Failure> {
        let evaluation = Evaluation::of(args)?;
        let mut result = json!({ "value": evaluation.to_json() });
        let unbacked = evaluation.unbacked(&self.operands(), &self.calculations());
        if !unbacked.is_empty() {
            result["note"] = json!(format!(
                "This result backs nothing yet, because no citation, question or earlier result gives {}. \
                 Cite each with register_citation, or leave the result out of your answer.",
                unbacked.join(", ")
            ));
        }
        Ok(result)
    }

    /// Checks that each `[n]` in an answer exists and that each of its figures is backed.
    pub fn check_answer(&self, text: &str) -> Verdict {
        answer::check(self, text)
    }

    fn citation(&self, number: u32) -> Option<&Citation> {
        self.citations.iter().find(|citation| citation.number == number)
    }

    /// The value that was found in the citation's source.
    fn checked_value<'a>(&'a self, citation: &'a Citation) -> &'a Value {
        self.checked.get(&citation.number).unwrap_or(&citation.value)
    }

    /// The figures in a citation's checked value, less any that a tool only repeated from its arguments.
    fn backers(&self, citation: &Citation) -> Vec<Backer> {
        let parts = passage::parts(self.checked_value(citation));
        let mut backers: Vec<Backer> = parts.iter().flat_map(|part| Backer::all_in(part)).collect();
        if citation.grounding == Some(Grounding::Tool) {
            let uses = || self.tool_uses.iter().filter(|used| used.name == citation.source);
            backers.retain(|backer| uses().any(|used| used.produced(&backer.figure)));
        }
        backers
    }

    /// The cited and asked figures that a calculation may start from.
    fn operands(&self) -> Vec<Figure> {
        let cited =
            self.citations.iter().flat_map(|citation| self.backers(citation)).map(|backer| backer.figure);
        let asked = self.questions.iter().flat_map(|question| {
            let spelled = Backer::all_in(question).into_iter().map(|backer| backer.figure);
            figures(question, Spacing::Tight).into_iter().chain(spelled)
        });
        cited.chain(asked).collect()
    }

    /// The calculations whose operands are all backed by now, in whichever order they were cited.
    fn calculations(&self) -> Vec<Calculation> {
        let operands = self.operands();
        let mut backed = Vec::new();
        for evaluation in &self.evaluations {
            let calculation = &evaluation.calculation;
            if evaluation.derives(&operands, &backed)
                && !backed.contains(calculation)
                && evaluation.unbacked(&operands, &backed).is_empty()
            {
                backed.push(calculation.clone());
            }
        }
        backed
    }
}
