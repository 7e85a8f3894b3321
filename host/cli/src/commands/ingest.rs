//! `reigner ingest`.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use console::style;
use reigner::{Ingest, IngestOptions, OnError, Report};
use serde_json::json;

use crate::flags::{Common, ModelFlag};
use crate::ingest_view::{self, Events};
use crate::output::{self, Exit, count, inert, short_path};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder or file to read [default: library/raw]
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    /// Another pipeline file; needs --source [default: extractors/pipeline.yaml]
    #[arg(long, value_name = "PATH", requires = "source")]
    pipeline: Option<PathBuf>,
    /// What a failed document does to the rest: raise, skip or dead_letter
    #[arg(long, value_name = "POLICY")]
    on_error: Option<OnError>,
    /// How many documents to work on at once
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Show which loader would take each file, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Compile every document again, changed or not
    #[arg(long)]
    force: bool,
    /// Remove entities whose file is gone
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    model: ModelFlag,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let mut options = IngestOptions::default();
    options.source = flags.source;
    options.pipeline = flags.pipeline;
    options.on_error = flags.on_error;
    options.concurrency = flags.concurrency;
    options.force = flags.force;
    options.prune = flags.prune;
    let ingest = flags.model.apply(common.project()?).plan_ingest(&options).await?;
    if flags.dry_run {
        show_plan(&ingest, common)?;
        return Ok(Exit::Done);
    }

    let report = if common.json { run_as_events(ingest).await? } else { run_for_people(ingest).await? };
    Ok(if report.failed > 0 { Exit::Failed } else { Exit::Done })
}

fn show_plan(ingest: &Ingest, common: &Common) -> io::Result<()> {
    if common.json {
        let documents = ingest.documents();
        let documents: Vec<_> = documents
            .map(|(file, loader, entity)| json!({ "source": file, "loader": loader, "entity": entity }))
            .collect();
        let plan = json!({ "documents": documents, "unsupported": ingest.unsupported() });
        return Events::new().status("dry run".to_owned(), plan);
    }
    output::line(format_args!("dry run · would ingest {}:", count(ingest.documents().len(), "source")))?;
    for (file, loader, entity) in ingest.documents() {
        output::line(format_args!("  {} → {} → {}", short_path(file), inert(loader), inert(entity)))?;
    }
    ingest_view::warn_of_unsupported(ingest.unsupported());
    Ok(())
}

async fn run_as_events(ingest: Ingest) -> anyhow::Result<Report> {
    let mut events = Events::new();
    // A reader that leaves does not stop the ingest. The last line reports the closed pipe.
    let result = ingest.run(|progress| drop(events.progress(progress))).await;
    let report = result
        .inspect_err(|error| drop(output::json(&json!({ "type": "fatal", "error": error.to_string() }))))?;
    events.status(summary(&report), json!({ "report": report }))?;
    if let Some(failure) = report.failures.first().filter(|_| report.aborted) {
        output::json(
            &json!({ "type": "fatal", "error": format!("{}: {}", failure.source, failure.message) }),
        )?;
    }
    Ok(report)
}

async fn run_for_people(ingest: Ingest) -> anyhow::Result<Report> {
    if ingest.documents().len() == 0 {
        output::warning("there are no documents to ingest. Put some in library/raw, or pass --source PATH.");
    }
    let report = ingest.run(ingest_view::for_people()).await?;
    ingest_view::warn_of_unsupported(&report.unsupported);
    ingest_view::warn_of_untraced(&report.untraced);
    if !report.orphans.is_empty() {
        let (number, names) = (count(report.orphans.len(), "entity"), report.orphans.join(", "));
        output::warning(&format!(
            "the source of {number} is gone: {names}. `reigner ingest --prune` removes them."
        ));
    }
    if report.aborted {
        output::status("stopped at the first failure, because on_error is raise");
    }
    let mark = if report.failed > 0 { style("✗").red() } else { style("✓").green() };
    output::line(format_args!("{mark} {} in {:.1}s", summary(&report), report.wall_clock_seconds))?;
    Ok(report)
}

fn summary(report: &Report) -> String {
    let others = [
        (report.skipped, "skipped as unchanged"),
        (report.failed, "failed"),
        (report.dead_lettered, "dead-lettered"),
        (report.pruned.len(), "pruned"),
        (report.unsupported.len(), "with no loader"),
    ];
    let others =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!(", {number} {what}"));
    format!("{} ingested{}", count(report.succeeded, "document"), others.collect::<String>())
}
