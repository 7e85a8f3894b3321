//! The loop, sessions and the citation checker. Internal.
//!
//! This crate cannot tell a built-in tool from a component, or one vendor's model from another's.

mod agent;
mod cache;
pub mod citations;
mod compaction;
mod control;
mod cut;
mod desk;
mod history;
mod hooks;
mod prompts;
mod round;
mod session;
mod toolbox;

pub use agent::{Agent, Outcome, Parts, Update};
pub use control::Control;
pub use desk::{Desk, Served};
pub use session::{
    Inherited, Recheck, Rewound, SavedSession, Session, SessionError, SessionMeta, SessionStore,
};
pub use toolbox::check_arguments;
