//! What a grid holds.

use reigner_checker::without_markers;
use serde::Serialize;
use serde_json::Value;

use super::amount;
use crate::{AnswerMetadata, Citation, Event, EventKind, Finding, FindingKind, Scale, Usage};

/// The answers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// One for each column.
    pub questions: Vec<String>,
    /// In order of name. The files that could not be read come last.
    pub rows: Vec<Row>,
    /// The tokens of this run, without the cells that were reused.
    pub usage: Usage,
    /// Their cost. `None` if the model has no known price.
    pub cost_usd: Option<f64>,
    /// Some cells were not asked, because the budget was spent.
    pub over_budget: bool,
}

/// One document.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The raw file, or its URL.
    pub file: String,
    /// Its path below the source folder.
    pub name: String,
    /// What could not be read of it, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
    /// One for each question, or none if the file could not be read.
    pub cells: Vec<Cell>,
}

/// What became of a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It has a value, which may have findings.
    Answered,
    /// The agent found no answer in the document.
    NotFound,
    /// The run ended with an error. The next run asks again.
    Failed,
    /// The grid has not reached it.
    #[default]
    NotAsked,
}

/// One question of one document.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cell {
    /// Its row, from 0.
    pub document: usize,
    /// Its column, from 0.
    pub question: usize,
    /// What became of it.
    pub status: Status,
    /// The agent's whole answer, with its `[n]` markers.
    pub answer: String,
    /// The answer without its markers; or, with no model, what was cited.
    pub value: String,
    /// The value, if it is one amount. It has the digits and the sign of its source, and 12% is 12.
    pub number: Option<f64>,
    /// What the number is counted in.
    pub scale: Option<Scale>,
    /// The number's currency, `%` or other unit.
    pub unit: Option<String>,
    /// The answer's sources.
    pub citations: Vec<Citation>,
    /// What did not pass the check.
    pub findings: Vec<Finding>,
    /// Why it failed.
    pub error: Option<String>,
    /// The session that it was asked in, unless sessions are not saved.
    pub session_id: Option<String>,
    /// What it cost when it was asked. `None` if the model has no known price.
    pub cost_usd: Option<f64>,
    /// An earlier run answered it.
    pub reused: bool,
}

impl Table {
    pub(super) fn new(questions: Vec<String>) -> Self {
        Self { questions, rows: Vec::new(), usage: Usage::default(), cost_usd: None, over_budget: false }
    }

    /// Every cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.rows.iter().flat_map(|row| &row.cells)
    }
}

impl Row {
    pub(super) fn new(file: String, name: String) -> Self {
        Self { file, name, unread: None, cells: Vec::new() }
    }
}

impl Cell {
    pub(super) fn new(document: usize, question: usize) -> Self {
        Self { document, question, ..Self::default() }
    }

    /// Takes in the events of the round that asked it.
    pub(super) fn fill(&mut self, round: &[Event], is_offline: bool) {
        let question = round.first().and_then(Event::typed).unwrap_or_default();
        self.status = Status::Failed;
        match round.last().map(|event| (&event.kind, &event.details)) {
            Some((EventKind::FinalAnswer { text, metadata }, _)) => {
                self.cost_usd = metadata.cost_usd;
                self.take_answer(&question, text, metadata, is_offline);
            }
            Some((EventKind::Error { error, .. }, details)) => {
                self.cost_usd = details.cost_usd;
                self.error = Some(error.clone());
            }
            _ => self.error = Some("the run ended before it could answer".to_owned()),
        }
    }

    fn take_answer(&mut self, question: &str, text: &str, metadata: &AnswerMetadata, is_offline: bool) {
        if metadata.no_progress {
            self.error = Some("the model gave no answer".to_owned());
            return;
        }
        text.trim().clone_into(&mut self.answer);
        self.status = Status::Answered;
        self.findings.clone_from(&metadata.findings);
        if metadata.withheld {
            return;
        }
        let value = plain(text);
        let says_not_found = value.to_lowercase().trim_start_matches('`').starts_with("not found");
        if says_not_found || (metadata.sources.is_empty() && (is_offline || metadata.stop)) {
            self.status = Status::NotFound;
            self.findings.retain(|finding| finding.kind != FindingKind::Uncited);
            return;
        }
        self.citations.clone_from(&metadata.sources);
        // With no model, an answer is a list of quotes, of which the first is the best.
        let (value, citations) = match self.citations.first().filter(|_| is_offline) {
            Some(best) => (words(&best.value), &self.citations[..1]),
            None => (value, &self.citations[..]),
        };
        if let Some(amount) = amount::find(question, &value, citations, metadata) {
            self.number = Some(amount.number);
            self.scale = amount.scale;
            self.unit = amount.unit;
        }
        self.value = value;
    }
}

/// A citation's value as text.
pub(super) fn words(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `answer` without its markers and its bold type.
fn plain(answer: &str) -> String {
    let unmarked = without_markers(answer).replace("**", "");
    let lines = unmarked.trim().lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    // A marker leaves a space before the stop that followed it.
    let text = lines.collect::<Vec<_>>().join(" \n") + " ";
    text.replace(" , ", ", ").replace(" . ", ". ").replace(" \n", "\n").trim_end().to_owned()
}
