//! The list of commands, and the flags that they share.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use reigner::knowledge_around;
use reigner::{ModelSpec, Project};
use reigner_knowledge::Knowledge;

use crate::commands;

const AFTERWORD: &str = "\
The exit code is 0 when done, 1 if the work failed in whole or part, and 2 for a mistake in the command or the config.

A model's key is read from OPENAI_API_KEY, ANTHROPIC_API_KEY or GOOGLE_API_KEY, which may be in the project's .env. \
State is kept in REIGNER_HOME (~/.reigner), and caches in XDG_CACHE_HOME.";

/// Ask questions of your documents, and get answers with checked citations.
#[derive(Parser)]
#[command(name = "reigner", version, max_term_width = 100, after_long_help = AFTERWORD)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Answer a question from files and folders, with no project
    Ask(commands::ask::Flags),
    /// Make a new project
    Init(commands::init::Flags),
    /// Compile the project's documents into its library
    Ingest(commands::ingest::Flags),
    /// Ask the project's agent
    Chat(commands::chat::Flags),
    /// List, read, fork, replay and move saved sessions
    #[command(subcommand)]
    Session(commands::session::Command),
    /// Serve the agent over HTTP, with a web page, or to MCP clients
    Serve(commands::serve::Flags),
    /// Run the eval cases, and print a scorecard
    Eval(commands::eval::Flags),
    /// Search the library
    Search(commands::search::Flags),
    /// Run the agent's tools by hand
    #[command(subcommand)]
    Tool(commands::tool::Command),
    /// Make, test and publish plugins, and add them to the project
    #[command(subcommand)]
    Plugin(commands::plugin::Command),
    /// Show how the project is wired
    #[command(subcommand)]
    Inspect(commands::inspect::Command),
    /// Read and add to what the project has learned
    #[command(subcommand)]
    Knowledge(commands::knowledge::Command),
    /// Report on past runs: failures, successes, costs and agents
    #[command(subcommand)]
    Analyze(commands::analyze::Command),
    /// Show which project this is, and where its knowledge and telemetry are
    Status,
    /// Print a shell's completion script
    Completions(commands::completions::Flags),
    /// Write a manual page for each command
    Man(commands::man::Flags),
    /// Print the version
    Version,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The project's config [default: the nearest reigner.yaml]
    #[arg(short, long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Common {
    pub fn project(&self) -> Result<Project, reigner::Error> {
        self.config.as_ref().map_or_else(|| Project::find("."), Project::open)
    }

    /// Unlike [`Self::project`], this needs no `reigner.yaml`.
    pub fn knowledge(&self) -> Result<Knowledge, reigner::Error> {
        self.config
            .as_ref()
            .map_or_else(|| knowledge_around(".".as_ref()), |file| Project::open(file)?.knowledge())
    }
}

#[derive(Args)]
pub struct ModelFlag {
    /// The model to use: PROVIDER:NAME, ollama:NAME, or offline
    #[arg(long, value_name = "MODEL")]
    pub model: Option<ModelSpec>,
}

impl ModelFlag {
    pub fn apply(self, project: Project) -> Project {
        match self.model {
            Some(model) => project.with_model(model),
            None => project,
        }
    }
}
