//! The files of one session: `<id>.jsonl` (the log), `<id>.meta.json` and `<id>.private` (the asides, owner-only).
//!
//! A session exists if its log does. The other two may be missing, stale or torn.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use reigner_core::event::Event;
use reigner_core::files::{read_text, write_atomically};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lines::{self, Lines};
use super::meta::{Identity, SessionMeta, VERSION};
use super::{SessionError, at};
use crate::history::Aside;

const PRIVATE_VERSION: u32 = 1;

/// A line of the private file.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Private {
    version: u32,
    /// The `seq` of the event that follows it.
    pub before: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    aside: Option<Aside>,
    /// On the first line of a fork or an import, so that where it came from outlives its meta file.
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
}

impl Private {
    pub fn new(before: u64, aside: Aside) -> Self {
        Self { version: PRIVATE_VERSION, before, aside: Some(aside), identity: None }
    }

    pub fn aside(&self) -> Option<&Aside> {
        self.aside.as_ref().filter(|_| self.version == PRIVATE_VERSION)
    }
}

/// The whole events of a log.
pub(super) struct Log<'a> {
    pub events: Vec<Event>,
    /// Each event's line number and its JSON, which may have fields that this release does not know.
    pub lines: Vec<(usize, &'a [u8])>,
    /// Where a torn last line starts.
    pub torn_at: Option<usize>,
}

impl<'a> Log<'a> {
    pub fn parse(path: &Path, bytes: &'a [u8]) -> Result<Self, SessionError> {
        let mut log = Self { events: Vec::new(), lines: Vec::new(), torn_at: None };
        for line in lines::parse(bytes) {
            match line.value {
                Ok(event) => {
                    log.events.push(event);
                    log.lines.push((line.number, line.json));
                }
                Err(_) if line.torn => {
                    tracing::warn!("{}: the last line was cut short, and is left out", path.display());
                    log.torn_at = Some(line.start);
                }
                Err(error) => {
                    let (path, cause) = (path.to_owned(), lines::cause(&error));
                    return Err(SessionError::Damaged { path, line: line.number, cause });
                }
            }
        }
        Ok(log)
    }
}

/// Where a session's files are. Nothing that it reads takes a lock or writes.
#[derive(Clone, Debug)]
pub(super) struct Files {
    pub folder: PathBuf,
    pub id: String,
}

impl Files {
    pub fn log(&self) -> PathBuf {
        self.path("jsonl")
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.id))
    }

    pub fn read_log(&self) -> Result<Vec<u8>, SessionError> {
        fs::read(self.log()).map_err(at(&self.log()))
    }

    /// The meta file if it is level with the log, or else what it should say.
    pub fn meta(&self) -> Result<SessionMeta, SessionError> {
        let (log, text) = (self.log(), read_text(&self.path("meta.json")));
        let length = fs::metadata(&log).map_err(at(&log))?.len();
        let saved = text.as_ref().ok().and_then(|text| serde_json::from_str::<SessionMeta>(text).ok());
        let is_level = |meta: &SessionMeta| {
            meta.log_bytes == length && meta.session_id == self.id && meta.schema_version == VERSION
        };
        match saved.filter(is_level) {
            Some(meta) => Ok(meta),
            None => Ok(SessionMeta::of(&self.id, &self.identity_in(text)?, &self.read_log()?)),
        }
    }

    /// Fails for a format that this release cannot even list.
    pub fn identity(&self) -> Result<Identity, SessionError> {
        self.identity_in(read_text(&self.path("meta.json")))
    }

    fn identity_in(&self, meta: std::io::Result<String>) -> Result<Identity, SessionError> {
        let path = || self.path("meta.json");
        let identity = match meta.and_then(|text| Ok(serde_json::from_str::<Identity>(&text)?)) {
            Ok(identity) if identity.schema_version.is_some() => identity,
            other => {
                if let Some(error) = other.err().filter(|error| error.kind() != ErrorKind::NotFound) {
                    tracing::warn!("{}: {error}; it is rebuilt from the log", path().display());
                }
                self.first_identity().unwrap_or_default()
            }
        };
        match identity.schema_version {
            Some(found) if !(1..=VERSION).contains(&found) => {
                Err(SessionError::Version { path: path(), found })
            }
            _ => Ok(identity),
        }
    }

    fn first_identity(&self) -> Option<Identity> {
        let bytes = fs::read(self.path("private")).ok()?;
        lines::parse::<Private>(&bytes).next()?.value.ok()?.identity
    }

    /// Format 1 recorded no questions, so it can be listed but not continued.
    pub fn check_continuable(&self, meta: &SessionMeta) -> Result<(), SessionError> {
        match meta.schema_version {
            VERSION => Ok(()),
            found => Err(SessionError::Version { path: self.path("meta.json"), found }),
        }
    }

    /// A history is valid without its asides, so a private file that is someone else's is only a warning.
    pub fn read_asides(&self) -> Vec<Private> {
        let path = self.path("private");
        let bytes = fs::read(&path).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                tracing::warn!("{}: {error}; going on from the events alone", path.display());
            }
            Vec::new()
        });
        lines::parse(&bytes).map_while(|line| line.value.ok()).collect()
    }

    /// The private file, and what carries the lock: that file, except on Windows, where a lock keeps readers out.
    fn lock(&self) -> Result<(Lines, Lock), SessionError> {
        fs::create_dir_all(&self.folder).map_err(at(&self.folder))?;
        let mut owner_only = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut owner_only, 0o600);
        let private = Lines::open(&self.path("private"), &mut owner_only)?;
        let carrier = if cfg!(windows) { File::create(self.path("lock")) } else { private.file.try_clone() };
        let carrier = carrier.map_err(at(&private.path))?;
        carrier.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => SessionError::Busy { id: self.id.clone() },
            TryLockError::Error(cause) => at(&private.path)(cause),
        })?;
        Ok((private, Lock(carrier)))
    }

    fn write_meta(&self, meta: &SessionMeta) -> Result<(), SessionError> {
        let path = self.path("meta.json");
        write_atomically(&path, meta.to_file().as_bytes()).map_err(at(&path))
    }
}

