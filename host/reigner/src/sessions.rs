//! Saved sessions, for the work that needs no model: listing, reading, forking, moving and checking them.

use std::path::{Path, PathBuf};

pub use reigner_agent::{Inherited, Recheck, SavedSession, SessionMeta};
use reigner_core::config::ConfigError;
use reigner_core::files::read_text;

use crate::project::absolute;
use crate::{Error, Project};

/// A folder of saved sessions. Each `id` may be a prefix that only one session has.
///
/// Reading takes no lock and writes nothing, so it works on a running session and on a read-only folder.
#[derive(Clone, Debug)]
pub struct SessionStore(pub(crate) reigner_agent::SessionStore);

impl SessionStore {
    /// The sessions in `folder`, which need not exist yet.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(reigner_agent::SessionStore::new(folder.into()))
    }

    /// Every session, in the order of their ids. One that cannot be read is left out, with a `tracing` warning.
    pub fn list(&self) -> Result<Vec<SessionMeta>, Error> {
        Ok(self.0.list()?)
    }

    /// One session, as it is now.
    pub fn read(&self, id: &str) -> Result<SavedSession, Error> {
        Ok(self.0.read(id)?)
    }

    /// The whole id that a prefix stands for.
    pub fn resolve(&self, id: &str) -> Result<String, Error> {
        Ok(self.0.full_id(id)?)
    }

    /// A session's family from its oldest ancestor down, each with its depth from 0. Every session is followed
    /// by its descendants, and siblings are in the order of their making.
    pub fn tree(&self, id: &str) -> Result<Vec<(usize, SessionMeta)>, Error> {
        Ok(self.0.lineage(id)?)
    }

    /// Saves a new session with rounds 1 to `at_turn` of this one, or with all of them.
    pub fn fork(&self, id: &str, at_turn: Option<u32>) -> Result<SessionMeta, Error> {
        Ok(self.0.read(id)?.fork(at_turn)?.snapshot()?.meta().clone())
    }

    /// Deletes a session, unless a run has it open. Its forks are sessions of their own, and stay.
    pub fn delete(&self, id: &str) -> Result<(), Error> {
        Ok(self.0.delete(id)?)
    }

    /// Copies a session's log to the file `to`, and writes its meta file beside it. Returns the latter's path.
    pub fn export(&self, id: &str, to: impl AsRef<Path>) -> Result<PathBuf, Error> {
        Ok(self.0.export(id, to.as_ref())?)
    }

    /// Takes in an exported session under its own id. Its citations back later answers only if they hold here.
    pub fn import(&self, from: impl AsRef<Path>) -> Result<SessionMeta, Error> {
        Ok(self.0.import(from.as_ref())?)
    }
}

impl Project {
    /// The project's saved sessions.
    pub fn session_store(&self) -> SessionStore {
        SessionStore(self.sessions())
    }

    /// Uses the role in `file`, a path from the current folder, in place of the configured one.
    pub fn with_role(mut self, file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        read_text(file)
            .map_err(|error| ConfigError::in_file(file, format!("cannot read the role: {error}")))?;
        self.replaced_role = Some(std::mem::replace(&mut self.config.role.file, absolute(file)?));
        Ok(self)
    }

    /// Checks each of a session's citations against the library and the repositories as they are today.
    pub fn verify(&self, session: &SavedSession) -> Result<Vec<Recheck>, Error> {
        Ok(session.recheck(&self.evidence()?))
    }
}
