//! How a call fails.

use std::error::Error;
use std::fmt;

/// The result of a call into a plugin.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a call failed. The case tells the host what to do next; the text should give the cause and the fix.
///
/// `?` turns any [`Error`] into [`Failure::Failed`], which is why this type is not an [`Error`] itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The caller's input is wrong.
    InvalidInput(String),
    /// A capability was not granted, or a hook refuses the action.
    Denied(String),
    /// Worth retrying unchanged.
    Transient(String),
    /// Anything else.
    Failed(String),
}

impl<E: Error> From<E> for Failure {
    fn from(error: E) -> Self {
        let chain = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        Self::Failed(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::InvalidInput(text) | Self::Denied(text) | Self::Transient(text) | Self::Failed(text)) =
            self;
        f.write_str(text)
    }
}
