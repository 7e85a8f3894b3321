//! Works on several documents at a time, within `--limit` and the budget, and commits what is done.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use reigner_core::config::OnError;
use reigner_core::model::Usage;
use reigner_library::Error;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;

use super::Run;
use super::turns::Turn;
use crate::assess::other_file;
use crate::budget::Budget;
use crate::compile::{Change, Outcome, RunContext};
use crate::fetch::Planned;
use crate::meter::{Bill, Meter};
use crate::pipeline::Pipeline;
use crate::plan::Plan;
use crate::raw::{FetchError, Raw};
use crate::record::Record;
use crate::report::{DocumentFailure, Progress, Step, StepError};
use crate::unpack::Cursor;
use crate::{blocking, dead_letter};

/// Free work is committed after this many documents or this long, since each commit waits for the disk.
const BATCH_DOCUMENTS: usize = 1000;
const BATCH_TIME: Duration = Duration::from_secs(10);

/// A document that failed.
struct Failed {
    error: StepError,
    raw: Option<Raw>,
    /// Its entity holds words that its file no longer has.
    is_outdated: bool,
}

/// A document's result, its place in the plan, and what it cost.
type Ended = (Result<Outcome, Box<Failed>>, usize, Arc<Meter>);

/// The documents that need work, each by its place in the plan.
struct Schedule {
    waiting: VecDeque<usize>,
    /// Those that another ingest was working on when their turn came.
    contended: VecDeque<usize>,
    running: JoinSet<Ended>,
    /// What is left of `--limit`. Any running document may turn out to need work, so no more than this run at once.
    remaining: usize,
    budget: Option<Arc<Budget>>,
    cursor: Cursor,
    /// Takes a document's place, how many of its scanned pages are done, and how many it has.
    pages: UnboundedSender<(usize, usize, usize)>,
}

impl<'a> Run<'a> {
    pub async fn compile_all(&mut self, documents: &'a [Planned]) -> Result<(), Error> {
        let (sender, pages) = mpsc::unbounded_channel();
        let mut schedule = Schedule {
            waiting: VecDeque::new(),
            contended: VecDeque::new(),
            running: JoinSet::new(),
            remaining: self.pipeline.limit.unwrap_or(usize::MAX),
            budget: self.pipeline.max_cost.map(|limit| Arc::new(Budget::new(limit))),
            cursor: Cursor::default(),
            pages: sender,
        };
        for (at, document) in documents.iter().enumerate() {
            match &document.unchanged {
                Some(entry) => self.announce(document, Change::None, &entry.warnings),
                None => schedule.waiting.push_back(at),
            }
        }
        let result = self.work_through(documents, &mut schedule, pages).await;
        // After an outage a model may still be at work, and what it writes is kept for the next ingest.
        if self.plan.sharing.is_some() {
            schedule.running.join_all().await;
        }
        result
    }

    async fn work_through(
        &mut self,
        documents: &'a [Planned],
        schedule: &mut Schedule,
        mut pages: UnboundedReceiver<(usize, usize, usize)>,
    ) -> Result<(), Error> {
        let mut uncommitted = 0;
        let mut committed_at = Instant::now();
        loop {
            self.report.over_budget = schedule.budget.as_ref().is_some_and(|budget| budget.is_exhausted());
            let may_start = !self.report.aborted && !self.report.over_budget;
            while may_start && schedule.running.len() < self.pipeline.concurrency.min(schedule.remaining) {
                let Some(at) = schedule.waiting.pop_front() else { break };
                match self.begin_turn(&documents[at])? {
                    Turn::Ours => self.start(at, schedule).await,
                    Turn::Theirs => schedule.contended.push_back(at),
                    Turn::Over => {}
                }
            }
            let joined = tokio::select! {
                biased;
                Some((at, done, total)) = pages.recv() => {
                    let document: &Planned = &documents[at];
                    (self.observer)(Progress::Scanned { source: &document.file, done, total });
                    continue;
                }
                joined = schedule.running.join_next() => joined,
            };
            let Some(joined) = joined else {
                let Some(&at) = schedule.contended.front().filter(|_| may_start && schedule.remaining > 0)
                else {
                    break;
                };
                self.wait_for(&documents[at]).await?;
                schedule.waiting.append(&mut schedule.contended);
                continue;
            };
            let (result, at, meter) =
                joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            let bill = meter.bill();
            let tokens = self.add_cost(&bill);
            // A free failure does not count against the limit, or one damaged file would use it up in every run.
            let is_compiled = result.as_ref().is_ok_and(|outcome| outcome.change != Change::None);
            schedule.remaining -= usize::from(tokens > 0 || is_compiled);
            uncommitted += usize::from(result.as_ref().is_ok_and(|outcome| outcome.is_written));
            // Paid work must not be lost. Other ingests may be waiting for an entity, and see it only once it is committed.
            let is_urgent = bill.model.is_some() || self.plan.sharing.is_some();
            if is_urgent || uncommitted >= BATCH_DOCUMENTS || committed_at.elapsed() > BATCH_TIME {
                self.commit().await?;
                uncommitted = 0;
                committed_at = Instant::now();
            }
            self.finish(&documents[at], result, &meter)?;
        }
        self.report.not_reached += schedule.waiting.len() + schedule.contended.len();
        self.commit().await
    }

