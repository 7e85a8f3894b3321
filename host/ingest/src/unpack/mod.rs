//! Files inside files.
//!
//! A plan needs every child's name and hash, so a new or changed container is unpacked once to list its `contents`, and
//! the bytes are thrown away. The run unpacks it again, with a `cursor`, if any child needs work. Either way only the
//! containers on the way to one child are open, each in a `spool`.

mod contents;
mod cursor;
mod names;
mod spool;

use std::sync::Arc;

use reigner_core::document::{Loader, Source};

pub(crate) use self::contents::{Contents, Member, MemberFile};
pub(crate) use self::cursor::Cursor;
use crate::raw::Location;

/// A file that holds others.
pub(crate) struct Container {
    pub source: Source,
    pub loader: Arc<dyn Loader>,
    pub place: Place,
}

pub(crate) enum Place {
    Outermost(Location),
    Inside(Slot),
}

/// Where a child is in its container.
#[derive(Clone)]
pub(crate) struct Slot {
    pub container: Arc<Container>,
    /// Among all the children that the container's loader hands back.
    pub index: usize,
    /// Of its bytes when the plan was made.
    pub sha256: String,
}
