//! `reigner eval`.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use futures::StreamExt;
use reigner::eval::{self, CaseResult, Check, Suite};
use reigner::{Harness, Profile};
use reigner_core::files::write_atomically;

use crate::flags::{Common, ModelFlag};
use crate::output::{self, Exit, inert, one_line};
use crate::signals::stop_signals;

#[derive(clap::Args)]
pub struct Flags {
    /// Run only this case; repeatable
    #[arg(long = "case", value_name = "ID")]
    cases: Vec<String>,
    /// Make only this check: coverage, entity_resolution, faithfulness, latency_cost or repeated_calls; repeatable
    #[arg(long = "check", value_name = "NAME")]
    checks: Vec<Check>,
    /// Which tools the agent may call: full, read_only or eval
    #[arg(long, default_value = "eval")]
    profile: Profile,
    /// After the scorecard, show each case's answer, calls, citations and verdicts
    #[arg(long)]
    report: bool,
    /// How many cases to run at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroUsize,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show what got better or worse since this saved --json run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also tell the agent the failures and patterns that this machine has learned
    #[arg(long)]
    with_knowledge: bool,
    #[command(flatten)]
    model: ModelFlag,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let project = flags.model.apply(common.project()?);
    let suite = (Suite::of(&project)?.with_cases(&flags.cases)?.with_checks(&flags.checks))
        .with_profile(flags.profile)
        .with_concurrency(flags.concurrency);
    let suite = if flags.with_knowledge { suite.with_knowledge() } else { suite };
    let baseline = flags.baseline.map(eval::baseline).transpose()?;
    let harness = Harness::new(&project).await?;
    if let Some(path) = &flags.junit {
        prepare(path).map_err(|error| output::usage(format!("{}: {error}", cannot_write(path))))?;
    }

    output::status(&format!("Running {}…", output::count(suite.ids().len(), "eval case")));
    let mut signals = stop_signals()?;
    let mut results = suite.run_until(&harness, tick, signals.next()).await;
    if results.cases.is_empty() {
        bail!("stopped before any case had finished");
    }
    if let Some(baseline) = &baseline {
        results = results.against(baseline);
    }

    // The run is paid for, so a failure of one output does not cost the other.
    let saved = flags.junit.map(|path| save(&path, &results.junit()).with_context(|| cannot_write(&path)));
    let printed = match (common.json, flags.report) {
        (true, _) => output::json(&results),
        (false, true) => output::line(inert(&results.report())),
        (false, false) => output::line(inert(&results.scorecard())),
    };
    saved.transpose()?;
    match printed {
        // A closed pipe must not turn a failed suite into exit 0.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if results.passed { Exit::Done } else { Exit::Failed }),
    }
}

/// Finds out that a file cannot be written before any model is paid. The last run's file stays as it is.
fn prepare(path: &Path) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    if path.exists() {
        return File::options().append(true).open(path).map(drop);
    }
    File::create(path).and_then(|_| fs::remove_file(path))
}

fn save(path: &Path, xml: &str) -> io::Result<()> {
    // A link or a device, such as /dev/stdout, must not be replaced.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return fs::write(path, xml);
    }
    write_atomically(path, xml.as_bytes())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the --junit file {}", path.display())
}

fn tick(case: &CaseResult) {
    output::aside(format_args!("  {} {}", output::verdict(case.passed).for_stderr(), one_line(&case.id)));
}
