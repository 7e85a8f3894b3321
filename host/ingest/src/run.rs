//! Runs a plan: several documents at a time, under the library's one writer.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use reigner_core::config::OnError;
use reigner_library::{Error, Writer};
use tokio::task::JoinSet;

use crate::document::{Done, Fault};
use crate::meter::Meter;
use crate::{DocumentFailure, Pipeline, Plan, Planned, Progress, Report, Sources, Warning, dead_letter};

type Observer<'a> = &'a mut (dyn FnMut(Progress<'_>) + Send);

impl Pipeline {
    /// A document's failure is in the report. An error means that the library itself could not be written.
    pub async fn run(self, plan: Plan, observer: Observer<'_>) -> Result<Report, Error> {
        let started = Instant::now();
        let Plan { documents, unsupported, failures, sources } = plan;
        let writer = Arc::new(self.library.writer()?);
        let (pipeline, sources) = (Arc::new(self), Arc::new(sources));
        let planned: HashSet<_> = documents.iter().map(|file| file.entity.clone()).collect();
        let mut report = Report { unsupported, ..Report::default() };
        observer(Progress::Started(documents.len() + failures.len()));
        failures.into_iter().for_each(|failure| pipeline.fail(failure, &mut report, observer));

        let (mut waiting, mut running) = (documents.into_iter(), JoinSet::new());
        loop {
            while !report.aborted && running.len() < pipeline.concurrency {
                let Some(file) = waiting.next() else { break };
                let (pipeline, sources, writer) = (pipeline.clone(), sources.clone(), writer.clone());
                running.spawn(async move {
                    let meter = Meter::new(&pipeline.model);
                    (pipeline.compile(&file, &sources, writer, &meter).await, file, meter.bill())
                });
            }
            let Some(joined) = running.join_next().await else { break };
            let (outcome, file, bill) =
                joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            let tokens = bill.tokens_in.saturating_add(bill.tokens_out);
            report.total_tokens = report.total_tokens.saturating_add(tokens);
            report.total_cost_usd += bill.cost_usd;
            pipeline.record(file, outcome, &mut report, observer);
        }

        if !report.aborted {
            pipeline.sweep(&planned, &sources, &writer, &mut report)?;
        }
        if let Some(writer) = Arc::into_inner(writer).filter(|_| pipeline.write_index) {
            observer(Progress::Indexing);
            let finished = tokio::task::spawn_blocking(|| writer.finish()).await;
            finished.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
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
            Err(Fault { step, message, extraction }) => {
                let mut failure = DocumentFailure::new(file.file.clone(), step, message);
                let letter = (self.on_error == OnError::DeadLetter).then(|| {
                    dead_letter::write(&self.dead_letter_path, &file, &failure, extraction.as_deref())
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

    /// Reports or removes entities whose file was under the ingested paths and is gone.
    fn sweep(
        &self,
        planned: &HashSet<String>,
        sources: &Sources,
        writer: &Writer,
        report: &mut Report,
    ) -> Result<(), Error> {
        for entity in self.library.entities()?.into_iter().filter(|entity| !planned.contains(entity)) {
            let Some(source) = self.library.manifest(&entity)?.and_then(|manifest| manifest.source) else {
                continue;
            };
            let path = sources.locate(&source.file);
            if !sources.paths.iter().any(|root| path.starts_with(root)) || path.try_exists().unwrap_or(true) {
                continue;
            }
            if self.prune {
                writer.remove(&entity)?;
                report.pruned.push(entity);
            } else {
                report.orphans.push(entity);
            }
        }
        Ok(())
    }
}
