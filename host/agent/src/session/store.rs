//! Finding, listing, opening and deleting the sessions of a log.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::files::FileLog;
use super::stored::{Stored, Writer};
use super::{Part, SavedSession, Session, SessionError, SessionLog, SessionMeta};

/// With the longest extension, an id must fit in a file name.
pub(super) const MAX_ID_LENGTH: usize = 128;

/// The sessions of one [`SessionLog`].
#[derive(Clone, Debug)]
pub struct SessionStore {
    pub(super) log: Arc<dyn SessionLog>,
}

impl SessionStore {
    /// Starts the id of a session that is one cell of a grid. There may be thousands, so they are not listed.
    pub const GRID_PREFIX: &str = "grid-";

    /// The sessions in `folder`, which need not exist yet.
    pub fn new(folder: PathBuf) -> Self {
        Self::on(Arc::new(FileLog::new(folder)))
    }

    pub fn on(log: Arc<dyn SessionLog>) -> Self {
        Self { log }
    }

    /// A new session. It has no file until its first event.
    pub fn create(&self) -> Result<Session, SessionError> {
        let session = Session::unsaved();
        Ok(Session { stored: Some(self.stored(&session.id)), ..session })
    }

    /// As [`Self::create`], under an `id` that no session has. It is locked at once.
    pub fn create_as(&self, id: &str) -> Result<Session, SessionError> {
        let stored = self.stored(id);
        let writer = Writer::create(&stored)?;
        if self.has(id) {
            return Err(SessionError::Busy { id: id.to_owned() });
        }
        Ok(Session { id: id.to_owned(), stored: Some(stored), writer: Some(writer), ..Session::unsaved() })
    }

    /// Opens a session to continue it. An exact id wins over a longer one that starts with it.
    pub fn open(&self, id_or_prefix: &str) -> Result<Session, SessionError> {
        let stored = self.resolve(id_or_prefix)?;
        let (writer, events, private) = Writer::open(&stored)?;
        Ok(Session::restore(writer.meta().clone(), events, private, Some((stored, writer))))
    }

    /// A session as it is now, even while a run adds to it.
    pub fn read(&self, id_or_prefix: &str) -> Result<SavedSession, SessionError> {
        SavedSession::read(self.resolve(id_or_prefix)?)
    }

    /// Every session but the cells of grids, in the order of their ids. One that cannot be read is left out, with a warning.
    pub fn list(&self) -> Result<Vec<SessionMeta>, SessionError> {
        let mut ids = self.ids()?;
        ids.retain(|id| !id.starts_with(Self::GRID_PREFIX));
        Ok(ids.par_iter().filter_map(|id| self.listed(id)).collect())
    }

    /// Deletes a session, whatever state it is in, unless a run has it open. Its forks stay.
    pub fn delete(&self, id_or_prefix: &str) -> Result<(), SessionError> {
        let stored = self.resolve(id_or_prefix)?;
        stored.lock_existing()?.delete().map_err(stored.failure(Part::Events))
    }

    fn listed(&self, id: &str) -> Option<SessionMeta> {
        let stored = self.stored(id);
        let meta = stored.meta().inspect_err(|error| tracing::warn!("{error}")).ok()?;
        if let Some(damage) = &meta.damaged {
            tracing::warn!("{}: the session is damaged at {damage}", stored.describe(Part::Events));
        }
        Some(meta)
    }

    /// The family of a session from its oldest ancestor down, each with its depth. Parents come before their
    /// children, and siblings in the order of their making.
    pub fn lineage(&self, id_or_prefix: &str) -> Result<Vec<(usize, SessionMeta)>, SessionError> {
        let asked = self.resolve(id_or_prefix)?.meta()?;
        let all = self.list()?;
        let by_id: HashMap<_, _> = all.iter().map(|meta| (&meta.session_id, meta)).collect();
        // Imported sessions can name each other as parents.
        let mut root = &asked;
        let mut climbed = HashSet::from([&asked.session_id]);
        while let Some(parent) = root.parent_id.as_ref().and_then(|id| by_id.get(id))
            && climbed.insert(&parent.session_id)
        {
            root = parent;
        }
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for meta in all.iter().filter(|meta| meta.session_id != root.session_id) {
            children.entry(meta.parent_id.as_ref()).or_default().push(meta);
        }
        let mut family = Vec::new();
        let mut pending = vec![(0, root)];
        while let Some((depth, meta)) = pending.pop() {
            family.push((depth, meta.clone()));
            let mut siblings = children.remove(&Some(&meta.session_id)).unwrap_or_default();
            siblings.sort_by_key(|child| child.created);
            pending.extend(siblings.into_iter().rev().map(|child| (depth + 1, child)));
        }
        Ok(family)
    }

    /// Whether a session has this whole id.
    pub fn has(&self, id: &str) -> bool {
        is_id(id) && matches!(self.log.length(id), Ok(Some(_)))
    }

    /// The whole id that a prefix stands for.
    pub fn full_id(&self, id_or_prefix: &str) -> Result<String, SessionError> {
        Ok(self.resolve(id_or_prefix)?.id)
    }

    pub(super) fn stored(&self, id: &str) -> Stored {
        Stored { log: self.log.clone(), id: id.to_owned() }
    }

    pub(super) fn resolve(&self, prefix: &str) -> Result<Stored, SessionError> {
        let prefix = prefix.trim();
        if self.has(prefix) {
            return Ok(self.stored(prefix));
        }
        let mut ids = self.ids()?;
        ids.retain(|id| is_id(prefix) && id.starts_with(prefix));
        match ids.as_slice() {
            [] => Err(self.stored(prefix).not_found()),
            [id] => Ok(self.stored(id)),
            _ => Err(SessionError::Ambiguous { prefix: prefix.to_owned(), ids }),
        }
    }

    pub(super) fn ids(&self) -> Result<Vec<String>, SessionError> {
        let mut ids =
            self.log.ids().map_err(|cause| SessionError::Io { place: self.log.to_string(), cause })?;
        ids.retain(|id| is_id(id));
        ids.sort_unstable();
        Ok(ids)
    }
}

/// An id becomes a file name, so it may not hold a separator or a dot.
pub(super) fn is_id(text: &str) -> bool {
    (1..=MAX_ID_LENGTH).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
