//! Finding a value in a text, whatever its white space, case, quotes, dashes, ligatures, emphasis and thousands separators.
//!
//! Numbers and words match whole. A text is searched a block at a time, so its length costs no memory.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use reigner_core::tool::Window;

use crate::figure::{Spacing, digit, figures, is_spaced_letter, numerals};
use crate::fold::{Folded, skeleton};

/// How much of a long line is shown on each side of a match, in bytes.
const CONTEXT: usize = 240;
/// How much text is folded at once, in bytes.
const BLOCK: usize = 32 << 10;
/// How far past its ends a block is read, so that no number or word at an end is misread.
const OVERLAP: usize = 1 << 10;
/// In a longer text, [`closest`] looks only at the most promising block.
const LONG_TEXT: usize = 2 << 20;

/// Every place in `text` that holds `wanted`, in order and without overlap, as byte ranges.
pub(crate) fn find(text: &str, wanted: &str) -> Vec<Range<usize>> {
    find_within(text, 0..text.len(), wanted).collect()
}

/// Whether `text` holds `wanted`.
pub fn holds(text: &str, wanted: &str) -> bool {
    find_within(text, 0..text.len(), wanted).next().is_some()
}

/// The places inside `within` that hold `wanted`, in order and without overlap. It reads only as far as it is asked to.
///
/// A plain space is taken for a thousands separator only if nothing is found otherwise.
pub fn find_within<'a>(
    text: &'a str,
    within: Range<usize>,
    wanted: &str,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let mut tight = search(text, within.clone(), wanted, Spacing::Tight).peekable();
    let needs_loose = has_digit(wanted) && tight.peek().is_none();
    tight.chain(needs_loose.then(|| search(text, within, wanted, Spacing::Loose)).into_iter().flatten())
}

fn search<'a>(
    text: &'a str,
    within: Range<usize>,
    wanted: &str,
    spacing: Spacing,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let needle = Folded::new(wanted, spacing).needle().to_owned();
    // The text may spell out a `%`, so only what lies between two of them is sure to be in its skeleton.
    let required = needle.split('%').map(skeleton).max_by_key(String::len).unwrap_or_default();
    let mut end = 0;
    blocks(text, within, wanted.len()).flat_map(move |block| {
        let mut found = Vec::new();
        if needle.is_empty() || !skeleton(block.text).contains(&required) {
            return found;
        }
        let folded = Folded::new(block.text, spacing);
        for (at, _) in folded.text.match_indices(&needle) {
            if let Some(place) =
                block.place(&folded, at..at + needle.len()).filter(|place| place.start >= end)
            {
                end = place.end;
                found.push(place);
            }
        }
        found
    })
}

/// The first two places that [`find_within`] gives for each of `wanted`, in one pass however many they are.
pub fn first_two_of_each(text: &str, wanted: &[&str]) -> Vec<Vec<Range<usize>>> {
    let mut found: Vec<Vec<Range<usize>>> = vec![Vec::new(); wanted.len()];
    let longest = wanted.iter().map(|wanted| wanted.len()).max().unwrap_or(0);
    for spacing in [Spacing::Tight, Spacing::Loose] {
        // Each needle, and the positions in `wanted` that fold to it.
        let mut needles: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, wanted) in wanted.iter().enumerate().filter(|(at, _)| found[*at].is_empty()) {
            if spacing == Spacing::Tight || has_digit(wanted) {
                needles.entry(Folded::new(wanted, spacing).needle().to_owned()).or_default().push(at);
            }
        }
        needles.remove("");
        let (needles, positions): (Vec<_>, Vec<_>) = needles.into_iter().unzip();
        // Building fails only past two thousand million states, and then nothing counts as found.
        let Some(searcher) = AhoCorasick::new(&needles).ok().filter(|_| !needles.is_empty()) else {
            continue;
        };
        for block in blocks(text, 0..text.len(), longest) {
            let folded = Folded::new(block.text, spacing);
            for hit in searcher.find_overlapping_iter(&folded.text) {
                let positions = &positions[hit.pattern()];
                let earlier = &found[positions[0]];
                if earlier.len() < 2
                    && let Some(place) = block.place(&folded, hit.range())
                    && earlier.last().is_none_or(|last| last.end <= place.start)
                {
                    positions.iter().for_each(|at| found[*at].push(place.clone()));
                }
            }
        }
    }
    found
}

