//! Runs a project's eval cases against its agent.
//!
//! ```no_run
//! # async fn example(project: &reigner::Project) -> Result<(), reigner::Error> {
//! let suite = reigner::eval::Suite::of(project)?;
//! let results = suite.run(&reigner::Harness::new(project).await?, |_| {}).await;
//! println!("{}", results.scorecard());
//! # Ok(())
//! # }
//! ```

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::pin::pin;
use std::time::Instant;

use futures::{StreamExt, stream};
pub use reigner_core::config::Check;
use reigner_core::suggest::advice;
pub use reigner_eval::{Baseline, Call, CaseResult, Change, CheckResult, Comparison, Results, Spend, Status};
use reigner_eval::{Case, Run, judge, load_cases};
use reigner_knowledge::Scope;

use crate::{Error, Harness, Profile, Project};

/// Some cases, at least one, and how to run them. Making one needs no key and calls no model.
#[derive(Clone, Debug)]
pub struct Suite {
    cases: Vec<Case>,
    checks: Vec<Check>,
    profile: Profile,
    concurrency: NonZeroUsize,
    scope: Scope,
}

impl Suite {
    /// The cases and checks that the project's `eval:` block names.
    pub fn of(project: &Project) -> Result<Self, Error> {
        let eval = &project.config.eval;
        let mut suite = Self::load(project.path(&eval.cases))?.with_checks(&eval.checks);
        // People copy a path from their file tree, and the tools give it from the library's root.
        let library = project.artifacts_path();
        for expected in suite.cases.iter_mut().flat_map(|case| &mut case.expected_citations) {
            let full = project.path(expected.trim().replace('\\', "/"));
            let below = full.strip_prefix(&library).or_else(|_| full.strip_prefix(project.root()));
            if let Some(below) = below.ok().and_then(Path::to_str).filter(|below| !below.is_empty()) {
                *expected = below.replace('\\', "/");
            }
        }
        Ok(suite)
    }

    /// The cases in a YAML file, to be run one at a time, with every check, under [`Profile::Eval`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let exists = path.exists();
        let cases = if exists { load_cases(path)? } else { Vec::new() };
        if cases.is_empty() {
            return Err(Error::Usage(format!(
                "{} {}, so there is nothing to run. Write a case there, such as:\n\n    cases:\n      \
                 - id: opening_time\n        query: When does the shop open?\n        expected_answer: [9am]",
                path.display(),
                if exists { "has no cases" } else { "does not exist" }
            )));
        }
        let checks = Check::WORDS.iter().filter_map(|word| word.parse().ok()).collect();
        Ok(Self {
            cases,
            checks,
            profile: Profile::Eval,
            concurrency: NonZeroUsize::MIN,
            scope: Scope::Committed,
        })
    }

    /// Keeps only the cases with these ids, in the file's order. An empty list changes nothing.
    pub fn with_cases(mut self, ids: &[impl AsRef<str>]) -> Result<Self, Error> {
        let wanted: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
        let known: Vec<&str> = self.ids().collect();
        if let Some(id) = wanted.iter().find(|id| !known.contains(id)) {
            return Err(Error::Usage(format!("unknown case `{id}`. {}", advice(id, &known))));
        }
        self.cases.retain(|case| wanted.is_empty() || wanted.contains(&case.id.as_str()));
        Ok(self)
    }

    /// Makes only these checks, besides the intrinsic ones. An empty list changes nothing.
    #[must_use]
    pub fn with_checks(self, checks: &[Check]) -> Self {
        if checks.is_empty() {
            return self;
        }
        let firsts = checks.iter().enumerate().filter(|(at, check)| !checks[..*at].contains(check));
        Self { checks: firsts.map(|(_, check)| *check).collect(), ..self }
    }

    /// Sets which tools the agent may call.
    #[must_use]
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Runs up to so many cases at once.
    #[must_use]
    pub fn with_concurrency(self, concurrency: NonZeroUsize) -> Self {
        Self { concurrency, ..self }
    }

    /// Tells the agent the failures and patterns that this machine has learned, besides the conventions and tips.
    #[must_use]
    pub fn with_knowledge(self) -> Self {
        Self { scope: Scope::All, ..self }
    }

    /// The ids of its cases, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.cases.iter().map(|case| case.id.as_str())
    }

    /// Runs each case in a new session, telling `observer` as each ends. Whatever goes wrong costs only that case.
    pub async fn run(&self, harness: &Harness, observer: impl FnMut(&CaseResult) + Send) -> Results {
        self.run_until(harness, observer, std::future::pending::<()>()).await
    }

    /// As [`Self::run`], but it returns when `stop` does. The cases that had not finished are in `not_run`.
    pub async fn run_until(
        &self,
        harness: &Harness,
        mut observer: impl FnMut(&CaseResult) + Send,
        stop: impl Future + Send,
    ) -> Results {
        if self.profile == Profile::Eval
            && self.cases.iter().any(|case| case.expected_clarification == Some(true))
        {
            tracing::warn!(
                "the `eval` profile has no `request_clarification`, so cases with `expected_clarification: true` \
                 will fail. Run them with --profile read_only"
            );
        }
        self.warn_of_unchecked();
        if self.scope == Scope::All && harness.learning.knowledge.is_none() {
            tracing::warn!("knowledge is turned off, so the cases run without it");
        }
        let mut harness = harness.clone();
        harness.learning.scope = self.scope;
        harness.learning.stage = None;
        let harness = &harness;
        let running = stream::iter(0..self.cases.len())
            .map(|at| async move { (at, self.run_case(harness, &self.cases[at]).await) })
            .buffer_unordered(self.concurrency.get());
        let mut running = pin!(running.take_until(stop));
        let mut done = BTreeMap::new();
        while let Some((at, result)) = running.next().await {
            observer(&result);
            done.insert(at, result);
        }
        let not_run =
            self.ids().enumerate().filter(|(at, _)| !done.contains_key(at)).map(|(_, id)| id.to_owned());
        let not_run = not_run.collect();
        Results::new(done.into_values().collect(), not_run)
    }

    fn warn_of_unchecked(&self) {
        let has_sources = self.cases.iter().any(|case| !case.expected_citations.is_empty());
        let has_budget =
            self.cases.iter().any(|case| case.max_tokens.is_some() || case.max_seconds.is_some());
        for (is_set, keys, check) in [
            (has_sources, "`expected_citations`", Check::Coverage),
            (has_budget, "`max_tokens` or `max_seconds`", Check::LatencyCost),
        ] {
            if is_set && !self.checks.contains(&check) {
                tracing::warn!("a case sets {keys}, which has no effect without the `{check}` check");
            }
        }
    }

    async fn run_case(&self, harness: &Harness, case: &Case) -> CaseResult {
        let start = Instant::now();
        let (session, error) = match harness.session() {
            Ok(session) => {
                let mut session = session.with_profile(self.profile);
                let error = session.run(&case.query).await.err();
                (Some(session), error)
            }
            Err(error) => (None, Some(error)),
        };
        let run = Run {
            events: session.as_ref().map_or(&[], |session| session.events()),
            tools: harness.agent.tools(),
            evidence: harness.agent.evidence(),
            seconds: start.elapsed().as_secs_f64(),
            error: error.map(|error| error.to_string()),
        };
        judge(case, &self.checks, &run)
    }
}

/// Reads an earlier run's [`Results`] from a JSON file, for [`Results::against`].
pub fn baseline(path: impl AsRef<Path>) -> Result<Baseline, Error> {
    Ok(Baseline::read(path.as_ref())?)
}
