//! `reigner inspect`: one file to a subcommand.

mod plugins;

use crate::flags::Common;
use crate::output::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each component: what it asks for, what it is granted, and what it gets
    Plugins,
}

pub fn run(command: &Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::Plugins => plugins::run(common),
    }
}
