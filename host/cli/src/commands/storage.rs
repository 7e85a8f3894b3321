//! `reigner storage`.

use reigner::transfer::{Direction, OnConflict, Tally};

use crate::flags::Common;
use crate::output::{self, Exit};

/// How many notes are shown for each kind of thing. `--json` has them all.
const NOTES_SHOWN: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy the library, raw files, sessions, users and record from the project's files to its cluster
    Push(Flags),
    /// Copy them from the cluster to the project's files
    Pull(Flags),
    /// Build the search index again from the library, while searches use the old one
    Reindex,
}

#[derive(clap::Args)]
pub struct Flags {
    /// Overwrite what differs, unless it is known to be newer
    #[arg(long)]
    force: bool,
}

pub fn run(command: &Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::Push(flags) => transfer(Direction::Push, flags, common),
        Command::Pull(flags) => transfer(Direction::Pull, flags, common),
        Command::Reindex => reindex(common),
    }
}

fn reindex(common: &Common) -> anyhow::Result<Exit> {
    let documents = common.project()?.reindex()?;
    let text = format!("Indexed {}", output::count(documents, "document"));
    common.report(&serde_json::json!({ "documents": documents }), text)
}

fn transfer(direction: Direction, flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let on_conflict = if flags.force { OnConflict::Overwrite } else { OnConflict::Report };
    let done = common.project()?.transfer(direction, on_conflict)?;
    let kinds = [
        ("entities", "entity", &done.entities),
        ("raw files", "raw file", &done.raw_files),
        ("sessions", "session", &done.sessions),
        ("users", "user", &done.users),
        ("record", "entry", &done.record),
        ("plugin state", "plugin state", &done.plugin_state),
    ];
    common.report(&done, kinds.map(|(heading, _, tally)| in_words(heading, tally)).join("\n"))?;
    for (_, noun, tally) in kinds {
        for note in tally.notes.iter().take(NOTES_SHOWN) {
            output::warning(&format!("{noun} {}: {}", note.name, note.reason));
        }
        if tally.notes.len() > NOTES_SHOWN {
            output::warning(&format!("and {} more, which --json lists", tally.notes.len() - NOTES_SHOWN));
        }
        for conflict in &tally.conflicts {
            output::error(&format!("{noun} {} was not copied: {}", conflict.name, conflict.reason));
        }
    }
    let is_whole = kinds.iter().all(|(_, _, tally)| tally.conflicts.is_empty());
    Ok(if is_whole { Exit::Done } else { Exit::Failed })
}

fn in_words(heading: &str, tally: &Tally) -> String {
    let left = match tally.conflicts.len() {
        0 => String::new(),
        count => format!(", {count} not copied"),
    };
    format!("{heading:<13} {} copied, {} unchanged{left}", tally.copied, tally.unchanged)
}
