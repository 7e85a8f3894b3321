//! Finding a value in a text, whatever its white space, case, quotes, dashes, ligatures, emphasis and thousands separators.
//!
//! Numbers and words match whole. Every search takes time in proportion to the text.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use unicode_normalization::char::decompose_compatible;

use crate::figure::{Spacing, digit, figures, is_spaced_letter, numerals};

/// How much of a long line is shown on each side of a match, in bytes.
const CONTEXT: usize = 240;

/// A text prepared for any number of searches.
pub struct Haystack<'a> {
    text: &'a str,
    tight: Folded,
    loose: OnceCell<Folded>,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tight: Folded::new(text, Spacing::Tight), loose: OnceCell::new() }
    }

    /// Every place that holds `wanted`, in order and without overlap, as byte ranges of the text.
    pub fn find(&self, wanted: &str) -> Vec<Range<usize>> {
        let found = self.search(&self.tight, &Folded::new(wanted, Spacing::Tight));
        if !found.is_empty() || !wanted.contains(|c| digit(c).is_some()) {
            return found;
        }
        let loose = self.loose.get_or_init(|| Folded::new(self.text, Spacing::Loose));
        self.search(loose, &Folded::new(wanted, Spacing::Loose))
    }

    /// The first two places that [`Self::find`] gives for each of `wanted`, in one pass however many they are.
    pub fn first_two_of_each(&self, wanted: &[&str]) -> Vec<Vec<Range<usize>>> {
        let mut found = vec![Vec::new(); wanted.len()];
        for spacing in [Spacing::Tight, Spacing::Loose] {
            let mut askers: HashMap<String, Vec<usize>> = HashMap::new();
            for (at, wanted) in wanted.iter().enumerate().filter(|(at, _)| found[*at].is_empty()) {
                if spacing == Spacing::Tight || wanted.contains(|c| digit(c).is_some()) {
                    askers.entry(Folded::new(wanted, spacing).needle().to_owned()).or_default().push(at);
                }
            }
            askers.remove("");
            if askers.is_empty() {
                continue;
            }
            let folded = match spacing {
                Spacing::Tight => &self.tight,
                Spacing::Loose => self.loose.get_or_init(|| Folded::new(self.text, spacing)),
            };
            let (needles, askers): (Vec<_>, Vec<_>) = askers.into_iter().unzip();
            // Building fails only past two thousand million states, and then nothing counts as found.
            let Ok(searcher) = AhoCorasick::new(&needles) else { continue };
            let mut ends = vec![0; needles.len()];
            for hit in searcher.find_overlapping_iter(&folded.text) {
                let (end, askers) = (&mut ends[hit.pattern()], &askers[hit.pattern()]);
                if hit.start() >= *end && found[askers[0]].len() < 2 {
                    *end = hit.end();
                    if let Some(place) = self.whole(folded, hit.range()) {
                        askers.iter().for_each(|at| found[*at].push(place.clone()));
                    }
                }
            }
        }
        found
    }

    fn search(&self, folded: &Folded, wanted: &Folded) -> Vec<Range<usize>> {
        let needle = wanted.needle();
        if needle.is_empty() {
            return Vec::new();
        }
        folded
            .text
            .match_indices(needle)
            .filter_map(|(at, _)| self.whole(folded, at..at + needle.len()))
            .collect()
    }

    /// Where a match in `folded` lies in the text, unless it splits a word there.
    fn whole(&self, folded: &Folded, hit: Range<usize>) -> Option<Range<usize>> {
        let splits_word = |at: usize| {
            self.text[..at].ends_with(is_spaced_letter) && self.text[at..].starts_with(is_spaced_letter)
        };
        let found = folded.from[hit.start].0 as usize..folded.from[hit.end - 1].1 as usize;
        (!splits_word(found.start) && !splits_word(found.end)).then_some(found)
    }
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
    let line_start = text[..found.start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = text[found.end..].find('\n').map_or(text.len(), |at| found.end + at);
    let in_token = |c: char| is_spaced_letter(c) || digit(c).is_some() || matches!(c, ',' | '.');
    let (mut start, mut end) = (line_start, line_end);
    if found.start - line_start > CONTEXT {
        let lead = &text[text.ceil_char_boundary(found.start - CONTEXT)..found.start];
        start = found.start - lead.trim_start_matches(in_token).len();
    }
    if line_end - found.end > CONTEXT {
        let tail = &text[found.end..text.floor_char_boundary(found.end + CONTEXT)];
        end = found.end + tail.trim_end_matches(in_token).len();
    }
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > line_start), text[start..end].trim(), mark(end < line_end))
}

