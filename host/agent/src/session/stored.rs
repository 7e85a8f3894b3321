//! One session in a [`SessionLog`]: the format of its parts, and how they are read and written.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use reigner_core::event::Event;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::meta::{Identity, SessionMeta, VERSION};
use super::{Part, Session, SessionError, SessionLog, SessionWriter, lines, next_seq};
use crate::history::PrivateEvent;

const PRIVATE_VERSION: u32 = 1;

/// A line of the private file.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct PrivateLine {
    version: u32,
    /// The `seq` of the event that follows it.
    pub before: u64,
    #[serde(rename = "aside", skip_serializing_if = "Option::is_none")]
    event: Option<PrivateEvent>,
    /// On the first line of a fork or an import, so that where it came from outlives its meta file.
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
}

impl PrivateLine {
    pub fn new(before: u64, event: PrivateEvent) -> Self {
        Self { version: PRIVATE_VERSION, before, event: Some(event), identity: None }
    }

    fn to_line(&self) -> String {
        format!("{}\n", json!(self))
    }

    pub fn event(&self) -> Option<&PrivateEvent> {
        self.event.as_ref().filter(|_| self.version == PRIVATE_VERSION)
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
    pub fn parse(place: &str, bytes: &'a [u8]) -> Result<Self, SessionError> {
        let mut log = Self { events: Vec::new(), lines: Vec::new(), torn_at: None };
        for line in lines::parse(bytes) {
            match line.value {
                Ok(event) => {
                    log.events.push(event);
                    log.lines.push((line.number, line.json));
                }
                Err(_) if line.torn => {
                    tracing::warn!("{place}: the last line was cut short, and is left out");
                    log.torn_at = Some(line.start);
                }
                Err(error) => {
                    let cause = lines::cause(&error);
                    return Err(SessionError::Damaged { place: place.to_owned(), line: line.number, cause });
                }
            }
        }
        Ok(log)
    }
}

/// A session's place in a log. Only [`Self::lock`] takes a lock or writes.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub log: Arc<dyn SessionLog>,
    pub id: String,
}

impl Stored {
    pub fn describe(&self, part: Part) -> String {
        self.log.describe(&self.id, part)
    }

    pub fn failure(&self, part: Part) -> impl Fn(io::Error) -> SessionError {
        move |cause| SessionError::Io { place: self.describe(part), cause }
    }

    pub fn not_found(&self) -> SessionError {
        SessionError::NotFound { id: self.id.clone(), place: self.log.to_string() }
    }

    /// The length of its events. `None` if it does not exist.
    pub fn length(&self) -> Result<Option<u64>, SessionError> {
        self.log.length(&self.id).map_err(self.failure(Part::Events))
    }

    pub fn read_events(&self) -> Result<Vec<u8>, SessionError> {
        self.events_from(self.log.read(&self.id, Part::Events))
    }

    /// Makes sense of what the log gave for its events.
    pub fn events_from(&self, read: io::Result<Vec<u8>>) -> Result<Vec<u8>, SessionError> {
        read.map_err(|error| match error.kind() {
            ErrorKind::NotFound => self.not_found(),
            _ => self.failure(Part::Events)(error),
        })
    }

    fn read_optional(&self, part: Part) -> Result<Vec<u8>, SessionError> {
        self.optional_from(part, self.log.read(&self.id, part))
    }

