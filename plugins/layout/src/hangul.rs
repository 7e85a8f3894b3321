//! Korean has spaces between words, yet may break a line anywhere, with no hyphen. This finds the broken words.

use std::collections::{HashMap, HashSet};

use crate::sheet::Sheet;

/// The halves of each word that a line's end cuts in two.
pub struct BrokenWords(HashSet<(String, String)>);

impl BrokenWords {
    pub fn of(pages: &[Sheet]) -> Self {
        let pairs = pages.iter().flat_map(|page| page.lines.windows(2));
        let breaks: Vec<_> =
            pairs.filter_map(|pair| Some((halves(&pair[0].text, &pair[1].text)?, pair[0].trailed))).collect();
        // Where the producer draws the space that ends a line, its absence decides. Elsewhere spelling does.
        let draws_spaces = 5 * breaks.iter().filter(|(_, trailed)| *trailed).count() >= breaks.len();
        let votes = if draws_spaces { HashMap::new() } else { votes(pages) };
        let is_spelt_whole = |(head, tail): &(String, String)| {
            let syllables = head.chars().next_back().zip(tail.chars().next());
            syllables.and_then(|syllables| votes.get(&syllables)).is_some_and(|&votes| votes > 0)
        };
        let broken = breaks
            .into_iter()
            .filter(|(halves, trailed)| !trailed && (draws_spaces || is_spelt_whole(halves)));
        Self(broken.map(|(halves, _)| halves).collect())
    }

    pub fn has(&self, before: &str, after: &str) -> bool {
        halves(before, after).is_some_and(|halves| self.0.contains(&halves))
    }
}

/// For two syllables, how much more often they meet within a word than across a space.
fn votes(pages: &[Sheet]) -> HashMap<(char, char), i32> {
    let mut votes = HashMap::new();
    for line in pages.iter().flat_map(|page| &page.lines) {
        let chars: Vec<char> = line.text.chars().collect();
        for at in (0..chars.len()).filter(|&at| is_hangul(chars[at])) {
            match chars[at..] {
                [a, ' ', b, ..] => *votes.entry((a, b)).or_default() -= 1,
                [a, b, ..] => *votes.entry((a, b)).or_default() += 1,
                _ => {}
            }
        }
    }
    votes
}

fn halves(before: &str, after: &str) -> Option<(String, String)> {
    let head = before.rsplit(|ch| !is_hangul(ch)).next()?;
    let tail = after.split(|ch| !is_hangul(ch)).next()?;
    (!head.is_empty() && !tail.is_empty()).then(|| (head.to_owned(), tail.to_owned()))
}

fn is_hangul(ch: char) -> bool {
    matches!(ch, '\u{ac00}'..='\u{d7a3}')
}
