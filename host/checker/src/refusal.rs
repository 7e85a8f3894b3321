//! Why a citation is refused.

use std::ops::Range;

use reigner_core::Input;
use reigner_core::tool::Window;

use crate::quote::excerpts;

/// Why a citation does not hold, in words that let a model correct it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub error: String,
    /// The passage most like what was cited. This is a document's text, so hooks must see it.
    pub closest: Option<String>,
    /// The text around `closest`.
    pub window: Window,
    /// The argument to correct, unless that is `value`.
    pub wrong: Option<Input>,
}

impl Refusal {
    #[must_use]
    pub fn about(self, input: Input) -> Self {
        Self { wrong: Some(input), ..self }
    }

    pub fn plain(error: impl Into<String>) -> Self {
        Self::near(error.into(), "", None)
    }

    pub(crate) fn near(error: String, text: &str, closest: Option<Range<usize>>) -> Self {
        let (lines, window) = excerpts("/closest", text, closest.clone());
        Self { error, closest: closest.map(|_| lines), window, wrong: None }
    }
}

/// A value in backticks, short enough for a message.
pub fn brief(value: &str) -> String {
    let kept = &value[..value.floor_char_boundary(80)];
    format!("`{kept}{}`", if kept.len() < value.len() { "…" } else { "" })
}
