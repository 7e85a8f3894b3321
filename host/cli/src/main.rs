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

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::flags::{Cli, Command};
use crate::output::Exit;

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    diagnostics::install();
    let result = match command {
        Command::Ask(flags) => commands::ask::run(flags, &common).await,
        Command::Init(flags) => commands::init::run(flags, &common).await,
        Command::Ingest(flags) => commands::ingest::run(flags, &common).await,
        Command::Chat(flags) => commands::chat::run(flags, &common).await,
        Command::Session(command) => commands::session::run(command, &common).await,
        Command::Serve(flags) => commands::serve::run(flags, &common).await,
        Command::Eval(flags) => commands::eval::run(flags, &common).await,
        Command::Search(flags) => commands::search::run(flags, &common),
        Command::Tool(command) => commands::tool::run(command, &common).await,
        Command::Plugin(command) => commands::plugin::run(command, &common).await,
        Command::Inspect(command) => commands::inspect::run(&command, &common).await,
        Command::Knowledge(command) => commands::knowledge::run(command, &common),
        Command::Analyze(command) => commands::analyze::run(command, &common),
        Command::Status => commands::status::run(&common),
        Command::Completions(flags) => commands::completions::run(&flags),
        Command::Man(flags) => commands::man::run(&flags),
        Command::Version => commands::version::run(&common),
    };
    ExitCode::from(result.unwrap_or_else(|error| report(&error)) as u8)
}

fn report(error: &anyhow::Error) -> Exit {
    // Whoever closed the pipe has all that they wanted.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return Exit::Done;
    }
    output::error(&format!("{error:#}"));
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(reigner::Error::Usage(_)), _) | (_, Some(reigner_knowledge::Error::Usage(_))) => Exit::Usage,
        _ => Exit::Failed,
    }
}