/// The one writer of a session.
#[derive(Debug)]
pub(super) struct Writer {
    files: Files,
    log: Lines,
    private: Lines,
    meta: SessionMeta,
    _lock: Lock,
}

#[derive(Debug)]
struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough: a process that another thread is starting shares the file until it has begun.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

impl Writer {
    /// Locks a session, which may be new, and cuts off whatever a kill left half written.
    pub fn open(files: &Files) -> Result<(Self, Vec<Event>, Vec<Private>), SessionError> {
        let identity = files.identity()?;
        files.check_continuable(&SessionMeta::of(&files.id, &identity, b""))?;
        let (mut private, lock) = files.lock()?;
        let mut log = Lines::open(&files.log(), &mut OpenOptions::new())?;
        let bytes = log.read()?;
        let Log { events, torn_at, .. } = Log::parse(&log.path, &bytes)?;
        if let Some(start) = torn_at {
            log.truncate(start)?;
        }
        let mut asides = Vec::new();
        for line in lines::parse::<Private>(&private.read()?) {
            // What is torn, or ahead of the log, would otherwise turn up among later events.
            let Some(entry) = line.value.ok().filter(|entry| entry.before <= super::next_seq(&events)) else {
                private.truncate(line.start)?;
                break;
            };
            asides.push(entry);
        }
        let mut meta = SessionMeta::of(&files.id, &identity, &bytes[..torn_at.unwrap_or(bytes.len())]);
        meta.imported_events = meta.imported_events.min(events.len());
        Ok((Self { files: files.clone(), log, private, meta, _lock: lock }, events, asides))
    }

    /// Writes a whole session. The log comes last and in one step, so a kill leaves all of it or no session.
    pub fn install(
        files: &Files,
        meta: SessionMeta,
        log: &str,
        asides: &[Private],
    ) -> Result<Self, SessionError> {
        let path = files.log();
        let refuse_if_present = || match path.exists() {
            true => Err(SessionError::Invalid(format!(
                "session `{}` already exists in {}. Nothing was changed",
                files.id,
                files.folder.display()
            ))),
            false => Ok(()),
        };
        // Before the lock, so as to add no file to that session; and after it, in case of a race.
        refuse_if_present()?;
        let (mut private, lock) = files.lock()?;
        refuse_if_present()?;

        private.truncate(0)?;
        let first =
            Private { version: PRIVATE_VERSION, before: 0, aside: None, identity: Some(meta.identity()) };
        for entry in std::iter::once(&first).chain(asides) {
            private.append(&json!(entry).to_string())?;
        }
        files.write_meta(&meta)?;
        write_atomically(&path, log.as_bytes()).map_err(at(&path))?;
        Ok(Self {
            files: files.clone(),
            log: Lines::open(&path, &mut OpenOptions::new())?,
            private,
            meta,
            _lock: lock,
        })
    }

    pub fn meta(&self) -> &SessionMeta {
        &self.meta
    }

    pub fn append(&mut self, event: &Event) -> Result<(), SessionError> {
        let line = event.to_json();
        let length = self.log.append(&line)?;
        self.meta.follow(&line, length);
        Ok(())
    }

    pub fn append_aside(&mut self, entry: &Private) -> Result<(), SessionError> {
        self.private.append(&json!(entry).to_string()).map(drop)
    }

    pub fn write_meta(&self) -> Result<(), SessionError> {
        self.files.write_meta(&self.meta)
    }
}
