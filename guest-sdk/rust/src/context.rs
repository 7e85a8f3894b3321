//! Where in a conversation a call is made.

use std::cell::RefCell;

use serde::Deserialize;

/// Where in a conversation a tool or a hook was called.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Context {
    /// The session's id.
    pub session_id: String,
    /// The question, from 1.
    pub round: u32,
    /// The model call within the round, from 0.
    pub turn: u32,
}

thread_local! {
    pub(crate) static CURRENT: RefCell<Context> = RefCell::default();
}

/// The context of this call. It is empty in a skill, a loader, an extractor and a native test.
pub fn context() -> Context {
    CURRENT.with_borrow(Clone::clone)
}
