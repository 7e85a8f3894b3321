//! The `access` rules.

use serde::{Deserialize, Serialize};

use super::non_empty;

/// Keeps the documents that match `path` from every user who is in none of `groups`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AccessRule {
    /// A glob over paths below the source folder.
    #[serde(deserialize_with = "non_empty")]
    pub path: String,
    pub groups: Vec<String>,
}
