//! `reigner ingest`.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use reigner::updater::Updater;
use reigner::{Discarded, Estimate, Ingest, IngestOptions, OnError, Report};
use serde_json::json;

use crate::flags::{Common, ModelFlag};
use crate::ingest_view::{self, Events, dollars, summary};
use crate::output::{self, Exit, count, inert, short_path};
use crate::prompt::{self, ASK_ABOVE};

const OVER_BUDGET: &str = "stopped at the budget of --max-cost. What is done is kept; ingest again to go on.";

#[derive(clap::Args)]
pub struct Flags {
    /// The folder, file or URL list to read [default: library/raw]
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
    /// Show what would be done and estimate its cost; write and fetch nothing
    #[arg(long)]
    dry_run: bool,
    /// Compile every document again, changed or not
    #[arg(long)]
    force: bool,
    /// Delete the entities whose file is gone, which are otherwise only withdrawn
    #[arg(long)]
    prune: bool,
    /// Stop after this many documents that need work
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Stop when the model has cost this many US dollars
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// Go on ingesting as files are added, changed and deleted; --max-cost is then for the whole time [default: 1]
    #[arg(long, conflicts_with_all = ["dry_run", "force", "prune", "limit"])]
    watch: bool,
    /// Do not ask before a run that is estimated to cost over $1, or that discards paid work
    #[arg(long, short)]
    yes: bool,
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
    options.limit = flags.limit;
    options.max_cost = flags.max_cost;
    let project = flags.model.apply(common.project()?);
    if flags.watch {
        return super::watch::run(&Updater::open(project, options).await?, common).await;
    }
    let ingest = project.plan_ingest(&options).await?;
    if flags.dry_run {
        show_plan(&ingest, &ingest.estimate().await, common)?;
        return Ok(Exit::Done);
    }
    let can_ask = !flags.yes && !common.json && prompt::is_attended();
    let may_be_costly = ingest.may_cost() && flags.max_cost.is_none_or(|budget| budget > ASK_ABOVE);
    if can_ask
        && (may_be_costly || ingest.may_discard())
        && !is_agreed(&ingest.estimate().await, may_be_costly)?
    {
        output::status("nothing was ingested");
        return Ok(Exit::Failed);
    }

    let report = if common.json { run_as_events(ingest).await? } else { run_for_people(ingest).await? };
    Ok(if is_done(&report) { Exit::Done } else { Exit::Failed })
}

fn is_done(report: &Report) -> bool {
    report.failed == 0 && !report.over_budget && report.index_error.is_none()
}

fn is_agreed(estimate: &Estimate, may_be_costly: bool) -> anyhow::Result<bool> {
    let is_costly = may_be_costly && estimate.cost_usd.is_some_and(|cost| cost > ASK_ABOVE);
    let cost = is_costly.then(|| format!("take {}", in_words(estimate)));
    let loss = paid_work(estimate.discarded).map(|work| format!("discard {work}"));
    let effects: Vec<String> = cost.into_iter().chain(loss).collect();
    Ok(effects.is_empty() || prompt::confirm(&format!("This will {}. Go on?", effects.join(", and ")))?)
}

/// The paid extractions that are thrown away, in words, if there are any.
fn paid_work(discarded: Discarded) -> Option<String> {
    let cost = if discarded.cost_usd > 0.0 {
        format!(", which cost {}", dollars(discarded.cost_usd))
    } else {
        String::new()
    };
    (discarded.extractions > 0)
        .then(|| format!("{} that a model wrote{cost}", count(discarded.extractions, "paid extraction")))
}

fn in_words(estimate: &Estimate) -> String {
    let cost = estimate.cost_usd.map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
    format!("about {} tokens in and {} out{cost}", estimate.tokens_in, estimate.tokens_out)
}

