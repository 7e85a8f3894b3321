//! What got better or worse since an earlier run.

use std::path::Path;

use reigner_core::config::ConfigError;
use reigner_core::files::{read_text, refuse_later};
use serde::{Deserialize, Serialize};

use crate::checks::RUN_CHECK;
use crate::{CaseResult, CheckResult, Results, Spend, Status};

/// An earlier run, as `--json` printed it.
#[derive(Clone, Debug, Deserialize)]
pub struct Baseline {
    cases: Vec<Earlier>,
}

#[derive(Clone, Debug, Deserialize)]
struct Earlier {
    id: String,
    passed: bool,
    checks: Vec<CheckResult>,
    #[serde(flatten)]
    spend: Spend,
}

/// How a run differs from a baseline. Cases are paired by id.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Cases that no longer fail some check. To leave a check out does not fix it.
    pub better: Vec<Change>,
    /// Cases that now fail, or that fail a check that they did not.
    pub worse: Vec<Change>,
    /// How many cases are neither.
    pub unchanged: usize,
    /// Cases that the baseline lacks.
    pub added: Vec<String>,
    /// Cases that only the baseline has.
    pub not_run: Vec<String>,
    /// What the cases in both runs took then.
    pub before: Spend,
    /// What they took now.
    pub after: Spend,
}

/// A case whose verdicts changed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The case's id.
    pub id: String,
    /// Whether it passed in the baseline.
    pub passed_before: bool,
    /// Whether it passes now.
    pub passed: bool,
    /// The checks that fail now, and did not.
    pub broken: Vec<String>,
    /// The checks that failed, and no longer do.
    pub fixed: Vec<String>,
}

impl Baseline {
    #[doc(hidden)]
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let text = read_text(path).map_err(|error| ConfigError::in_file(path, error))?;
        refuse_later(text.as_bytes(), "version", Results::VERSION)
            .map_err(|cause| ConfigError::in_file(path, cause))?;
        let advice =
            "Save one with `reigner eval --json > FILE`, and send this run's output to another file.";
        serde_json::from_str(&text)
            .map_err(|cause| ConfigError::in_file(path, format!("cannot be a baseline: {cause}\n  {advice}")))
    }

    pub(crate) fn compare(&self, cases: &[CaseResult]) -> Comparison {
        let mut comparison = Comparison::default();
        let mut pairs = Vec::new();
        for case in cases {
            match self.cases.iter().find(|earlier| earlier.id == case.id) {
                Some(earlier) => pairs.push((earlier, case)),
                None => comparison.added.push(case.id.clone()),
            }
        }
        for (earlier, case) in &pairs {
            // With no answer most checks do not apply, and that must not count as fixing them.
            let has_run = case.checks.iter().all(|check| check.name != RUN_CHECK);
            let change = Change {
                id: case.id.clone(),
                passed_before: earlier.passed,
                passed: case.passed,
                broken: failing_only_in(&case.checks, &earlier.checks),
                fixed: if has_run { failing_only_in(&earlier.checks, &case.checks) } else { Vec::new() },
            };
            // Any answer is better than none, though it gives more checks something to fail.
            let answers_again = change.fixed.iter().any(|name| name == RUN_CHECK);
            if (earlier.passed && !case.passed) || (!change.broken.is_empty() && !answers_again) {
                comparison.worse.push(change);
            } else if !change.fixed.is_empty() {
                comparison.better.push(change);
            } else {
                comparison.unchanged += 1;
            }
        }
        let is_gone = |earlier: &&Earlier| cases.iter().all(|case| case.id != earlier.id);
        Comparison {
            not_run: self.cases.iter().filter(is_gone).map(|earlier| earlier.id.clone()).collect(),
            before: Spend::total(pairs.iter().map(|(earlier, _)| earlier.spend)),
            after: Spend::total(pairs.iter().map(|(_, case)| case.spend)),
            ..comparison
        }
    }
}

/// The checks that failed in `one` run, and were made in the `other` without failing.
fn failing_only_in(one: &[CheckResult], other: &[CheckResult]) -> Vec<String> {
    let held = |name: &str| match other.iter().find(|check| check.name == name) {
        Some(check) => check.status != Status::Fail,
        // The `run` check is listed only when it fails, so its absence is a pass.
        None => name == RUN_CHECK,
    };
    let failed = one.iter().filter(|check| check.status == Status::Fail && held(&check.name));
    failed.map(|check| check.name.clone()).collect()
}
