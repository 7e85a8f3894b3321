//! What an eval found. Serialised, this is the output of `--json`.

use std::fmt;

use reigner_core::event::Citation;
use reigner_core::finding::Finding;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Baseline, Comparison};

/// The outcome of a suite.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// Of this format.
    version: u32,
    /// The day, in UTC, as `2026-05-06`.
    pub date: String,
    /// Whether every case ran and passed.
    pub passed: bool,
    /// How many cases passed.
    pub n_passed: usize,
    /// How many did not.
    pub n_failed: usize,
    /// Summed over the cases.
    #[serde(flatten)]
    pub spend: Spend,
    /// In the order of the file.
    pub cases: Vec<CaseResult>,
    /// The ids of the cases that had not finished when the run was stopped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<String>,
    /// What changed since an earlier run, after [`Self::against`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
}

impl Results {
    pub(crate) const VERSION: u32 = 1;

    #[doc(hidden)]
    pub fn new(cases: Vec<CaseResult>, not_run: Vec<String>) -> Self {
        let n_passed = cases.iter().filter(|case| case.passed).count();
        Self {
            version: Self::VERSION,
            date: chrono::Utc::now().date_naive().to_string(),
            passed: n_passed == cases.len() && not_run.is_empty(),
            n_passed,
            n_failed: cases.len() - n_passed,
            spend: Spend::total(cases.iter().map(|case| case.spend)),
            cases,
            not_run,
            baseline: None,
        }
    }

    /// Adds what got better or worse since `baseline`. It does not change what passed.
    #[must_use]
    pub fn against(self, baseline: &Baseline) -> Self {
        Self { baseline: Some(baseline.compare(&self.cases)), ..self }
    }
}

/// The outcome of one case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The case's id.
    pub id: String,
    /// Whether no check failed.
    pub passed: bool,
    /// The intrinsic checks that apply to it, then the chosen ones.
    pub checks: Vec<CheckResult>,
    /// The question.
    pub query: String,
    /// The answer, unless there was none or it was withheld.
    pub answer: Option<String>,
    /// What the agent asked back, if it did.
    pub clarification: Option<String>,
    /// The session that it ran in.
    pub session_id: Option<String>,
    /// What it took.
    #[serde(flatten)]
    pub spend: Spend,
    /// Its tool calls, in order.
    pub calls: Vec<Call>,
    /// The citations that the host accepted.
    pub citations: Vec<Citation>,
    /// What did not pass the check of the answer.
    pub findings: Vec<Finding>,
}

impl CaseResult {
    /// The checks that it failed.
    pub fn failures(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| check.status == Status::Fail)
    }
}

/// One check's verdict on one case.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// The check.
    pub name: String,
    /// Its verdict.
    pub status: Status,
    /// Why, for people. It may be empty.
    #[serde(default)]
    pub detail: String,
}

/// A check's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The check holds.
    Pass,
    /// It does not, so the case fails.
    Fail,
    /// There was nothing to check.
    Na,
}

/// One tool call.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The tool.
    pub name: String,
    /// Its arguments.
    pub args: Value,
    /// Why it failed, if it did.
    pub error: Option<String>,
}

/// What a run took.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Spend {
    /// The agent's input and output, cached input included.
    pub tokens: u64,
    /// From the question to the end of the run.
    pub seconds: f64,
    /// `None` if a model has no known price.
    pub cost_usd: Option<f64>,
}

impl Spend {
    pub(crate) fn total(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self { cost_usd: Some(0.0), ..Self::default() }, |sum, part| Self {
            tokens: sum.tokens.saturating_add(part.tokens),
            seconds: sum.seconds + part.seconds,
            cost_usd: sum.cost_usd.zip(part.cost_usd).map(|(sum, part)| sum + part),
        })
    }
}

/// `8.1k tok · 1.2s · $0.0405`, without the cost if it is unknown or nothing.
impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tokens {
            tokens @ ..1000 => write!(f, "{tokens}")?,
            tokens => write!(f, "{:.1}k", tokens as f64 / 1000.0)?,
        }
        write!(f, " tok · {:.1}s", self.seconds)?;
        match self.cost_usd.filter(|cost| *cost > 0.0) {
            Some(cost @ ..0.0001) => write!(f, " · ${cost:.6}"),
            Some(cost) => write!(f, " · ${cost:.4}"),
            None => Ok(()),
        }
    }
}
