//! The figures that an answer states, and the words that go with each.

mod clause;
pub(crate) mod direction;
mod layout;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use self::clause::Clause;
use crate::figure::{Figure, Spacing, figures, scale_of, short_scale_of};
use crate::nominal::Nominals;
use crate::spelled;
use crate::text::{ByteSet, pattern, preceding};

/// A figure that an answer states.
#[derive(Clone)]
pub(crate) struct Claim {
    pub figure: Figure,
    /// It follows a word such as "about", so its last zeros may be rounding.
    pub hedged: bool,
    /// Powers of ten that it may carry unwritten: from "in millions", or from the other end of its range.
    pub implied_scales: Vec<i32>,
}

/// The quantities that `text` states outside `skipped`, in digits or in words, in order.
pub(crate) fn claims(text: &str, spacing: Spacing, skipped: &ByteSet) -> Vec<Claim> {
    static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"about|around|roughly|approx\.?|approximately|nearly|almost|some|circa|close to|over|under|more than|less than|etwa|rund|environ";
        pattern(&format!(r"(?i)(?:\b(?:{words})|[~≈约約])(?:[\s*_($€£−-]|negative|minus)*$"))
    });
    let nominals = Nominals::of(text);
    let mut all = figures(text, spacing);
    all.extend(spelled::figures(text));
    all.sort_by_key(|figure| figure.span.start);
    let headed = heading_scales(text, &all);
    let is_claim =
        |figure: &Figure| !skipped.covers(&figure.numeral.span) && nominals.kind_of(figure).is_none();
    let claim = |(at, figure): (usize, &Figure)| {
        let start = figure.span.start;
        let range_end = all.get(at + 1).filter(|next| is_range(text, figure, next));
        Claim {
            figure: figure.clone(),
            hedged: HEDGE.is_match(preceding(text, start, 32)),
            implied_scales: headed
                .iter()
                .copied()
                .chain(range_end.map(|end| end.scale).filter(|it| *it > 0))
                .collect(),
        }
    };
    all.iter().enumerate().filter(|(_, figure)| is_claim(figure)).map(claim).collect()
}

/// Whether two figures are joined as in "1.5 to 1.6 billion", where the second's unit is also the first's.
pub(crate) fn is_range(text: &str, first: &Figure, second: &Figure) -> bool {
    let between = text.get(first.span.end..second.span.start).unwrap_or_default();
    matches!(between.trim(), "-" | "–" | "—" | "to" | "and" | "or")
}

/// The scales that the text names apart from any figure, as a table's heading does: "in millions", "($B)".
fn heading_scales(text: &str, figures: &[Figure]) -> BTreeSet<i32> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"([$€£(] ?)?([A-Za-z]+)"));
    let in_figure = ByteSet::new(text, figures.iter().map(|figure| figure.span.clone()));
    let scales = WORD.captures_iter(text).filter_map(|found| {
        let word = found.get(2).filter(|word| !in_figure.covers(&word.range()))?.as_str();
        scale_of(word).or_else(|| found.get(1).and_then(|_| short_scale_of(word)))
    });
    scales.filter(|scale| *scale >= 3).collect()
}
