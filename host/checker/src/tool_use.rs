//! Telling what a tool found out from what it only repeated. A model could otherwise pass any figure through one.

use serde_json::Value;

use crate::backing::CitedFigure;
use crate::figure::{Figure, Spacing, figures};
use crate::passage::parts;
use crate::quote::{has_words, holds, without_sign};

/// A successful call of a tool that may be cited.
#[derive(Clone)]
pub(crate) struct ToolUse {
    pub name: String,
    pub args: Value,
    pub result: Value,
}

impl ToolUse {
    /// Whether the tool returned `figure` without having been given it.
    pub fn produced(&self, figure: &Figure) -> bool {
        let returned = parts(&self.result).into_iter().flat_map(|part| CitedFigure::all_in(&part));
        has_digits(returned, figure) && !self.was_given(figure)
    }

    /// Whether `value`, found on this `line` of the result, is an argument coming back.
    pub fn echoes(&self, value: &str, line: &str) -> bool {
        let is_given =
            has_words(value) || figures(value, Spacing::Tight).iter().any(|figure| self.was_given(figure));
        parts(&self.args)
            .iter()
            .any(|argument| holds(argument, without_sign(value)) && (is_given || holds(line, argument)))
    }

    /// The day of a date does not count: ten working days may well end on the tenth.
    fn was_given(&self, figure: &Figure) -> bool {
        has_digits(parts(&self.args).into_iter().flat_map(|part| CitedFigure::all_in(&part)), figure)
    }
}

fn has_digits(mut cited_figures: impl Iterator<Item = CitedFigure>, figure: &Figure) -> bool {
    cited_figures.any(|cited| cited.figure.numeral.canonical == figure.numeral.canonical)
}