    async fn start(&mut self, at: usize, schedule: &mut Schedule) {
        let pipeline = self.pipeline.clone();
        let plan = self.plan.clone();
        let writer = self.writer.clone();
        let pages = schedule.pages.clone();
        let meter = Meter::new(&pipeline.model, schedule.budget.clone());
        let document = &plan.documents[at];
        // What another ingest has just made again is not forced a second time.
        let force = pipeline.force && !self.is_renewed(&document.entity);
        // Children are fetched here, in order, so that each container is unpacked once.
        let fetched = match document.container() {
            Some(_) => Some(pipeline.fetch(document, &mut schedule.cursor).await),
            None => None,
        };
        schedule.running.spawn(async move {
            let on_page = move |done, total| _ = pages.send((at, done, total));
            let context = RunContext { writer, meter: &meter, on_page: &on_page };
            (pipeline.process(&plan.documents[at], fetched, &plan, context, force).await, at, meter)
        });
    }

    /// Returns how many tokens `bill` is for.
    fn add_cost(&mut self, bill: &Bill) -> u64 {
        let tokens = bill.tokens_in.saturating_add(bill.tokens_out);
        self.report.total_tokens = self.report.total_tokens.saturating_add(tokens);
        self.report.total_cost_usd += bill.cost_usd;
        if self.pipeline.model.cost(&Usage::default()).is_none() {
            self.report.unpriced_tokens = self.report.total_tokens;
        }
        tokens
    }

    async fn commit(&mut self) -> Result<(), Error> {
        let writer = self.writer.clone();
        blocking(move || writer.commit()).await
    }

    fn finish(
        &mut self,
        document: &'a Planned,
        result: Result<Outcome, Box<Failed>>,
        meter: &Meter,
    ) -> Result<(), Error> {
        match result {
            Ok(outcome) if outcome.entry.is_wordless() => self.pass_over(document, outcome.entry)?,
            Ok(outcome) => self.succeed(document, outcome)?,
            Err(failed) if failed.error.is_outage => {
                return Err(Error::Unavailable(failed.error.message));
            }
            Err(_) if meter.was_refused() => self.report.not_reached += 1,
            Err(failed) => self.fail_document(document, &failed)?,
        }
        self.end_turn(document)
    }

    fn fail_document(&mut self, document: &Planned, failed: &Failed) -> Result<(), Error> {
        let Failed { error, raw, is_outdated } = failed;
        let mut failure = DocumentFailure {
            violations: error.violations.clone(),
            ..DocumentFailure::new(document.file.clone(), error.step, error.message.clone())
        };
        if self.pipeline.on_error == OnError::DeadLetter {
            let root = &self.pipeline.dead_letter_path;
            match dead_letter::write(root, document, &failure, raw.as_ref(), error.extraction.as_deref()) {
                Ok(folder) => failure.dead_letter_path = Some(folder.display().to_string()),
                Err(error) => {
                    self.warn(&document.file, format!("its dead letter could not be written: {error}"))
                }
            }
        }
        self.fail(failure);
        self.failed_hashes.extend(raw.iter().map(|raw| raw.hashes.exact.clone()));
        if self.plan.sources.are_loose() && self.writer.state(&document.entity).is_some() {
            self.writer.remove(&document.entity)?;
        } else if *is_outdated {
            self.withdraw(&document.entity)?;
        }
        Ok(())
    }
}

impl Pipeline {
    /// `fetched` is the document's file, if that has been fetched already.
    async fn process(
        &self,
        document: &Planned,
        fetched: Option<Result<Raw, FetchError>>,
        plan: &Plan,
        context: RunContext<'_>,
        force: bool,
    ) -> Result<Outcome, Box<Failed>> {
        let is_outdated = |raw: Option<&Raw>| {
            let record = Record::read(&self.library.reader, &document.entity).ok().flatten();
            let own = record.filter(|record| other_file(record, document).is_none());
            own.is_some_and(|own| raw.is_none_or(|raw| !own.fingerprint.is_of(&raw.hashes)))
        };
        let fetched = match fetched {
            Some(fetched) => fetched,
            None => self.fetch(document, &mut Cursor::default()).await,
        };
        let raw = fetched.map_err(|error| {
            let is_outdated = matches!(error, FetchError::Unusable(_)) && is_outdated(None);
            let error = match error {
                FetchError::Store(error) => Step::Read.failed_in_library(error),
                other => Step::Read.failed(other),
            };
            Box::new(Failed { error, raw: None, is_outdated })
        })?;
        let outcome = match self.assess(document, &raw, &plan.sources, &plan.reusable, force) {
            Ok(assessment) => self.compile(document, &raw, assessment, context).await,
            Err(error) => Err(error),
        };
        outcome
            .map_err(|error| Box::new(Failed { error, is_outdated: is_outdated(Some(&raw)), raw: Some(raw) }))
    }
}
