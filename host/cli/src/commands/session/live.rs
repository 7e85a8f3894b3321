//! `session replay` and `session resume`: the two that call a model.

use std::path::PathBuf;

use reigner::{Harness, Outcome, Profile};
use reigner_knowledge::Stage;

use super::show::Shown;
use super::{Id, Round};
use crate::answer::{self, Format, show_check_aside};
use crate::commands::chat::converse;
use crate::flags::{Common, ModelFlag};
use crate::output::{self, Exit, inert, one_line};
use crate::trace::clarification_check;

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    session: Id,
    /// Keep the rounds before N, and ask round N again [default: the last]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = Round::parse)]
    at_turn: Option<Round>,
    /// Use the role in this file, in place of the project's
    #[arg(long, value_name = "FILE")]
    with_role: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
}

#[derive(clap::Args)]
pub struct Resume {
    #[command(flatten)]
    session: Id,
    /// Ask one question and print the answer; its sources go to stderr
    #[arg(short, long, value_name = "QUESTION", allow_hyphen_values = true)]
    print: Option<String>,
    /// Which tools the agent may call: full, read_only or eval [default: as in its last round]
    #[arg(long)]
    profile: Option<Profile>,
    /// Show each tool call and its result
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    model: ModelFlag,
}

pub async fn replay(flags: Replay, common: &Common) -> anyhow::Result<Exit> {
    let mut project = flags.model.apply(common.project()?);
    let store = project.session_store();
    let parent = store.resolve(&flags.session.id)?;
    if let Some(role) = flags.with_role {
        project = project.with_role(role)?;
    }
    // Whatever can refuse to start does so before the child exists.
    let harness = Harness::new(&project).await?;
    let (mut child, question) = harness.rewind(&parent, flags.at_turn.and_then(|round| round.0))?;
    output::status(&format!("asking again: {}", one_line(&question)));

    let outcome = answer::ask(&mut child, &question, Format::SourcesAside, false).await?;
    match &outcome {
        Outcome::Error { message } => output::error(message),
        _ if common.json => {}
        Outcome::Clarification { question, .. } => {
            output::aside(inert(&format!("asked back: {question}")));
            show_check_aside(question, &clarification_check(child.events().last()));
        }
        Outcome::Answer { text, metadata } => {
            output::aside(inert(text.trim_end()));
            show_check_aside(text, metadata);
        }
    }
    if common.json { output::json(&Shown::of(&store.read(child.id())?)) } else { output::line(child.id()) }?;
    // A question back is as good a result of a replay as an answer.
    Ok(if answer::exit_for(&outcome) == Exit::Failed { Exit::Failed } else { Exit::Done })
}

pub async fn resume(flags: Resume, common: &Common) -> anyhow::Result<Exit> {
    let project = flags.model.apply(common.project()?);
    let id = project.session_store().resolve(&flags.session.id)?;
    let session = Harness::new(&project).await?.recording(Stage::Chat, None).resume(&id)?;
    let recorded =
        session.events().iter().rev().find_map(|event| Some(event.details.setup.as_ref()?.profile));
    let profile = flags.profile.or(recorded).unwrap_or(Profile::Full);
    converse(session.with_profile(profile), &flags.model, flags.print, flags.verbose, common).await
}
