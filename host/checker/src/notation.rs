//! The sign and the currency that are written around a figure.

use reigner_core::table::{Measure, currency};

use crate::claim::Clause;
use crate::claim::direction::{Direction, change, outcome};
use crate::figure::{Figure, Spacing, figures};
use crate::markers::sentences;
use crate::text::preceding;
use crate::words::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Minus,
    /// A plus sign, or the word "positive".
    Plus,
    /// Brackets that may be an account's minus or only an aside, as in "the fee ($5)".
    Unclear,
    Unwritten,
}

/// The sign of `figure` in `text`.
pub fn sign(text: &str, figure: &Figure) -> Sign {
    let start = figure.span.start;
    let before = preceding(text, start, 40).trim_end_matches(['*', '_', '$', '€', '£']);
    let after = text[figure.span.end..].trim_start_matches(['*', '_', ' ']);
    // After a figure or a word, a dash joins and a plus adds.
    let is_prefix = |signs: &[char]| {
        let rest = before.strip_suffix(signs);
        rest.is_some_and(|rest| !rest.ends_with(|c: char| c.is_alphanumeric() || "%)-/".contains(c)))
    };
    let previous = words(before).pop().filter(|word| before[word.span.end..].trim().is_empty());
    let follows = |list: &str| previous.as_ref().is_some_and(|word| word.is_in(list));
    if text[figure.span.clone()].contains('(') || is_prefix(&['-', '−', '–']) || follows("negative") {
        return Sign::Minus;
    }
    if is_prefix(&['+']) || follows("positive") {
        return Sign::Plus;
    }
    let Some(lead) = before.trim_end().strip_suffix('(').filter(|_| after.starts_with(')')) else {
        return Sign::Unwritten;
    };
    // An aside follows a noun or a figure. A negative follows a verb or a preposition, or stands alone.
    let lead = lead.trim_end_matches([' ', '*', '_', '~']);
    let is_linked = words(lead).last().is_some_and(|word| {
        word.span.end == lead.len()
            && word.is_in(
                "was were is are of to at as from and about approximately roughly around nearly totaled : =",
            )
    });
    if is_linked || lead.is_empty() || lead.ends_with(['|', '\n', '$', '€', '£']) {
        Sign::Minus
    } else {
        Sign::Unclear
    }
}

/// Whether `text` says that `figure` is below zero, by a sign or by a word such as "loss" or "fell".
pub fn is_said_to_be_negative(text: &str, figure: &Figure) -> bool {
    let amounts: Vec<_> = figures(text, Spacing::Tight)
        .into_iter()
        .filter(|it| it == figure || !it.is_plain())
        .map(|it| it.span)
        .collect();
    let clause = |at| Clause::of(text, &amounts, at, &sentences(text, &[]));
    let clause = amounts.iter().position(|span| *span == figure.span).map(clause);
    sign(text, figure) == Sign::Minus
        || clause.is_some_and(|clause| change(&clause).or(outcome(&clause)) == Some(Direction::Down))
}

/// The currency of `figure` in `text`, from a sign or a code before it or a name after it.
pub(crate) fn currency_of(text: &str, figure: &Figure) -> Option<&'static str> {
    let is_gap = |c: char| c.is_whitespace() || "()-−*".contains(c);
    let digits = figure.numeral.span.start;
    let before = preceding(text, digits, 16).trim_end_matches(is_gap);
    let prefix = before.rsplit(is_gap).next().filter(|it| figure.currency || it.ends_with(['$', '€', '£']));
    let next = text[figure.span.end..].trim_start_matches([' ', '\u{a0}', ')']).split_whitespace().next();
    let next = next.map(|word| word.trim_end_matches(['.', ',', ';', ')', '*']));
    let suffix = next.and_then(|word| currency(if word == "pence" { "£" } else { word }));
    let prefix = prefix.and_then(|prefix| Measure::of_figure(prefix).currency());
    // "$5 CAD" says which dollar.
    suffix
        .filter(|suffix| prefix.is_none() || suffix.len() == 3 && suffix.is_ascii())
        .or(prefix)
        .filter(|_| !figure.percent)
}
