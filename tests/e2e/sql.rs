//! `query_table`.
