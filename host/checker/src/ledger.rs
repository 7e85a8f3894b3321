//! What a session has cited, been asked and calculated: all that can back a figure in its answers.

use std::collections::{HashMap, HashSet};

use reigner_core::Failure;
use reigner_core::event::{Calculation, Citation, EventKind, Grounding};
use reigner_core::tool::CITE_TOOL;
use serde_json::{Value, json};

use crate::arithmetic::Evaluation;
use crate::backing::CitedFigure;
use crate::cited_text::QuoteDigest;
use crate::figure::{Figure, Spacing, figures};
use crate::passage;
use crate::specs::CALCULATE_TOOL;
use crate::tool_use::ToolUse;

/// How many citations [`Ledger::absorb`] keeps, and how many results of custom tools and of `calculate`.
const MAX_CITATIONS: usize = 1000;
const MAX_RESULTS: usize = 200;

/// Everything in a session that can back a figure. It is rebuilt from the session's events.
#[derive(Clone, Default)]
pub struct Ledger {
    /// One for each number.
    pub(crate) citations: Vec<Citation>,
    /// The numbers of those that no longer hold. They back nothing, and are not given out again.
    pub(crate) stale: HashSet<u32>,
    /// The value that the host checked, by number. The citation's own is as the hooks left it, and backs nothing.
    checked: HashMap<u32, Value>,
    /// The numbers of those whose line a hook may have changed, each with the digest that finds the line, if known.
    pub(crate) rewritten: HashMap<u32, Option<QuoteDigest>>,
    /// A hook may be hiding parts of the documents, so a finding shows only labels and what was cited.
    pub(crate) is_hooked: bool,
    /// The words that this round's calls asked for.
    looked_up: Vec<String>,
    /// The numbers of those that were made with no quote, and so may mean any place on their page that has the value.
    pub(crate) unquoted: HashSet<u32>,
    /// The arguments of the latest call, if that was to `register_citation`. No hook sees that call.
    registering: Option<Value>,
    /// The numbers registered since the last question.
    pub(crate) this_round: Vec<u32>,
    /// What the user typed: questions and steering.
    pub(crate) questions: Vec<String>,
    /// The name and arguments of the calls that matter here and still await their results, by id.
    pending: HashMap<String, (String, Value)>,
    tool_uses: Vec<ToolUse>,
    evaluations: Vec<Evaluation>,
}