    /// A session can do without its other parts, so a file that cannot be read is only a warning. A server that does
    /// not answer is an error, since it still has the part.
    pub fn optional_from(&self, part: Part, read: io::Result<Vec<u8>>) -> Result<Vec<u8>, SessionError> {
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) if self.log.folder().is_some() => {
                tracing::warn!("{}: {error}; going on from the events alone", self.describe(part));
                Ok(Vec::new())
            }
            other => other.map_err(self.failure(part)),
        }
    }

    /// The saved summary if it is up to date, or else what it should say.
    pub fn meta(&self) -> Result<SessionMeta, SessionError> {
        let length = self.length()?;
        let saved = self.read_optional(Part::Meta)?;
        self.current_meta(&saved, length).map_or_else(|| self.sum_up(&saved, &self.read_events()?), Ok)
    }

    /// The `saved` summary, if it is of events of this `length`.
    pub fn current_meta(&self, saved: &[u8], length: Option<u64>) -> Option<SessionMeta> {
        serde_json::from_slice(saved).ok().filter(|meta: &SessionMeta| {
            Some(meta.log_bytes) == length && meta.session_id == self.id && meta.schema_version == VERSION
        })
    }

    /// What the `saved` summary should say of these `events`.
    pub fn sum_up(&self, saved: &[u8], events: &[u8]) -> Result<SessionMeta, SessionError> {
        Ok(SessionMeta::of(&self.id, &self.identity_in(saved)?, events))
    }

    /// Fails for a format that this release cannot even list.
    pub fn identity(&self) -> Result<Identity, SessionError> {
        self.identity_in(&self.read_optional(Part::Meta)?)
    }

    fn identity_in(&self, meta: &[u8]) -> Result<Identity, SessionError> {
        let saved = serde_json::from_str::<Identity>(&decode(meta)).inspect_err(|error| {
            if !meta.is_empty() {
                tracing::warn!("{}: {error}; it is rebuilt from the log", self.describe(Part::Meta));
            }
        });
        let identity = match saved.ok().filter(|identity| identity.schema_version.is_some()) {
            Some(identity) => identity,
            None => self.private()?.into_iter().next().and_then(|line| line.identity).unwrap_or_default(),
        };
        match identity.schema_version {
            Some(found) if !(1..=VERSION).contains(&found) => Err(self.wrong_version(found)),
            _ => Ok(identity),
        }
    }

    /// Format 1 recorded no questions, so it can be listed but not continued.
    pub fn check_continuable(&self, version: u64) -> Result<(), SessionError> {
        if version == VERSION { Ok(()) } else { Err(self.wrong_version(version)) }
    }

    fn wrong_version(&self, found: u64) -> SessionError {
        SessionError::Version { place: self.describe(Part::Meta), found }
    }

    pub fn private(&self) -> Result<Vec<PrivateLine>, SessionError> {
        Ok(lines::parse(&self.read_optional(Part::Private)?).map_while(|line| line.value.ok()).collect())
    }

    pub fn lock(&self) -> Result<Box<dyn SessionWriter>, SessionError> {
        self.log.lock(&self.id).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => SessionError::Busy { id: self.id.clone() },
            _ => self.failure(Part::Private)(error),
        })
    }

    /// As [`Self::lock`], for a session that must exist. It may have been deleted since it was looked up.
    pub fn lock_existing(&self) -> Result<Box<dyn SessionWriter>, SessionError> {
        let lock = self.lock()?;
        if self.length()?.is_none() {
            lock.delete().map_err(self.failure(Part::Private))?;
            return Err(self.not_found());
        }
        Ok(lock)
    }
}

/// The one writer of a session, which keeps its summary up to date.
#[derive(Debug)]
pub(super) struct Writer {
    stored: Stored,
    lock: Box<dyn SessionWriter>,
    meta: SessionMeta,
}

impl Writer {
    /// Starts a session that has no events yet.
    pub fn create(stored: &Stored) -> Result<Self, SessionError> {
        let meta = SessionMeta::of(&stored.id, &Identity::default(), b"");
        Ok(Self { lock: stored.lock()?, stored: stored.clone(), meta })
    }

