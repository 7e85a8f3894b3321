//! Sorts the ways in which a request fails by what the user can do about each.

use std::error::Error as StdError;

use oci_client::errors::{DigestError, OciDistributionError, OciEnvelope, OciErrorCode};
use tokio::time::error::Elapsed;

use crate::error::excerpt;

/// An [`crate::Error`] that does not yet name its reference.
pub enum RequestError {
    Missing,
    Refused,
    Altered,
    Unreachable(String),
    Interrupted(String),
    Failed(String),
}

impl From<OciDistributionError> for RequestError {
    fn from(error: OciDistributionError) -> Self {
        use OciDistributionError as Oci;
        match error {
            Oci::AuthenticationFailure(_) | Oci::UnauthorizedError { .. } => Self::Refused,
            Oci::ServerError { code: 401 | 403, .. } => Self::Refused,
            Oci::ServerError { code: 404, .. } | Oci::ImageManifestNotFoundError(_) => Self::Missing,
            Oci::ServerError { code, message, .. } => {
                let words = serde_json::from_str(&message).map_or(message, |envelope| messages(&envelope));
                Self::Failed(excerpt(&format!("HTTP {code} {words}")))
            }
            Oci::RegistryError { envelope, .. } => match envelope.errors.first().map(|error| &error.code) {
                Some(OciErrorCode::Unauthorized | OciErrorCode::Denied) => Self::Refused,
                Some(OciErrorCode::Other(code)) if code == "FORBIDDEN" => Self::Refused,
                Some(
                    OciErrorCode::ManifestUnknown
                    | OciErrorCode::NameUnknown
                    | OciErrorCode::BlobUnknown
                    | OciErrorCode::NotFound,
                ) => Self::Missing,
                _ => Self::Failed(excerpt(&messages(&envelope))),
            },
            Oci::DigestError(DigestError::VerificationError { .. }) => Self::Altered,
            Oci::RequestError(error) => error.into(),
            other => Self::Failed(excerpt(&other.to_string())),
        }
    }
}

impl From<reqwest::Error> for RequestError {
    fn from(error: reqwest::Error) -> Self {
        let is_partway = error.is_body() || error.is_decode();
        // Without the URL, which may be a signed one.
        let cause = root_cause(&error.without_url());
        if is_partway { Self::Interrupted(cause) } else { Self::Unreachable(cause) }
    }
}

/// From the stream of a blob.
impl From<std::io::Error> for RequestError {
    fn from(error: std::io::Error) -> Self {
        match error.downcast::<reqwest::Error>() {
            Ok(error) => error.into(),
            Err(error) if error.get_ref().is_some_and(|inner| inner.is::<DigestError>()) => Self::Altered,
            Err(error) => Self::Interrupted(root_cause(&error)),
        }
    }
}

impl From<Elapsed> for RequestError {
    fn from(_: Elapsed) -> Self {
        Self::Unreachable("it timed out".to_owned())
    }
}

fn messages(envelope: &OciEnvelope) -> String {
    envelope.errors.iter().map(|error| error.message.as_str()).collect::<Vec<_>>().join("; ")
}

fn root_cause(error: &dyn StdError) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    excerpt(&causes.last().unwrap_or(error).to_string())
}
