//! Finding, listing, opening and deleting the sessions of a log.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::files::FileLog;
use super::stored::{Stored, Writer};
use super::{Part, SavedSession, Session, SessionError, SessionLog, SessionMeta};
use crate::{Delivery, Signal};

/// With the longest extension, an id must fit in a file name.
pub(super) const MAX_ID_LENGTH: usize = 128;

/// How many sessions' summaries are read in one trip, and how many sessions' events.
const METAS_AT_ONCE: usize = 2000;
pub(super) const LOGS_AT_ONCE: usize = 64;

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

    /// Where they are kept, for moving them byte for byte.
    pub fn log(&self) -> &dyn SessionLog {
        &*self.log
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
        if self.exists(id)? {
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
        let mut all = Vec::new();
        for ids in ids.chunks(METAS_AT_ONCE) {
            for meta in self.metas(ids)? {
                match meta {
                    Ok(meta) => all.push(meta),
                    Err(error) if error.outage().is_some() => return Err(error),
                    // It was deleted a moment ago.
                    Err(SessionError::NotFound { .. }) => {}
                    Err(error) => tracing::warn!("{error}"),
                }
            }
        }
        all.sort_unstable_by(|a, b| a.session_id.cmp(&b.session_id));
        for meta in &all {
            if let Some(damage) = &meta.damaged {
                let place = self.log.describe(&meta.session_id, Part::Events);
                tracing::warn!("{place}: the session is damaged at {damage}");
            }
        }
        Ok(all)
    }

    /// Deletes a session, whatever state it is in, unless a run has it open. Its forks stay.
    pub fn delete(&self, id_or_prefix: &str) -> Result<(), SessionError> {
        let stored = self.resolve(id_or_prefix)?;
        stored.lock_existing()?.delete().map_err(stored.failure(Part::Events))
    }

    /// [`Stored::meta`] for each of `ids`, in any order and in a few trips to the log.
    fn metas(&self, ids: &[String]) -> Result<Vec<Result<SessionMeta, SessionError>>, SessionError> {
        let lengths = self.log.lengths(ids).map_err(self.failure())?;
        let saved = self.log.read_each(ids, Part::Meta).map_err(self.failure())?;
        let current = (ids, lengths, saved).into_par_iter().map(|(id, length, saved)| {
            let stored = self.stored(id);
            let length = length.map_err(stored.failure(Part::Events))?;
            let saved = stored.optional_from(Part::Meta, saved)?;
            Ok((stored.current_meta(&saved, length), stored, saved))
        });
        let mut metas = Vec::new();
        // The summary of a session that is running, or was killed, is behind its events.
        let mut behind = Vec::new();
        for found in current.collect::<Vec<Result<_, SessionError>>>() {
            match found {
                Ok((Some(meta), ..)) => metas.push(Ok(meta)),
                Ok((None, stored, saved)) => behind.push((stored, saved)),
                Err(error) => metas.push(Err(error)),
            }
        }
        for behind in behind.chunks(LOGS_AT_ONCE) {
            let ids: Vec<String> = behind.iter().map(|(stored, _)| stored.id.clone()).collect();
            let logs = self.log.read_each(&ids, Part::Events).map_err(self.failure())?;
            let logs = behind.par_iter().zip(logs);
            metas.par_extend(
                logs.map(|((stored, saved), log)| stored.sum_up(saved, &stored.events_from(log)?)),
            );
        }
        Ok(metas)
    }

    /// See [`SessionLog::signal`].
    pub fn signal(&self, id: &str, signal: &Signal) -> Result<Delivery, SessionError> {
        self.log.signal(id, signal).map_err(self.failure())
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
    pub fn exists(&self, id: &str) -> Result<bool, SessionError> {
        Ok(is_id(id) && self.stored(id).length()?.is_some())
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
        if self.exists(prefix)? {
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

    pub(super) fn failure(&self) -> impl Fn(io::Error) -> SessionError {
        |cause| SessionError::Io { place: self.log.to_string(), cause }
    }

    /// The id of every session, sorted.
    pub fn ids(&self) -> Result<Vec<String>, SessionError> {
        let mut ids = self.log.ids().map_err(self.failure())?;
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
