//! Copies a whole project between its files and its cluster, with no model call.
//!
//! Each item is copied whole, so a transfer can be stopped and run again. A ledger in the project says which side has changed
//! an item since the last one. Nothing is ever deleted, but for a token that was revoked.

mod ledger;
mod library;
mod plugin_state;
mod sessions;
mod team;

use std::io;

use serde::Serialize;

use self::ledger::{Kind, Ledger, Version};
use crate::{Error, Project};

/// Which way to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the files to the cluster.
    Push,
    /// From the cluster to the files.
    Pull,
}

/// What to do with an item that differs, if neither side is known to be the newer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// Leave it, and list it in [`Tally::conflicts`].
    Report,
    /// Replace it with the source's.
    Overwrite,
}

/// What a transfer did, for each kind of thing that a project stores.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Transferred {
    /// The library's documents, with their text and extractions.
    pub entities: Tally,
    /// The files that those were read from.
    pub raw_files: Tally,
    /// The saved sessions.
    pub sessions: Tally,
    /// The users' tokens and sign-ins.
    pub users: Tally,
    /// The entries of the record of what users did.
    pub record: Tally,
    /// What plugins have kept between calls.
    pub plugin_state: Tally,
}

/// What became of the items of one kind.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// How many were written to the destination.
    pub copied: usize,
    /// How many were the same there already.
    pub unchanged: usize,
    /// Where the two sides differ for a known reason, such as newer work at the destination.
    pub notes: Vec<Note>,
    /// What should have been copied, and was not.
    pub conflicts: Vec<Note>,
}

/// A remark on one item.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// The item's path or id.
    pub name: String,
    /// The remark, for people.
    pub reason: String,
}

impl Note {
    fn new(name: &str, reason: impl Into<String>) -> Self {
        Self { name: name.to_owned(), reason: reason.into() }
    }
}

impl Project {
    /// Copies all that it stores to its cluster, or back. It blocks, and fails if there is no `storage` block.
    pub fn transfer(&self, direction: Direction, on_conflict: OnConflict) -> Result<Transferred, Error> {
        if self.config.storage.is_none() {
            return Err(Error::Usage(format!(
                "{} has no `storage` block, so there is no cluster to copy to or from. Add:\n\n    storage:\n      \
                 postgres_url_env: DATABASE_URL\n      opensearch_url_env: OPENSEARCH_URL",
                self.file.display()
            )));
        }
        if direction == Direction::Push {
            self.check_links_to_share()?;
        }
        let (from, to) = match direction {
            Direction::Push => (self.on_files(), self.clone()),
            Direction::Pull => (self.clone(), self.on_files()),
        };
        let ledger = Ledger::load(&self.root, &self.backend.identity().map_err(failed)?)?;
        let mut transfer = Transfer { from, to, direction, on_conflict, ledger };
        // Users come first, so that no server is open to strangers once it has documents.
        Ok(Transferred {
            users: transfer.users()?,
            record: transfer.record()?,
            sessions: transfer.sessions()?,
            plugin_state: transfer.plugin_state()?,
            entities: transfer.entities()?,
            raw_files: transfer.raw_files()?,
        })
    }
}

struct Transfer {
    from: Project,
    to: Project,
    direction: Direction,
    on_conflict: OnConflict,
    ledger: Ledger,
}

/// One item, as each side has it.
struct Item<'a> {
    kind: Kind,
    name: &'a str,
    source: Version,
    destination: Option<Version>,
}

impl Transfer {
    /// Calls `copy` if the destination should get the source's version.
    fn reconcile<E>(
        &mut self,
        tally: &mut Tally,
        item: Item<'_>,
        copy: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let Item { kind, name, source, destination } = item;
        if destination.as_ref() == Some(&source) {
            tally.unchanged += 1;
            self.ledger.set(kind, name, source);
            return Ok(());
        }
        let last = self.ledger.get(kind, name);
        let is_behind = match &destination {
            Some(destination) => last.is_some_and(|last| destination.is_between(last, &source)),
            // People clear out the files of a project that lives in a cluster, and expect a pull to bring them back.
            None => last.is_none() || self.direction == Direction::Pull,
        };
        let there = self.destination();
        if !is_behind && last == Some(&source) {
            let what = if destination.is_some() { "is newer" } else { "was deleted" };
            tally.notes.push(Note::new(name, format!("it {what} {there}, and is left so")));
        } else if is_behind || self.on_conflict == OnConflict::Overwrite {
            copy()?;
            tally.copied += 1;
            self.ledger.set(kind, name, source);
        } else {
            let what = if destination.is_some() { "has other content" } else { "was deleted" };
            tally.conflicts.push(Note::new(name, format!("it {what} {there}. --force overrides that")));
        }
        Ok(())
    }

    /// Ends the work on one kind. On a pull, it names what the files still have of all that has left the cluster, as
    /// by `forget`. Both lists are sorted.
    fn finish(
        &self,
        mut tally: Tally,
        kind: Kind,
        sources: &[String],
        others: &[String],
    ) -> Result<Tally, Error> {
        let is_deleted =
            |name: &&String| sources.binary_search(name).is_err() && self.ledger.get(kind, name).is_some();
        if self.direction == Direction::Pull {
            let reason = "it was deleted in the cluster, and the files still have it";
            tally.notes.extend(others.iter().filter(is_deleted).map(|name| Note::new(name, reason)));
        }
        self.ledger.save().map_err(failed)?;
        Ok(tally)
    }

    fn destination(&self) -> &'static str {
        match self.direction {
            Direction::Push => "in the cluster",
            Direction::Pull => "in the files",
        }
    }
}

/// For an error that names its own file or server.
fn failed(error: io::Error) -> Error {
    Error::Failed(error.to_string())
}