/// A part of a text, with some of the text on each side of it.
struct Block<'a> {
    text: &'a str,
    /// Where `text` starts in the whole. The other fields count from the start of the whole too.
    offset: usize,
    /// A match is this block's if it starts here and ends by `limit`.
    own: Range<usize>,
    limit: usize,
}

impl Block<'_> {
    fn place(&self, folded: &Folded, hit: Range<usize>) -> Option<Range<usize>> {
        let found = folded.unfold(hit)?;
        let place = self.offset + found.start..self.offset + found.end;
        (self.own.contains(&place.start) && place.end <= self.limit).then_some(place)
    }
}

/// The blocks that cover `within`, each running on far enough to hold a match for `length` bytes of words.
fn blocks(text: &str, within: Range<usize>, length: usize) -> impl Iterator<Item = Block<'_>> {
    within.clone().step_by(BLOCK).map(move |start| {
        let own = start..within.end.min(start + BLOCK);
        // The text may have far more white space and table rules than the quote.
        let limit = within.end.min(own.end + 4 * (length + OVERLAP));
        let lead = text.floor_char_boundary(start.saturating_sub(OVERLAP));
        let line_start = text[lead..text.floor_char_boundary(start)].rfind('\n').map(|at| lead + at + 1);
        let offset = line_start.unwrap_or(lead);
        Block { text: &text[offset..text.ceil_char_boundary(limit + OVERLAP)], offset, own, limit }
    })
}

fn has_digit(text: &str) -> bool {
    text.contains(|c| digit(c).is_some())
}

/// The digits of `-1577`, `$1,577` or `(1,577)`: a table keeps its sign and currency apart from its numbers.
pub fn without_sign(value: &str) -> &str {
    let [figure] = &figures(value, Spacing::Tight)[..] else { return value };
    let mut around = value[..figure.span.start].chars().chain(value[figure.span.end..].chars());
    let is_only_signed = around.all(|c| c.is_whitespace() || "()+-−$€£".contains(c));
    if is_only_signed && figure.scale == 0 && !figure.percent {
        &value[figure.numeral.span.clone()]
    } else {
        value
    }
}

/// Whether `text` has a word in it, beyond the currencies and scales of its figures. If not, it is a bare number.
pub fn has_words(text: &str) -> bool {
    let mut at = 0;
    let mut letters = 0;
    let count = |part: &str| part.chars().filter(|c| c.is_alphabetic()).count();
    for figure in figures(text, Spacing::Tight) {
        letters += count(&text[at..figure.span.start]);
        at = figure.span.end;
    }
    // One letter beside a number is a unit, as in `3x`.
    letters + count(&text[at..]) > usize::from(at > 0)
}

/// The whole lines that `found` touches. A very long line is cut, between words, and `…` marks the cut.
pub fn excerpt(text: &str, found: Range<usize>) -> String {
    let (lead, kept, tail) = excerpt_parts(text, found);
    [lead, &text[kept], tail].concat()
}

/// The lines that `places` touch, each once, and their window as the string at `pointer`.
pub(crate) fn excerpts(
    pointer: &str,
    text: &str,
    places: impl IntoIterator<Item = Range<usize>>,
) -> (String, Window) {
    let mut lines: Vec<String> = Vec::new();
    let mut window = Window::new(pointer);
    for (lead, kept, tail) in places.into_iter().map(|place| excerpt_parts(text, place)) {
        let line = [lead, &text[kept.clone()], tail].concat();
        if !lines.contains(&line) {
            let at = lines.iter().map(|line| line.len() + 1).sum::<usize>() + lead.len();
            window = window.with_part(at, text, kept);
            lines.push(line);
        }
    }
    (lines.join("\n"), window)
}

