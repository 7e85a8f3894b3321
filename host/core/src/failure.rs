//! Why a tool, hook, loader or extractor failed.

/// The `failure` of the plugin interface. The case tells the caller what to do next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The caller's input is wrong; a model may correct it and try again.
    #[error("{0}")]
    InvalidInput(String),
    /// A capability was not granted, or a hook refuses the action.
    #[error("{0}")]
    Denied(String),
    /// Worth retrying unchanged.
    #[error("{0}")]
    Transient(String),
    #[error("{0}")]
    Failed(String),
}

impl Failure {
    /// The case's name, for reports and logs.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::InvalidInput(_) => "invalid_input",
            Self::Denied(_) => "denied",
            Self::Transient(_) => "transient",
            Self::Failed(_) => "failed",
        }
    }
}
