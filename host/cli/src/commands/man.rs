//! `reigner man`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use clap::Command;
use clap_mangen::Man;

use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to write them to, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn run(Flags { folder }: &Flags, root: Command) -> anyhow::Result<Exit> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    fs::create_dir_all(folder)
        .and_then(|()| write(root, folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    output::status(&format!("wrote the manual pages to {}", folder.display()));
    Ok(Exit::Done)
}

fn write(command: Command, folder: &Path) -> io::Result<()> {
    command.get_subcommands().try_for_each(|below| write(below.clone(), folder))?;
    Man::new(command).source(concat!("reigner ", env!("CARGO_PKG_VERSION"))).generate_to(folder).map(drop)
}
