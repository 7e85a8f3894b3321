//! Runs a plan: several documents at a time, under the library's one writer.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use reigner_core::config::OnError;
use reigner_library::{Error, Writer};
use tokio::task::JoinSet;

use crate::budget::Budget;
use crate::document::{Done, Fault, URL_LIST};
use crate::meter::Meter;
use crate::reuse::Donors;
use crate::{DocumentFailure, Pipeline, Plan, Planned, Progress, Report, Sources, Warning, dead_letter};

type Observer<'a> = &'a mut (dyn FnMut(Progress<'_>) + Send);

impl Pipeline {
    /// A document's failure is in the report. An error means that the library itself could not be written.
    pub async fn run(self, plan: Plan, observer: Observer<'_>) -> Result<Report, Error> {
        let started = Instant::now();
        let Plan { documents, unsupported, failures, sources, list, receipt_key, is_settled } = plan;
        if is_settled {
            observer(Progress::Started(documents.len()));
            documents.iter().for_each(|file| observer(Progress::Skipped(&file.file)));
            let wall_clock_seconds = started.elapsed().as_secs_f64();
            return Ok(Report {
                skipped: documents.len(),
                unsupported,
                wall_clock_seconds,
                ..Report::default()
            });
        }
        let settled = documents.iter().map(|file| (file.entity.clone(), file.keeps_name)).collect();
        // Whether a document was kept with a warning, which each run must repeat.
        let mut has_notice = false;
        let writer = Arc::new(self.library.writer()?);
        let donors = Arc::new(Donors::of(&self, &sources));
        let budget = self.max_cost.map(|limit| Arc::new(Budget::new(limit)));
        let (pipeline, sources) = (Arc::new(self), Arc::new(sources));
        let planned: HashSet<_> = documents.iter().map(|file| file.entity.clone()).collect();
        let mut report = Report { unsupported, ..Report::default() };
        observer(Progress::Started(documents.len() + failures.len()));
        failures.into_iter().for_each(|failure| pipeline.fail(failure, &mut report, observer));

        let (mut waiting, mut running) = (documents.into_iter(), JoinSet::new());
        // Any running document may turn out to need work, so each holds a place under the limit.
        let mut places = pipeline.limit.unwrap_or(usize::MAX);
        let mut current = HashSet::new();
        loop {
            report.over_budget = budget.as_ref().is_some_and(|budget| budget.is_exhausted());
            while !report.aborted && !report.over_budget && running.len() < pipeline.concurrency.min(places) {
                let Some(file) = waiting.next() else { break };
                let meter = Meter::new(&pipeline.model, budget.clone());
                let (pipeline, sources, donors, writer) =
                    (pipeline.clone(), sources.clone(), donors.clone(), writer.clone());
                running.spawn(async move {
                    (pipeline.compile(&file, &sources, &donors, writer, &meter).await, file, meter)
                });
            }
            let Some(joined) = running.join_next().await else { break };
            let (outcome, file, meter) =
                joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            let bill = meter.bill();
            let tokens = bill.tokens_in.saturating_add(bill.tokens_out);
            report.total_tokens = report.total_tokens.saturating_add(tokens);
            report.total_cost_usd += bill.cost_usd;
            if meter.was_refused() {
                report.not_reached += 1;
                continue;
            }
            // A failure that cost nothing takes no place, or a damaged file would hold up every later one.
            places -= usize::from(tokens > 0 || matches!(outcome, Ok(Done::Compiled { .. })));
            has_notice |= matches!(&outcome, Ok(Done::Skipped { warnings }) if !warnings.is_empty());
            if outcome.is_ok() {
                dead_letter::clear(&pipeline.dead_letter_path, &file);
                current.insert(file.file.clone());
            }
            pipeline.record(file, outcome, &mut report, observer);
        }
        report.not_reached += waiting.len();

        if !report.aborted {
            pipeline.sweep(&planned, &current, &sources, list.as_deref(), &writer, &mut report)?;
        }
        let receipt =
            receipt_key.and_then(|key| Some((key, pipeline.finished(&planned, &report, has_notice)?)));
        if let Some(writer) = Arc::into_inner(writer).filter(|_| pipeline.write_index) {
            observer(Progress::Indexing);
            let finished = tokio::task::spawn_blocking(|| writer.finish()).await;
            finished.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
        }
        if let Some((key, survey)) = receipt {
            pipeline.settle(&key, &survey, &settled);
        }
        report.failures.sort_by(|a, b| a.source.cmp(&b.source));
        report.warnings.sort_by(|a, b| a.source.cmp(&b.source));
        report.untraced.sort_by(|a, b| a.source.cmp(&b.source));
        report.wall_clock_seconds = started.elapsed().as_secs_f64();
        Ok(report)
    }

    fn record(
        &self,
        file: Planned,
        outcome: Result<Done, Fault>,
        report: &mut Report,
        observer: Observer<'_>,
    ) {
        let warnings = match outcome {
            Ok(Done::Compiled { warnings, untraced }) => {
                report.untraced.extend(untraced);
                report.succeeded += 1;
                observer(Progress::Compiled(&file.file));
                warnings
            }
            Ok(Done::Skipped { warnings }) => {
                report.skipped += 1;
                observer(Progress::Skipped(&file.file));
                warnings
            }
            Err(Fault { step, message, extraction, raw }) => {
                let mut failure = DocumentFailure::new(file.file.clone(), step, message);
                let letter = (self.on_error == OnError::DeadLetter).then(|| {
                    dead_letter::write(
                        &self.dead_letter_path,
                        &file,
                        &failure,
                        raw.as_deref(),
                        extraction.as_deref(),
                    )
                });
                let (folder, problem) = match letter.transpose() {
                    Ok(folder) => (folder, None),
                    Err(error) => (None, Some(format!("its dead letter could not be written: {error}"))),
                };
                failure.dead_letter_path = folder.map(|folder| folder.display().to_string());
                self.fail(failure, report, observer);
                problem.into_iter().collect()
            }
        };
        for message in warnings {
            let warning = Warning { source: file.file.clone(), message };
            observer(Progress::Warned(&warning));
            report.warnings.push(warning);
        }
    }

    fn fail(&self, failure: DocumentFailure, report: &mut Report, observer: Observer<'_>) {
        observer(Progress::Failed(&failure));
        report.failed += 1;
        report.dead_lettered += usize::from(failure.dead_letter_path.is_some());
        report.aborted |= self.on_error == OnError::Raise;
        report.failures.push(failure);
    }

    /// Reports or removes entities whose file was under the ingested paths and is gone, or is `current` under another name.
    fn sweep(
        &self,
        planned: &HashSet<String>,
        current: &HashSet<String>,
        sources: &Sources,
        list: Option<&str>,
        writer: &Writer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let mut inherited = self.library.inherited_files();
        for entity in self.library.entities()?.into_iter().filter(|entity| !planned.contains(entity)) {
            let Ok(Some(manifest)) = self.library.manifest(&entity) else { continue };
            let Some(file) = manifest.source.map(|source| source.file).or(inherited.remove(&entity)) else {
                continue;
            };
            let is_orphan = match manifest.extractor.as_ref().and_then(|block| block.get(URL_LIST)) {
                Some(named_by) => {
                    let has_failed = report.failures.iter().any(|failure| failure.source == file);
                    list.is_some() && named_by.as_str() == list && !has_failed
                }
                None => {
                    let path = sources.locate(&file);
                    sources.paths.iter().any(|root| path.starts_with(root))
                        && (current.contains(&file) || !path.try_exists().unwrap_or(true))
                }
            };
            if !is_orphan {
                continue;
            }
            // A document that was not reached may be this one under a new name.
            if self.prune && report.not_reached == 0 {
                writer.remove(&entity)?;
                report.pruned.push(entity);
            } else {
                report.orphans.push(entity);
            }
        }
        Ok(())
    }
}
