//! Why a tool, hook, loader or extractor failed.

use serde::{Deserialize, Serialize};

use crate::schema::Violation;

/// The `failure` of the plugin interface. The case tells the caller what to do next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The caller's input is wrong; a model may correct it and try again.
    #[error("{0}")]
    InvalidInput(String),
    /// As `InvalidInput`, where the host knows which part of the input is wrong.
    #[error("{1}")]
    Wrong(Input, String),
    /// A capability was not granted, or a hook refuses the action.
    #[error("{0}")]
    Denied(String),
    /// Worth retrying unchanged.
    #[error("{0}")]
    Transient(String),
    #[error("{0}")]
    Failed(String),
    /// As `Failed`, where the host knows that a model's reply to the plugin broke its schema.
    #[error("{1}")]
    BadReply(Vec<Violation>, String),
}

impl Failure {
    pub fn kind(&self) -> CallFailure {
        match self {
            Self::InvalidInput(_) | Self::Wrong(..) => CallFailure::InvalidInput,
            Self::Denied(_) => CallFailure::Denied,
            Self::Transient(_) => CallFailure::Transient,
            Self::Failed(_) | Self::BadReply(..) => CallFailure::Failed,
        }
    }
}

crate::keywords! {
    /// How a tool call failed: with a [`Failure`], or in one of the three ways that only the loop reports.
    pub enum CallFailure {
        InvalidInput = "invalid_input",
        Denied = "denied",
        Transient = "transient",
        Failed = "failed",
        UnknownTool = "unknown_tool",
        RefusedCitation = "refused_citation",
        NotRun = "not_run",
    }
}

/// The part of a call's input that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// It lacks the required argument of this name.
    MissingArgument(Box<str>),
    /// It has an argument that the tool does not declare.
    UnknownArgument,
    /// An argument, named if that is known, does not fit the tool's schema.
    Argument(Option<Box<str>>),
    Path,
    Section,
    Page,
    /// A citation's `source`.
    Source,
    /// A citation's `quote`.
    Quote,
    /// A citation's `locator`.
    Locator,
}
