//! The `reigner` command: parses flags, calls the `reigner` crate, and prints.

mod answer;
mod commands;
mod diagnostics;
mod flags;
mod ingest_view;
mod layout;
mod output;
mod password;
mod pin_view;
mod plugin_view;
mod prompt;
mod repl;
mod signals;
mod trace;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::output::Exit;

#[tokio::main]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    diagnostics::install();
    ExitCode::from(commands::run(cli).await.unwrap_or_else(|error| report(&error)) as u8)
}

fn report(error: &anyhow::Error) -> Exit {
    // Whoever closed the pipe has all that they wanted.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    output::error(&format!("{error:#}"));
    let is_usage = matches!(error.downcast_ref(), Some(reigner::Error::Usage(_)))
        || matches!(error.downcast_ref(), Some(reigner_knowledge::Error::Usage(_)))
        || error.is::<reigner_core::config::ConfigError>();
    if is_usage { Exit::Usage } else { Exit::Failed }
}
