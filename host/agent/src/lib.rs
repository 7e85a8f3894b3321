//! The loop and its sessions. Internal.
//!
//! This crate cannot tell a built-in tool from a component, or one vendor's model from another's.

mod agent;
mod align;
mod cache;
mod compaction;
mod control;
mod cut;
mod history;
mod hooks;
mod prompts;
mod round;
mod session;
mod sources;
mod surroundings;
mod tool_session;
mod toolbox;
mod windows;
mod writes;

pub use agent::{Agent, Outcome, Parts, Update};
pub use control::{Control, Delivery, Signal};
pub use session::{
    Annotator, ForgetReport, ForgottenDocument, Inherited, Part, Recheck, Rewound, SavedSession, Session,
    SessionError, SessionLog, SessionMeta, SessionStore, SessionWriter, SignalReceiver,
};
pub use surroundings::{CitedDocument, ExcerptRow, SourceStatus, Surroundings, TableExcerpt};
pub use tool_session::{ToolOutcome, ToolSession};
pub use toolbox::check_arguments;
