//! Runs a plan: several documents at a time, under the library's one writer.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reigner_core::config::OnError;
use reigner_library::Error;
use reigner_library::store::{Unread, UnreadStatus};
use reigner_library::writer::Writer;
use tokio::task::JoinSet;

use crate::assess::other_file;
use crate::budget::Budget;
use crate::cache::{Cache, Entry};
use crate::compile::{Change, Outcome};
use crate::dead_letter;
use crate::fetch::{FetchError, Planned, Raw};
use crate::meter::Meter;
use crate::orphans::{Cause, Orphan, has_failed};
use crate::pipeline::Pipeline;
use crate::plan::Plan;
use crate::record::Record;
use crate::report::{Discarded, DocumentFailure, Progress, Report, Step, StepError, Warning};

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
}

impl Pipeline {
    /// A document's failure is in the report. An error means that the library itself could not be written.
    pub async fn run(self, mut plan: Plan, observer: Observer<'_>) -> Result<Report, Error> {
        let started = Instant::now();
        let writer = Arc::new(self.library.writer_after(&plan.catalog)?);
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
        };
        (run.observer)(Progress::Started(plan.documents.len() + plan.listing.failures.len()));
        plan.listing.failures.iter().for_each(|failure| run.fail(failure.clone()));
        run.compile_all(&plan.documents).await?;
        let lacks_raw_files = run.settle_orphans(&cache)?;
        run.list_unread()?;
        run.update_cache(cache, lacks_raw_files);

        let Run { pipeline, writer, observer, mut report, .. } = run;
        if let Some(writer) = Arc::into_inner(writer).filter(|_| pipeline.write_index) {
            observer(Progress::Indexing);
            report.index_error = blocking(|| writer.finish()).await.err().map(|error| error.to_string());
        }
        report.failures.sort_by(|a, b| a.source.cmp(&b.source));
        report.warnings.sort_by(|a, b| a.source.cmp(&b.source));
        report.untraced.sort_by(|a, b| a.source.cmp(&b.source));
        report.wall_clock_seconds = started.elapsed().as_secs_f64();
        Ok(report)
    }

    async fn process(
        &self,
        document: &Planned,
        plan: &Plan,
        writer: Arc<Writer>,
        meter: &Arc<Meter>,
    ) -> Result<Outcome, Box<Failed>> {
        let is_outdated = |raw: Option<&Raw>| {
            let record = Record::read(&self.library.reader, &document.entity).ok().flatten();
            let own = record.filter(|record| other_file(record, document).is_none());
            own.is_some_and(|own| raw.is_none_or(|raw| !own.fingerprint.is_of(&raw.hashes)))
        };
        let raw = self.fetch(document).await.map_err(|error| {
            let is_outdated = matches!(error, FetchError::Unusable(_)) && is_outdated(None);
            Box::new(Failed { error: Step::Read.failed(error), raw: None, is_outdated })
        })?;
        let outcome = match self.assess(document, &raw, &plan.sources, &plan.reusable) {
            Ok(assessment) => self.compile(document, &raw, assessment, writer, meter).await,
            Err(error) => Err(error),
        };
        outcome
            .map_err(|error| Box::new(Failed { error, is_outdated: is_outdated(Some(&raw)), raw: Some(raw) }))
    }
}

