//! `reigner session`.

mod live;
mod show;
mod table;
mod verify;

use std::collections::BTreeSet;
use std::path::PathBuf;

use reigner::SessionStore;
use reigner_core::env::home_dir;
use serde_json::json;

pub use self::show::show;
use crate::flags::Common;
use crate::output::{self, Exit, count, one_line};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the saved sessions, with their tokens and cost
    List,
    /// Show a session's questions, answers and citations
    Show(Id),
    /// Show the family of forks that a session is in
    Tree(Id),
    /// Copy a session's first rounds into a new one, with no model call
    Fork {
        #[command(flatten)]
        session: Id,
        /// Keep rounds 1 to N [default: all]
        #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = Round::parse)]
        at_turn: Option<Round>,
    },
    /// Ask one round's question again, in a new session, and print its id
    Replay(live::Replay),
    /// Copy a session to a file, with its meta file beside it
    Export {
        #[command(flatten)]
        session: Id,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        to: PathBuf,
    },
    /// Take in an exported session
    Import {
        /// The exported log
        file: PathBuf,
    },
    /// Continue a session
    Resume(live::Resume),
    /// Check a session's citations against today's library and repositories
    Verify(Id),
    /// Delete sessions for good; their forks stay
    Delete {
        /// Each session's id, or as much of its start as no other has
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Id {
    /// The session's id, or as much of its start as no other has
    id: String,
}

/// A round's number, or `None` for the last.
#[derive(Clone, Copy)]
pub struct Round(Option<u32>);

impl Round {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text {
            "-1" => Ok(Self(None)),
            _ => text
                .parse()
                .map(|number| Self(Some(number)))
                .or(Err("give a round from 1, or -1 for the last")),
        }
    }
}

pub async fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::List => table::list(common),
        Command::Show(Id { id }) => show(&id, common),
        Command::Tree(Id { id }) => table::tree(&id, common),
        Command::Replay(flags) => live::replay(flags, common).await,
        Command::Resume(flags) => live::resume(flags, common).await,
        Command::Verify(Id { id }) => verify::verify(&id, common),
        Command::Delete { ids } => delete(&ids, common),
        Command::Fork { session, at_turn } => {
            let child = store(common)?.fork(&session.id, at_turn.and_then(|round| round.0))?;
            let parent: String = child.parent_id.iter().flat_map(|id| id.chars()).take(8).collect();
            common.report(&child, one_line(&format!("✓ forked {parent} → {}", child.session_id)))
        }
        Command::Export { session, to } => {
            let store = store(common)?;
            let id = store.resolve(&session.id)?;
            let meta = store.export(&id, &to)?.display().to_string();
            let to = to.display().to_string();
            let said = format!("✓ exported {id} → {to} (and {meta})");
            common.report(&json!({ "session_id": id, "path": to, "meta_path": meta }), one_line(&said))
        }
        Command::Import { file } => {
            let meta = store(common)?.import(file)?;
            let said = format!("✓ imported {} ({})", meta.session_id, count(meta.round_count, "round"));
            common.report(&meta, one_line(&said))
        }
    }
}

/// Deletes nothing unless every id names one session.
fn delete(ids: &[String], common: &Common) -> anyhow::Result<Exit> {
    let store = store(common)?;
    let ids = ids.iter().map(|id| store.resolve(id)).collect::<Result<BTreeSet<_>, _>>()?;
    let project = common.project_if_any()?;
    let deletes = |id: &&String| {
        let deleted = project.as_ref().map_or_else(|| store.delete(id), |project| project.delete_session(id));
        deleted.inspect_err(|error| output::error(&error.to_string())).is_ok()
    };
    let (deleted, failed): (Vec<_>, Vec<_>) = ids.iter().partition(deletes);
    if common.json {
        output::json(&json!({ "deleted": deleted, "failed": failed }))?;
    } else {
        deleted.iter().try_for_each(|id| output::line(format_args!("✓ deleted {id}")))?;
    }
    Ok(if failed.is_empty() { Exit::Done } else { Exit::Failed })
}

/// The project's sessions; outside any project, those of `reigner ask`.
fn store(common: &Common) -> anyhow::Result<SessionStore> {
    if let Some(project) = common.project_if_any()? {
        return Ok(project.session_store());
    }
    let folder = home_dir().map_err(reigner::Error::from)?.join("sessions");
    output::status(&format!(
        "no project here, so using the sessions of `reigner ask`, in {}",
        folder.display()
    ));
    Ok(SessionStore::new(folder))
}