/// The stretch of a line that is most like `wanted`: rare words in common count most, and so do numbers that nearly match.
pub fn closest(text: &str, wanted: &str) -> Option<Range<usize>> {
    let wanted: Vec<String> = terms(wanted).into_iter().take(64).collect();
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
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, stretch)| stretch)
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

/// A text without the differences that a search ignores.
struct Folded {
    text: String,
    /// For each byte of `text`, the character or numeral of the original that it came from.
    from: Vec<(u32, u32)>,
}

impl Folded {
    /// These enclose each numeral, so that a plain substring search can only match it whole.
    const OPEN: char = '\u{1}';
    const CLOSE: char = '\u{2}';

    fn new(original: &str, spacing: Spacing) -> Self {
        let original = &original[..original.floor_char_boundary(u32::MAX as usize)];
        let room = original.len() + original.len() / 8;
        let mut folded = Self { text: String::with_capacity(room), from: Vec::with_capacity(room) };
        let mut at = 0;
        for numeral in numerals(original, spacing) {
            folded.push_words(original, at..numeral.span.start);
            folded.text.push(Self::OPEN);
            folded.text.push_str(&numeral.canonical);
            folded.text.push(Self::CLOSE);
            at = numeral.span.end;
            folded.came_from(numeral.span);
            if let Some(length) = percent_sign(&original[at..]) {
                folded.text.push('%');
                folded.came_from(at..at + length);
                at += length;
            }
        }
        folded.push_words(original, at..original.len());
        folded
    }

    /// Punctuation at either end belongs to whoever is quoting.
    fn needle(&self) -> &str {
        self.text.trim_matches(['.', ',', ';', '。'])
    }

    fn push_words(&mut self, original: &str, range: Range<usize>) {
        for (at, c) in original[range.clone()].char_indices().filter(|(_, c)| !is_ignored(*c)) {
            if c.is_ascii() {
                self.text.push(c.to_ascii_lowercase());
            } else {
                decompose_compatible(c, |part| {
                    let lower = part.to_lowercase().filter(|_| !is_ignored(part));
                    self.text.extend(lower.map(|lower| if lower == 'ς' { 'σ' } else { lower }));
                });
            }
            self.came_from(range.start + at..range.start + at + c.len_utf8());
        }
    }

    fn came_from(&mut self, range: Range<usize>) {
        self.from.resize(self.text.len(), (range.start as u32, range.end as u32));
    }
}

/// The length of the percent sign that follows a numeral, however it is spelled, with any bracket before it.
fn percent_sign(after: &str) -> Option<usize> {
    let rest = after.strip_prefix(')').unwrap_or(after).trim_start_matches([' ', '\u{a0}', '\u{202f}']);
    let is_there = |sign: &&str| {
        rest.get(..sign.len()).is_some_and(|head| head.eq_ignore_ascii_case(sign))
            && (*sign == "%" || !rest[sign.len()..].starts_with(is_spaced_letter))
    };
    ["%", "percent", "per cent"].into_iter().find(is_there).map(|sign| after.len() - rest.len() + sign.len())
}

fn is_ignored(c: char) -> bool {
    if c.is_ascii_alphanumeric() {
        return false;
    }
    let is_quote =
        matches!(c, '\'' | '"' | '´' | '«' | '»' | '‹' | '›' | 'ʼ' | '′' | '″' | '\u{2018}'..='\u{201f}');
    let is_dash = matches!(c, '-' | '−' | '\u{2010}'..='\u{2015}');
    let is_markdown = matches!(c, '*' | '_' | '`' | '\\' | '|' | '>' | '#');
    let is_invisible = matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_whitespace() || c.is_control() || is_quote || is_dash || is_markdown || is_invisible
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case is a text, what is wanted, and the text's own spelling of each match.
    #[track_caller]
    fn check(cases: &[(&str, &str, &[&str])]) {
        for (text, wanted, expected) in cases {
            let found: Vec<&str> = Haystack::new(text).find(wanted).into_iter().map(|at| &text[at]).collect();
            assert_eq!(found, *expected, "{wanted:?} in {text:?}");
            let together = Haystack::new(text).first_two_of_each(&["e", wanted, wanted]).remove(2);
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
        let haystack = Haystack::new(&text);
        let shown = excerpt(&text, haystack.find("needle").remove(0));
        assert!(shown.starts_with('…') && shown.ends_with('…') && shown.len() < 3 * CONTEXT, "{shown}");
        assert_eq!(haystack.find(&shown).len(), 1);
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
