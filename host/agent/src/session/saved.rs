//! A session read at one moment, and the forks made from it.

use chrono::{SubsecRound, Utc};
use reigner_core::event::{Details, Event, EventKind, ascii_json};
use reigner_core::tool::Profile;
use serde_json::Value;

use super::meta::{Identity, Inherited};
use super::stored::{Log, PrivateLine, Stored, Writer};
use super::{Part, Session, SessionError, SessionMeta, new_id, next_seq, setup};

/// A session as it was when it was read. It holds no lock.
#[derive(Debug)]
pub struct SavedSession {
    meta: SessionMeta,
    events: Vec<Event>,
    /// Each event as it was written, with any fields that this release does not know.
    lines: Vec<Vec<u8>>,
    /// `None` if it lives only in memory.
    stored: Option<Stored>,
    /// `None` until a fork or a check needs them.
    private: Option<Vec<PrivateLine>>,
}

/// A fork that stops just before a round, and what that round was asked with.
#[derive(Debug)]
pub struct Rewound {
    pub child: Session,
    pub question: String,
    pub profile: Profile,
}

impl SavedSession {
    pub(super) fn read(stored: Stored) -> Result<Self, SessionError> {
        let identity = stored.identity()?;
        let bytes = stored.read_events()?;
        let Log { events, lines, .. } = Log::parse(&stored.describe(Part::Events), &bytes)?;
        let lines = lines.into_iter().map(|(_, json)| json.to_vec()).collect();
        let meta = SessionMeta::of(&stored.id, &identity, &bytes);
        Ok(Self { meta, events, lines, stored: Some(stored), private: None })
    }

    pub(super) fn of(session: &Session) -> Result<Self, SessionError> {
        let private = Some(session.private.clone());
        if let (Some(stored), Some(_)) = (&session.stored, &session.writer) {
            return Ok(Self { private, ..Self::read(stored.clone())? });
        }
        let lines: Vec<_> = session.events.iter().map(|event| event.to_json().into_bytes()).collect();
        let identity = Identity { imported_events: session.imported_events, ..Identity::default() };
        let meta = SessionMeta::of(&session.id, &identity, &lines.join(&b'\n'));
        Ok(Self { meta, events: session.events.clone(), lines, stored: session.stored.clone(), private })
    }

    /// Its summary.
    pub fn meta(&self) -> &SessionMeta {
        &self.meta
    }

    /// Everything that has happened in it.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Each event's JSON as it was written, with any fields that this release does not know.
    #[doc(hidden)]
    pub fn lines(&self) -> &[Vec<u8>] {
        &self.lines
    }

    /// The events of each round, starting with its `user_query`.
    pub fn rounds(&self) -> impl Iterator<Item = &[Event]> {
        self.events.chunk_by(|_, next| !next.starts_round()).filter(|round| round[0].starts_round())
    }

    /// Leaves out the round that starts at event `start`, and all later ones. Only that round's question stays, with
    /// `notice` as its error. What is stored does not change.
    #[doc(hidden)]
    pub fn withhold(&mut self, start: usize, notice: &str) {
        let question = self.events.drain(start..).next().filter(Event::starts_round);
        self.lines.truncate(start);
        let Some(mut question) = question else { return };
        question.details = Details::default();
        let mut error = question.clone();
        error.seq += 1;
        error.kind = EventKind::Error { error: notice.to_owned(), recoverable: false };
        for event in [question, error] {
            self.lines.push(event.to_json().into_bytes());
            self.events.push(event);
        }
    }

    /// A new session with rounds 1 to `last`, or with all of them.
    #[doc(hidden)]
    pub fn fork(&self, last: Option<u32>) -> Result<Session, SessionError> {
        self.branch(match last {
            Some(_) => self.round(last)?.1,
            None => self.events.len(),
        })
    }

    /// A new session with the rounds before `round`, which is by default the last.
    #[doc(hidden)]
    pub fn rewind(&self, round: Option<u32>) -> Result<Rewound, SessionError> {
        let (start, _, question) = self.round(round)?;
        if question.trim().is_empty() {
            return Err(SessionError::Invalid("that round's question is empty; choose another".to_owned()));
        }
        let profile = setup(&self.events[..=start]).map_or(Profile::Full, |setup| setup.profile);
        Ok(Rewound { child: self.branch(start)?, question: question.to_owned(), profile })
    }

    /// Where a round starts and ends among the events, and its question.
    fn round(&self, number: Option<u32>) -> Result<(usize, usize, &str), SessionError> {
        let questions = self.events.iter().enumerate().filter_map(|(index, event)| match &event.kind {
            EventKind::UserQuery { query } => Some((index, query.as_str())),
            _ => None,
        });
        let rounds: Vec<_> = questions.collect();
        let id = &self.meta.session_id;
        let number = number.map_or(rounds.len(), |number| number as usize);
        let Some(&(start, question)) = number.checked_sub(1).and_then(|index| rounds.get(index)) else {
            return Err(SessionError::Invalid(match rounds.len() {
                0 => format!("session `{id}` has no rounds"),
                count => format!("session `{id}` has no round {number}. Give a round from 1 to {count}"),
            }));
        };
        Ok((start, rounds.get(number).map_or(self.events.len(), |next| next.0), question))
    }

    pub(super) fn private(&self) -> Result<Vec<PrivateLine>, SessionError> {
        match (&self.private, &self.stored) {
            (None, Some(stored)) => stored.private(),
            (private, _) => Ok(private.clone().unwrap_or_default()),
        }
    }

    fn branch(&self, kept: usize) -> Result<Session, SessionError> {
        self.stored.iter().try_for_each(|stored| stored.check_continuable(self.meta.schema_version))?;
        let id = new_id();
        let log: String = self.lines[..kept].iter().map(|line| relabel(line, &id) + "\n").collect();
        let mut events = self.events[..kept].to_vec();
        events.iter_mut().for_each(|event| event.session_id.clone_from(&id));
        let mut private = self.private()?;
        private.retain(|entry| entry.event().is_some() && entry.before <= next_seq(&events));

        let identity = Identity {
            parent_id: Some(self.meta.session_id.clone()),
            title: self.meta.title.clone(),
            created: Some(Utc::now().trunc_subsecs(6)),
            imported_events: self.meta.imported_events.min(kept),
            ..Identity::default()
        };
        let mut meta = SessionMeta::of(&id, &identity, log.as_bytes());
        meta.inherited =
            Some(Inherited { round_count: meta.round_count, usage: meta.usage, cost_usd: meta.cost_usd });
        let saved = self.stored.as_ref().map(|parent| {
            let stored = Stored { log: parent.log.clone(), id };
            Writer::install(&stored, meta.clone(), &log, &private).map(|writer| (stored, writer))
        });
        let saved = saved.transpose()?;
        Ok(Session::restore(meta, events, private, saved))
    }
}

/// An event's line under another session's id. It is all ASCII, as [`Event::to_json`] is.
pub(super) fn relabel(line: &[u8], id: &str) -> String {
    let Ok(Value::Object(mut fields)) = serde_json::from_slice(line) else {
        unreachable!("the line was read as an event")
    };
    fields.insert("session_id".to_owned(), id.into());
    ascii_json(fields)
}
