//! Reads the table rows and sentences of a document, and the figures in them. It knows English notation only.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use reigner_core::evidence::Original;

use crate::decimal::Decimal;
use crate::figure::{Figure, SCALES};

const DIGITS: &str = r"(?<digits>[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?)";
/// In bytes. Nobody quotes more.
const LONGEST: usize = 500;

/// A table row or a sentence with at least one figure.
#[derive(Clone)]
pub struct Passage {
    /// Its document's place in the corpus.
    pub document: usize,
    pub page: Option<u32>,
    pub line: usize,
    pub is_row: bool,
    /// The text before each figure, and after the last.
    pub words: Vec<String>,
    pub figures: Vec<Figure>,
    /// The year of each figure, if the row's heading has as many.
    pub years: Vec<u32>,
}

impl Passage {
    pub fn text(&self) -> String {
        let figures = self.figures.iter().map(Figure::to_string).chain([String::new()]);
        self.words.iter().zip(figures).map(|(words, figure)| format!("{words}{figure}")).collect()
    }

    /// A row's label, with any digits that it has.
    pub fn label(&self) -> &str {
        let cells = self.words[0].trim_start_matches(['|', ' ']);
        CELL_BREAK.split(cells).next().unwrap_or_default().trim_end_matches([':', ' '])
    }
}

/// What earlier lines of the page said about its tables.
#[derive(Default)]
struct Heading {
    page: Option<u32>,
    scale: i32,
    currency: Option<char>,
    years: Vec<u32>,
}

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants, and valid")
}

static CELL_BREAK: LazyLock<Regex> = LazyLock::new(|| regex(r" *[|\t] *| {2,}"));

pub fn passages(document: usize, original: &Original) -> Vec<Passage> {
    static SCALE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)(?:\bin |\()(thousand|million|billion)s\b"));
    static YEAR: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(?:19|20)[0-9]{2}\b"));
    let (mut found, mut heading, mut offset) = (Vec::new(), Heading::default(), 0);
    for (line, text) in (1..).zip(original.text.split_inclusive('\n')) {
        let page = original.map.span_at(offset).and_then(|span| span.page);
        offset += text.len();
        if page != heading.page {
            heading = Heading { page, ..Heading::default() };
        }
        heading.scale = SCALE.captures(text).map_or(heading.scale, |found| scale_of(&found[1]));
        let text = text.trim().trim_start_matches(['#', ' ']);
        let blank = Passage {
            document,
            page,
            line,
            is_row: false,
            words: Vec::new(),
            figures: Vec::new(),
            years: Vec::new(),
        };
        if CELL_BREAK.find_iter(text).any(|gap| gap.start() > 3) {
            let years: Vec<u32> =
                YEAR.find_iter(text).filter_map(|year| year.as_str().parse().ok()).collect();
            match row(text, &mut heading, blank) {
                Some(row) => found.push(row),
                None if years.len() > 1 => heading.years = years,
                None => {}
            }
        } else {
            found.extend(sentences(text).filter_map(|text| sentence(text, blank.clone())));
        }
    }
    found
}

/// A label, then two or more figures and no more words.
fn row(text: &str, heading: &mut Heading, blank: Passage) -> Option<Passage> {
    static CELL: LazyLock<Regex> = LazyLock::new(|| {
        regex(&format!(r"(?:(?<currency>[$€£]) *)?(?<minus>[(−-]\$?)?{DIGITS}(?<percent>\)? *%)?\)?"))
    });
    let start = CELL_BREAK.find_iter(text).find(|gap| gap.start() > 3)?.end();
    let (label, cells) = text.split_at(start);
    if !label.contains(char::is_alphabetic) || cells.contains(char::is_alphabetic) || text.len() > LONGEST {
        return None;
    }
    heading.currency = cells.chars().find(|c| "$€£".contains(*c)).or(heading.currency);
    let scale = if label.to_lowercase().contains("per ") { 0 } else { heading.scale };
    let in_table = |figure: Figure| match figure.percent {
        true => figure,
        false => Figure { scale, currency: heading.currency, ..figure },
    };
    let cells = CELL.captures_iter(text).filter(|found| found.get_match().start() >= start);
    let mut row =
        split(text, cells, Passage { is_row: true, ..blank }, |figure, _, _| Some(in_table(figure)));
    if heading.years.len() == row.figures.len() {
        row.years.clone_from(&heading.years);
    }
    (row.figures.len() > 1).then_some(row)
}

