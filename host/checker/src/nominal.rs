//! Nominal numbers: digits that state no quantity. There are four kinds: dates and times, parts of a word or an
//! address, numbers that name something, and the numbers of a list.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use reigner_core::table::currency;
use reigner_core::year::is_year;

use crate::figure::{Figure, is_spaced_letter};
use crate::text::{ByteSet, following, pattern, preceding};
use crate::words::{month, words};

/// Words that a number names a part of a document after, even in lower case.
pub(crate) const PARTS: &str = "page p pp line section sec chapter item note table figure fig exhibit appendix article clause \
    paragraph part step slide row column sheet rule form version phase tier level option footnote schedule question \
    quarter no";
/// How much text on each side of a figure decides what it is, in bytes.
const NEAR: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nominal {
    /// Part of a date or a time, other than a year on its own.
    Date,
    /// A year, or a number that names something.
    Name,
}

/// Dates and times that are written in digits.
static DATES: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\b[0-9]{1,4}[-‐‑–/][0-9]{1,2}[-‐‑–/][0-9]{1,4}(?:T|\b)",
        r"(?:\b|FY)(?:19|20)[0-9]{2}[-‐‑–—/][0-9]{2}\b|\b[0-9]{1,2}/(?:19|20)[0-9]{2}\b|\b24/7\b",
        r"\d{4}\s?[年년]|\d{1,2}\s?[月월](?:\s?\d{1,2}\s?[日号일])?",
        r"[0-9]{1,2}(?::[0-5][0-9]){1,2}|\b(?:[0-9]{1,2} ?(?:[-–]|to) ?)?[0-9.]{1,5} ?(?i:[ap]\.m\.|[ap]m\b|o'clock)",
    ];
    pattern(&forms.join("|"))
});

/// The number of a list item or a heading. Some text must follow it, so that the answer `42. [1]` is still a figure.
static LIST_NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m:^)(?:[ \t>#*_+-]*\(?[0-9]{1,3}(?:\.[0-9]+)*[.)][*_]*[ \t]+[^\s\[]|#+ [0-9.]+ )|[^0-9$] ?\([1-9]\) ?[A-Za-z,:]",
    )
});

/// The parts of one text whose digits are nominal.
pub(crate) struct Nominals<'a> {
    text: &'a str,
    dates: ByteSet,
    list_numbers: ByteSet,
}

impl<'a> Nominals<'a> {
    pub fn of(text: &'a str) -> Self {
        let found = |regex: &'static Regex| regex.find_iter(text).map(|found| found.range());
        let list_numbers = ByteSet::new(text, found(&LIST_NUMBERS).chain(row_numbers(text)));
        Self { text, dates: ByteSet::new(text, found(&DATES)), list_numbers }
    }

    /// What `figure` is, if it is not a quantity.
    pub fn kind_of(&self, figure: &Figure) -> Option<Nominal> {
        let Range { start, end } = figure.span;
        let before = preceding(self.text, start, 4 * NEAR);
        let after = following(self.text, end, 4 * NEAR);
        let written = &self.text[start..end];
        if is_in_url(before) {
            return Some(Nominal::Name);
        }
        if figure.currency || figure.percent {
            return None;
        }
        if is_in_identifier(before, after) {
            return Some(Nominal::Name);
        }
        let before = preceding(before, before.len(), NEAR);
        let after = following(after, 0, NEAR);
        if figure.is_plain() && written.chars().count() == 4 && is_year(&figure.value.to_string()) {
            return (!is_count(before, after)).then_some(Nominal::Name);
        }
        if self.dates.covers(&figure.span) || written.len() <= 2 && is_beside_month(before, after) {
            return Some(Nominal::Date);
        }
        let is_name = is_in_word(before, after)
            || self.list_numbers.covers(&figure.span)
            || figure.is_plain() && !written.contains(',') && follows_name(before, after);
        is_name.then_some(Nominal::Name)
    }
}

/// Whether `c` cannot be part of a URL or an identifier.
fn is_outside(c: char) -> bool {
    !c.is_ascii_graphic() || "|[*".contains(c)
}

/// Whether the digits after `before` are in a URL, or in the target of a link.
fn is_in_url(before: &str) -> bool {
    let head = before.rsplit(is_outside).next().unwrap_or_default();
    head.contains("://") || head.contains("](")
}

/// Whether the digits between these are in a mail address, a file's name or a name with underscores.
fn is_in_identifier(before: &str, after: &str) -> bool {
    let head = before.rsplit(is_outside).next().unwrap_or_default();
    let rest = after.split(is_outside).next().unwrap_or_default();
    let whole = format!("{head}0{rest}");
    let joins = |part: &[u8]| match part {
        [left, b'_' | b'@', right] => left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric(),
        [left, b'.', right] => left.is_ascii_alphanumeric() && right.is_ascii_lowercase(),
        _ => false,
    };
    // The dot of "5a.m." or "5p.m." is no sign of an address.
    whole.as_bytes().windows(3).any(joins) && !rest.starts_with(['a', 'p'])
}

