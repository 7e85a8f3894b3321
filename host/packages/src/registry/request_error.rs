//! Sorts the ways in which a request fails by what the user can do about each.

use std::error::Error as StdError;

use oci_client::errors::{OciEnvelope, OciErrorCode};
use reqwest::StatusCode;
use tokio::time::error::Elapsed;

use crate::auth::Logins;
use crate::error::excerpt;
use crate::{Error, Reference};

/// An [`Error`] that does not yet name its reference.
pub enum RequestError {
    Missing,
    Refused,
    /// The registry is busy or down, so its answer says nothing about the package or the login.
    Unavailable(String),
    /// The registry does not do what was asked, with any login.
    Rejected(String),
    /// The answer has more bytes than this.
    TooLarge(u64),
    Unreachable(String),
    Interrupted(String),
    Failed(String),
}

impl RequestError {
    /// For an answer whose status is not a success.
    pub fn of(status: StatusCode, body: &[u8]) -> Self {
        let errors = serde_json::from_slice::<OciEnvelope>(body).map(|it| it.errors).unwrap_or_default();
        let messages: Vec<_> = errors.iter().map(|error| error.message.as_str()).collect();
        let words =
            if errors.is_empty() { String::from_utf8_lossy(body) } else { messages.join("; ").into() };
        let cause = excerpt(&format!("HTTP {} {words}", status.as_u16()));
        match (status, errors.first().map(|error| &error.code)) {
            _ if is_transient(status) => Self::Unavailable(cause),
            (_, Some(OciErrorCode::Toomanyrequests)) => Self::Unavailable(cause),
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => Self::Refused,
            (StatusCode::NOT_FOUND, _) => Self::Missing,
            (_, Some(OciErrorCode::Unauthorized | OciErrorCode::Denied)) => Self::Refused,
            (
                _,
                Some(OciErrorCode::ManifestUnknown | OciErrorCode::NameUnknown | OciErrorCode::BlobUnknown),
            ) => Self::Missing,
            _ => Self::Rejected(cause),
        }
    }

    pub fn explain(self, at: &Reference, logins: &Logins) -> Error {
        let reference = at.to_string();
        match self {
            Self::Refused => logins.refusal(at),
            Self::Missing => Error::Missing { reference },
            Self::Unavailable(cause) => Error::Unavailable { reference, cause },
            Self::Unreachable(cause) => Error::Unreachable { reference, cause },
            Self::Interrupted(cause) => Error::Interrupted { reference, cause },
            Self::Rejected(cause) | Self::Failed(cause) => Error::Registry { reference, cause },
            Self::TooLarge(bytes) => {
                Error::Registry { reference, cause: format!("it sent an answer of over {} KB", bytes >> 10) }
            }
        }
    }
}

/// Whether the same request may work later.
pub fn is_transient(status: StatusCode) -> bool {
    matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
        || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
}

impl From<reqwest::Error> for RequestError {
    fn from(error: reqwest::Error) -> Self {
        let is_partway = error.is_body() || error.is_decode();
        // Without the URL, which may be a signed one.
        let cause = root_cause(&error.without_url());
        if is_partway { Self::Interrupted(cause) } else { Self::Unreachable(cause) }
    }
}

impl From<url::ParseError> for RequestError {
    fn from(error: url::ParseError) -> Self {
        Self::Failed(format!("it has or gave a malformed address ({error})"))
    }
}

impl From<Elapsed> for RequestError {
    fn from(_: Elapsed) -> Self {
        Self::Unreachable("it timed out".to_owned())
    }
}

fn root_cause(error: &dyn StdError) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    excerpt(&causes.last().unwrap_or(error).to_string())
}