/// The range of an [`excerpt`] in `text`, between the marks that go before and after it.
fn excerpt_parts(text: &str, found: Range<usize>) -> (&'static str, Range<usize>, &'static str) {
    let line_start = text[..found.start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = text[found.end..].find('\n').map_or(text.len(), |at| found.end + at);
    let in_token = |c: char| is_spaced_letter(c) || digit(c).is_some() || matches!(c, ',' | '.');
    let mut start = line_start;
    let mut end = line_end;
    if found.start - line_start > CONTEXT {
        let lead = &text[text.ceil_char_boundary(found.start - CONTEXT)..found.start];
        start = found.start - lead.trim_start_matches(in_token).len();
    }
    if line_end - found.end > CONTEXT {
        let tail = &text[found.end..text.floor_char_boundary(found.end + CONTEXT)];
        end = found.end + tail.trim_end_matches(in_token).len();
    }
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    let first = end - text[start..end].trim_start().len();
    (mark(start > line_start), first..first + text[first..end].trim_end().len(), mark(end < line_end))
}

/// The stretch of a line that is most like `wanted`: rare words in common count most, and so do numbers that nearly match.
pub(crate) fn closest(text: &str, wanted: &str) -> Option<Range<usize>> {
    let wanted: Vec<String> = terms(wanted).into_iter().take(64).collect();
    let within = if text.len() > LONG_TEXT { most_promising(text, &wanted)? } else { 0..text.len() };
    let text = &text[within.clone()];
    let numbers: Vec<&String> = wanted.iter().filter(|term| is_number(term)).take(4).collect();
    let mut spread: HashMap<usize, f64> = HashMap::new();
    let mut candidates = Vec::new();
    for stretch in stretches(text) {
        let terms = terms(&text[stretch.clone()]);
        let shared: Vec<usize> = (0..wanted.len()).filter(|at| terms.contains(&wanted[*at])).collect();
        let near = (terms.iter().filter(|term| is_number(term)))
            .flat_map(|term| numbers.iter().map(move |number| strsim::normalized_levenshtein(term, number)))
            .fold(0.0, f64::max);
        for term in &shared {
            *spread.entry(*term).or_default() += 1.0;
        }
        if !shared.is_empty() || near > 0.0 {
            candidates.push((stretch, shared, near));
        }
    }
    let scored = candidates.into_iter().rev().map(|(stretch, shared, near)| {
        (shared.iter().map(|term| 1.0 / (1.0 + spread[term].ln())).sum::<f64>() + near / 2.0, stretch)
    });
    scored
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, best)| within.start + best.start..within.start + best.end)
}

/// The first of the blocks that have the most letters of `terms`.
fn most_promising(text: &str, terms: &[String]) -> Option<Range<usize>> {
    let terms: Vec<String> = terms.iter().map(|term| skeleton(term)).collect();
    let best = blocks(text, 0..text.len(), 0).min_by_key(|block| {
        let letters = skeleton(block.text);
        terms.iter().filter(|term| !letters.contains(*term)).map(String::len).sum::<usize>()
    })?;
    Some(best.offset..best.offset + best.text.len())
}

fn is_number(term: &str) -> bool {
    term.len() <= 24 && term.starts_with(|c: char| c.is_ascii_digit())
}

/// The lines of `text`, with long ones in pieces.
fn stretches(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text.get(at..).filter(|rest| !rest.is_empty())?;
        let piece = &rest[..rest.floor_char_boundary(CONTEXT)];
        let space = || piece.rfind(' ').filter(|_| piece.len() < rest.len());
        let cut = piece.find('\n').or_else(space);
        let stretch = at..at + cut.unwrap_or(piece.len());
        at = stretch.end + usize::from(cut.is_some());
        Some(stretch)
    })
}

