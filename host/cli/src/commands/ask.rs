//! `reigner ask`.

use std::path::PathBuf;

use anyhow::bail;
use reigner::ask::LooseFiles;
use reigner::{Harness, Outcome, Stage};

use crate::answer::{self, Format};
use crate::flags::{Common, ModelFlag};
use crate::ingest_view;
use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Flags {
    /// What to ask
    question: String,
    /// The files and folders to answer from
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let chosen = flags.model.spec().is_some();
    let files = LooseFiles::open(&flags.paths, flags.model.spec().cloned())?;
    let harness = Harness::new(files.project()).await?.recording(Stage::Ask, None);
    let reason = if !chosen && files.model().is_offline() { " (no provider's key is set)" } else { "" };
    output::status(&format!("model: {}{reason}", files.model()));

    let report = files.refresh(ingest_view::for_people()).await?;
    ingest_view::warn_of_skipped(&report.unsupported, &report.passed_over);
    ingest_view::advise_on_failures(&report);
    if report.succeeded + report.skipped == 0 {
        bail!("there is no readable document to answer from");
    }
    let format = if common.json { Format::Events } else { Format::WithSources };
    let mut session = harness.session()?;
    let outcome = answer::ask(&mut session, &flags.question, format, false).await?;
    let exit = answer::show(&session, &outcome, format)?;
    // With no project, the session cannot be continued.
    if matches!(outcome, Outcome::Clarification { .. }) && !common.json {
        output::status("Ask again, and say which you mean in the question.");
    }
    Ok(if report.failed > 0 && exit == Exit::Done { Exit::Failed } else { exit })
}
