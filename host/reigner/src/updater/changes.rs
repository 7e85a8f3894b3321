//! Which raw files have changed, and whether each is whole yet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use notify::event::{AccessKind, CreateKind, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use reigner_library::store::{Stamp, file_stamp};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::{Error, lock};

/// A file is taken to be whole once it has been left alone for this long.
const QUIET: Duration = Duration::from_secs(2);
/// The same for a file that its writer still has open. There is a limit because some programs never close theirs.
const QUIET_WHILE_OPEN: Duration = Duration::from_secs(300);
/// Other systems do not report that a file was closed.
const REPORTS_CLOSING: bool = cfg!(target_os = "linux");

#[derive(Default)]
pub(super) struct Changes {
    state: Mutex<State>,
    wake: Notify,
}

#[derive(Default)]
struct State {
    is_requested: bool,
    changed: HashMap<PathBuf, Change>,
    /// Files that are known to be whole, for as long as they have these stamps.
    uploaded: HashMap<PathBuf, Stamp>,
    /// The files that the current update was let read, with their stamps at that moment.
    offered: HashMap<PathBuf, Stamp>,
    /// Files that are not worth reading again, for as long as they have these stamps.
    failed: HashMap<PathBuf, Stamp>,
}

struct Change {
    at: Instant,
    is_open: bool,
}

impl Change {
    fn settles_at(&self) -> Instant {
        self.at + if self.is_open { QUIET_WHILE_OPEN } else { QUIET }
    }
}

impl Changes {
    /// Makes an update due now.
    pub fn request(&self) {
        lock(&self.state).is_requested = true;
        self.wake.notify_one();
    }

    /// Makes an update due shortly.
    pub fn retry(&self) {
        self.note(PathBuf::new(), Some(false));
    }

    pub fn note_upload(&self, path: PathBuf) {
        if let Ok(metadata) = path.metadata() {
            lock(&self.state).uploaded.insert(path, file_stamp(&metadata));
        }
        self.request();
    }

    /// Ends an update. The `failures` are not read again until they differ from what that update read.
    pub fn conclude(&self, failures: impl Iterator<Item = PathBuf>) {
        let mut state = lock(&self.state);
        let mut offered = std::mem::take(&mut state.offered);
        state.failed.extend(failures.filter_map(|path| offered.remove_entry(&path)));
    }

    /// `is_open` is `None` if the change does not show whether a writer has the file open.
    fn note(&self, path: PathBuf, is_open: Option<bool>) {
        let mut state = lock(&self.state);
        let is_open =
            is_open.unwrap_or_else(|| state.changed.get(&path).is_some_and(|change| change.is_open));
        state.changed.insert(path, Change { at: Instant::now(), is_open });
        self.wake.notify_one();
    }

    /// Waits until an update is requested, or some change has settled.
    pub async fn settled(&self) {
        loop {
            let next = {
                let mut state = lock(&self.state);
                let now = Instant::now();
                let before = state.changed.len();
                state.changed.retain(|_, change| change.settles_at() > now);
                if std::mem::take(&mut state.is_requested) || state.changed.len() < before {
                    return;
                }
                state.changed.values().map(Change::settles_at).min()
            };
            match next {
                Some(deadline) => _ = timeout_at(deadline, self.wake.notified()).await,
                None => self.wake.notified().await,
            }
        }
    }

    /// Whether the file must be left for a later update. It is asked just before the file would be read. `stored` is
    /// its stamp if it would be read from a shared store, where it is always whole.
    pub fn must_wait(&self, path: &Path, stored: Option<Stamp>) -> bool {
        let metadata = stored.is_none().then(|| path.metadata().ok()).flatten();
        let Some(stamp) = stored.or(metadata.as_ref().map(file_stamp)) else { return false };
        let mut state = lock(&self.state);
        if state.failed.get(path) == Some(&stamp) {
            return true;
        }
        if let Some(metadata) = metadata.filter(|_| state.uploaded.get(path) != Some(&stamp)) {
            if state.changed.get(path).is_some_and(|change| change.settles_at() > Instant::now()) {
                return true;
            }
            // Nothing was reported of a copy that began before its folder was watched.
            if metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < QUIET)) {
                drop(state);
                self.note(path.to_owned(), Some(false));
                return true;
            }
        }
        state.offered.insert(path.to_owned(), stamp);
        false
    }
}