impl Ledger {
    /// Takes in the session's next event. `citable` says whether a citation may name a tool as its source.
    pub fn observe(&mut self, event: &EventKind, citable: impl Fn(&str) -> bool) {
        match event {
            EventKind::UserQuery { query } => {
                self.questions.push(query.clone());
                self.this_round.clear();
                self.looked_up.clear();
            }
            EventKind::Steering { message, .. } => self.questions.push(message.clone()),
            // A citation with no grounding is from a log that nothing checked.
            EventKind::Citation(citation) if citation.grounding.is_some() => {
                let args = self.registering.take();
                if self.citation(citation.number).is_none() {
                    if let Some(args) = args {
                        self.checked.insert(citation.number, args["value"].clone());
                        if args["quote"].as_str().is_none_or(|quote| quote.trim().is_empty()) {
                            self.unquoted.insert(citation.number);
                        }
                    }
                    self.citations.push(citation.clone());
                }
                self.this_round.push(citation.number);
            }
            EventKind::ToolCall { name, args, call_id } => {
                self.registering = (name == CITE_TOOL).then(|| args.clone());
                self.looked_up.extend(args["query"].as_str().map(str::to_owned));
                if name == CALCULATE_TOOL || citable(name) {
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

    /// Keeps the citations for which `holds` is true. It may bring their origins up to date.
    pub fn retain_citations(&mut self, mut holds: impl FnMut(&mut Citation) -> bool) {
        let stale = self.citations.extract_if(.., |citation| !holds(citation));
        self.stale.extend(stale.map(|citation| citation.number));
    }

    /// Says that there are hooks, and which citations' quotes they changed. Of those only the values back anything.
    pub fn mark_hooked(&mut self, rewritten: HashMap<u32, Option<QuoteDigest>>) {
        self.is_hooked = true;
        self.rewritten = rewritten;
    }

    /// Whether a citation has, or once had, this number.
    pub fn has_number(&self, number: u32) -> bool {
        self.citation(number).is_some() || self.stale.contains(&number)
    }

    /// A number above all that have been given out.
    pub fn next_number(&self) -> u32 {
        let taken = self.citations.iter().map(|old| old.number).chain(self.stale.iter().copied());
        taken.max().unwrap_or(0).saturating_add(1)
    }

    pub(crate) fn was_looked_up(&self, words: &str) -> bool {
        self.looked_up.iter().any(|query| crate::quote::holds(query, words))
    }

    /// Adds what `later` holds, and forgets the oldest entries: an outside client may stay connected for months.
    /// At most one of the two may have citations, since each numbers its own.
    pub fn absorb(&mut self, later: Self) {
        fn keep_latest<T>(kept: &mut Vec<T>, more: Vec<T>, most: usize) {
            kept.extend(more);
            kept.drain(..kept.len().saturating_sub(most));
        }
        keep_latest(&mut self.citations, later.citations, MAX_CITATIONS);
        keep_latest(&mut self.tool_uses, later.tool_uses, MAX_RESULTS);
        keep_latest(&mut self.evaluations, later.evaluations, MAX_RESULTS);
        let oldest = self.citations.first().map_or(0, |citation| citation.number);
        self.checked.extend(later.checked);
        self.checked.retain(|number, _| *number >= oldest);
        self.unquoted.extend(later.unquoted);
        self.unquoted.retain(|number| *number >= oldest);
    }

    fn observe_result(&mut self, name: String, args: Value, result: &Value) {
        if result.get("error").is_some_and(Value::is_string) {
            return;
        }
        match name.as_str() {
            CALCULATE_TOOL => self.evaluations.extend(Evaluation::of(&args).ok()),
            _ => self.tool_uses.push(ToolUse { name, args, result: result.clone() }),
        }
    }

    /// The calls of the tool that `source` names, latest first.
    pub(crate) fn uses_of(&self, source: &str) -> Vec<&ToolUse> {
        let name = source.strip_prefix("tool:").unwrap_or(source);
        self.tool_uses.iter().rev().filter(|used| used.name == name).collect()
    }

    /// Runs the `calculate` tool.
    pub fn calculate(&self, args: &Value) -> Result<Value, Failure> {
        let evaluation = Evaluation::of(args)?;
        let mut result = json!({ "value": evaluation.to_json() });
        let unbacked = evaluation.unbacked(&self.operands(), &calculations(&self.backed_evaluations()));
        if !unbacked.is_empty() {
            result["note"] = json!(format!(
                "This result backs nothing yet, because no citation, question or earlier result gives {}. \
                 Cite each with register_citation, or leave the result out of your answer.",
                unbacked.join(", ")
            ));
        }
        Ok(result)
    }

    /// Whether nothing has been cited or calculated.
    pub fn is_empty(&self) -> bool {
        self.citations.is_empty() && self.evaluations.is_empty()
    }

    pub(crate) fn citation(&self, number: u32) -> Option<&Citation> {
        self.citations.iter().find(|citation| citation.number == number)
    }

    /// The value that was found in the citation's source.
    pub(crate) fn checked_value<'a>(&'a self, citation: &'a Citation) -> &'a Value {
        self.checked.get(&citation.number).unwrap_or(&citation.value)
    }

    /// The figures in a citation's checked value, less any that a tool only repeated from its arguments.
    pub(crate) fn cited_figures(&self, citation: &Citation) -> Vec<CitedFigure> {
        let parts = passage::parts(self.checked_value(citation));
        let mut cited_figures: Vec<CitedFigure> =
            parts.iter().flat_map(|part| CitedFigure::all_in(part)).collect();
        if citation.grounding == Some(Grounding::Tool) && citation.query.is_none() {
            let uses = || self.tool_uses.iter().filter(|used| used.name == citation.source);
            cited_figures.retain(|cited| uses().any(|used| used.produced(&cited.figure)));
        }
        cited_figures
    }

    /// The cited and asked figures that a calculation may start from.
    fn operands(&self) -> Vec<Figure> {
        let cited =
            self.citations.iter().flat_map(|citation| self.cited_figures(citation)).map(|cited| cited.figure);
        let asked = self.questions.iter().flat_map(|question| {
            let other_readings = CitedFigure::all_in(question).into_iter().map(|cited| cited.figure);
            figures(question, Spacing::Tight).into_iter().chain(other_readings)
        });
        cited.chain(asked).collect()
    }

    /// The calculations whose operands are all backed by now, in whichever order they were cited.
    pub(crate) fn backed_evaluations(&self) -> Vec<&Evaluation> {
        let operands = self.operands();
        let mut backed = Vec::new();
        for evaluation in &self.evaluations {
            let earlier = calculations(&backed);
            if evaluation.derives(&operands, &earlier)
                && !earlier.contains(&evaluation.calculation)
                && evaluation.unbacked(&operands, &earlier).is_empty()
            {
                backed.push(evaluation);
            }
        }
        backed
    }
}

fn calculations(evaluations: &[&Evaluation]) -> Vec<Calculation> {
    evaluations.iter().map(|evaluation| evaluation.calculation.clone()).collect()
}
