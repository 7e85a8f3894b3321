//! Why a request that was granted got no response, for the user in words and for the guest as a code.

use std::error::Error as StdError;
use std::io::{self, ErrorKind};

use wasmtime_wasi_http::Error;

use super::address::{NotPublic, Unresolved};

/// Each continues "plugin `name` got no response from ORIGIN: …".
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// Reported as a denial.
    #[error(transparent)]
    NotPublic(#[from] NotPublic),
    /// Something that the project or the machine must change.
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    Limit(String),
    #[error("the connection was refused. Check that the server, or the proxy if there is one, is running.")]
    Refused,
    #[error("{0}. Check the name, and set HTTPS_PROXY if this network needs a proxy.")]
    Unresolved(String),
    #[error("the connection closed before the response was complete. Try again.")]
    Dropped,
    #[error("the plugin's own timeout passed.")]
    TimedOut,
    #[error("{0}")]
    Transport(String),
    #[error("the plugin did not finish the request's body. Tell its author.")]
    Unfinished,
    #[error(
        "the server compressed its response though asked not to, so it cannot be searched for the secret. \
         Turn compression off on the server."
    )]
    Encoded,
}

impl Problem {
    /// Only `internal-error` has room for words, so it is used unless a code tells the guest that a retry may work.
    pub fn code(&self, message: String) -> Error {
        match self {
            Self::NotPublic(_) => Error::HttpRequestDenied,
            Self::Refused => Error::ConnectionRefused,
            Self::Unresolved(_) => Error::DnsError { rcode: None, info_code: None },
            Self::Dropped => Error::ConnectionTerminated,
            Self::TimedOut => Error::HttpResponseTimeout,
            _ => Error::InternalError(Some(message)),
        }
    }
}

impl From<reqwest::Error> for Problem {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes =
            || std::iter::successors(Some(&error as &(dyn StdError + 'static)), |error| (*error).source());
        if let Some(NotPublic(address)) = causes().find_map(|cause| cause.downcast_ref()) {
            return NotPublic(*address).into();
        }
        if let Some(cause) = causes().find_map(|cause| cause.downcast_ref::<Unresolved>()) {
            return Self::Unresolved(cause.to_string());
        }
        let root = causes().last().map(ToString::to_string).unwrap_or_default();
        match causes().find_map(|cause| cause.downcast_ref()).map(io::Error::kind) {
            Some(ErrorKind::ConnectionRefused) => return Self::Refused,
            Some(ErrorKind::ConnectionReset | ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof) => {
                return Self::Dropped;
            }
            // reqwest does not export the type of this error.
            _ if root == "connection closed before message completed" => return Self::Dropped,
            _ => {}
        }
        let hint = if root.contains("UnknownIssuer") || root.contains("No CA certificates") {
            " To trust a private authority, set SSL_CERT_FILE to its PEM file."
        } else {
            ""
        };
        Self::Transport(format!("{}.{hint}", root.trim_end_matches('.')))
    }
}
