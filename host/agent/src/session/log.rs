//! Where sessions are kept. A log stores bytes, and knows nothing of their format.

use std::fmt::{Debug, Display};
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::SessionError;
use crate::{Delivery, Signal};

/// A session exists if its `Events` do. The other parts may be missing or out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Lines of JSON.
    Events,
    /// Lines of JSON that are never exported or served.
    Private,
    /// One JSON document that sums up the events.
    Meta,
}

/// Takes a signal for the session with this id. It must not block.
pub type SignalReceiver = Box<dyn Fn(&str, Signal) -> Delivery + Send + Sync>;

/// A store of sessions, which displays as its address. Only their owner may read them.
///
/// Reading takes no lock and changes nothing. It may see a last line that is still being written.
///
/// A log on a server fails with `NotConnected` or `TimedOut` while that is down or slow, in a message that names it.
pub trait SessionLog: Debug + Display + Send + Sync {
    /// The id of every session, in any order.
    fn ids(&self) -> io::Result<Vec<String>>;

    /// The length of a session's events, in bytes. `None` if there is no such session.
    fn length(&self, id: &str) -> io::Result<Option<u64>>;

    /// Fails with `NotFound` if the part does not exist.
    fn read(&self, id: &str, part: Part) -> io::Result<Vec<u8>>;

    /// [`Self::length`] for each of `ids`. A log on a server makes one trip of it.
    fn lengths(&self, ids: &[String]) -> io::Result<Vec<io::Result<Option<u64>>>> {
        Ok(ids.par_iter().map(|id| self.length(id)).collect())
    }

    /// [`Self::read`] for each of `ids`. A log on a server makes one trip of it.
    fn read_each(&self, ids: &[String], part: Part) -> io::Result<Vec<io::Result<Vec<u8>>>> {
        Ok(ids.par_iter().map(|id| self.read(id, part)).collect())
    }

    /// The one writer of a session, which need not exist yet. Fails with `WouldBlock` while any process has another.
    fn lock(&self, id: &str) -> io::Result<Box<dyn SessionWriter>>;

    /// Hands `signal` to the receiver of the process that has this session's lock, and returns its answer. A log that
    /// serves one machine carries no signals.
    fn signal(&self, _id: &str, _signal: &Signal) -> io::Result<Delivery> {
        Ok(Delivery::NotRunning)
    }

    /// Sets this process's receiver, once.
    fn on_signal(&self, _receiver: SignalReceiver) {}

    /// Where a part is, for messages.
    fn describe(&self, id: &str, part: Part) -> String;

    /// The local folder that it uses, if any.
    fn folder(&self) -> Option<&Path>;
}

/// Holds a session's lock until it is dropped.
pub trait SessionWriter: Debug + Send + Sync {
    /// Adds a line, which ends in a line break. A failure adds none of it or all, but a kill may leave its start.
    fn append(&mut self, part: Part, line: &[u8]) -> io::Result<()>;

    /// Replaces a part. For `Events` and `Meta`, a reader or a kill sees all of the old or all of the new.
    fn replace(&mut self, part: Part, content: &[u8]) -> io::Result<()>;

    /// Removes every part.
    fn delete(self: Box<Self>) -> io::Result<()>;

    /// Whether the lock went with the connection that held it. Every write then fails.
    fn is_lost(&self) -> bool {
        false
    }
}

impl SessionError {
    /// The failure of the log's server, if this is one. It says nothing of the session.
    pub fn outage(&self) -> Option<&io::Error> {
        match self {
            Self::Io { cause, .. } if is_outage(cause) => Some(cause),
            _ => None,
        }
    }
}

fn is_outage(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotConnected | io::ErrorKind::TimedOut)
}
