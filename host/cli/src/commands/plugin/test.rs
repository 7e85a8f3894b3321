//! `reigner plugin test`.

use std::io;
use std::path::PathBuf;

use reigner_workshop::author::{Mismatch, Suite, Verdict, Watch};
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit, inert, one_line};

/// How much of a value is shown. `--json` has all of it.
const MAX_SHOWN_CHARS: usize = 4000;

#[derive(clap::Args)]
pub struct Flags {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Run only the cases with this in their names. May be repeated
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,
    /// Run again whenever a source or a case changes
    #[arg(long)]
    watch: bool,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    // A folder that is not there cannot be watched, so its error ends the command.
    if !flags.watch || !flags.dir.is_dir() {
        return run_once(flags, common).await;
    }
    loop {
        let watch = Watch::start(&flags.dir);
        match run_once(flags, common).await {
            Err(error) if error.is::<reigner::Error>() => output::error(&format!("{error:#}")),
            outcome => _ = outcome?,
        }
        output::status("Waiting for a change. Press Ctrl-C to stop.");
        watch.changed().await;
    }
}

async fn run_once(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let suite = Suite::open(&flags.dir, &flags.cases).await?;
    let mut verdicts = Vec::new();
    let mut shown = Ok(());
    suite
        .run(|verdict| {
            if !common.json && shown.is_ok() {
                shown = show(&verdict);
            }
            verdicts.push(verdict);
        })
        .await;
    let passed = verdicts.iter().filter(|verdict| verdict.passed).count();
    let failed = verdicts.len() - passed;
    let result = json!({ "passed": passed, "failed": failed, "cases": verdicts });
    let reported = common.report(&result, format_args!("\n{passed} passed, {failed} failed"));
    // A closed pipe is a clean exit elsewhere, but here it must not hide a failure.
    if failed > 0 {
        return Ok(Exit::Failed);
    }
    shown?;
    reported
}

fn show(verdict: &Verdict) -> io::Result<()> {
    let mark = output::verdict(verdict.passed);
    output::line(format_args!("{mark} {}", one_line(&verdict.name)))?;
    verdict.mismatches.iter().try_for_each(|Mismatch { at, expected, actual }| {
        let at = one_line(at);
        let expected = value(expected);
        let actual = value(actual);
        output::line(format_args!("    {at}\n      expected: {expected}\n      actual:   {actual}"))
    })
}

/// Later lines are indented, so that a plugin's words cannot pass for a verdict.
fn value(text: &str) -> String {
    let mut shown: String = text.chars().take(MAX_SHOWN_CHARS).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    inert(&shown).replace('\n', "\n                ")
}
