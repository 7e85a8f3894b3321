//! Sessions on disk. Nothing outside this file knows that they are files.
//!
//! A session is `<id>.jsonl` (the log), `<id>.meta.json` and `<id>.private` (the asides, owner-only). Lines are
//! only ever appended, each in one write, so a kill can tear only the last.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use reigner_core::event::Event;
use reigner_core::files::{read_text, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::meta::{Identity, Meta, VERSION};
use super::{Session, SessionError, next_seq};
use crate::history::{Aside, History};

const PRIVATE_VERSION: u32 = 1;

/// A folder of sessions.
#[derive(Clone, Debug)]
pub struct SessionStore {
    folder: PathBuf,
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
        let id = self.resolve(id_or_prefix.trim())?;
        let mut files = self.files(&id);
        files.identity = files.read_identity()?;
        let Handles { log, private } = files.handles()?;

        let lines = log.read::<Event>()?;
        let mut events = Vec::with_capacity(lines.len());
        let last = lines.len().saturating_sub(1);
        for (index, line) in lines.into_iter().enumerate() {
            match line.value {
                Ok(event) => events.push(event),
                Err(cause) if index == last && !cause.is_data() => {
                    tracing::warn!("{}: the last line was cut short, and is left out", log.path.display());
                    log.truncate(line.start)?;
                }
                Err(cause) => {
                    let (path, cause) = (log.path.clone(), cause.to_string());
                    return Err(SessionError::Damaged { path, line: line.number, cause });
                }
            }
        }

        let mut history = History::default();
        let mut rest = events.iter().peekable();
        for line in private.read::<Private<Aside>>()? {
            // What is torn, or ahead of the log, would otherwise turn up among later events.
            let Some(entry) = line.value.ok().filter(|entry| entry.before <= next_seq(&events)) else {
                private.truncate(line.start)?;
                break;
            };
            while let Some(event) = rest.next_if(|event| event.seq < entry.before) {
                history.apply(event);
            }
            if entry.version == PRIVATE_VERSION {
                history.apply_aside(entry.aside);
            }
        }
        rest.for_each(|event| history.apply(event));
        Ok(Session { id, events, history, files: Some(files), ..Session::unsaved() })
    }

    fn files(&self, id: &str) -> Files {
        Files { folder: self.folder.clone(), id: id.to_owned(), identity: Identity::default(), handles: None }
    }

    fn resolve(&self, prefix: &str) -> Result<String, SessionError> {
        let not_found = || SessionError::NotFound { id: prefix.to_owned(), folder: self.folder.clone() };
        if !is_id(prefix) || !self.folder.exists() {
            return Err(not_found());
        }
        if self.files(prefix).path("jsonl").is_file() {
            return Ok(prefix.to_owned());
        }
        let mut ids = Vec::new();
        for entry in fs::read_dir(&self.folder).map_err(at(&self.folder))? {
            let name = entry.map_err(at(&self.folder))?.file_name();
            let id = name.to_str().and_then(|name| name.strip_suffix(".jsonl"));
            ids.extend(id.filter(|id| is_id(id) && id.starts_with(prefix)).map(str::to_owned));
        }
        if ids.len() > 1 {
            ids.sort();
            return Err(SessionError::Ambiguous { prefix: prefix.to_owned(), ids });
        }
        ids.pop().ok_or_else(not_found)
    }
}

/// An id becomes a file name, so it may not hold a separator or a dot.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// A line of the private file.
#[derive(Deserialize, Serialize)]
struct Private<A> {
    version: u32,
    /// The `seq` of the event that follows it.
    before: u64,
    aside: A,
}

/// The files of one session.
#[derive(Debug)]
pub(super) struct Files {
    folder: PathBuf,
    id: String,
    identity: Identity,
    handles: Option<Handles>,
}

#[derive(Debug)]
struct Handles {
    log: Lines,
    /// Also carries the lock: on Windows a lock on the log would keep readers out.
    private: Lines,
}

impl Files {
    pub fn append(&mut self, event: &Event) -> Result<(), SessionError> {
        self.handles()?.log.append(event.to_json())
    }

