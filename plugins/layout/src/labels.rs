//! Finds the numbers that are printed in pages' headers and footers.
//!
//! Any number there might be a date or an amount. It is the page's if the pages around it count on from it.

use std::collections::HashMap;

use reigner_blocks::numerals;

use crate::lines::{CELL_BREAK, Line};
use crate::sheet::Sheet;

/// How many pages must agree on a number that is alone or follows "Page", and on one at the end of other words.
const MIN_PAGES_ALONE: usize = 2;
const MIN_PAGES_AMONG_WORDS: usize = 4;
const PAGE_WORDS: [&str; 9] = ["page", "p.", "pg.", "seite", "página", "pagina", "sida", "side", "strona"];

/// A way of numbering pages, such as `A-1` on page 4, `A-2` on page 5 and so on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sequence<'a> {
    prefix: &'a str,
    is_roman: bool,
    /// The printed number less the page's place in the file.
    offset: i64,
}

struct Candidate<'a> {
    text: &'a str,
    sequence: Sequence<'a>,
    is_alone: bool,
}

/// The label of each sheet: the one that the file gives it, or else the printed one.
pub fn labels(sheets: &[Sheet]) -> Vec<Option<&str>> {
    let romans: HashMap<String, i64> =
        (1..60).map(|it| (numerals::write(it, "lowerRoman"), it as i64)).collect();
    let candidates: Vec<Vec<Candidate<'_>>> = sheets.iter().map(|sheet| candidates(sheet, &romans)).collect();
    let mut pages: HashMap<Sequence<'_>, Vec<usize>> = HashMap::new();
    for (index, on_page) in candidates.iter().enumerate() {
        for candidate in on_page {
            let pages = pages.entry(candidate.sequence).or_default();
            pages.extend((pages.last() != Some(&index)).then_some(index));
        }
    }
    let printed = |index: usize| {
        let agreed = candidates[index].iter().filter(|candidate| {
            let pages = &pages[&candidate.sequence];
            let near = pages.partition_point(|&page| page <= index + 2)
                - pages.partition_point(|&page| page + 2 < index);
            near > 1
                && pages.len() >= if candidate.is_alone { MIN_PAGES_ALONE } else { MIN_PAGES_AMONG_WORDS }
        });
        agreed.max_by_key(|it| (it.is_alone, pages[&it.sequence].len())).map(|candidate| candidate.text)
    };
    sheets
        .iter()
        .enumerate()
        .map(|(index, sheet)| sheet.label.as_deref().or_else(|| printed(index)))
        .collect()
}

/// Whether a word is "Page" in some language.
pub fn is_page_word(word: &str) -> bool {
    word.len() < 8 && PAGE_WORDS.contains(&&*word.to_lowercase())
}

fn candidates<'a>(sheet: &'a Sheet, romans: &HashMap<String, i64>) -> Vec<Candidate<'a>> {
    let mut lines: Vec<&Line> = sheet.lines.iter().filter(|line| !line.aside).collect();
    lines.sort_by(|a, b| a.y.total_cmp(&b.y));
    let at_edge = lines.iter().enumerate().filter(|(index, _)| *index < 2 || index + 3 >= lines.len());
    let mut found = Vec::new();
    for cell in at_edge.flat_map(|(_, line)| line.text.split(CELL_BREAK)) {
        let words =
            cell.split([' ', '/', '|']).map(|word| word.trim_matches(|ch: char| "-–—[]()·•«»".contains(ch)));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        for (index, text) in words.iter().enumerate() {
            let follows_page = index > 0 && is_page_word(words[index - 1]);
            // As in `3/12` and `3 of 12`.
            let is_of_total = index == 0 && words.len() <= 3 && words[words.len() - 1].parse::<u32>().is_ok();
            let is_alone = words.len() == 1 || follows_page || is_of_total;
            if is_alone || index == 0 || index + 1 == words.len() {
                found.extend(sequence(text, sheet.number, romans).map(|sequence| Candidate {
                    text,
                    sequence,
                    is_alone,
                }));
            }
        }
    }
    found
}

fn sequence<'a>(text: &'a str, page: u32, romans: &HashMap<String, i64>) -> Option<Sequence<'a>> {
    let prefix = text.trim_end_matches(|ch: char| ch.is_ascii_digit());
    let digits = &text[prefix.len()..];
    if digits.is_empty() {
        let value = romans.get(&text.to_ascii_lowercase())?;
        return Some(Sequence { prefix: "", is_roman: true, offset: value - i64::from(page) });
    }
    let is_part = prefix.len() <= 6 && prefix.ends_with(['-', '–', '\u{2010}']);
    let value: i64 = digits.parse().ok().filter(|_| digits.len() <= 4 && (prefix.is_empty() || is_part))?;
    Some(Sequence { prefix, is_roman: false, offset: value - i64::from(page) })
}
