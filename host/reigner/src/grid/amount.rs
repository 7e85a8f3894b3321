//! The number that an answer comes down to, if it is one amount.
//!
//! The answer only says which figure is meant. Where that was cited, the digits, sign and scale are the source's.

use reigner_checker::figure::{Figure, Spacing, figures};
use reigner_checker::notation::{Sign, sign};
use reigner_core::table::Measure;

use super::table::words;
use crate::{AnswerMetadata, Citation, FindingKind, Scale};

/// A question that opens so asks for something else, even if its answer has an amount in it.
const OTHER_OPENINGS: [&str; 22] = [
    "who",
    "whom",
    "whose",
    "when",
    "where",
    "why",
    "which",
    "is",
    "are",
    "was",
    "were",
    "do",
    "does",
    "did",
    "has",
    "have",
    "can",
    "may",
    "must",
    "will",
    "describe",
    "summarise",
];
/// A spreadsheet keeps no more digits than this.
const MAX_DIGITS: usize = 15;

pub struct Amount {
    pub number: f64,
    pub scale: Option<Scale>,
    pub unit: Option<String>,
}

/// A figure in its text.
struct Written<'a> {
    text: &'a str,
    figure: Figure,
}

pub fn find(
    question: &str,
    answer: &str,
    citations: &[Citation],
    metadata: &AnswerMetadata,
) -> Option<Amount> {
    let values: Vec<String> = citations.iter().map(|citation| words(&citation.value)).collect();
    let stated = stated(question, answer, &values)?;
    let has_finding = |kind| metadata.findings.iter().any(|finding| finding.kind == kind);
    let is_negative = stated.is_negative(stated.is_alone());
    let own = stated.amount(is_negative, Measure::default());
    if !metadata.calculations.is_empty() || has_finding(FindingKind::Unbacked) {
        return Some(own);
    }
    let Some((citation, source)) = source(&stated, citations, &values) else { return Some(own) };
    let cell = citation.cell.as_ref().map(|cell| Measure { scale: cell.scale, unit: cell.unit.clone() });
    // A source may give a sign in words, as in "a loss of 52".
    let is_negative = source.is_negative(cell.is_some()) || (is_negative && !has_finding(FindingKind::Sign));
    let found = source.amount(is_negative, cell.unwrap_or_default());
    let is_same = source.figure.numeral.canonical == stated.figure.numeral.canonical;
    if found.scale.is_none()
        && own.scale.is_some()
        && source.figure.scale == 0
        && !has_finding(FindingKind::Scale)
    {
        // The answer has the scale from somewhere else in the document, or rounds a figure that is written in full.
        let full = own.number.abs() * 10f64.powi(stated.figure.scale);
        if is_same || (full / found.number.abs() - 1.0).abs() > 0.5 {
            return Some(Amount { number: own.number.abs().copysign(found.number), ..own });
        }
    }
    Some(Amount { unit: found.unit.or(own.unit), ..found })
}

/// The one figure that `answer` gives. In a sentence, years and the question's own figures do not count.
fn stated<'a>(question: &str, answer: &'a str, cited: &[String]) -> Option<Written<'a>> {
    let mut all = Written::all(answer);
    if !all.iter().any(Written::is_alone) {
        let opening = question.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        if OTHER_OPENINGS.contains(&opening.as_str()) {
            return None;
        }
        let asked = Written::all(question);
        all.retain(|written| {
            !written.figure.could_be_year() && !asked.iter().any(|asked| asked.is_same(written))
        });
        let is_amount = |written: &Written| {
            let is_cited_alone =
                |value: &String| Written::all(value).iter().any(|it| it.is_alone() && it.is_same(written));
            !written.figure.is_plain() || cited.iter().any(is_cited_alone)
        };
        all.first().filter(|first| is_amount(first))?;
    }
    all.pop().filter(|written| all.is_empty() && !written.is_identifier())
}

