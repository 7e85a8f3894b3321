//! Answers the requests that a server makes in the middle of a call, and would otherwise wait on for ever.
//!
//! They come on the reply's own stream, or on the session's, which a GET opens.

use std::time::Duration;

use serde_json::Value;
use wasip2::clocks::monotonic_clock::subscribe_duration;
use wasip2::io::poll::{Pollable, poll};

use crate::events::Events;
use crate::http::{Pending, Response};
use crate::reply::Error;
use crate::session::Session;

/// A server drops what it sends before the stream is open, so a call waits for that, but no longer than this.
const OPENING_TIME: Duration = Duration::from_millis(500);
/// A session has one such stream, and the server may need this long to see that the last call has closed its own.
const HANDOVER_TIME: Duration = Duration::from_millis(50);
const CONFLICT: u16 = 409;

pub struct Listener<'a> {
    session: &'a Session,
    stream: Option<Stream>,
}

enum Stream {
    Opening(Pending),
    Open(Response, Events),
}

impl<'a> Listener<'a> {
    /// Without the session's stream.
    pub fn new(session: &'a Session) -> Self {
        Self { session, stream: None }
    }

    /// With the session's stream, if the server offers it and no other call holds it.
    pub fn open(session: &'a Session) -> Self {
        let mut stream = Stream::start(session);
        if matches!(&stream, Some(Stream::Open(response, _)) if response.status == CONFLICT) {
            std::thread::sleep(HANDOVER_TIME);
            stream = Stream::start(session);
        }
        Self { session, stream }
    }

    /// Serves the session's stream until `awaited` is ready, or the stream has ended.
    pub fn serve_until(&mut self, awaited: &Pollable) -> Result<(), Error> {
        while self.stream.as_ref().is_some_and(|stream| is_first(&stream.ready(), awaited)) {
            self.stream = match self.stream.take() {
                Some(Stream::Opening(pending)) => Stream::opened(pending),
                Some(Stream::Open(response, mut events)) if response.is_event_stream() => {
                    let Ok(Some(chunk)) = response.read() else { break };
                    events.push(&chunk).iter().try_for_each(|message| self.hear(message))?;
                    Some(Stream::Open(response, events))
                }
                _ => None,
            };
        }
        Ok(())
    }

    /// A notification has no `id`, and needs no answer.
    pub fn hear(&self, message: &Value) -> Result<(), Error> {
        match message["method"].as_str() {
            Some(method) if !message["id"].is_null() => self.session.answer(method, &message["id"]),
            _ => Ok(()),
        }
    }
}

impl Stream {
    fn start(session: &Session) -> Option<Self> {
        let pending = session.listen()?;
        if is_first(&pending.ready(), &subscribe_duration(OPENING_TIME.as_nanos() as u64)) {
            return Self::opened(pending);
        }
        Some(Self::Opening(pending))
    }

    fn opened(pending: Pending) -> Option<Self> {
        Some(Self::Open(pending.response().ok()?, Events::default()))
    }

    fn ready(&self) -> Pollable {
        match self {
            Self::Opening(pending) => pending.ready(),
            Self::Open(response, _) => response.ready(),
        }
    }
}

/// Waits for either, and tells whether `other` is still not ready.
fn is_first(one: &Pollable, other: &Pollable) -> bool {
    poll(&[one, other]) == [0]
}
