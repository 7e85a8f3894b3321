//! `reigner man`.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;

use crate::flags::Cli;
use crate::output::Exit;

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to write them to, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn run(Flags { folder }: &Flags) -> anyhow::Result<Exit> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Exit::Done)
}
