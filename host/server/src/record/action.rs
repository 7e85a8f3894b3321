//! What a line of the record can say.

use std::collections::BTreeSet;

use reigner_core::model::Usage;
use serde::Serialize;
use serde_json::Value;

/// Something that a user did. A document is named by its path below the source folder, and its words are never kept.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Action {
    /// Started a run, by `POST /run` or MCP's `ask`.
    Ask {
        session_id: String,
        question: String,
    },
    /// Started a grid. Each of the `cells` that it will ask counts as a run.
    Grid {
        questions: Vec<String>,
        cells: u64,
    },
    /// Added to a run that was under way.
    Steer {
        session_id: String,
        message: String,
    },
    /// Called a tool over MCP.
    Tool {
        name: String,
        arguments: Value,
    },
    /// Text or pages of these documents reached the user, or a model that worked for them.
    Shown {
        #[serde(skip_serializing_if = "Option::is_none")]
        session_id: Option<String>,
        documents: BTreeSet<String>,
    },
    Upload {
        document: String,
        bytes: u64,
    },
    Remove {
        document: String,
    },
    DeleteSession {
        session_id: String,
    },
    /// One call of a model that has a price.
    ModelCall {
        model: String,
        usage: Usage,
    },
}

impl Action {
    /// How many runs it counts as.
    pub(super) fn runs(&self) -> u64 {
        match self {
            Self::Ask { .. } => 1,
            Self::Grid { cells, .. } => *cells,
            _ => 0,
        }
    }
}
