//! A conversation: its events, and the history that follows from them.

mod erase;
mod files;
mod forget;
mod lines;
mod log;
mod meta;
mod saved;
mod search;
mod store;
mod stored;
mod transfer;
mod trust;
mod vocabulary;

use std::fmt::Debug;
use std::io;

use reigner_checker::Masks;
use reigner_core::CallFailure;
use reigner_core::event::{Briefing, Details, ErrorCause, Event, EventKind, Setup};
use serde_json::json;

pub use self::forget::{ForgetReport, ForgottenDocument};
pub use self::log::{Part, SessionLog, SessionWriter, SignalReceiver};
pub use self::meta::{Inherited, SessionMeta};
pub use self::saved::{Rewound, SavedSession};
pub use self::store::SessionStore;
use self::stored::{PrivateLine, Stored, Writer};
pub use self::trust::Recheck;
use crate::cache::Cache;
use crate::history::{History, PrivateEvent};

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error("session `{id}` was not found in {place}")]
    NotFound { id: String, place: String },
    #[error("`{prefix}` is ambiguous: it starts {} session ids ({}). Give more of the id", ids.len(), sample(ids))]
    Ambiguous { prefix: String, ids: Vec<String> },
    #[error("session `{id}` is in use by another run. Wait for that to finish, or start a new session")]
    Busy { id: String },
    #[error("{place}:{line}: the session is damaged: {cause}. Mend or remove that line")]
    Damaged { place: String, line: usize, cause: String },
    #[error(
        "{place}: the session is in format {found}, and this release continues only format {}. Start a new session",
        meta::VERSION
    )]
    Version { place: String, found: u64 },
    #[error("{place}: cannot read or write the session: {cause}")]
    Io { place: String, cause: io::Error },
    /// A round that does not exist, or a file that cannot be imported or exported to.
    #[error("{0}")]
    Invalid(String),
}

fn sample(ids: &[String]) -> String {
    let more = if ids.len() > 3 { ", …" } else { "" };
    format!("{}{more}", ids[..ids.len().min(3)].join(", "))
}

/// Adds to each of a session's events before it is saved or shown.
pub trait Annotator: Debug + Send + Sync {
    /// If this fails, the event is neither saved nor shown.
    fn annotate(&self, earlier: &[Event], event: &mut Event) -> io::Result<()>;
}

/// A saved session is locked against other writers until it is dropped.
#[derive(Debug)]
pub struct Session {
    id: String,
    events: Vec<Event>,
    private: Vec<PrivateLine>,
    history: History,
    /// How many of the first events came from elsewhere.
    imported_events: usize,
    /// `None` if it lives only in memory.
    stored: Option<Stored>,
    /// `None` until there is something to write.
    writer: Option<Writer>,
    annotator: Option<Box<dyn Annotator>>,
    pub(crate) cache: Cache,
    pub(crate) masks: Masks,
    /// The project's knowledge that its next rounds add to the system prompt.
    pub(crate) briefing: Option<Briefing>,
}

impl Session {
    /// A session that lives only in memory.
    pub fn unsaved() -> Self {
        Self {
            id: new_id(),
            events: Vec::new(),
            private: Vec::new(),
            history: History::default(),
            imported_events: 0,
            stored: None,
            writer: None,
            annotator: None,
            cache: Cache::default(),
            masks: Masks::default(),
            briefing: None,
        }
    }

    fn restore(
        meta: SessionMeta,
        events: Vec<Event>,
        private: Vec<PrivateLine>,
        saved: Option<(Stored, Writer)>,
    ) -> Self {
        let mut history = History::default();
        let mut rest = events.iter().peekable();
        for entry in &private {
            while let Some(event) = rest.next_if(|event| event.seq < entry.before) {
                history.apply(event);
            }
            if let Some(event) = entry.event() {
                history.apply_private(event.clone());
            }
        }
        rest.for_each(|event| history.apply(event));
        let (stored, writer) = saved.unzip();
        Self {
            id: meta.session_id,
            events,
            private,
            history,
            imported_events: meta.imported_events,
            stored,
            writer,
            ..Self::unsaved()
        }
    }

