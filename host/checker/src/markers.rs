//! The `[n]` markers in an answer, and which of them speak for a figure.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::labels::{Mask, pattern};

/// One pair of brackets: `[1]`, `[1, 2]` or `[1-3]`.
pub(crate) struct Marker {
    pub span: Range<usize>,
    pub numbers: Vec<u32>,
}

pub(crate) struct Markers {
    pub all: Vec<Marker>,
    /// Where each sentence, list item or table row ends, with the markers that trail it.
    ends: Vec<usize>,
}

impl Markers {
    /// Brackets in code or in quoted words, which `literal` covers, are not markers.
    pub fn of(text: &str, literal: &Mask) -> Self {
        static MARKER: LazyLock<Regex> = LazyLock::new(|| {
            // `[1,577]` is a figure, so a list goes on to three digits only after a space.
            pattern(
                r"\\?[\[【]\^? ?[0-9]{1,3}(?:[,;，、][0-9]{1,2}|[,;] [0-9]{1,3}| ?[-–] ?[0-9]{1,3})* ?\\?[\]】]",
            )
        });
        let found = MARKER.find_iter(text).filter(|found| !literal.covers(&(found.start()..found.end() - 1)));
        let all: Vec<Marker> =
            found.map(|found| Marker { span: found.range(), numbers: numbers(found.as_str()) }).collect();
        Self { ends: sentence_ends(text, &all), all }
    }

    /// The numbers of the markers from `offset` to the end of its sentence.
    pub fn after(&self, offset: usize) -> impl Iterator<Item = u32> {
        let end =
            self.ends.get(self.ends.partition_point(|end| *end < offset)).copied().unwrap_or(usize::MAX);
        let later = &self.all[self.all.partition_point(|marker| marker.span.start < offset)..];
        later
            .iter()
            .take_while(move |marker| marker.span.start < end)
            .flat_map(|marker| marker.numbers.iter().copied())
    }

    /// The numbers of the markers that follow `offset` with no word or figure between.
    pub fn beside(&self, text: &str, mut offset: usize) -> Vec<u32> {
        let later = &self.all[self.all.partition_point(|marker| marker.span.start < offset)..];
        let adjoins = |marker: &&Marker| {
            let gap = &text[std::mem::replace(&mut offset, marker.span.end)..marker.span.start];
            !gap.contains(|c: char| c.is_alphanumeric() || c == '\n')
        };
        later.iter().take_while(adjoins).flat_map(|marker| marker.numbers.iter().copied()).collect()
    }
}

fn numbers(marker: &str) -> Vec<u32> {
    let mut numbers = Vec::new();
    for item in marker.split([',', ';', '，', '、']) {
        let bounds: Vec<u32> =
            item.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect();
        match bounds[..] {
            [first, last] if first < last && last - first <= 50 => numbers.extend(first..=last),
            _ => numbers.extend(bounds),
        }
    }
    numbers
}

fn sentence_ends(text: &str, markers: &[Marker]) -> Vec<usize> {
    let marker_at = |at: usize| markers.binary_search_by_key(&at, |marker| marker.span.start).ok();
    let mut ends = Vec::new();
    let mut in_row = text.trim_start().starts_with('|');
    for (at, c) in text.char_indices() {
        if c == '\n' {
            in_row = text[at + 1..].trim_start_matches([' ', '>']).starts_with('|');
            ends.push(at);
        }
        let is_wide = matches!(c, '。' | '！' | '？' | '।');
        if in_row || !(is_wide || matches!(c, '!' | '?') || (c == '.' && !ends_in_abbreviation(&text[..at])))
        {
            continue;
        }
        let after_stop =
            text[at + c.len_utf8()..].trim_start_matches(['"', '\'', '”', '’', ')', '*', '_', '」']);
        let mut end = text.len() - after_stop.len();
        let mut is_end = is_wide || after_stop.starts_with(char::is_whitespace);
        while let Some(next) =
            marker_at(text.len() - text[end..].trim_start_matches([' ', ',', '\u{a0}']).len())
        {
            end = markers[next].span.end;
            is_end = true;
        }
        if is_end {
            ends.push(end);
        }
    }
    ends
}

fn ends_in_abbreviation(before: &str) -> bool {
    const SHORT: [&str; 16] = [
        "vs", "approx", "inc", "corp", "co", "ltd", "no", "p", "pp", "fig", "dec", "u.s", "e.g", "i.e", "mr",
        "dr",
    ];
    let length =
        before.bytes().rev().take(8).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'.').count();
    SHORT.iter().any(|short| short.eq_ignore_ascii_case(&before[before.len() - length..]))
}
