//! Runs a plan under one writer, and reports what became of each document.

mod schedule;
mod settle;
mod turns;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use reigner_core::config::OnError;
use reigner_library::Error;
use reigner_library::store::Claim;
use reigner_library::writer::Writer;

use crate::cache::Entry;
use crate::compile::{Change, Outcome};
use crate::fetch::Planned;
use crate::pipeline::Pipeline;
use crate::plan::Plan;
use crate::report::{DocumentFailure, PassedOver, PassedOverReason, Progress, Report, Warning};
use crate::{blocking, dead_letter};

type Observer<'a> = &'a mut (dyn FnMut(Progress<'_>) + Send);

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
        run.compile_all(&plan.documents).await?;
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
}

impl<'a> Run<'a> {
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