    /// The session as it is now, to fork from.
    pub fn snapshot(&self) -> Result<SavedSession, SessionError> {
        SavedSession::of(self)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Sets what the agent is told of the project's knowledge from now on.
    pub fn brief(&mut self, briefing: Option<Briefing>) {
        self.briefing = briefing;
    }

    /// Has `annotator` see each event from now on.
    pub fn annotate_with(&mut self, annotator: Box<dyn Annotator>) {
        self.annotator = Some(annotator);
    }

    /// What the latest round ran with, unless that was imported: a stranger's log must not write a prompt.
    pub fn own_setup(&self) -> Option<&Setup> {
        setup(&self.events[self.imported_events.min(self.events.len())..])
    }

    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn rounds(&self) -> usize {
        rounds(&self.events)
    }

    /// The event that would come next.
    pub(crate) fn stamp(&self, turn: u32, kind: EventKind, details: Details) -> Event {
        Event::new(next_seq(&self.events), self.id.clone(), turn, kind, details)
    }

    pub(crate) fn append(&mut self, mut event: Event) -> Result<&Event, SessionError> {
        if let Some(annotator) = &self.annotator {
            let failure = |cause| SessionError::Io { place: self.id.clone(), cause };
            annotator.annotate(&self.events, &mut event).map_err(failure)?;
        }
        if let Some(writer) = self.writer()? {
            writer.append(&event)?;
        }
        let changes_meta = self.events.is_empty() || ends_round(&event.kind);
        self.history.apply(&event);
        self.events.push(event);
        if let Some(writer) = self.writer.as_mut().filter(|_| changes_meta) {
            writer.write_meta()?;
        }
        Ok(&self.events[self.events.len() - 1])
    }

    pub(crate) fn append_private(&mut self, event: PrivateEvent) -> Result<(), SessionError> {
        let entry = PrivateLine::new(next_seq(&self.events), event.clone());
        if let Some(writer) = self.writer()? {
            writer.append_private(&entry)?;
        }
        self.private.push(entry);
        self.history.apply_private(event);
        Ok(())
    }

    fn writer(&mut self) -> Result<Option<&mut Writer>, SessionError> {
        if let (Some(stored), None) = (&self.stored, &self.writer) {
            self.writer = Some(Writer::create(stored)?);
        }
        Ok(self.writer.as_mut())
    }

    /// If the last round was killed or dropped, gives its open calls a result and ends it with an error.
    pub(crate) fn close_unfinished_round(&mut self) -> Result<(), SessionError> {
        let since_end =
            self.events.iter().rposition(|event| ends_round(&event.kind)).map_or(0, |last| last + 1);
        let unfinished = &self.events[since_end..];
        let Some(turn) = unfinished.last().filter(|_| rounds(unfinished) > 0).map(|event| event.turn) else {
            return Ok(());
        };
        let mut open = Vec::new();
        for event in unfinished {
            match &event.kind {
                EventKind::UserQuery { .. } => open.clear(),
                EventKind::ToolCall { call_id, .. } => open.push(call_id.clone()),
                EventKind::ToolResult { call_id, .. } => open.retain(|id| id != call_id),
                _ => {}
            }
        }
        for call_id in open {
            let result =
                json!({ "error": "the run was interrupted; this call may or may not have taken effect" });
            let kind = EventKind::ToolResult { call_id, result, truncated: false, cached: false };
            let details = Details { failure: Some(CallFailure::NotRun.to_string()), ..Details::default() };
            self.append(self.stamp(turn, kind, details))?;
        }
        let error = format!("{}: the run ended before it could answer", ErrorCause::Interrupted);
        self.append(self.stamp(
            turn,
            EventKind::Error { error, recoverable: true },
            self.history.spent().details(),
        ))?;
        Ok(())
    }
}

pub(crate) fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

fn next_seq(events: &[Event]) -> u64 {
    events.last().map_or(0, |last| last.seq.saturating_add(1))
}

pub(crate) fn rounds(events: &[Event]) -> usize {
    events.iter().filter(|event| event.starts_round()).count()
}

fn setup(events: &[Event]) -> Option<&Setup> {
    events.iter().rev().find_map(|event| event.details.setup.as_deref())
}

fn ends_round(kind: &EventKind) -> bool {
    matches!(kind, EventKind::FinalAnswer { .. } | EventKind::Error { .. } | EventKind::Clarification { .. })
}
