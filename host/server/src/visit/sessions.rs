//! Which saved sessions a caller may reach, and how much of each. Every call that reads one blocks.

use reigner::{Error, SavedSession, Session, SessionMeta};
use reigner_agent::SessionError;

use super::Visit;

const WITHHELD: &str = "withheld: from here on, this session drew on a document that you may no longer read";

/// What a caller wants of a session.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Right {
    /// To continue, steer, fork or rename it. Only its user may.
    Use,
    /// To read, cancel or delete it. An administrator may too.
    Oversee,
}

/// Why a caller cannot have a session.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SessionRefusal {
    /// There is none with this id, or it is somebody else's.
    #[error("session `{0:.128}` was not found")]
    NoSession(String),
    #[error(
        "this session drew on a document that you may no longer read, so it cannot be continued. Start a new one, or \
         fork it at an earlier round"
    )]
    Withheld,
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Failed(#[from] Error),
}

impl Visit {
    /// Whether the caller has `right` to the sessions of `owner`.
    pub fn has(&self, right: Right, owner: Option<&str>) -> bool {
        self.user_id().is_none_or(|id| owner == Some(id))
            || (right == Right::Oversee && self.caller.is_admin())
    }

    /// Fails unless the caller has `right` to a session with this whole id. A prefix could mean somebody else's.
    pub fn check(&self, id: &str, right: Right) -> Result<(), SessionRefusal> {
        let store = self.harness.store();
        let is_found = if self.user_id().is_none() {
            store.exists(id)?
        } else {
            match store.meta(id) {
                Ok(meta) => self.may_reach(&meta, right),
                Err(error @ SessionError::Io { .. }) => return Err(error.into()),
                // A session whose meta cannot be read has no known owner.
                Err(_) => false,
            }
        };
        if is_found { Ok(()) } else { Err(SessionRefusal::NoSession(id.to_owned())) }
    }

    /// The session, without the rounds that are withheld from the caller. They must have passed [`Self::check`].
    pub fn read(&self, id: &str) -> Result<SavedSession, SessionRefusal> {
        let mut session = self.harness.store().read(id)?;
        if let Some(start) = self.visibility().first_withheld(session.events())? {
            session.withhold(start, WITHHELD);
        }
        Ok(session)
    }

    /// Opens one of the caller's sessions for another question, unless that would send the model what is withheld.
    pub fn resume(&self, id: &str) -> Result<Session, SessionRefusal> {
        self.check(id, Right::Use)?;
        let log = self.harness.store().open(id)?;
        match self.visibility().first_withheld(log.events())? {
            Some(_) => Err(SessionRefusal::Withheld),
            None => Ok(self.harness.continuing(log)),
        }
    }

    /// The sessions to which the caller has `right` and that have `words`, each with an excerpt.
    pub fn search(
        &self,
        words: &str,
        right: Right,
    ) -> Result<Vec<(SessionMeta, Option<String>)>, SessionError> {
        let store = self.harness.store();
        let mut sessions = store.list()?;
        sessions.retain(|meta| self.may_reach(meta, right));
        let found = store.search(sessions, words, |meta| self.may_read_all_of(meta))?;
        Ok(found.into_iter().map(|(meta, excerpt)| (self.present(meta), excerpt)).collect())
    }

    /// `meta` without the globs that name what the caller may not read. A grid's cell has its document's name as one.
    pub fn present(&self, mut meta: SessionMeta) -> SessionMeta {
        let is_hidden = |path: &str| !path.is_empty() && !self.visibility().admits(path);
        meta.scope.retain(|glob| !is_hidden(glob.trim_start_matches(['!', '.', '/'])));
        meta
    }

    /// Another's title and questions may repeat a document, so an administrator gets all of a session or none.
    fn may_reach(&self, meta: &SessionMeta, right: Right) -> bool {
        let owner = meta.owner.as_deref();
        self.has(Right::Use, owner) || (self.has(right, owner) && self.may_read_all_of(meta))
    }

    fn may_read_all_of(&self, meta: &SessionMeta) -> bool {
        let first_withheld = || -> Result<_, Error> {
            self.visibility().first_withheld(self.harness.store().read(&meta.session_id)?.events())
        };
        !self.visibility().is_restricted() || matches!(first_withheld(), Ok(None))
    }
}
