//! The loop, sessions and the citation checker. Internal.
