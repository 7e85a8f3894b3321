//! `reigner grid`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::StreamExt;
use reigner::Harness;
use reigner::grid::{Cell, Estimate, Format, Grid, Options, Status, Table};
use reigner_core::files::write_atomically;
use serde_json::json;

use crate::flags::{Common, ModelFlag, ScopeFlag};
use crate::output::{self, BARS, Exit, count, one_line, short_path, usage};
use crate::prompt::{self, ASK_ABOVE};
use crate::signals;

#[derive(clap::Args)]
pub struct Flags {
    /// What to ask of each document; each question gets a column
    #[arg(required = true, value_name = "QUESTION")]
    questions: Vec<String>,
    /// The .xlsx or .csv file to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scope: ScopeFlag,
    /// How many cells to ask at once
    #[arg(long, value_name = "N", default_value_t = Options::default().concurrency)]
    concurrency: NonZeroUsize,
    /// Count the cells and estimate their cost; ask and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Stop when the model has cost this many US dollars
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// Ask every cell again, answered or not
    #[arg(long)]
    force: bool,
    /// Do not ask before a run that is estimated to cost over $1
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    model: ModelFlag,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let output = flags.output.map(|file| format_of(&file).map(|format| (file, format))).transpose()?;
    let output = output.filter(|_| !flags.dry_run);
    let project = flags.model.apply(common.project()?);
    let harness =
        if flags.dry_run { Harness::for_tools(&project).await } else { Harness::new(&project).await }?;
    let mut options = Options::default();
    options.questions = flags.questions;
    options.scope = flags.scope.globs;
    options.concurrency = flags.concurrency;
    options.max_cost = flags.max_cost;
    options.force = flags.force;
    let grid = Grid::plan(&harness, &options)?;
    let estimate = grid.estimate();
    let Some((file, format)) = output else {
        return common
            .report(&json!({ "estimate": estimate }), format_args!("dry run · {}", in_words(&estimate)));
    };
    if !project.config().sessions.auto_save {
        output::warning("sessions.auto_save is off, so no answer is kept for a later run");
    }
    output::status(&in_words(&estimate));
    let most = estimate.cost_usd.unwrap_or_default().min(flags.max_cost.unwrap_or(f64::MAX));
    if most > ASK_ABOVE && !flags.yes && !common.json && prompt::is_attended() && !prompt::confirm("Go on?")?
    {
        output::status("nothing was asked");
        return Ok(Exit::Failed);
    }

    let mut stop = signals::stop_signals()?;
    let observer = progress(grid.table(), estimate.to_ask);
    let table = grid.run(observer, stop.next()).await;
    write_atomically(&file, &table.render(format)?).map_err(|error| {
        anyhow::anyhow!(
            "{}: {error}. Run this again to write it; answers that were saved cost nothing",
            file.display()
        )
    })?;
    conclude(&table, &file, common)
}

/// Whatever is wrong with the file's name is found before anything is paid for.
fn format_of(file: &Path) -> anyhow::Result<Format> {
    let wrong = |cause: &str| usage(format!("{}: {cause}", file.display()));
    let format = Format::of(file).ok_or_else(|| wrong("the name must end in .xlsx or .csv"))?;
    if file.is_dir() {
        return Err(wrong("this is a folder"));
    }
    if !Path::new(".").join(file).parent().is_some_and(Path::is_dir) {
        return Err(wrong("its folder does not exist"));
    }
    Ok(format)
}

fn in_words(estimate: &Estimate) -> String {
    let Estimate { documents, to_ask, reused, tokens_in, tokens_out, cost_usd, .. } = *estimate;
    let reused = if reused > 0 { format!(", {reused} answered before") } else { String::new() };
    let cost = cost_usd.map_or("no known price".to_owned(), |cost| format!("${cost:.4}"));
    format!(
        "{}, {} to ask{reused}; estimate: about {tokens_in} tokens in and {tokens_out} out, {cost}",
        count(documents, "document"),
        count(to_ask, "cell"),
    )
}

/// A bar on a terminal, and otherwise a line for each tenth of the cells. Each failure is printed as it happens.
fn progress(table: &Table, cells: usize) -> impl FnMut(&Cell) + Send + use<> {
    let files: Vec<String> = table.rows.iter().map(|row| short_path(&row.file)).collect();
    let bar = output::progress_bar();
    bar.set_length(cells as u64);
    bar.enable_steady_tick(Duration::from_millis(120));
    move |cell| {
        let file = &files[cell.document];
        if let Some(error) = &cell.error {
            output::error(&format!("{file}, question {}: {error}", cell.question + 1));
        }
        bar.set_message(file.clone());
        bar.inc(1);
        if BARS.is_hidden() && bar.position().is_multiple_of(cells.div_ceil(10) as u64) {
            output::status(&format!("{}/{cells} cells", bar.position()));
        }
    }
}

fn conclude(table: &Table, file: &Path, common: &Common) -> anyhow::Result<Exit> {
    let with = |status: Status| table.cells().filter(|cell| cell.status == status).count();
    let is_done = with(Status::Failed) + with(Status::NotAsked) == 0;
    if table.over_budget {
        output::error("stopped at the budget of --max-cost. What is done is kept; run this again to go on.");
    } else if !is_done {
        output::status("run this again to ask only the cells that have no answer");
    }
    let others = [
        (table.cells().filter(|cell| !cell.findings.is_empty()).count(), "with findings"),
        (with(Status::NotFound), "not found"),
        (with(Status::Failed), "failed"),
        (with(Status::NotAsked), "not asked"),
        (table.rows.iter().filter(|row| row.cells.is_empty()).count(), "of the files could not be read"),
    ];
    let cost =
        table.cost_usd.filter(|cost| *cost > 0.0).map(|cost| format!(" · ${cost:.4}")).unwrap_or_default();
    let summary = format!(
        "{} {}: {} answered{}{cost}",
        output::verdict(is_done),
        one_line(&file.display().to_string()),
        count(with(Status::Answered), "cell"),
        output::other_counts(&others),
    );
    let mut report = json!(table);
    report["output"] = file.display().to_string().into();
    common.report(&report, summary)?;
    Ok(if is_done { Exit::Done } else { Exit::Failed })
}
