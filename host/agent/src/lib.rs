//! The loop, sessions and the citation checker. Internal.

pub mod citations;
