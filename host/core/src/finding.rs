//! What the check of an answer finds.
#![warn(missing_docs)]

use std::ops::Range;

use serde::{Deserialize, Serialize};

crate::keywords! {
    /// What is wrong with a part of an answer.
    #[non_exhaustive]
    pub enum FindingKind {
        /// No citation or calculation gives this figure.
        Unbacked = "unbacked",
        /// No citation has this marker's number.
        UnknownMarker = "unknown_marker",
        /// This marker's source has changed or gone since it was cited.
        StaleMarker = "stale_marker",
        /// The claim names another column or period than the source gives this figure.
        Column = "column",
        /// The claim names another row of the cited table.
        Row = "row",
        /// The claim names another document than the cited one.
        Document = "document",
        /// The claim has the opposite sign or direction, such as a profit for a loss.
        Sign = "sign",
        /// The claim has another scale, or its calculation mixes two.
        Scale = "scale",
        /// The claim has another currency, or its calculation mixes two.
        Currency = "currency",
        /// The claim has a percentage for an amount, or an amount for a percentage.
        Percent = "percent",
        /// These words are in quotation marks, and in no cited source.
        Quotation = "quotation",
        /// The claim rests on text that is struck out or hidden, and does not say so.
        NotInForce = "not_in_force",
        /// The answer as a whole cites nothing.
        Uncited = "uncited",
        /// In the opinion of the model that `settings.review` names, the claim does not follow from its quote.
        Review = "review",
    }
}

/// One thing in an answer that did not pass the check.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub kind: FindingKind,
    /// The figure or the words as they are written, or the marker as `[n]`. Empty for [`FindingKind::Uncited`].
    pub text: String,
    /// Why, with what the source has instead.
    pub reason: String,
    /// Where it starts in the answer, in characters.
    #[serde(default)]
    pub start: usize,
    /// Where it ends in the answer, in characters.
    #[serde(default)]
    pub end: usize,
}

impl Finding {
    /// A finding about the bytes at `place` in `answer`.
    #[doc(hidden)]
    pub fn new(kind: FindingKind, answer: &str, place: Range<usize>, reason: String) -> Self {
        let start = answer[..place.start].chars().count();
        let text = answer[place].to_owned();
        Self { kind, end: start + text.chars().count(), text, reason, start }
    }

    /// The bytes of `answer` that it is about. `None` if it is about the whole answer, or lies beyond this text.
    pub fn place(&self, answer: &str) -> Option<Range<usize>> {
        let mut offsets = answer.char_indices().map(|(at, _)| at).chain([answer.len()]);
        let start = offsets.nth(self.start)?;
        Some(start..offsets.nth(self.end.checked_sub(self.start)?.checked_sub(1)?)?)
    }
}

/// `$5 billion: the source has $5 million`.
impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.text.is_empty() {
            f.write_str(&self.reason)
        } else {
            write!(f, "{}: {}", self.text, self.reason)
        }
    }
}
