//! A project's storage on PostgreSQL and OpenSearch, shared by several machines. Internal.

pub mod opensearch;
pub mod postgres;
mod runtime;
