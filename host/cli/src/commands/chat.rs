//! `reigner chat`.

use reigner::{Harness, Outcome, Profile, Session};
use reigner_knowledge::{AgentName, Stage};

use crate::answer::{self, Format};
use crate::flags::{Common, ModelFlag, ScopeFlag};
use crate::output::{self, Exit};
use crate::repl;

#[derive(clap::Args)]
pub struct Flags {
    /// Ask one question and print the answer; its sources go to stderr
    #[arg(short, long, value_name = "QUESTION", allow_hyphen_values = true)]
    print: Option<String>,
    /// Show each tool call as it finishes; with --print, on stderr
    #[arg(short, long)]
    verbose: bool,
    /// Continue the session with this id, or the only one that starts with it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Which tools the agent may call: full, read_only or eval
    #[arg(long, default_value = "full")]
    profile: Profile,
    /// Run under this name, with its own tips and lessons [default: chat]
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    #[command(flatten)]
    scope: ScopeFlag,
    #[command(flatten)]
    model: ModelFlag,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let harness =
        Harness::new(&flags.model.apply(common.project()?)).await?.recording(Stage::Chat, flags.agent);
    let session = flags.session.map_or_else(|| harness.session(), |id| harness.resume(&id))?;
    let session = session.within(&flags.scope.globs)?;
    converse(session.with_profile(flags.profile), &flags.model, flags.print, flags.verbose, common).await
}

/// Answers `question` if there is one, and otherwise the questions that the user types.
pub async fn converse(
    mut session: Session,
    model: &ModelFlag,
    question: Option<String>,
    verbose: bool,
    common: &Common,
) -> anyhow::Result<Exit> {
    if !session.scope().is_empty() && !common.json {
        output::status(&format!("only in: {}", session.scope().join(", ")));
    }
    let Some(question) = question else { return repl::run(session, model, verbose, common).await };
    let format = if common.json { Format::Events } else { Format::SourcesAside };
    let outcome = answer::ask(&mut session, &question, format, verbose).await?;
    let exit = answer::show(&session, &outcome, format)?;
    if matches!(outcome, Outcome::Clarification { .. }) && !common.json {
        let command = repl::resume_command(&session, model, common);
        output::status(&format!("Reply with: {command} --print \"…\""));
    }
    Ok(exit)
}
