//! Digits that state no quantity: dates, times, list numbers, references, identifiers, addresses and code.

use std::ops::Range;
use std::sync::LazyLock;

use crate::figure::{Figure, is_spaced_letter};
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    /// Part of a date or a time, other than a year on its own.
    Date,
    /// A year, or a number that names something.
    Name,
}

/// A set of a text's bytes.
pub(crate) struct Mask(Vec<bool>);

impl Mask {
    pub fn new(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut mask = vec![false; text.len()];
        for range in ranges {
            mask[range].fill(true);
        }
        Self(mask)
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        self.0[range.clone()].iter().all(|covered| *covered)
    }
}

/// Compiles one of this module's own patterns. `\b` is ASCII's, so that it also falls between a digit and CJK text.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the checker's patterns are constants, and valid")
}

static DATES: LazyLock<Regex> = LazyLock::new(|| {
    // "May" and "March" are also verbs, so they need their capital.
    let month = "(?:May|MAY|March|MARCH|Mar|MAR|(?i:jan(?:uary?|vier)?|feb(?:ruary?|rero)?|apr(?:il)?|jun[eio]?|\
        jul[yi]?|aug(?:ust)?|sept?(?:ember|embre|iembre)?|o[ck]t(?:ober|obre|ubre)?|nov(?:ember|embre|iembre)?|\
        de[cz](?:ember)?|märz|mai|février|mars|avril|juin|juillet|août|décembre|enero|marzo|abril|mayo|junio|\
        julio|agosto|diciembre))";
    let day = "(?:3[01]|[12][0-9]|0?[1-9])";
    let number = "(?:1[0-2]|0?[1-9])";
    let year = "(?:19|20)[0-9]{2}";
    let dash = "[-‐‑‒–—]";
    let days = format!(r"{day}(?:st|nd|rd|th|er)?(?:\s?(?:{dash}|to|and)\s?{day}(?:st|nd|rd|th)?)?");
    let forms = [
        format!(r"\b[0-9]{{4}}(?:{dash}|/){number}(?:{dash}|/){day}(?:T|\b)"),
        format!(r"\b{day}(?:{dash}|/){day}(?:{dash}|/)(?:{year}|[0-9]{{2}})\b"),
        format!(r"\b{day}[-/]{month}(?:[-/][0-9]{{2,4}})?\b"),
        format!(r"\b{days}\.?\s(?:of |de )?{month}\b"),
        format!(r"\b{month}\.?(?:\s(?:the )?{days}|-[0-9]{{2}})\b"),
        format!(r"(?:\b|FY){year}(?:{dash}|/)[0-9]{{2}}\b"),
        format!(r"\b{number}/{year}\b"),
        format!(r"\b(?i:on|by|until|due|since) {day}/{day}\b"),
        r"(?:\b(?:FY|CY) ?|\s['’])[0-9]{2}\b".to_owned(),
        r"\d{4}\s?[年년]|\d{1,2}\s?[月월](?:\s?\d{1,2}\s?[日号일])?".to_owned(),
        r"[0-9]{1,2}:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?|\b(?:UTC|GMT) ?[-+−][0-9]{1,2}\b".to_owned(),
        format!(
            r"\b(?:{number} ?(?:{dash}|to) ?)?{number}(?:\.[0-5][0-9])?\s?(?i:[ap]\.m\.|[ap]m\b|o'clock)"
        ),
    ];
    pattern(&forms.join("|"))
});

static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    let part = "page|line|section|chapter|item|note|table|figure|exhibit|appendix|article|clause|paragraph|part|\
        step|slide|row|column|sheet|rule|form|version|release|phase|tier|level|option|footnote|schedule|\
        week|question|seite";
    let standard = "ISO|IEC|IEEE|RFC|ASC|ASU|IFRS|IAS|SFAS|SOC|Topic|S&P|Fortune|FTSE|HTTP|TLS|Python|Java|Windows|\
        Microsoft|Office|iPhone|iOS|Android|Ubuntu";
    let id = "[0-9]+(?:[.:][0-9]+)*[A-Za-z]?";
    let run = format!(r"{id}(?:[-–]{id})?");
    let forms = [
        format!(r"(?:\b(?i:(?:{part})s|pp\.)|§§)\s?{run}(?:(?:, | and |, and | to | - | – ){run})*"),
        format!(r"(?:\b(?i:{part}|p\.|fig\.|sec\.|ch\.|art\.|no\.|v\.)|\b(?:{standard})|[§¶#№])\s?{run}"),
        r"\b(?:page|line)(?:=|: )[0-9]+|第\s?\d+|\d+\s?(?:ページ|頁)".to_owned(),
        r"(?m:^)#+ [0-9]{1,2}(?:\.[0-9]+)+ |(?:[:;,]|\band|\bor) \(?[1-9]\) [A-Za-z]".to_owned(),
        r"\b[0-9]+(?:st|nd|rd|th)\b|\b[0-9]+[-‑][A-Z]\b|\b[0-9]+\([a-z]\)(?:\([0-9]\))?|\b24/7\b|\b(?i:quarter) [1-4]\b".to_owned(),
        r"\b(?i:in|since|until) 1[0-8][0-9]{2}(?:[.,;)]|$)".to_owned(),
    ];
    pattern(&forms.join("|"))
});

