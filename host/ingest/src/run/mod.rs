//! Runs a plan: several documents at a time, under one writer.

mod settle;
mod turns;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reigner_core::config::OnError;
use reigner_core::model::Usage;
use reigner_library::Error;
use reigner_library::store::Claim;
use reigner_library::writer::Writer;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use self::turns::Turn;
use crate::assess::other_file;
use crate::budget::Budget;
use crate::cache::Entry;
use crate::compile::{Change, Means, Outcome};
use crate::dead_letter;
use crate::fetch::Planned;
use crate::meter::Meter;
use crate::pipeline::Pipeline;
use crate::plan::Plan;
use crate::raw::{FetchError, Raw};
use crate::record::Record;
use crate::report::{
    DocumentFailure, PassedOver, PassedOverReason, Progress, Report, Step, StepError, Warning,
};
use crate::unpack::Cursor;

/// Free work is committed after this many documents or this long, since each commit waits for the disk.
const BATCH_DOCUMENTS: usize = 1000;
const BATCH_TIME: Duration = Duration::from_secs(10);

type Observer<'a> = &'a mut (dyn FnMut(Progress<'_>) + Send);

/// A document that failed.
struct Failed {
    error: StepError,
    raw: Option<Raw>,
    /// Its entity holds words that its file no longer has.
    is_outdated: bool,
}

/// The documents that are being worked on. Each ends with its result, its place in the plan, and what it cost.
type Running = JoinSet<(Result<Outcome, Box<Failed>>, usize, Arc<Meter>)>;

/// An ingest that is under way.
struct Run<'a> {
    pipeline: Arc<Pipeline>,
    plan: Arc<Plan>,
    writer: Arc<Writer>,
    observer: Observer<'a>,
    report: Report,
    /// The documents that the cache did not vouch for, and that are now up to date.
    done: BTreeMap<&'a str, Entry>,
    /// The hashes of the files that failed.
    failed_hashes: Vec<String>,
    /// The files that were deferred after the plan was made.
    deferred: HashSet<&'a str>,
}

impl Pipeline {
    /// A document's failure is in the report. An error means that the library itself could not be written.
    pub async fn run(self, mut plan: Plan, observer: Observer<'_>) -> Result<Report, Error> {
        let started = Instant::now();
        let writer = Arc::new(self.library.join_writers(&plan.catalog)?);
        let cache = std::mem::take(&mut plan.cache);
        let plan = Arc::new(plan);
        let report = Report {
            unsupported: plan.unsupported.clone(),
            passed_over: plan.listing.passed_over.clone(),
            ..Report::default()
        };
        let pipeline = Arc::new(self);
        let mut run = Run {
            pipeline,
            plan: plan.clone(),
            writer,
            observer,
            report,
            done: BTreeMap::new(),
            failed_hashes: Vec::new(),
            deferred: HashSet::new(),
        };
        (run.observer)(Progress::Started(plan.documents.len() + plan.failures().count()));
        plan.failures().for_each(|failure| run.fail(failure.clone()));
        run.warn_of_pictures();
        run.share_raw_files().await?;
        let mut running = Running::new();
        if let Err(error) = run.compile_all(&plan.documents, &mut running).await {
            // A model may be at work on these, and what cannot be stored now is kept for the next ingest.
            if plan.sharing.is_some() {
                running.join_all().await;
            }
            return Err(error);
        }
        let writer = run.writer.clone();
        blocking(move || writer.claim(Claim::Library)).await?;
        let lacks_raw_files = run.settle_orphans(&cache)?;
        run.list_unread()?;
        run.update_cache(cache, lacks_raw_files);
        run.clear_backlog()?;
        run.writer.release(Claim::Library)?;

        let Run { pipeline, writer, observer, mut report, .. } = run;
        if let Some(writer) = Arc::into_inner(writer).filter(|_| pipeline.write_index) {
            observer(Progress::Indexing);
            report.index_error = blocking(|| writer.finish()).await.err().map(|error| error.to_string());
        }
        report.failures.sort_by(|a, b| a.source.cmp(&b.source));
        report.passed_over.sort_by(|a, b| a.source.cmp(&b.source));
        report.warnings.sort_by(|a, b| a.source.cmp(&b.source));
        report.untraced.sort_by(|a, b| a.source.cmp(&b.source));
        report.wall_clock_seconds = started.elapsed().as_secs_f64();
        Ok(report)
    }

    /// `fetched` is the document's file, if that has been fetched already.
    async fn process(
        &self,
        document: &Planned,
        fetched: Option<Result<Raw, FetchError>>,
        plan: &Plan,
        means: Means<'_>,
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
            Ok(assessment) => self.compile(document, &raw, assessment, means).await,
            Err(error) => Err(error),
        };
        outcome
            .map_err(|error| Box::new(Failed { error, is_outdated: is_outdated(Some(&raw)), raw: Some(raw) }))
    }
}

