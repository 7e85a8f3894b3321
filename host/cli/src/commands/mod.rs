//! The list of commands. Each has a module, with its flags and then what it does.

mod analyze;
mod ask;
mod chat;
mod completions;
mod eval;
mod forget;
mod grid;
mod ingest;
mod init;
mod inspect;
mod knowledge;
mod man;
mod plugin;
mod record;
mod search;
mod serve;
mod session;
mod status;
mod storage;
mod tool;
mod user;
mod version;
mod watch;

use clap::{CommandFactory, Parser, Subcommand};

use crate::flags::Common;
use crate::output::Exit;

const AFTERWORD: &str = "\
The exit code is 0 when done, 1 if the work failed in whole or part, and 2 for a mistake in the command or the config.

A model's key is read from OPENAI_API_KEY, ANTHROPIC_API_KEY or GOOGLE_API_KEY, which may be in the project's .env. \
State is kept in REIGNER_HOME (~/.reigner), and caches in XDG_CACHE_HOME.";

/// Ask questions of your documents, and get answers with checked citations.
#[derive(Parser)]
#[command(name = "reigner", version, max_term_width = 100, after_long_help = AFTERWORD)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Answer a question from files and folders, with no project
    Ask(ask::Flags),
    /// Make a new project
    Init(init::Flags),
    /// Compile the project's documents into its library
    Ingest(ingest::Flags),
    /// Remove documents' words from the library, the caches and the sessions
    Forget(forget::Flags),
    /// Ask the project's agent
    Chat(chat::Flags),
    /// Ask the same questions of each document, into a spreadsheet
    Grid(grid::Flags),
    /// List, read, fork, replay and move saved sessions
    #[command(subcommand)]
    Session(session::Command),
    /// Serve the agent over HTTP, with a web page, or to MCP clients
    Serve(serve::Flags),
    /// Move the project between its files and PostgreSQL with OpenSearch, or rebuild its index
    #[command(subcommand)]
    Storage(storage::Command),
    /// Add, list and remove the users of the project's server
    #[command(subcommand)]
    User(user::Command),
    /// Print the server's record of who asked, saw and changed what, as JSON lines
    Record(record::Flags),
    /// Run the eval cases, and print a scorecard
    Eval(eval::Flags),
    /// Search the library
    Search(search::Flags),
    /// Run the agent's tools by hand
    #[command(subcommand)]
    Tool(tool::Command),
    /// Make, test and publish plugins, and add them to the project
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Show how the project is wired
    #[command(subcommand)]
    Inspect(inspect::Command),
    /// Read and add to what the project has learned
    #[command(subcommand)]
    Knowledge(knowledge::Command),
    /// Report on past runs: failures, successes, costs and agents
    #[command(subcommand)]
    Analyze(analyze::Command),
    /// Show which project this is, and where its knowledge and telemetry are
    Status,
    /// Print a shell's completion script
    Completions(completions::Flags),
    /// Write a manual page for each command
    Man(man::Flags),
    /// Print the version
    Version,
}

pub async fn run(Cli { command, common }: Cli) -> anyhow::Result<Exit> {
    let common = &common;
    match command {
        Command::Ask(flags) => ask::run(flags, common).await,
        Command::Init(flags) => init::run(flags, common).await,
        Command::Ingest(flags) => ingest::run(flags, common).await,
        Command::Forget(flags) => forget::run(&flags, common),
        Command::Chat(flags) => chat::run(flags, common).await,
        Command::Grid(flags) => grid::run(flags, common).await,
        Command::Session(command) => session::run(command, common).await,
        Command::Serve(flags) => serve::run(flags, common).await,
        Command::Storage(command) => storage::run(&command, common),
        Command::User(command) => user::run(command, common),
        Command::Record(flags) => record::run(&flags, common),
        Command::Eval(flags) => eval::run(flags, common).await,
        Command::Search(flags) => search::run(flags, common),
        Command::Tool(command) => tool::run(command, common).await,
        Command::Plugin(command) => plugin::run(command, common).await,
        Command::Inspect(command) => inspect::run(&command, common).await,
        Command::Knowledge(command) => knowledge::run(command, common),
        Command::Analyze(command) => analyze::run(command, common),
        Command::Status => status::run(common),
        Command::Completions(flags) => completions::run(&flags, Cli::command()),
        Command::Man(flags) => man::run(&flags, Cli::command()),
        Command::Version => version::run(common),
    }
}