    /// Locks a saved session, and cuts off whatever a kill left half written.
    pub fn open(stored: &Stored) -> Result<(Self, Vec<Event>, Vec<PrivateLine>), SessionError> {
        stored.check_continuable(stored.identity()?.schema_version.unwrap_or(VERSION))?;
        let mut lock = stored.lock_existing()?;
        let mut keep = |part: Part, mut bytes: Vec<u8>, end: Option<usize>| {
            if end.is_some() || bytes.last().is_some_and(|last| *last != b'\n') {
                bytes.truncate(end.unwrap_or(bytes.len()));
                bytes.extend(bytes.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
                lock.replace(part, &bytes).map_err(stored.failure(part))?;
            }
            Ok::<_, SessionError>(bytes)
        };
        let bytes = stored.read_events()?;
        let Log { events, torn_at, .. } = Log::parse(&stored.describe(Part::Events), &bytes)?;
        let mut meta = SessionMeta::of(&stored.id, &stored.identity()?, &keep(Part::Events, bytes, torn_at)?);
        meta.imported_events = meta.imported_events.min(events.len());

        let bytes = stored.read_optional(Part::Private)?;
        let mut private = Vec::new();
        // What is torn, or ahead of the events, would otherwise turn up among later ones.
        let end = lines::parse::<PrivateLine>(&bytes).find_map(|line| {
            let Some(entry) = line.value.ok().filter(|entry| entry.before <= next_seq(&events)) else {
                return Some(line.start);
            };
            private.push(entry);
            None
        });
        keep(Part::Private, bytes, end)?;
        Ok((Self { stored: stored.clone(), lock, meta }, events, private))
    }

    /// Writes a whole new session.
    pub fn install(
        stored: &Stored,
        meta: SessionMeta,
        events: &str,
        private: &[PrivateLine],
    ) -> Result<Self, SessionError> {
        let refuse_if_present = || match stored.length()? {
            Some(_) => Err(SessionError::Invalid(format!(
                "session `{}` already exists in {}. Nothing was changed",
                stored.id, stored.log
            ))),
            None => Ok(()),
        };
        // Before the lock, so as to add no file to that session; and after it, in case of a race.
        refuse_if_present()?;
        let lock = stored.lock()?;
        refuse_if_present()?;
        Self::overwrite(stored, lock, meta, events.as_bytes(), private)
    }

    /// Writes every part of a session. The events come last and in one step, so a kill leaves all of them or none.
    pub fn overwrite(
        stored: &Stored,
        lock: Box<dyn SessionWriter>,
        meta: SessionMeta,
        events: &[u8],
        private: &[PrivateLine],
    ) -> Result<Self, SessionError> {
        let first =
            PrivateLine { version: PRIVATE_VERSION, before: 0, event: None, identity: Some(meta.identity()) };
        let private: String = std::iter::once(&first).chain(private).map(PrivateLine::to_line).collect();
        let mut writer = Self { stored: stored.clone(), lock, meta };
        writer.lock.replace(Part::Private, private.as_bytes()).map_err(stored.failure(Part::Private))?;
        writer.write_meta()?;
        writer.lock.replace(Part::Events, events).map_err(stored.failure(Part::Events))?;
        Ok(writer)
    }

    pub fn meta(&self) -> &SessionMeta {
        &self.meta
    }

    pub fn append(&mut self, event: &Event) -> Result<(), SessionError> {
        let line = event.to_json() + "\n";
        self.lock.append(Part::Events, line.as_bytes()).map_err(self.stored.failure(Part::Events))?;
        self.meta.follow(&line);
        Ok(())
    }

    pub fn append_private(&mut self, entry: &PrivateLine) -> Result<(), SessionError> {
        self.lock
            .append(Part::Private, entry.to_line().as_bytes())
            .map_err(self.stored.failure(Part::Private))
    }

    pub fn set_title(&mut self, title: String) -> Result<(), SessionError> {
        self.meta.title = Some(title);
        self.write_meta()
    }

    pub fn write_meta(&mut self) -> Result<(), SessionError> {
        self.lock.replace(Part::Meta, self.meta.to_file().as_bytes()).map_err(self.stored.failure(Part::Meta))
    }
}

impl Session {
    /// Lets a session that was open during an outage start another round, unless it has changed in the log meanwhile.
    pub(crate) fn regain_lock(&mut self) -> Result<(), SessionError> {
        let Some(writer) = self.writer.as_mut().filter(|writer| writer.lock.is_lost()) else { return Ok(()) };
        let stored = &writer.stored;
        let lock = stored.lock()?;
        if stored.length()?.unwrap_or(0) != writer.meta.log_bytes {
            return Err(SessionError::Invalid(format!(
                "session `{}` changed while {} could not be reached. Resume it to go on",
                stored.id, stored.log
            )));
        }
        writer.lock = lock;
        Ok(())
    }
}

/// A meta file may have been saved by an editor, with a byte-order mark.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
