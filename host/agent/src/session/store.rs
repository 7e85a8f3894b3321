//! A folder of sessions: finding, listing and opening them.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::{panic, thread};

use super::files::{Files, Writer};
use super::{SavedSession, Session, SessionError, SessionMeta, at};

/// With the longest extension, an id must fit in a file name.
pub(super) const MAX_ID_LENGTH: usize = 128;
/// Fewer sessions than this are not worth a thread.
const LEAST_SHARE: usize = 256;

/// A folder of sessions. Nothing outside this module knows that they are files.
#[derive(Clone, Debug)]
pub struct SessionStore {
    pub(super) folder: PathBuf,
}

impl SessionStore {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// A new session. It has no file until its first event.
    pub fn create(&self) -> Result<Session, SessionError> {
        let session = Session::unsaved();
        Ok(Session { files: Some(self.files(&session.id)), ..session })
    }

    /// Opens a session to continue it. An exact id wins over a longer one that starts with it.
    pub fn open(&self, id_or_prefix: &str) -> Result<Session, SessionError> {
        let files = self.resolve(id_or_prefix)?;
        let (writer, events, asides) = Writer::open(&files)?;
        Ok(Session::restore(writer.meta().clone(), events, asides, Some((files, writer))))
    }

    /// A session as it is now, even while a run adds to it.
    pub fn read(&self, id_or_prefix: &str) -> Result<SavedSession, SessionError> {
        SavedSession::read(self.resolve(id_or_prefix)?)
    }

    /// Every session, in the order of their ids. One that cannot be read is left out, with a warning.
    pub fn list(&self) -> Result<Vec<SessionMeta>, SessionError> {
        let ids = self.ids()?;
        let share = ids.len().div_ceil(thread::available_parallelism().map_or(1, usize::from));
        Ok(thread::scope(|scope| {
            let summarise = |ids: &[String]| ids.iter().filter_map(|id| self.listed(id)).collect::<Vec<_>>();
            let workers: Vec<_> =
                ids.chunks(share.max(LEAST_SHARE)).map(|ids| scope.spawn(move || summarise(ids))).collect();
            let results = workers.into_iter().map(|worker| worker.join());
            results.flat_map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
        }))
    }

    fn listed(&self, id: &str) -> Option<SessionMeta> {
        let files = self.files(id);
        let meta = files.meta().inspect_err(|error| tracing::warn!("{error}")).ok()?;
        if let Some(damage) = &meta.damaged {
            tracing::warn!("{}: the session is damaged at {damage}", files.log().display());
        }
        Some(meta)
    }

    /// The family of a session from its oldest ancestor down, each with its depth. Parents come before their
    /// children, and siblings in the order of their making.
    pub fn lineage(&self, id_or_prefix: &str) -> Result<Vec<(usize, SessionMeta)>, SessionError> {
        let (asked, all) = (self.resolve(id_or_prefix)?.meta()?, self.list()?);
        let by_id: HashMap<_, _> = all.iter().map(|meta| (&meta.session_id, meta)).collect();
        // Imported sessions can name each other as parents.
        let (mut root, mut climbed) = (&asked, HashSet::from([&asked.session_id]));
        while let Some(parent) = root.parent_id.as_ref().and_then(|id| by_id.get(id))
            && climbed.insert(&parent.session_id)
        {
            root = parent;
        }
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for meta in all.iter().filter(|meta| meta.session_id != root.session_id) {
            children.entry(meta.parent_id.as_ref()).or_default().push(meta);
        }
        let (mut family, mut pending) = (Vec::new(), vec![(0, root)]);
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
        is_id(id) && self.files(id).log().is_file()
    }

    /// The whole id that a prefix stands for.
    pub fn full_id(&self, id_or_prefix: &str) -> Result<String, SessionError> {
        Ok(self.resolve(id_or_prefix)?.id)
    }

    pub(super) fn files(&self, id: &str) -> Files {
        Files { folder: self.folder.clone(), id: id.to_owned() }
    }

    pub(super) fn resolve(&self, prefix: &str) -> Result<Files, SessionError> {
        let prefix = prefix.trim();
        let not_found = || SessionError::NotFound { id: prefix.to_owned(), folder: self.folder.clone() };
        if !is_id(prefix) {
            return Err(not_found());
        }
        if self.files(prefix).log().is_file() {
            return Ok(self.files(prefix));
        }
        let mut ids = self.ids()?;
        ids.retain(|id| id.starts_with(prefix));
        match ids.as_slice() {
            [] => Err(not_found()),
            [id] => Ok(self.files(id)),
            _ => Err(SessionError::Ambiguous { prefix: prefix.to_owned(), ids }),
        }
    }

    fn ids(&self) -> Result<Vec<String>, SessionError> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(at(&self.folder))?,
        };
        let mut ids = Vec::new();
        for entry in entries {
            let entry = entry.map_err(at(&self.folder))?;
            let name = entry.file_name();
            let is_file = || entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file();
            let id = name.to_str().and_then(|name| name.strip_suffix(".jsonl"));
            ids.extend(id.filter(|id| is_id(id) && is_file()).map(str::to_owned));
        }
        ids.sort_unstable();
        Ok(ids)
    }
}

/// An id becomes a file name, so it may not hold a separator or a dot.
pub(super) fn is_id(text: &str) -> bool {
    (1..=MAX_ID_LENGTH).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