    pub fn append_aside(&mut self, before: u64, aside: &Aside) -> Result<(), SessionError> {
        let line = serde_json::json!(Private { version: PRIVATE_VERSION, before, aside }).to_string();
        self.handles()?.private.append(line)
    }

    pub fn write_meta(&mut self, events: &[Event]) -> Result<(), SessionError> {
        let path = self.path("meta.json");
        let text = format!("{:#}\n", serde_json::json!(Meta::new(&self.id, &self.identity, events)));
        write_atomically(&path, text.as_bytes()).map_err(at(&path))
    }

    fn read_identity(&self) -> Result<Identity, SessionError> {
        let path = self.path("meta.json");
        let identity = match read_text(&path).and_then(|text| Ok(serde_json::from_str(&text)?)) {
            Ok(identity) => identity,
            Err(error) => {
                if error.kind() != io::ErrorKind::NotFound {
                    tracing::warn!("{}: {error}; it will be rebuilt from the log", path.display());
                }
                Identity::default()
            }
        };
        match identity.schema_version {
            Some(found) if found != VERSION => Err(SessionError::Version { path, found }),
            _ => Ok(identity),
        }
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.id))
    }

    fn handles(&mut self) -> Result<&mut Handles, SessionError> {
        let handles = match self.handles.take() {
            Some(handles) => handles,
            None => self.lock()?,
        };
        Ok(self.handles.insert(handles))
    }

    fn lock(&self) -> Result<Handles, SessionError> {
        fs::create_dir_all(&self.folder).map_err(at(&self.folder))?;
        let mut owner_only = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut owner_only, 0o600);
        let private = Lines::open(self.path("private"), &mut owner_only)?;
        private.file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => SessionError::Busy { id: self.id.clone() },
            TryLockError::Error(cause) => at(&private.path)(cause),
        })?;
        Ok(Handles { log: Lines::open(self.path("jsonl"), &mut OpenOptions::new())?, private })
    }
}

/// A file of JSON lines, open for appending.
#[derive(Debug)]
struct Lines {
    path: PathBuf,
    file: File,
    /// The last line has no line break, so the next must start with one.
    unterminated: bool,
}

struct Line<T> {
    number: usize,
    /// In bytes.
    start: u64,
    value: serde_json::Result<T>,
}

impl Lines {
    /// Not in append mode, in which Windows cannot truncate. The lock keeps other writers out.
    fn open(path: PathBuf, options: &mut OpenOptions) -> Result<Self, SessionError> {
        let file =
            options.read(true).write(true).create(true).truncate(false).open(&path).map_err(at(&path))?;
        Ok(Self { path, file, unterminated: false })
    }

    /// Every line that is not blank.
    fn read<T: DeserializeOwned>(&mut self) -> Result<Vec<Line<T>>, SessionError> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(at(&self.path))?;
        self.unterminated = bytes.last().is_some_and(|last| *last != b'\n');
        let (mut lines, mut start) = (Vec::new(), 0);
        for (line, number) in bytes.split_inclusive(|byte| *byte == b'\n').zip(1..) {
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            if !json.is_empty() {
                lines.push(Line { number, start, value: serde_json::from_slice(json) });
            }
            start += line.len() as u64;
        }
        Ok(lines)
    }

    /// `length` must be the start of a line.
    fn truncate(&mut self, length: u64) -> Result<(), SessionError> {
        self.unterminated = false;
        self.file.set_len(length).map_err(at(&self.path))
    }

    fn append(&mut self, mut line: String) -> Result<(), SessionError> {
        if self.unterminated {
            line.insert(0, '\n');
        }
        line.push('\n');
        let end = self.file.seek(SeekFrom::End(0)).map_err(at(&self.path))?;
        if let Err(cause) = self.file.write_all(line.as_bytes()) {
            // A full disk must not leave half a line for later ones to follow.
            self.file.set_len(end).ok();
            return Err(at(&self.path)(cause));
        }
        self.unterminated = false;
        Ok(())
    }
}

fn at(path: &Path) -> impl Fn(io::Error) -> SessionError {
    move |cause| SessionError::Io { path: path.to_owned(), cause }
}
