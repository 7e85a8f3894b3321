//! A conversation: its events, and the history that follows from them.

mod meta;
mod store;

use std::io;
use std::path::PathBuf;

use chrono::{SubsecRound, Utc};
use reigner_core::event::{Details, Event, EventKind, Setup};
use serde_json::json;

use self::store::Files;
pub use self::store::SessionStore;
use crate::cache::Cache;
use crate::history::{Aside, History};

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error("session `{id}` was not found in {}", folder.display())]
    NotFound { id: String, folder: PathBuf },
    #[error("`{prefix}` is ambiguous: it starts {} session ids ({}). Give more of the id", ids.len(), sample(ids))]
    Ambiguous { prefix: String, ids: Vec<String> },
    #[error("session `{id}` is in use by another run. Wait for that to finish, or start a new session")]
    Busy { id: String },
    #[error("{}:{line}: the session is damaged: {cause}. Mend or remove that line", path.display())]
    Damaged { path: PathBuf, line: usize, cause: String },
    #[error("{}: the session is in format {found}, and this release continues only format {}. Start a new session",
        path.display(), meta::VERSION)]
    Version { path: PathBuf, found: u64 },
    #[error("{}: cannot read or write the session: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

fn sample(ids: &[String]) -> String {
    let more = if ids.len() > 3 { ", …" } else { "" };
    format!("{}{more}", ids[..ids.len().min(3)].join(", "))
}

/// A saved session is locked against other writers until it is dropped.
#[derive(Debug)]
pub struct Session {
    id: String,
    events: Vec<Event>,
    history: History,
    files: Option<Files>,
    pub(crate) cache: Cache,
}

impl Session {
    /// A session that lives only in memory.
    pub fn unsaved() -> Self {
        let id = uuid::Uuid::new_v4().simple().to_string();
        Self { id, events: Vec::new(), history: History::default(), files: None, cache: Cache::default() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn rounds(&self) -> usize {
        rounds(&self.events)
    }

    /// What the latest round ran with.
    pub(crate) fn setup(&self) -> Option<&Setup> {
        setup(&self.events)
    }

    /// The event that would come next.
    pub(crate) fn stamp(&self, turn: u32, kind: EventKind, details: Details) -> Event {
        let ts = Utc::now().trunc_subsecs(6);
        Event { seq: next_seq(&self.events), session_id: self.id.clone(), turn, ts, kind, details }
    }

    pub(crate) fn append(&mut self, event: Event) -> Result<&Event, SessionError> {
        if let Some(files) = &mut self.files {
            files.append(&event)?;
        }
        let changes_meta = self.events.is_empty() || ends_round(&event.kind);
        self.history.apply(&event);
        self.events.push(event);
        if let Some(files) = self.files.as_mut().filter(|_| changes_meta) {
            files.write_meta(&self.events)?;
        }
        Ok(&self.events[self.events.len() - 1])
    }

    pub(crate) fn append_aside(&mut self, aside: Aside) -> Result<(), SessionError> {
        if let Some(files) = &mut self.files {
            files.append_aside(next_seq(&self.events), &aside)?;
        }
        self.history.apply_aside(aside);
        Ok(())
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
            let details = Details { failure: Some("not_run".to_owned()), ..Details::default() };
            self.append(self.stamp(turn, kind, details))?;
        }
        let error = "interrupted: the run ended before it could answer".to_owned();
        self.append(self.stamp(
            turn,
            EventKind::Error { error, recoverable: true },
            self.history.spent().details(),
        ))?;
        Ok(())
    }
}

fn next_seq(events: &[Event]) -> u64 {
    events.last().map_or(0, |last| last.seq.saturating_add(1))
}

fn rounds(events: &[Event]) -> usize {
    events.iter().filter(|event| matches!(event.kind, EventKind::UserQuery { .. })).count()
}

fn setup(events: &[Event]) -> Option<&Setup> {
    events.iter().rev().find_map(|event| event.details.setup.as_deref())
}

fn ends_round(kind: &EventKind) -> bool {
    matches!(kind, EventKind::FinalAnswer { .. } | EventKind::Error { .. } | EventKind::Clarification { .. })
}
