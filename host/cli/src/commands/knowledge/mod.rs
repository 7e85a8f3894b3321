//! `reigner knowledge`.

mod add;

use std::io;
use std::process::Command as Process;

use anyhow::{Context, ensure};
use console::style;
use reigner_knowledge::{Folder, Stats, Tally};
use serde_json::json;

use super::analyze::days;
use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit, count, inert, one_line};

/// With fewer runs on either side, a difference in rates is mostly chance.
const MIN_COMPARABLE_RUNS: usize = 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the knowledge files
    List,
    /// Print one file, as the sanitiser leaves it
    Show(Name),
    /// Find the entries that hold some words
    Search {
        /// The words, in order and in any letter case
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// Write down a failure and its solution; asks for what is not given
    AddFailure(add::Failure),
    /// Write down an approach that works; asks for what is not given
    AddPattern(add::Pattern),
    /// Open one file in $VISUAL or $EDITOR
    Edit(Name),
    /// Compare the runs that were told some knowledge with those that were not
    Stats {
        /// How far back to look, in days or weeks
        #[arg(long, value_name = "Nd", default_value = "30d", value_parser = days)]
        since: u32,
    },
}

#[derive(clap::Args)]
pub struct Name {
    /// Such as common-failures or agents/chat
    file: String,
}

pub fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    let knowledge = common.knowledge()?;
    let folder = knowledge.folder()?;
    let writes = matches!(command, Command::AddFailure(_) | Command::AddPattern(_) | Command::Edit(_));
    if !folder.exists() && !writes {
        output::warning("No knowledge directory found. Run 'reigner init' to create .reigner/knowledge/");
    }
    match command {
        Command::List => list(&folder, common)?,
        Command::Show(Name { file }) => {
            let text = folder.show(&file)?;
            return common.report(&json!({ "file": file, "text": text }), inert(text.trim_end()));
        }
        Command::Search { query } => search(&folder, &query.join(" "), common)?,
        Command::AddFailure(flags) => return add::report(&folder.add_failure(flags.complete()?)?, common),
        Command::AddPattern(flags) => return add::report(&folder.add_pattern(flags.complete()?)?, common),
        Command::Edit(Name { file }) => edit(&folder, &file)?,
        Command::Stats { since } if common.json => output::json(&knowledge.stats(since)?)?,
        Command::Stats { since } => stats(&knowledge.stats(since)?)?,
    }
    Ok(Exit::Done)
}

fn list(folder: &Folder, common: &Common) -> io::Result<()> {
    let files = folder.list();
    if common.json {
        return output::json(&json!({ "files": files }));
    }
    let entries =
        |entries: Option<usize>| entries.map_or("unusable".to_owned(), |entries| entries.to_string());
    let rows: Vec<_> =
        files.into_iter().map(|it| [it.file, it.kind.to_owned(), entries(it.entries)]).collect();
    if rows.is_empty() { Ok(()) } else { layout::table(["File", "Type", "Entries"], 0, &rows) }
}

fn search(folder: &Folder, query: &str, common: &Common) -> anyhow::Result<()> {
    let found = folder.search(query)?;
    if common.json {
        return Ok(output::json(&json!({ "matches": found }))?);
    }
    if found.is_empty() {
        output::status("nothing matches");
    }
    for hit in found {
        let title = hit.title.map(|title| format!(" › {title}")).unwrap_or_default();
        output::line(style(one_line(&format!("{}{title}", hit.file))).bold())?;
        output::line(format_args!("  {}", one_line(&hit.excerpt)))?;
    }
    Ok(())
}

fn edit(folder: &Folder, name: &str) -> anyhow::Result<()> {
    let path = folder.locate(name)?;
    if !path.exists() {
        folder.restore()?;
        // A new agent's tips may be started here. Any other new name is more likely a slip.
        if !path.parent().is_some_and(|parent| parent.ends_with("agents")) {
            folder.show(name)?;
        }
    }
    // Only the process's own variables: a project's `.env` must not choose a program to run.
    let editor = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|it| !it.trim().is_empty()));
    let editor = editor.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    // As for git, the variable is a command line. The path is an argument, and never part of it.
    let status = if cfg!(windows) {
        let quoted = editor.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (program, flags) = quoted.or_else(|| editor.split_once(' ')).unwrap_or((&editor, ""));
        // Windows itself finds only an `.exe`, and an editor's launcher is often a `.cmd`.
        let program = reigner_workshop::program::find(program, []).unwrap_or_else(|| program.into());
        Process::new(program).args(flags.split_whitespace()).arg(&path).status()
    } else {
        Process::new("sh").args(["-c", &format!("{editor} \"$1\""), "editor"]).arg(&path).status()
    };
    let status = status.with_context(|| format!("cannot start the editor `{editor}`. Set $EDITOR"))?;
    ensure!(status.success(), "the editor `{editor}` failed ({status}). Set $EDITOR to one that works");
    Ok(())
}

fn stats(stats: &Stats) -> io::Result<()> {
    let Stats { files, entries, days, consulted, baseline, improvement, prevented_failures } = stats;
    let rate = |tally: &Tally, none: &str| match tally.success_rate {
        Some(rate) => format!("{rate:.0}% ({} of {})", tally.successes, count(tally.runs, "run")),
        None => none.to_owned(),
    };
    output::line(format_args!("Files: {files}\nTotal entries: {entries}\n\nUsage (last {days} days):"))?;
    output::line(format_args!("  Consulted runs: {}\n  Baseline runs: {}", consulted.runs, baseline.runs))?;
    output::line(format_args!("  Failures not repeated: {prevented_failures}\n\nEffectiveness:"))?;
    output::line(format_args!("  Success rate with knowledge: {}", rate(consulted, "no consulted runs")))?;
    output::line(format_args!("  Baseline success rate: {}", rate(baseline, "no baseline")))?;
    let Some(improvement) = improvement else { return Ok(()) };
    output::line(format_args!("  Improvement: {improvement:+.0}%"))?;
    let few = if consulted.runs.min(baseline.runs) < MIN_COMPARABLE_RUNS { "few, and " } else { "" };
    output::line(format_args!(
        "\nThese runs are {few}not of the same questions. For a fair test, see `reigner eval --with-knowledge --baseline`."
    ))
}