impl<'a> Run<'a> {
    async fn compile_all(&mut self, documents: &'a [Planned]) -> Result<(), Error> {
        let mut waiting = VecDeque::new();
        for (at, document) in documents.iter().enumerate() {
            match &document.unchanged {
                Some(entry) => self.announce(document, Change::None, &entry.warnings),
                None => waiting.push_back(at),
            }
        }
        let budget = self.pipeline.max_cost.map(|limit| Arc::new(Budget::new(limit)));
        let mut running = JoinSet::new();
        // Any running document may turn out to need work, so each holds a place under the limit.
        let mut places = self.pipeline.limit.unwrap_or(usize::MAX);
        let mut uncommitted = 0;
        let mut committed_at = Instant::now();
        loop {
            self.report.over_budget = budget.as_ref().is_some_and(|budget| budget.is_exhausted());
            let may_start = !self.report.aborted && !self.report.over_budget;
            while may_start && running.len() < self.pipeline.concurrency.min(places) {
                let Some(at) = waiting.pop_front() else { break };
                let meter = Meter::new(&self.pipeline.model, budget.clone());
                let pipeline = self.pipeline.clone();
                let plan = self.plan.clone();
                let writer = self.writer.clone();
                running.spawn(async move {
                    (pipeline.process(&plan.documents[at], &plan, writer, &meter).await, at, meter)
                });
            }
            let Some(joined) = running.join_next().await else { break };
            let (result, at, meter) =
                joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            let bill = meter.bill();
            let tokens = bill.tokens_in.saturating_add(bill.tokens_out);
            self.report.total_tokens = self.report.total_tokens.saturating_add(tokens);
            self.report.total_cost_usd += bill.cost_usd;
            // A failure that cost nothing takes no place, or a damaged file would hold up every later one.
            let is_compiled = result.as_ref().is_ok_and(|outcome| outcome.change != Change::None);
            places -= usize::from(tokens > 0 || is_compiled);
            uncommitted += usize::from(result.as_ref().is_ok_and(|outcome| outcome.is_written));
            if bill.model.is_some() || uncommitted >= BATCH_DOCUMENTS || committed_at.elapsed() > BATCH_TIME {
                self.commit().await?;
                uncommitted = 0;
                committed_at = Instant::now();
            }
            match result {
                Ok(outcome) => self.succeed(&documents[at], outcome)?,
                Err(_) if meter.was_refused() => self.report.not_reached += 1,
                Err(failed) => self.fail_document(&documents[at], &failed)?,
            }
        }
        self.report.not_reached += waiting.len();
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

    fn announce(&mut self, document: &Planned, change: Change, warnings: &[String]) {
        if change == Change::None {
            self.report.skipped += 1;
            (self.observer)(Progress::Skipped(&document.file));
        } else {
            self.report.succeeded += 1;
            self.report.reloaded += usize::from(change == Change::Text);
            (self.observer)(Progress::Compiled(&document.file));
        }
        warnings.iter().for_each(|message| self.warn(&document.file, message.clone()));
    }

    fn warn(&mut self, source: &str, message: String) {
        let warning = Warning { source: source.to_owned(), message };
        (self.observer)(Progress::Warned(&warning));
        self.report.warnings.push(warning);
    }

    fn fail_document(&mut self, document: &Planned, failed: &Failed) -> Result<(), Error> {
        let Failed { error, raw, is_outdated } = failed;
        let mut failure = DocumentFailure::new(document.file.clone(), error.step, error.message.clone());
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

    /// What is known of `document`, if it is up to date.
    fn entry<'b>(&'b self, document: &'b Planned) -> Option<&'b Entry> {
        document.unchanged.as_ref().or_else(|| self.done.get(&*document.file))
    }

    /// Withdraws or prunes the orphans. Returns whether this copy of the project came without its raw files.
    fn settle_orphans(&mut self, cache: &Cache) -> Result<bool, Error> {
        let plan = self.plan.clone();
        if plan.orphans.is_empty() {
            return Ok(false);
        }
        let current: Vec<(&str, Entry)> =
            plan.documents.iter().filter_map(|it| Some((&*it.file, self.entry(it)?.clone()))).collect();
        let current_files: HashSet<&str> = current.iter().map(|(file, _)| *file).collect();
        let hashes: HashSet<&str> = current.iter().map(|(_, entry)| &*entry.sha256).collect();
        let paid_hashes = current.iter().filter(|(_, it)| it.is_paid).map(|(_, it)| &*it.sha256).collect();
        let failed_hashes = std::mem::take(&mut self.failed_hashes);
        let failed_hashes = failed_hashes.iter().map(String::as_str).collect();

        let is_foreign = |orphan: &Orphan| orphan.was_never_here(cache) && !orphan.is_among(&hashes);
        let visible = || plan.orphans.iter().filter(|it| self.is_visible(&it.record.entity));
        // If any entity that is new to this copy came with its file, then the missing files were deleted.
        let came_with_file = |it: &Planned| {
            plan.catalog.states.contains_key(&it.entity) && !cache.files.contains_key(&it.file)
        };
        let lacks_raw_files = !self.pipeline.prune
            && visible().any(is_foreign)
            && (cache.lacks_raw_files || !plan.documents.iter().any(came_with_file));
        // Several files that vanish together and leave nothing look like an unmounted share. One was just deleted.
        let is_unmounted = plan.documents.is_empty()
            && !plan.sources.are_loose()
            && visible().filter(|it| it.cause == Cause::Gone).count() > 1;
        let is_out_of_reach = |orphan: &Orphan| {
            orphan.cause == Cause::Offline
                || (is_unmounted && orphan.cause == Cause::Gone)
                || (lacks_raw_files && is_foreign(orphan))
        };
        // A document that was not reached may be an orphan under a new name.
        let may_prune = self.pipeline.prune && self.report.not_reached == 0 && !self.report.aborted;

        let mut spared = 0;
        for orphan in &plan.orphans {
            let entity = &orphan.record.entity;
            let is_waiting =
                matches!(&orphan.cause, Cause::Superseded(file) if !current_files.contains(&**file));
            // Another ingest may have given the entity to another file since the plan was made.
            if is_waiting || self.writer.state(entity).as_ref() != plan.catalog.states.get(entity) {
                continue;
            } else if is_out_of_reach(orphan) {
                spared += usize::from(self.is_visible(entity));
            } else if may_prune && !(orphan.record.is_paid() && orphan.is_among(&failed_hashes)) {
                self.writer.remove(entity)?;
                self.report.pruned.push(entity.clone());
                if orphan.record.is_paid() && !orphan.is_among(&paid_hashes) {
                    self.report.discarded += Discarded::one(orphan.record.bill.cost_usd);
                }
            } else {
                self.withdraw(entity)?;
                self.report.orphans.push(entity.clone());
            }
        }
        if spared > 0 {
            let message = format!(
                "it lacks the raw files of {spared} of the library's documents, as a clone without them or an \
                 unmounted share would, so those stay as they are. `reigner forget` removes a document"
            );
            self.warn(&plan.sources.shown(&plan.sources.paths[0]), message);
        }
        Ok(lacks_raw_files)
    }

    /// Stores which files and pages the library lacks. What this ingest could not look at stays as it was listed.
    fn list_unread(&mut self) -> Result<(), Error> {
        let Plan { documents, unsupported, listing, sources, url_list, orphans, .. } = &*self.plan;
        let mut all = BTreeMap::new();
        let mut add = |file: &str, status, reason: &str, pages: &[u32]| {
            let name = if url_list.is_some() { file.to_owned() } else { sources.name(&sources.locate(file)) };
            let unread = Unread {
                file: file.to_owned(),
                name,
                status,
                reason: reason.to_owned(),
                pages: pages.to_vec(),
                url_list: url_list.clone(),
            };
            all.insert(file.to_owned(), unread);
        };
        unsupported.iter().for_each(|file| add(file, UnreadStatus::Unsupported, "no loader takes it", &[]));
        listing.failures.iter().for_each(|it| add(&it.source, UnreadStatus::Failed, &it.message, &[]));
        let failures: BTreeMap<_, _> =
            self.report.failures.iter().map(|it| (&it.source, &*it.message)).collect();
        let mut as_before = HashSet::new();
        for document in documents {
            match self.entry(document) {
                Some(entry) if entry.unread_pages.is_empty() => {}
                Some(it) => {
                    add(&document.file, UnreadStatus::Partial, &it.warnings.join("; "), &it.unread_pages)
                }
                None if self.is_visible(&document.entity) => _ = as_before.insert(&document.file),
                None => {
                    let reason = failures.get(&document.file).unwrap_or(&"the ingest stopped before it");
                    add(&document.file, UnreadStatus::Failed, reason, &[]);
                }
            }
        }
        let spared = orphans.iter().filter(|it| self.is_visible(&it.record.entity));
        as_before.extend(spared.filter_map(|it| it.record.file.as_ref()));
        for old in self.pipeline.library.unread() {
            let is_covered = old.url_list == *url_list && (url_list.is_some() || sources.covers(&old.file));
            let is_out_of_sight = has_failed(&old.file, listing) && !sources.are_loose();
            if !is_covered || as_before.contains(&old.file) || is_out_of_sight {
                all.entry(old.file.clone()).or_insert(old);
            }
        }
        self.writer.set_unread(&Vec::from_iter(all.into_values()))
    }

    fn update_cache(&mut self, mut cache: Cache, lacks_raw_files: bool) {
        let before = (cache.files.len(), cache.lacks_raw_files);
        let mut has_changed = !self.done.is_empty();
        for failure in &self.report.failures {
            has_changed |=
                cache.files.get_mut(&failure.source).and_then(|entry| entry.stamp.take()).is_some();
        }
        for (file, mut entry) in std::mem::take(&mut self.done) {
            entry.entity_stamp = self.writer.state(&entry.entity).unwrap_or_default().strict_stamp;
            cache.files.insert(file.to_owned(), entry);
        }
        cache.files.retain(|_, entry| self.writer.state(&entry.entity).is_some());
        cache.lacks_raw_files |= lacks_raw_files;
        if (has_changed || before != (cache.files.len(), cache.lacks_raw_files))
            && let Err(error) = cache.save(&self.pipeline.library)
        {
            tracing::debug!(target: "library", "the next ingest will read every file: {error}");
        }
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