/// Numbers, words, and the single characters of scripts without spaces.
fn terms(text: &str) -> BTreeSet<String> {
    let numbers = numerals(text, Spacing::Tight).into_iter().map(|numeral| numeral.canonical);
    let words = text.split(|c| !is_spaced_letter(c)).filter(|word| !word.is_empty()).map(str::to_lowercase);
    let others = text.chars().filter(|c| c.is_alphabetic() && !is_spaced_letter(*c)).map(String::from);
    numbers.chain(words).chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case is a text, what is wanted, and the text's own spelling of each match.
    #[track_caller]
    fn check(cases: &[(&str, &str, &[&str])]) {
        for (text, wanted, expected) in cases {
            let found: Vec<&str> = find(text, wanted).into_iter().map(|at| &text[at]).collect();
            assert_eq!(found, *expected, "{wanted:?} in {text:?}");
            let together = first_two_of_each(text, &["e", wanted, wanted]).remove(2);
            assert_eq!(together.into_iter().map(|at| &text[at]).collect::<Vec<_>>(), *expected, "{wanted:?}");
        }
    }

    #[test]
    fn spelling_is_ignored() {
        check(&[
            ("The **Oﬃce’s** long—\nterm plan", "office's long-term", &["Oﬃce’s** long—\nterm"]),
            ("| Fees | $ 4,812 |", "fees $4812.", &["Fees | $ 4,812"]),
            ("> one line\n> and the next", "line and the", &["line\n> and the"]),
            ("cafe\u{301} ΟΔΟΣ", "Café οδος", &["cafe\u{301} ΟΔΟΣ"]),
            ("coûte 1\u{a0}250 euros", "1 250 euros", &["1\u{a0}250 euros"]),
            ("coûte 1 250 euros", "1250", &["1 250"]),
            ("up 81 percent, down (5.3) %", "81%", &["81 percent"]),
            ("up 81 percent, down (5.3) %", "-5.3 per cent", &["5.3) %"]),
            ("$8.00 or ٨", "8", &["8.00", "٨"]),
            ("年会費は500円です", "会費は500円", &["会費は500円"]),
        ]);
    }

    #[test]
    fn numbers_and_words_match_whole() {
        check(&[
            ("52,640", "640", &[]),
            ("52,640", "52", &[]),
            ("up 12.5 points", "up 12", &[]),
            ("0.5 or .5", "5", &[]),
            ("4.812", "4,812", &[]),
            ("10-20", "1020", &[]),
            ("Other 102 326\n", "102,326", &[]),
            ("unlimited", "limited", &[]),
            ("anything", " * ", &[]),
        ]);
    }

    #[test]
    fn the_end_of_a_block_neither_hides_a_match_nor_makes_one() {
        for filler in ["é ", "é\n"] {
            for shift in 0..20 {
                let text = format!("{}{}net fee 52,640 due", filler.repeat(BLOCK / 3 - 6), " ".repeat(shift));
                let counts = ["net fee 52640", "640", "52", "et fee"].map(|wanted| find(&text, wanted).len());
                assert_eq!(counts, [1, 0, 0, 0], "{shift}");
            }
        }
    }

    #[test]
    fn a_bare_number_has_no_words() {
        for bare in ["12", "$1.5 billion", "(4,812) 3,990", "12%", "3x"] {
            assert!(!has_words(bare), "{bare}");
        }
        for worded in ["12 days", "A", "年会費500"] {
            assert!(has_words(worded), "{worded}");
        }
    }

    #[test]
    fn a_long_line_is_cut_between_words_and_can_be_found_again() {
        let text = format!("{0}needle {0}", "größe 12,345.6 ".repeat(100));
        let shown = excerpt(&text, find(&text, "needle").remove(0));
        assert!(shown.starts_with('…') && shown.ends_with('…') && shown.len() < 3 * CONTEXT, "{shown}");
        assert_eq!(find(&text, &shown).len(), 1);
    }

    #[test]
    fn the_closest_line_shares_rare_words_or_most_digits() {
        let text = "The fee is 75.\nThe deposit is 4,812.\nThe term is 30 days.\n";
        let near = |wanted| closest(text, wanted).map(|at| &text[at]);
        assert_eq!(near("4,912"), Some("The deposit is 4,812."));
        assert_eq!(near("the term is two weeks"), Some("The term is 30 days."));
        assert_eq!(near("zebra"), None);
    }
}
