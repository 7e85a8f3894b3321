//! One file to a command: its flags, then what it does.

pub mod analyze;
pub mod ask;
pub mod chat;
pub mod completions;
pub mod eval;
pub mod ingest;
pub mod init;
pub mod inspect;
pub mod knowledge;
pub mod man;
pub mod plugin;
pub mod search;
pub mod serve;
pub mod session;
pub mod status;
pub mod tool;
pub mod version;