/// Its sums of money, percentages and counts are its figures. Digits in dates and names stay among its words.
fn sentence(text: &str, blank: Passage) -> Option<Passage> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        let unit = r"(?<percent> ?%| percent\b)|(?<scale> (?i:thousand|million|billion|trillion)\b|[KMB]\b)";
        regex(&format!(r"(?:(?<currency>[$€£]) ?(?<minus>\()?)?{DIGITS}(?:\)?(?:{unit}))?"))
    });
    let is_amount = |figure: &Figure, before: &str, after: &str| {
        let is_marked = figure.currency.is_some() || figure.percent || figure.grouped;
        let follows_name =
            before.split_whitespace().next_back().is_some_and(|word| word.starts_with(char::is_uppercase));
        let noun = after.strip_prefix(' ').and_then(|rest| rest.split(|c: char| !c.is_lowercase()).next());
        let counts =
            noun.is_some_and(|noun| noun.len() > 3 && (noun.ends_with('s') || figure.number.decimals() > 0));
        is_marked || figure.after.starts_with(' ') || (figure.after.is_empty() && counts && !follows_name)
    };
    if text.len() > LONGEST || text.split(' ').filter(|word| word.starts_with(char::is_lowercase)).count() < 4
    {
        return None;
    }
    let keep =
        |figure: Figure, before: &str, after: &str| is_amount(&figure, before, after).then_some(figure);
    Some(split(text, AMOUNT.captures_iter(text), blank, keep)).filter(|sentence| !sentence.figures.is_empty())
}

fn sentences(line: &str) -> impl Iterator<Item = &str> {
    static STOP: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:[a-z]{3}|[0-9%)”]) ?[.?!] +[A-Z]"));
    let starts = STOP.find_iter(line).map(|stop| stop.end() - 1).chain([line.len()]);
    starts.scan(0, move |start, end| Some(line[std::mem::replace(start, end)..end].trim()))
}

/// Parts `text` at the `matches` that are whole figures, and that `keep` takes given the text on each side.
fn split<'t>(
    text: &'t str,
    matches: impl Iterator<Item = Captures<'t>>,
    mut passage: Passage,
    keep: impl Fn(Figure, &str, &str) -> Option<Figure>,
) -> Passage {
    let mut at = 0;
    for found in matches {
        let range = found.get_match().range();
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let runs_on =
            after.trim_start_matches(['.', ',', '/', ':']).starts_with(|c: char| c.is_ascii_digit());
        let is_whole = !before.ends_with(|c: char| c.is_alphanumeric() || "./,:".contains(c))
            && !after.starts_with(char::is_alphanumeric)
            && !runs_on;
        if let Some(figure) = figure(text, &found).filter(|_| is_whole).and_then(|it| keep(it, before, after))
        {
            passage.words.push(text[at..range.start].to_owned());
            passage.figures.push(figure);
            at = range.end;
        }
    }
    passage.words.push(text[at..].to_owned());
    passage
}

/// `None` for a year or a zero.
fn figure(text: &str, found: &Captures) -> Option<Figure> {
    let (whole, digits) = (found.get_match(), found.name("digits")?);
    let number = Decimal::parse(digits.as_str())?;
    let is_year = whole.len() == 4 && (1900.0..2100.0).contains(&number.to_f64());
    (!is_year && !number.is_zero()).then(|| Figure {
        before: text[whole.start()..digits.start()].to_owned(),
        number,
        grouped: digits.as_str().contains(','),
        after: text[digits.end()..whole.end()].to_owned(),
        scale: found.name("scale").map_or(0, |word| scale_of(word.as_str().trim())),
        negative: found.name("minus").is_some(),
        percent: found.name("percent").is_some(),
        currency: found.name("currency").and_then(|sign| sign.as_str().chars().next()),
    })
}

fn scale_of(name: &str) -> i32 {
    let named = SCALES.iter().find(|(_, word, short)| word.eq_ignore_ascii_case(name) || *short == name);
    named.map_or(0, |(power, ..)| *power)
}