/// The number of a list item. Some text must follow it, so that the answer `42. [1]` is still a figure.
static LIST_NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m:^)[ \t>#*_+-]*\(?[0-9]{1,3}(?:\.[0-9]+)*[.)][*_]*[ \t]+[^\s\[]"));

/// Addresses, file names, and words that run letters and digits together.
static IDENTIFIERS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?:\b[a-z]+://|\bwww\.)[!#-(*-;=?-Z\\^-~]+",
        r"\]\([^)\s]*\)",
        r"[A-Za-z0-9._+-]+@[A-Za-z][A-Za-z0-9.-]+",
        r"[A-Za-z0-9_./-]+\.(?i:md|pdf|txt|jsonl?|html?|csv|tsv|docx?|xlsx?|pptx?|epub|ya?ml|toml|rs|py|[jt]s|go|java|[ch])\b(?::[0-9-]+)?",
        r"[A-Za-z0-9]+(?:_[A-Za-z0-9]+)+",
        r"\b(?:[A-Z]{2,}[0-9]*|[A-Z])(?:[-‑][0-9]+(?:\.[0-9]+)?[A-Za-z]*)+",
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
    ];
    pattern(&forms.join("|"))
});

/// What follows a count: `2000 employees` has no year in it, nor `per week 40 hours` a week's number.
static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ ?[€円元人]|^ (?:employees|people|staff|workers|users|customers|units|shares|stores|items|requests|tokens|words|dollars|euros|pounds|USD|EUR|GBP|years|days|hours|minutes|seconds|ms|kg|km|miles|tons|tonnes|[KMGT]B)\b",
    )
});

/// What leads up to a year, whatever follows it.
static DATING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:\b(?:in|fiscal|year|the|its|since|during)|\b[0-9]{1,2},) $"));

/// The parts of one text whose digits are labels.
pub(crate) struct Labels<'a> {
    text: &'a str,
    dates: Mask,
    names: Mask,
    identifiers: Mask,
}

impl<'a> Labels<'a> {
    pub fn of(text: &'a str) -> Self {
        let mask = |regex: &Regex| Mask::new(text, regex.find_iter(text).map(|found| found.range()));
        let names = NAMES.find_iter(text).chain(LIST_NUMBERS.find_iter(text)).map(|found| found.range());
        let names = Mask::new(text, names.chain(row_numbers(text)));
        Self { text, dates: mask(&DATES), names, identifiers: mask(&IDENTIFIERS) }
    }

    /// What `figure` is, if it is not a quantity.
    pub fn label(&self, figure: &Figure) -> Option<Label> {
        let span = &figure.span;
        let (before, after) = (&self.text[..span.start], &self.text[span.end..]);
        if self.identifiers.covers(span) {
            return Some(Label::Name);
        }
        if figure.currency || figure.percent {
            return None;
        }
        let is_count = COUNTED.is_match(after)
            && !DATING.is_match(&before[before.ceil_char_boundary(before.len().saturating_sub(12))..]);
        let is_year = figure.is_plain()
            && self.text[span.clone()].chars().count() == 4
            && (1900.0..2100.0).contains(&figure.value);
        if is_count && !is_in_word(before, after) {
            return None;
        }
        if !is_year && self.dates.covers(span) {
            return Some(Label::Date);
        }
        (is_year || self.names.covers(span) || is_in_word(before, after)).then_some(Label::Name)
    }
}

/// The first cells of a table's rows, while they count 1, 2, 3.
fn row_numbers(text: &str) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    let mut at = 0;
    let mut next = 1;
    for line in text.split_inclusive('\n') {
        match line.strip_prefix('|').and_then(|row| row.split_once('|')) {
            Some((cell, rest)) if cell.trim().parse() == Ok(next) && rest.contains(char::is_alphabetic) => {
                cells.push(at..at + 1 + cell.len());
                next += 1;
            }
            _ => next = 1,
        }
        at += line.len();
    }
    cells
}

/// Whether the digits between these are part of a name (`Q3`, `5G`, `4Q18`), unlike those of `500mg` or `2x4`.
fn is_in_word(before: &str, after: &str) -> bool {
    let is_times = |rest: &str| rest.strip_suffix('x').is_some_and(|rest| !rest.ends_with(is_spaced_letter));
    let suffix = &after[..after.bytes().take(12).take_while(u8::is_ascii_alphabetic).count()];
    let digits_follow =
        !matches!(suffix, "" | "x") && after[suffix.len()..].starts_with(|c: char| c.is_ascii_digit());
    (before.ends_with(is_spaced_letter) && !is_times(before))
        || digits_follow
        || matches!(suffix, "D" | "G" | "H" | "Q" | "FA")
}

/// The fenced blocks and the spans of code in Markdown. An indented block, or a span that runs over a line's end, is
/// more often a slip than code, so its figures are still checked.
pub(crate) fn code(text: &str) -> Vec<Range<usize>> {
    let is_code = |(event, range): &(Event, Range<usize>)| match event {
        Event::Start(Tag::CodeBlock(kind)) => kind.is_fenced(),
        Event::Code(_) => !text[range.clone()].contains('\n'),
        _ => false,
    };
    Parser::new(text).into_offset_iter().filter(is_code).map(|(_, range)| range).collect()
}
