//! The `[n]` markers in an answer, and which of them speak for a figure.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::text::{ByteSet, pattern};

/// One pair of brackets: `[1]`, `[1, 2]` or `[1-3]`.
pub(crate) struct Marker {
    pub span: Range<usize>,
    pub numbers: Vec<u32>,
}

pub(crate) struct Markers {
    pub all: Vec<Marker>,
    /// Each sentence, list item or table row, with the markers that trail it.
    pub sentences: Vec<Range<usize>>,
}

impl Markers {
    /// Brackets in code or in quoted words, which `literal` covers, are not markers.
    pub fn of(text: &str, literal: &ByteSet) -> Self {
        static MARKER: LazyLock<Regex> = LazyLock::new(|| {
            // `[1,577]` is a figure, so a list goes on to three digits only after a space.
            pattern(
                r"\\?[\[【]\^? ?[0-9]{1,3}(?:[,;，、][0-9]{1,2}|[,;] [0-9]{1,3}| ?[-–] ?[0-9]{1,3})* ?\\?[\]】]",
            )
        });
        let found = MARKER.find_iter(text).filter(|found| !literal.covers(&(found.start()..found.end() - 1)));
        let all: Vec<Marker> =
            found.map(|found| Marker { span: found.range(), numbers: numbers(found.as_str()) }).collect();
        Self { sentences: sentences(text, &all), all }
    }

    pub fn numbers(&self) -> BTreeSet<u32> {
        self.all.iter().flat_map(|marker| marker.numbers.iter().copied()).collect()
    }

    /// The numbers of the markers from `offset` to the end of its sentence.
    pub fn after(&self, offset: usize) -> impl Iterator<Item = u32> {
        let sentence = self.sentences.get(self.sentences.partition_point(|sentence| sentence.end < offset));
        let end = sentence.map_or(usize::MAX, |sentence| sentence.end);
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

/// `text` with each marker's numbers changed by `new`.
pub fn renumbered(text: &str, new: impl Fn(u32) -> u32) -> String {
    let mut text = text.to_owned();
    for marker in Markers::of(&text, &ByteSet::new(&text, code(&text))).all.into_iter().rev() {
        if marker.numbers.iter().any(|number| new(*number) != *number) {
            let markers: String = marker.numbers.iter().map(|number| format!("[{}]", new(*number))).collect();
            text.replace_range(marker.span, &markers);
        }
    }
    text
}

/// `text` with a space in place of each marker.
pub fn without_markers(text: &str) -> String {
    let mut text = text.to_owned();
    for marker in Markers::of(&text, &ByteSet::default()).all.into_iter().rev() {
        text.replace_range(marker.span, " ");
    }
    text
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

/// The sentences of `text`, in order. The line break or the space before one is not part of it.
pub(crate) fn sentences(text: &str, markers: &[Marker]) -> Vec<Range<usize>> {
    let mut start = 0;
    let all = sentence_ends(text, markers).into_iter().chain([text.len()]).filter_map(|end| {
        let sentence = text.get(start..end)?.trim_start();
        start = end;
        (!sentence.is_empty()).then(|| end - sentence.len()..end)
    });
    all.collect()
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
        "vs", "approx", "inc", "corp", "co", "ltd", "no", "p", "pp", "fig", "u.k", "u.s", "e.g", "i.e", "mr",
        "dr",
    ];
    let length =
        before.bytes().rev().take(8).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'.').count();
    let word = &before[before.len() - length..];
    let is_initial =
        word.len() == 1 && word.starts_with(char::is_uppercase) && before[..before.len() - 1].ends_with(' ');
    is_initial
        || SHORT.iter().any(|short| short.eq_ignore_ascii_case(word))
        || word.len() == 3 && word != "May" && crate::words::month(word).is_some()
}