/// Whether the digits between these are part of a word (`Q3`, `5G`, `10-K`, `3rd`, `#12`), unlike those of `500mg`.
fn is_in_word(before: &str, after: &str) -> bool {
    let is_times = |rest: &str| rest.strip_suffix('x').is_some_and(|rest| !rest.ends_with(is_spaced_letter));
    let head = before.trim_end_matches(|c: char| c.is_ascii_digit() || "-‑".contains(c));
    let suffix = &after[..after.bytes().take(12).take_while(u8::is_ascii_alphabetic).count()];
    let digits_follow =
        !matches!(suffix, "" | "x") && after[suffix.len()..].starts_with(|c: char| c.is_ascii_digit());
    let has_letter_after = match after.as_bytes() {
        [b'(', letter, b')', ..] => letter.is_ascii_lowercase(),
        _ => after.strip_prefix(['-', '‑']).is_some_and(|rest| {
            rest.starts_with(char::is_uppercase) && !rest.chars().nth(1).is_some_and(char::is_alphabetic)
        }),
    };
    (before.ends_with(is_spaced_letter) && !is_times(before))
        || (before.ends_with(['-', '‑']) && head.ends_with(char::is_uppercase))
        || before.trim_end().ends_with(['§', '¶', '№', '第'])
        || before.ends_with('#')
        || before.ends_with("^(") && after.starts_with([')', ','])
        || before.strip_suffix('^').is_some_and(|rest| rest.ends_with(char::is_alphabetic))
        || (before.ends_with(['\'', '’']) && !after.starts_with(['\'', '’']))
        || digits_follow
        || has_letter_after
        || matches!(suffix, "D" | "G" | "H" | "Q" | "FA" | "st" | "nd" | "rd" | "th")
}

/// Whether the digits between these are a day or a short year: "May 9", "28th of Sept.", "Sep 28-30", "28-Sep-24".
fn is_beside_month(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(\p{L}+)\.?[ -](?:the )?(?:[0-9]{1,2} ?(?:[-–]|to|and) ?)?$"));
    static AFTER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[a-z.]{0,2}(?: ?(?:[-–]|to|and) ?[0-9]{1,2})?[ /-](?:of |de )?(\p{L}+)"));
    [BEFORE.captures(before), AFTER.captures(after)].iter().flatten().any(|found| month(&found[1]).is_some())
}

/// Whether the number between these names something: it follows a word such as "page", or a proper name, as in
/// "Python 3.12". A marker straight after it shows that it is a claim after all.
fn follows_name(before: &str, after: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"([\p{L}&]+)(\.? |=|: )(?:[0-9.]+[A-Za-z]?(?:[-–]|, | and |, and | to ))*$")
    });
    let Some(found) = NAME.captures(before) else { return false };
    let name = &found[1];
    let is_first = found.get(2).is_some_and(|gap| gap.end() == before.len());
    if words(name).first().is_some_and(|word| word.is_in(PARTS)) {
        let is_spaced = &found[2] == " " && name != "no" || found[2].starts_with('.') && name.len() <= 3;
        let is_key = matches!(name, "page" | "line") && !found[2].starts_with('.');
        return (is_spaced || is_key)
            && (is_first || name.ends_with('s') || name == "pp" || before.ends_with(['-', '–']));
    }
    let lead = before[..found.get_match().start()].trim_end_matches([' ', '*', '_']);
    let opens_sentence = lead.is_empty() || lead.ends_with(['.', '!', '?', ':', '\n', '|', '-', '>', '#']);
    let is_proper = name.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
    let is_marked = after.trim_start_matches([' ', '*', '.']).starts_with('[');
    is_proper && is_first && &found[2] == " " && !is_marked
}

/// Whether a number that could be a year counts something: "2000 euros", "has 2000 employees".
fn is_count(before: &str, after: &str) -> bool {
    let next = words(after);
    let previous = words(before).pop();
    let Some(noun) = next.first().filter(|noun| noun.span.start <= 1) else {
        return after.trim_start().starts_with('€');
    };
    let is_plural = noun.written.ends_with('s') && !next.get(1).is_some_and(|word| word.is_in("of"));
    let follows = |list: &str| previous.as_ref().is_some_and(|word| word.is_in(list));
    let is_unit = currency(noun.written).is_some() || noun.is_in("days hours minutes seconds km kg 円 元 人");
    is_unit && !follows("in fiscal year the")
        || is_plural && follows("has have employs about approximately nearly")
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