/// Reports changes below a source, until it is dropped.
pub(super) struct Watch {
    watcher: RecommendedWatcher,
    /// The source, with links resolved.
    real: PathBuf,
    /// The source itself was made, moved or removed, so what is being watched may no longer be it.
    is_replaced: Arc<AtomicBool>,
}

impl Watch {
    /// Changes below the `written` paths are an ingest's own.
    pub fn start(source: &Path, written: Vec<PathBuf>, changes: Arc<Changes>) -> Result<Self, Error> {
        let cannot = |cause: &dyn std::fmt::Display| format!("cannot watch {}: {cause}", source.display());
        let real = dunce::canonicalize(source).map_err(|error| Error::Usage(cannot(&error)))?;
        let is_replaced = Arc::<AtomicBool>::default();
        let listener = Listener {
            source: source.to_owned(),
            real: real.clone(),
            written,
            is_replaced: is_replaced.clone(),
            changes,
        };
        let start = || {
            let config =
                Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
            let mut watcher = RecommendedWatcher::new(move |event| listener.hear(event), config)?;
            if let Some(parent) = real.parent() {
                watcher.watch(parent, RecursiveMode::NonRecursive)?;
            }
            watcher.watch(&real, RecursiveMode::Recursive)?;
            notify::Result::Ok(watcher)
        };
        let watcher = start().map_err(|error| Error::Failed(cannot(&error)))?;
        Ok(Self { watcher, real, is_replaced })
    }

    /// Follows a source that was replaced. One that is still missing is reported by the update.
    pub fn renew(&mut self) {
        if self.is_replaced.swap(false, Ordering::Relaxed) {
            self.watcher.unwatch(&self.real).ok();
            self.watcher.watch(&self.real, RecursiveMode::Recursive).ok();
        }
    }
}

struct Listener {
    source: PathBuf,
    real: PathBuf,
    written: Vec<PathBuf>,
    is_replaced: Arc<AtomicBool>,
    changes: Arc<Changes>,
}

impl Listener {
    fn hear(&self, event: notify::Result<Event>) {
        let event = event.inspect_err(|error| {
            tracing::warn!("a change in {} may be missed: {error}", self.source.display())
        });
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            return self.changes.retry();
        };
        for below in event.paths.iter().filter_map(|path| path.strip_prefix(&self.real).ok()) {
            let path: PathBuf = self.source.components().chain(below.components()).collect();
            if below.iter().any(is_hidden) || self.written.iter().any(|own| path.starts_with(own)) {
                continue;
            }
            let is_open = match event.kind {
                EventKind::Modify(ModifyKind::Data(_)) => Some(REPORTS_CLOSING),
                // A link is made whole, and is never closed.
                EventKind::Create(CreateKind::File) => {
                    path.symlink_metadata().is_ok_and(|it| it.len() == 0).then_some(REPORTS_CLOSING)
                }
                EventKind::Access(AccessKind::Close(_))
                | EventKind::Remove(_)
                | EventKind::Modify(ModifyKind::Name(_)) => Some(false),
                _ => None,
            };
            self.is_replaced.fetch_or(path == self.source, Ordering::Relaxed);
            self.changes.note(path, is_open);
        }
    }
}

/// Ingest passes over these, but it does read its own ignore file.
fn is_hidden(name: &std::ffi::OsStr) -> bool {
    matches!(name.as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..]) && name != ".reignerignore"
}
