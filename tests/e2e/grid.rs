//! `reigner grid`.
