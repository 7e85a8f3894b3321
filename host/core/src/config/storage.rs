//! The `storage` block.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::non_empty;

/// Keeps the project on PostgreSQL and OpenSearch. The addresses hold passwords, so only their variables are named.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Storage {
    #[serde(deserialize_with = "non_empty")]
    pub postgres_url_env: String,
    #[serde(deserialize_with = "non_empty")]
    pub opensearch_url_env: String,
    /// How long to wait for one answer from either server.
    #[serde(default = "default_timeout")]
    pub timeout_seconds: NonZeroU64,
}

fn default_timeout() -> NonZeroU64 {
    NonZeroU64::new(20).expect("it is not zero")
}
