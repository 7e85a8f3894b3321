//! `reigner inspect`: one file to a subcommand.

mod artifacts;
mod config;
mod index;
mod plugins;
mod role;
mod tools;

use serde_json::json;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show every setting, and whether it is from the file or a default
    Config,
    /// Show the agent's instructions and its menu of skills
    Role,
    /// Show the tools that the agent is offered
    Tools,
    /// Show the library's entities
    Artifacts {
        /// Show the files of this entity, such as report/v1
        #[arg(long, value_name = "ID")]
        entity: Option<String>,
    },
    /// Show what the search index holds, and whether it matches the library
    Index,
    /// Show each component: what it asks for, what it is granted, and what it gets
    Plugins,
    /// Show a saved session, as `session show` does
    Session {
        /// Its id, or the start of it
        id: String,
    },
}

pub async fn run(command: &Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::Config => config::run(&common.project()?, common),
        Command::Role => role::run(&common.project()?, common).await,
        Command::Tools => tools::run(&common.project()?, common).await,
        Command::Artifacts { entity } => artifacts::run(&common.project()?, entity.as_deref(), common),
        Command::Index => index::run(&common.project()?, common),
        Command::Plugins => plugins::run(common).await,
        Command::Session { id } => super::session::show(id, common),
    }
}

/// Says that the config lacks `block`, and which `key` to add. That is an answer, not a failure.
fn not_configured(block: &str, key: &str, common: &Common) -> anyhow::Result<Exit> {
    let hint = format!("add {block}.{key} (and `reigner ingest` to populate it).");
    if common.json {
        output::json(&json!({ "configured": false, "hint": hint }))?;
    } else {
        layout::paragraph(&format!("no {block} configured in reigner.yaml"))?;
        layout::paragraph(&format!("hint: {hint}"))?;
    }
    Ok(Exit::Done)
}