impl<'a> Run<'a> {
    async fn compile_all(&mut self, documents: &'a [Planned], running: &mut Running) -> Result<(), Error> {
        let mut waiting = VecDeque::new();
        for (at, document) in documents.iter().enumerate() {
            match &document.unchanged {
                Some(entry) => self.announce(document, Change::None, &entry.warnings),
                None => waiting.push_back(at),
            }
        }
        let budget = self.pipeline.max_cost.map(|limit| Arc::new(Budget::new(limit)));
        let is_priced = self.pipeline.model.cost(&Usage::default()).is_some();
        // Those that another ingest was working on when their turn came.
        let mut contended = VecDeque::new();
        let mut cursor = Cursor::default();
        let (page_sender, mut pages) = mpsc::unbounded_channel();
        // Any running document may turn out to need work, so each holds a place under the limit.
        let mut places = self.pipeline.limit.unwrap_or(usize::MAX);
        let mut uncommitted = 0;
        let mut committed_at = Instant::now();
        loop {
            self.report.over_budget = budget.as_ref().is_some_and(|budget| budget.is_exhausted());
            let may_start = !self.report.aborted && !self.report.over_budget;
            while may_start && running.len() < self.pipeline.concurrency.min(places) {
                let Some(at) = waiting.pop_front() else { break };
                match self.begin_turn(&documents[at])? {
                    Turn::Ours => {}
                    Turn::Theirs => {
                        contended.push_back(at);
                        continue;
                    }
                    Turn::Over => continue,
                }
                // What another ingest has just made again is not forced a second time.
                let force = self.pipeline.force && !self.is_renewed(&documents[at].entity);
                let meter = Meter::new(&self.pipeline.model, budget.clone());
                let pipeline = self.pipeline.clone();
                let plan = self.plan.clone();
                let writer = self.writer.clone();
                let page_sender = page_sender.clone();
                // Children are fetched here, in order, so that each container is unpacked once.
                let fetched = match documents[at].container() {
                    Some(_) => Some(pipeline.fetch(&documents[at], &mut cursor).await),
                    None => None,
                };
                running.spawn(async move {
                    let on_page = move |done, total| _ = page_sender.send((at, done, total));
                    let means = Means { writer, meter: &meter, on_page: &on_page };
                    (pipeline.process(&plan.documents[at], fetched, &plan, means, force).await, at, meter)
                });
            }
            let joined = tokio::select! {
                biased;
                Some((at, done, total)) = pages.recv() => {
                    let document: &Planned = &documents[at];
                    (self.observer)(Progress::Scanned { source: &document.file, done, total });
                    continue;
                }
                joined = running.join_next() => joined,
            };
            let Some(joined) = joined else {
                let Some(&at) = contended.front().filter(|_| may_start && places > 0) else { break };
                self.wait_for(&documents[at]).await?;
                waiting.append(&mut contended);
                continue;
            };
            let (result, at, meter) =
                joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            let bill = meter.bill();
            let tokens = bill.tokens_in.saturating_add(bill.tokens_out);
            self.report.total_tokens = self.report.total_tokens.saturating_add(tokens);
            self.report.total_cost_usd += bill.cost_usd;
            if !is_priced {
                self.report.unpriced_tokens = self.report.total_tokens;
            }
            // A free failure does not count against the limit on documents, or one damaged file would use it up in every run.
            let is_compiled = result.as_ref().is_ok_and(|outcome| outcome.change != Change::None);
            places -= usize::from(tokens > 0 || is_compiled);
            uncommitted += usize::from(result.as_ref().is_ok_and(|outcome| outcome.is_written));
            // Other ingests see a document's entity only once it is committed, and may be waiting for it.
            let is_urgent = bill.model.is_some() || self.plan.sharing.is_some();
            if is_urgent || uncommitted >= BATCH_DOCUMENTS || committed_at.elapsed() > BATCH_TIME {
                self.commit().await?;
                uncommitted = 0;
                committed_at = Instant::now();
            }
            match result {
                Ok(outcome) if outcome.entry.is_wordless() => {
                    self.pass_over(&documents[at], outcome.entry)?
                }
                Ok(outcome) => self.succeed(&documents[at], outcome)?,
                Err(failed) if failed.error.is_outage => {
                    return Err(Error::Unavailable(failed.error.message));
                }
                Err(_) if meter.was_refused() => self.report.not_reached += 1,
                Err(failed) => self.fail_document(&documents[at], &failed)?,
            }
            self.end_turn(&documents[at])?;
        }
        self.report.not_reached += waiting.len() + contended.len();
        self.commit().await
    }