/// The cited figure that `stated` repeats or rounds, as its source writes it.
fn source<'a>(
    stated: &Written,
    citations: &'a [Citation],
    values: &[String],
) -> Option<(&'a Citation, Written<'a>)> {
    let each = citations.iter().zip(values);
    let cited: Vec<_> = each
        .flat_map(|(citation, value)| Written::all(value).into_iter().map(move |it| (citation, it)))
        .collect();
    let only = cited.first().filter(|_| cited.len() == 1);
    let (citation, value) = cited.iter().find(|(_, value)| value.is_same(stated)).or(only)?;
    let texts = citation.cell.iter().map(|cell| &cell.text).chain([&citation.quote]);
    Some((*citation, texts.flat_map(|text| Written::all(text)).find(|written| written.is_same(value))?))
}

impl<'a> Written<'a> {
    fn all(text: &'a str) -> Vec<Self> {
        figures(text, Spacing::Loose).into_iter().map(|figure| Self { text, figure }).collect()
    }

    fn is_same(&self, other: &Written) -> bool {
        self.figure.numeral.canonical == other.figure.numeral.canonical
    }

    /// As `007` or `A-17` is.
    fn is_identifier(&self) -> bool {
        let digits = &self.text[self.figure.numeral.span.clone()];
        let is_padded = digits.starts_with('0') && digits[1..].starts_with(|c: char| c.is_ascii_digit());
        let lead = self.text[..self.figure.span.start].trim_end_matches('-');
        let is_joined = self.figure.is_plain() && lead.ends_with(char::is_alphanumeric);
        is_padded
            || is_joined
            || self.figure.numeral.canonical.len() > MAX_DIGITS + usize::from(digits.contains('.'))
    }

    /// The words after it, without brackets or a full stop.
    fn tail(&self) -> &'a str {
        self.text[self.figure.span.end..].trim_start_matches([')', '-']).trim_end_matches('.')
    }

    /// Whether its text has nothing else but a sign and a unit, as in `-$52` or `30 days`.
    fn is_alone(&self) -> bool {
        let lead = &self.text[..self.figure.span.start];
        let has_no_lead = !lead
            .contains(|c: char| c.is_lowercase() || c.is_numeric() || "<>≤≥#§".contains(c))
            && (self.figure.currency && lead.len() <= 3 || !lead.contains(char::is_alphabetic));
        let tail = self.tail();
        let is_unit =
            |word: &str| word.chars().all(char::is_lowercase) || Measure::stated_in(word).unit.is_some();
        has_no_lead
            && (tail.is_empty() || tail.starts_with(' ') || !tail.contains(char::is_alphanumeric))
            && tail.split_whitespace().count() <= 2
            && tail.split_whitespace().all(is_unit)
    }

    /// In running text, brackets are more often an aside, as in "thirty (30) days".
    fn is_negative(&self, is_accounting: bool) -> bool {
        match sign(self.text, &self.figure) {
            Sign::Minus => true,
            Sign::Unclear => is_accounting,
            _ => is_accounting && &self.text[self.figure.span.end..] == "-",
        }
    }

    /// `stated` is what its table says of it.
    fn amount(&self, is_negative: bool, stated: Measure) -> Amount {
        let Figure { span, value, scale: exponent, .. } = &self.figure;
        let mut scales = Scale::WORDS.iter().filter_map(|word| word.parse::<Scale>().ok());
        let scale = scales.find(|scale| scale.exponent() == *exponent);
        let number = if scale.is_some() { *value } else { shifted(*value, *exponent) };
        let nearby = if self.is_alone() { self.text } else { &self.text[span.clone()] };
        let unit =
            self.figure.percent.then(|| "%".to_owned()).or(Measure::of_figure(nearby).unit).or(stated.unit);
        let words = Some(self.tail().trim()).filter(|words| self.is_alone() && !words.is_empty());
        Amount {
            number: if is_negative { -number } else { number },
            scale: scale.or(stated.scale.filter(|_| *exponent == 0)),
            unit: unit.or(words.map(str::to_owned)),
        }
    }
}

/// `number` times ten to the power of `exponent`, with no error of rounding.
pub fn shifted(number: f64, exponent: i32) -> f64 {
    format!("{number}e{exponent}").parse().unwrap_or(number)
}
