//! What can go wrong.

use reigner_agent::SessionError;
use reigner_core::config::ConfigError;

/// Why something could not be done. Each message names the file or plugin, the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in the project or the request, found before any model was called.
    #[error("{0}")]
    Usage(String),
    /// The work itself failed.
    #[error("{0}")]
    Failed(String),
    /// A server that stores the project is down or slow. The same call may work later.
    #[error("{0}")]
    Unavailable(String),
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<reigner_library::Error> for Error {
    fn from(error: reigner_library::Error) -> Self {
        match error {
            reigner_library::Error::Unavailable(message) => Self::Unavailable(message),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<reigner_ingest::PlanError> for Error {
    fn from(error: reigner_ingest::PlanError) -> Self {
        match error {
            reigner_ingest::PlanError::Config(error) => error.into(),
            reigner_ingest::PlanError::Library(error) => error.into(),
        }
    }
}

impl From<reigner_packages::Error> for Error {
    fn from(error: reigner_packages::Error) -> Self {
        match error {
            reigner_packages::Error::Invalid(message) => Self::Usage(message),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<reigner_supply::Error> for Error {
    fn from(error: reigner_supply::Error) -> Self {
        match error {
            reigner_supply::Error::Config(error) => error.into(),
            reigner_supply::Error::Packages(error) => error.into(),
            reigner_supply::Error::Failed(message) => Self::Failed(message),
        }
    }
}

impl From<SessionError> for Error {
    fn from(error: SessionError) -> Self {
        if let Some(cause) = error.outage() {
            return Self::Unavailable(cause.to_string());
        }
        match error {
            SessionError::NotFound { .. } | SessionError::Ambiguous { .. } | SessionError::Invalid(_) => {
                Self::Usage(error.to_string())
            }
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl Error {
    /// An [`Error::Failed`] that names the file.
    pub fn io(path: &std::path::Path, cause: std::io::Error) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }
}
