//! The ways in which a competent model cites a fact.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::corpus::{Corpus, Fact};
use crate::figure::Figure;
use crate::pick;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    QuoteAndPlace,
    Quote,
    Place,
    /// The value is the whole row or sentence.
    Whole,
    /// Neither quote nor place, for a figure that the document has once.
    Alone,
}

pub struct Citation {
    /// The arguments of `register_citation`.
    pub args: Value,
    /// The figures in its value.
    pub figures: Vec<Figure>,
}

impl Style {
    pub fn any(corpus: &Corpus, fact: &Fact, rng: &mut Rng) -> Self {
        // `12.50` is also written `12.5`, and `1,250` also `1250`.
        let is_unique = || {
            let (text, number) =
                (&corpus.documents[fact.passage.document].original.text, fact.figure().number);
            let count = |digits: String| text.matches(digits.trim_end_matches(['0', '.'])).count();
            count(number.grouped()) + if number.order() < 3 { 0 } else { count(number.plain()) } <= 1
        };
        match rng.u8(..20) {
            0..11 => Self::QuoteAndPlace,
            11..14 => Self::Quote,
            14..16 => Self::Whole,
            16 if is_unique() => Self::Alone,
            _ => Self::Place,
        }
    }

    pub fn cite(self, corpus: &Corpus, fact: &Fact, rng: &mut Rng) -> Citation {
        let (passage, figure) = (&fact.passage, fact.figure());
        let place = passage.page.map_or(json!({ "line": passage.line }), |page| json!({ "page": page }));
        let locator = if matches!(self, Self::Quote | Self::Alone) { json!({}) } else { place };
        let quote = retyped(&passage.text(), rng);
        let mut args = json!({ "source": corpus.documents[passage.document].path, "locator": locator });
        if self == Self::Whole {
            args["value"] = json!(quote);
            return Citation { args, figures: passage.figures.clone() };
        }
        args["value"] = value(figure, rng);
        if matches!(self, Self::QuoteAndPlace | Self::Quote) {
            args["quote"] = json!(quote);
        }
        Citation { args, figures: vec![figure.clone()] }
    }
}

/// As the source writes it, as its digits, or as a JSON number.
fn value(figure: &Figure, rng: &mut Rng) -> Value {
    let minus = if figure.negative { "-" } else { "" };
    match rng.u8(..5) {
        0 => serde_json::from_str(&format!("{minus}{}", figure.number.plain())).unwrap_or_default(),
        1 if figure.percent => json!(format!("{minus}{}%", figure.digits())),
        1 => json!(figure.digits()),
        _ => json!(figure.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
    }
}

/// Models seldom keep the gaps between cells, or curly quotation marks.
fn retyped(text: &str, rng: &mut Rng) -> String {
    let text = text.replace("  ", pick(rng, &["  ", " ", " ", " | "]));
    if rng.bool() { text.replace(['‘', '’'], "'").replace(['“', '”'], "\"") } else { text }
}
