//! `reigner ingest`.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use console::style;
use reigner::{Estimate, Ingest, IngestOptions, OnError, Report};
use serde_json::json;

use crate::flags::{Common, ModelFlag};
use crate::ingest_view::{self, Events};
use crate::output::{self, Exit, count, inert, short_path};

/// A run on a terminal that is estimated to cost more US dollars than this asks first.
const ASK_ABOVE: f64 = 1.0;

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
    /// Remove entities whose file is gone
    #[arg(long)]
    prune: bool,
    /// Stop after this many documents that need work
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Stop when the model has cost this many US dollars
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// Do not ask before a run that is estimated to cost over $1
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
    let ingest = flags.model.apply(common.project()?).plan_ingest(&options).await?;
    if flags.dry_run {
        show_plan(&ingest, &ingest.estimate().await, common)?;
        return Ok(Exit::Done);
    }
    let can_ask = !flags.yes && !common.json && io::stdin().is_terminal() && io::stderr().is_terminal();
    let may_be_dear = ingest.may_cost() && flags.max_cost.is_none_or(|budget| budget > ASK_ABOVE);
    if can_ask && may_be_dear && !is_agreed(&ingest.estimate().await)? {
        output::status("nothing was ingested");
        return Ok(Exit::Failed);
    }

    let report = if common.json { run_as_events(ingest).await? } else { run_for_people(ingest).await? };
    Ok(if report.failed > 0 || report.over_budget { Exit::Failed } else { Exit::Done })
}

fn is_agreed(estimate: &Estimate) -> io::Result<bool> {
    if estimate.cost_usd.is_none_or(|cost| cost <= ASK_ABOVE) {
        return Ok(true);
    }
    output::aside(format_args!("This will take {}. Go on? [y/N]", in_words(estimate)));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn in_words(estimate: &Estimate) -> String {
    let cost = estimate.cost_usd.map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
    format!("about {} tokens in and {} out{cost}", estimate.tokens_in, estimate.tokens_out)
}

fn dollars(amount: f64) -> String {
    if amount < 1.0 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

fn show_plan(ingest: &Ingest, estimate: &Estimate, common: &Common) -> io::Result<()> {
    let documents = ingest.documents().zip(estimate.actions.iter().copied());
    if common.json {
        let documents: Vec<_> = documents
            .map(|(file, action)| json!({ "source": file.source, "loader": file.loader, "entity": file.entity, "action": action }))
            .collect();
        let plan =
            json!({ "documents": documents, "unsupported": ingest.unsupported(), "estimate": estimate });
        return Events::new().status("dry run".to_owned(), plan);
    }
    let taken =
        estimate.actions.iter().filter(|action| !matches!(**action, "skip" | "leave" | "fail")).count();
    output::line(format_args!("dry run · would ingest {}:", count(taken, "source")))?;
    for (file, action) in documents {
        let note = match action {
            "skip" => " (skipped as unchanged)",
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
    if estimate.tokens_in > 0 {
        output::line(format_args!("estimate: {}", in_words(estimate)))?;
        output::line("  from the length of each text and the schema's sizes, at one request a document")?;
    } else if !estimate.actions.contains(&"fetch") {
        output::line("estimate: 0 tokens, $0")?;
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
    if report.over_budget {
        events.error(OVER_BUDGET.to_owned())?;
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
    ingest_view::warn_of_unsupported(&report.unsupported);
    ingest_view::warn_of_untraced(&report.untraced);
    if !report.orphans.is_empty() {
        let (number, names) = (count(report.orphans.len(), "entity"), report.orphans.join(", "));
        output::warning(&format!(
            "the source of {number} is gone or renamed: {names}. A whole ingest with --prune removes them."
        ));
    }
    if report.aborted {
        output::status("stopped at the first failure, because on_error is raise");
    }
    if report.over_budget {
        output::error(OVER_BUDGET);
    }
    let spent = match (report.total_tokens, report.total_cost_usd) {
        (0, _) => String::new(),
        (tokens, cost) if cost > 0.0 => format!(" · {tokens} tokens · {}", dollars(cost)),
        (tokens, _) => format!(" · {tokens} tokens"),
    };
    let mark =
        if report.failed > 0 || report.over_budget { style("✗").red() } else { style("✓").green() };
    output::line(format_args!("{mark} {} in {:.1}s{spent}", summary(&report), report.wall_clock_seconds))?;
    Ok(report)
}

fn summary(report: &Report) -> String {
    let others = [
        (report.skipped, "skipped as unchanged"),
        (report.failed, "failed"),
        (report.dead_lettered, "dead-lettered"),
        (report.not_reached, "not reached"),
        (report.pruned.len(), "pruned"),
        (report.unsupported.len(), "with no loader"),
    ];
    let others =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!(", {number} {what}"));
    format!("{} ingested{}", count(report.succeeded, "document"), others.collect::<String>())
}