fn show_plan(ingest: &Ingest, estimate: &Estimate, common: &Common) -> io::Result<()> {
    let documents = ingest.documents().zip(estimate.actions.iter().copied());
    if common.json {
        let documents: Vec<_> = documents
            .map(|(file, action)| json!({ "source": file.source, "loader": file.loader, "entity": file.entity, "action": action }))
            .collect();
        let plan = json!({
            "documents": documents, "unsupported": ingest.unsupported(), "passed_over": ingest.passed_over(),
            "failures": ingest.failures().collect::<Vec<_>>(), "estimate": estimate,
        });
        return Events::new().status("dry run".to_owned(), plan);
    }
    let taken =
        estimate.actions.iter().filter(|action| !matches!(**action, "skip" | "leave" | "fail")).count();
    output::line(format_args!("dry run · would ingest {}:", count(taken, "source")))?;
    for (file, action) in documents {
        let note = match action {
            "skip" => " (skipped as unchanged)",
            "load" => " (its text is loaded again; its extraction is kept)",
            "reuse" => " (moved; its extraction is reused)",
            "fetch" => " (not fetched, so not estimated)",
            "fail" => " (would fail)",
            "leave" => " (past --limit)",
            _ => "",
        };
        output::line(format_args!(
            "  {} → {} → {}{note}",
            short_path(file.source),
            inert(file.loader),
            inert(file.entity)
        ))?;
    }
    for failure in ingest.failures() {
        output::line(format_args!(
            "  {} (would fail: {})",
            short_path(&failure.source),
            inert(&failure.message)
        ))?;
    }
    if estimate.tokens_in > 0 {
        output::line(format_args!("estimate: {}", in_words(estimate)))?;
        output::line("  from the length of each text and the schema's sizes, at one request a document")?;
    } else if !estimate.actions.contains(&"fetch") {
        output::line("estimate: 0 tokens, $0")?;
    }
    if let Some(work) = paid_work(estimate.discarded) {
        output::line(format_args!("would discard {work}"))?;
    }
    ingest_view::warn_of_skipped(ingest.unsupported(), ingest.passed_over());
    Ok(())
}

async fn run_as_events(ingest: Ingest) -> anyhow::Result<Report> {
    let mut events = Events::new();
    // A reader that leaves does not stop the ingest. The last line reports the closed pipe.
    let result = ingest.run(|progress| drop(events.progress(progress))).await;
    let report = result
        .inspect_err(|error| drop(output::json(&json!({ "type": "fatal", "error": error.to_string() }))))?;
    if report.over_budget {
        events.error(OVER_BUDGET.to_owned())?;
    }
    if let Some(cause) = &report.index_error {
        events.error(cause.clone())?;
    }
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
    ingest_view::warn_of_skipped(&report.unsupported, &report.passed_over);
    ingest_view::warn_of_untraced(&report.untraced);
    let outdated: Vec<_> =
        report.withdrawn.iter().filter(|it| !report.orphans.contains(it)).cloned().collect();
    if !outdated.is_empty() {
        let names = ingest_view::first_few(&outdated);
        output::warning(&format!(
            "the old text of a file that failed is withdrawn until it is mended: {names}"
        ));
    }
    if !report.orphans.is_empty() {
        output::warning(&format!(
            "the source of {} is gone or renamed: {}. They are withdrawn, so nothing finds or cites them. A whole \
             ingest with --prune deletes them.",
            count(report.orphans.len(), "entity"),
            ingest_view::first_few(&report.orphans)
        ));
    }
    for entity in &report.pruned {
        output::line(format_args!("pruned {}", inert(entity)))?;
    }
    if let Some(work) = paid_work(report.discarded) {
        output::warning(&format!("discarded {work}"));
    }
    if let Some(cause) = &report.index_error {
        output::error(cause);
    }
    ingest_view::advise_on_failures(&report);
    if report.aborted {
        output::status("stopped at the first failure, because on_error is raise");
    }
    if report.over_budget {
        output::error(OVER_BUDGET);
    }
    let spent = match (report.total_tokens, report.total_cost_usd) {
        (0, _) => String::new(),
        (tokens, cost) if cost > 0.0 => format!(" · {tokens} tokens · {}", dollars(cost)),
        (tokens, _) if report.unpriced_tokens > 0 => format!(" · {tokens} tokens · cost not known"),
        (tokens, _) => format!(" · {tokens} tokens"),
    };
    let mark = output::verdict(is_done(&report));
    output::line(format_args!("{mark} {} in {:.1}s{spent}", summary(&report), report.wall_clock_seconds))?;
    Ok(report)
}
