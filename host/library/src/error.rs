//! What can go wrong in a library.

use std::io;
use std::path::{Path, PathBuf};

use reigner_core::{Failure, Input};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another ingest is writing to the library at {0}. Wait for it to finish, then try again")]
    Locked(String),
    /// A server that keeps the library is down, slow or refusing. The message names it.
    #[error("{0}")]
    Unavailable(String),
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    /// An identifier or an artifact's name that cannot be stored.
    #[error("{0}")]
    Name(String),
    /// A query, path or filter that the caller can correct.
    #[error("{0}")]
    Input(String),
    /// A path, section or page that the library does not have.
    #[error("{1}")]
    Missing(Input, String),
    #[error("{path} cannot be read: {cause}. `reigner ingest` loads it again, at no cost")]
    Damaged { path: String, cause: String },
    #[error(
        "{path} cannot be read: {cause}. Mend it, as after a conflict in git, or delete it to have its document \
         extracted again"
    )]
    Manifest { path: String, cause: String },
    #[error("{path} cannot be read: {cause}")]
    Later { path: String, cause: String },
    #[error("hybrid search has no embeddings: {0}")]
    Embedding(String),
    #[error("the search index at {} cannot be used: {cause}. Delete that folder to have it rebuilt", path.display())]
    Index { path: PathBuf, cause: String },
}

impl Error {
    /// For `map_err`: says what was being done to which file.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    /// Turns a damaged or missing file into `None`, for callers that can do without it. An outage is still an error.
    pub fn or_none<T>(result: Result<T, Self>) -> Result<Option<T>, Self> {
        match result {
            Err(error @ Self::Unavailable(_)) => Err(error),
            other => Ok(other.ok()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Name(message) | Error::Input(message) => Self::InvalidInput(message),
            Error::Missing(input, message) => Self::Wrong(input, message),
            Error::Locked(_) | Error::Unavailable(_) => Self::Transient(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}