    async fn commit(&mut self) -> Result<(), Error> {
        let writer = self.writer.clone();
        blocking(move || writer.commit()).await
    }

    fn succeed(&mut self, document: &'a Planned, outcome: Outcome) -> Result<(), Error> {
        if !outcome.is_written {
            self.writer.set_withdrawn(&document.entity, false)?;
        }
        dead_letter::clear(&self.pipeline.dead_letter_path, document);
        self.announce(document, outcome.change, &outcome.entry.warnings);
        self.report.untraced.extend(outcome.untraced);
        self.report.discarded += outcome.discarded;
        self.done.insert(&document.file, outcome.entry);
        Ok(())
    }

    /// For a picture that has no words.
    fn pass_over(&mut self, document: &'a Planned, entry: Entry) -> Result<(), Error> {
        (self.observer)(Progress::Wordless(&document.file));
        let passed_over = PassedOver { source: document.file.clone(), reason: PassedOverReason::NoWords };
        self.report.passed_over.push(passed_over);
        dead_letter::clear(&self.pipeline.dead_letter_path, document);
        entry.warnings.iter().for_each(|message| self.warn(&document.file, message.clone()));
        self.done.insert(&document.file, entry);
        self.withdraw(&document.entity)
    }

    /// One warning stands for them all, since a folder may have thousands.
    fn warn_of_pictures(&mut self) {
        let plan = self.plan.clone();
        let Some((first, others)) = plan.awaiting_ocr.split_first() else { return };
        let who = match others.len() {
            0 => "it needs".to_owned(),
            1 => "it and 1 other picture need".to_owned(),
            more => format!("it and {more} other pictures need"),
        };
        let message = format!("{who} OCR, but {}", self.pipeline.scanner.obstacle().unwrap_or_default());
        self.warn(first, message);
    }

    fn announce(&mut self, document: &Planned, change: Change, warnings: &[String]) {
        if change == Change::None {
            self.report.skipped += 1;
            (self.observer)(Progress::Skipped(&document.file));
        } else {
            self.report.succeeded += 1;
            self.report.reloaded += usize::from(change == Change::Text);
            (self.observer)(Progress::Compiled(&document.file));
        }
        for message in warnings.iter().cloned().chain(document.unpack_warning()) {
            self.warn(&document.file, message);
        }
    }

    fn warn(&mut self, source: &str, message: String) {
        let warning = Warning { source: source.to_owned(), message };
        (self.observer)(Progress::Warned(&warning));
        self.report.warnings.push(warning);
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

    fn fail(&mut self, failure: DocumentFailure) {
        (self.observer)(Progress::Failed(&failure));
        self.report.failed += 1;
        self.report.dead_lettered += usize::from(failure.dead_letter_path.is_some());
        self.report.aborted |= self.pipeline.on_error == OnError::Raise;
        self.report.failures.push(failure);
    }

    fn is_visible(&self, entity: &str) -> bool {
        self.writer.state(entity).is_some_and(|state| !state.is_withdrawn)
    }

    fn withdraw(&mut self, entity: &str) -> Result<(), Error> {
        if self.is_visible(entity) {
            self.writer.set_withdrawn(entity, true)?;
            self.report.withdrawn.push(entity.to_owned());
        }
        Ok(())
    }
}
