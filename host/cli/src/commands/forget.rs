//! `reigner forget`.

use reigner::forget::{Forget, Forgotten};

use crate::flags::Common;
use crate::ingest_view::first_few;
use crate::output::{self, Exit, count, inert, short_path};
use crate::prompt;

#[derive(clap::Args)]
pub struct Flags {
    /// The raw files, folders or URLs, which need not exist any more
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let forget = Forget::plan(common.project_if_any()?, &flags.paths)?;
    if !flags.yes {
        let files: Vec<String> = forget.documents().map(|document| document.file.to_owned()).collect();
        let paid = forget.documents().filter(|document| document.is_paid).count();
        let named = first_few(if files.is_empty() { &flags.paths } else { &files });
        let loss =
            if paid > 0 { format!(", with {}", count(paid, "paid extraction")) } else { String::new() };
        let question = format!("Forget {named}{loss}? This cannot be undone.");
        if !prompt::is_approved(&question, &format!("forgetting {named}{loss} cannot be undone"))? {
            return Ok(Exit::Failed);
        }
    }
    let forgotten = forget.run()?;
    common.report(&forgotten, in_words(&forgotten))?;
    if !forgotten.copies.is_empty() {
        output::warning(&format!("the library has the same file again, as {}", first_few(&forgotten.copies)));
    }
    for path in &forgotten.unknown {
        output::error(&format!("{path}: no library, cache or session has anything of it"));
    }
    for id in &forgotten.busy_sessions {
        output::error(&format!(
            "session {id} is open, and still has the words. Close it, and run this again."
        ));
    }
    if !forgotten.documents.is_empty() {
        output::status(
            "The raw files on disk are left, and the next ingest reads them again: delete them, or list them in \
             .reignerignore. Git history, backups and exported sessions are out of reach.",
        );
    }
    let is_whole = forgotten.unknown.is_empty() && forgotten.busy_sessions.is_empty();
    Ok(if is_whole { Exit::Done } else { Exit::Failed })
}

fn in_words(forgotten: &Forgotten) -> String {
    let files = [
        (&forgotten.documents, "the library and its index"),
        (&forgotten.raw_files, "the shared raw files"),
        (&forgotten.resumed, "the index, which an earlier run had left"),
        (&forgotten.cached, "the cache of `ask`"),
        (&forgotten.scans, "the pages that OCR read"),
        (&forgotten.dead_letters, "the dead letters"),
    ];
    let mut lines = Vec::new();
    for (files, place) in files {
        lines.extend(files.iter().map(|file| format!("removed {} from {place}", short_path(file))));
    }
    if forgotten.map_cache > 0 {
        lines.push(format!("removed {} from the map cache", count(forgotten.map_cache, "result")));
    }
    lines.extend(forgotten.sessions.iter().map(|id| format!("rewrote session {}", inert(id))));
    if lines.is_empty() { "nothing was removed".to_owned() } else { lines.join("\n") }
}
