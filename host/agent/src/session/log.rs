//! Where sessions are kept. A log stores bytes, and knows nothing of their format.

use std::fmt::{Debug, Display};
use std::io;
use std::path::Path;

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

/// A store of sessions, which displays as its address. Only their owner may read them.
///
/// Reading takes no lock and changes nothing. It may see a last line that is still being written.
pub trait SessionLog: Debug + Display + Send + Sync {
    /// The id of every session, in any order.
    fn ids(&self) -> io::Result<Vec<String>>;

    /// The length of a session's events, in bytes. `None` if there is no such session.
    fn length(&self, id: &str) -> io::Result<Option<u64>>;

    /// Fails with `NotFound` if the part does not exist.
    fn read(&self, id: &str, part: Part) -> io::Result<Vec<u8>>;

    /// The one writer of a session, which need not exist yet. Fails with `WouldBlock` while any process has another.
    fn lock(&self, id: &str) -> io::Result<Box<dyn SessionWriter>>;

    /// Where a part is, for messages.
    fn describe(&self, id: &str, part: Part) -> String;

    /// The local folder that it uses, if any.
    fn folder(&self) -> Option<&Path>;
}

/// Holds a session's lock until it is dropped.
pub trait SessionWriter: Debug + Send + Sync {
    /// Adds a line, which ends in a line break. A failure adds nothing, but a kill may leave the start of it.
    fn append(&mut self, part: Part, line: &[u8]) -> io::Result<()>;

    /// Replaces a part. For `Events` and `Meta`, a reader or a kill sees all of the old or all of the new.
    fn replace(&mut self, part: Part, content: &[u8]) -> io::Result<()>;

    /// Removes every part.
    fn delete(self: Box<Self>) -> io::Result<()>;
}
