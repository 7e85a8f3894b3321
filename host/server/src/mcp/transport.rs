//! How a client is connected, which decides how much it is told of the server's own faults.

use std::fmt::Display;

use reigner::Error;

use crate::problem::Problem;

#[derive(Clone, Copy)]
pub(super) enum Transport {
    /// The client started this process, and may know its files.
    Stdio,
    /// The client is told no more than the other routes would tell it.
    Http,
}

impl Transport {
    pub fn message(self, error: impl Display + Into<Problem>) -> String {
        match self {
            Self::Stdio => error.to_string(),
            Self::Http => error.into().detail().to_owned(),
        }
    }

    /// As [`Self::message`], but a usage error, such as an empty question or a missing key, is always told.
    pub fn explain(self, error: Error) -> String {
        match error {
            Error::Usage(message) => message,
            other => self.message(other),
        }
    }
}
