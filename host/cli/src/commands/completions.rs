//! `reigner completions`.

use clap_complete::Shell;

use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Flags {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(flags: &Flags, mut root: clap::Command) -> anyhow::Result<Exit> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut root, "reigner", &mut script);
    output::line(String::from_utf8(script)?.trim_end())?;
    Ok(Exit::Done)
}
