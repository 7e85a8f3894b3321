//! A text as words, and the few classes of English word that the check of a claim needs.
//!
//! In another language labels and years are still matched, but signs in words and comparisons are not.

use std::ops::Range;

use crate::figure::is_spaced_letter;
use crate::spelled;

/// Words that say nothing of what a figure is a figure of.
const FILLERS: &str = "a an the of in on at for to by as and or with from its their this that these those it they we our \
    was were is are be been had has have will would which there s about approximately roughly around nearly almost just \
    only also respectively rose fell grew came stood reached totaled totalled amounted reported recorded increased \
    decreased declined up down negative positive stands worth amount value figure company";
const TIMES: &str = "year fiscal fy ended ending end period during quarter month week";
/// What follows one of these is compared with the claim's subject, or left out of it.
const COMPARISONS: &str = "than versus vs compared against from since over above below unlike excluding including \
    before after less minus plus";
const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september sept septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];

/// A word, a number or a mark of punctuation.
#[derive(Clone, Debug)]
pub(crate) struct Word<'a> {
    pub span: Range<usize>,
    pub written: &'a str,
    /// In lower case and in the singular. A small number in words is in digits, and a month has its English name.
    pub term: String,
}

impl Word<'_> {
    /// Whether it is one of the words in `list`, which has spaces between them.
    pub fn is_in(&self, list: &str) -> bool {
        list.split(' ').any(|word| word == self.term || word.eq_ignore_ascii_case(self.written))
    }

    pub fn is_punctuation(&self) -> bool {
        !self.term.starts_with(|c: char| c.is_alphanumeric() || c == '%')
    }

    pub fn is_number(&self) -> bool {
        self.term.starts_with(char::is_numeric)
    }

    pub fn is_year(&self) -> bool {
        reigner_core::year::is_year(&self.term)
    }

    pub fn is_time(&self) -> bool {
        self.is_year() || self.is_in(TIMES) || month(self.written).is_some()
    }

    pub fn is_comparison(&self) -> bool {
        self.is_in(COMPARISONS)
    }

    /// Whether it can tell one label from another.
    pub fn is_term(&self) -> bool {
        !self.is_punctuation()
            && !self.is_year()
            && !self.is_in(FILLERS)
            && !self.is_in("year fiscal fy ended")
    }

    /// Whether it can be part of what a sentence is about.
    pub fn is_content(&self) -> bool {
        self.is_term() && !self.is_number() && !self.is_time() && !self.is_comparison()
    }
}

/// The month, from 1, that a name or its first three letters stand for. "May" and "March" need their capital.
pub(crate) fn month(word: &str) -> Option<usize> {
    if word.len() < 3 || matches!(word, "may" | "march" | "mar") {
        return None;
    }
    let word = word.to_lowercase();
    MONTHS
        .iter()
        .position(|names| names[..3] == word || names.split(' ').any(|name| name == word))
        .map(|at| at + 1)
}

/// The words of `text`, without footnote marks and the days of dates. `Q2` is read as "second quarter".
pub(crate) fn words(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let span = at..at + token_length(rest, first);
        let written = &text[span.clone()];
        at = span.end;
        let mut push = |term: String| words.push(Word { span: span.clone(), written, term });
        if let [b'Q' | b'q', digit @ b'1'..=b'4'] = written.as_bytes() {
            push(ORDINALS[usize::from(digit - b'1')].to_owned());
            push("quarter".to_owned());
        } else if first.is_alphanumeric() || written.len() == first.len_utf8() && ",;:()—=%".contains(first)
        {
            push(term(written));
        }
    }
    let is_month = |at: usize| words.get(at).is_some_and(|word| month(word.written).is_some());
    let is_day = |at: usize| {
        words[at].is_number()
            && words[at].written.len() <= 2
            && (is_month(at + 1) || is_month(at.wrapping_sub(1)))
    };
    let kept: Vec<bool> = (0..words.len()).map(|at| !is_day(at)).collect();
    words.into_iter().zip(kept).filter_map(|(word, is_kept)| is_kept.then_some(word)).collect()
}

/// The terms of a label.
pub(crate) fn terms(text: &str) -> Vec<String> {
    words(text).into_iter().filter(Word::is_term).map(|word| word.term).collect()
}

fn token_length(rest: &str, first: char) -> usize {
    let joins = |at: usize, next: fn(char) -> bool| rest[at + 1..].starts_with(next);
    let end = match rest.as_bytes() {
        [b'(', mark, b')', ..] if mark.is_ascii_alphanumeric() => return 3,
        [b'^', b'(', ..] => return rest.find(')').map_or(1, |end| end + 1),
        [b'^', mark, ..] if mark.is_ascii_alphanumeric() => {
            rest.char_indices().skip(2).find(|(_, c)| !c.is_ascii_digit())
        }
        [b'Q' | b'q', b'1'..=b'4', ..] => return 2,
        _ if first.is_ascii_digit() => rest
            .char_indices()
            .find(|(at, c)| !(c.is_ascii_digit() || *c == '.' && joins(*at, |next| next.is_ascii_digit()))),
        _ if is_spaced_letter(first) => rest
            .char_indices()
            .find(|(at, c)| !(is_spaced_letter(*c) || *c == '&' && joins(*at, is_spaced_letter))),
        _ => return first.len_utf8(),
    };
    end.map_or(rest.len(), |(at, _)| at)
}

fn term(written: &str) -> String {
    if let Some(month) = month(written) {
        return MONTHS[month - 1].split(' ').next().unwrap_or_default().to_owned();
    }
    if let Some(number) = spelled::value_of(written) {
        return number.to_string();
    }
    let word = written.to_lowercase();
    match word.as_str() {
        "percent" | "percentage" => "%".to_owned(),
        _ if word.len() <= 3 || word.ends_with("ss") => word,
        _ if word.ends_with("ies") => format!("{}y", &word[..word.len() - 3]),
        _ if word.ends_with("sses") || word.ends_with("xes") => word[..word.len() - 2].to_owned(),
        _ => word.strip_suffix('s').unwrap_or(&word).to_owned(),
    }
}
