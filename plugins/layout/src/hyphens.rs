//! Decides whether a hyphen at a line's end belongs to the word, by how the document spells it elsewhere.

use rustc_hash::FxHashSet;

use crate::hangul::BrokenWords;
use crate::sheet::Sheet;

/// Endings that are not words, so a hyphen before one only breaks a word.
const ENDINGS: [&str; 24] = [
    "al", "ance", "ble", "cal", "ed", "ence", "er", "ful", "ical", "ing", "ity", "ive", "keit", "lich", "ly",
    "ment", "ness", "ous", "sion", "tial", "tion", "tive", "ture", "ung",
];

pub struct Spelling {
    words: FxHashSet<String>,
    /// Whether the document is seen to break words. Where it is not, a doubtful hyphen is a real one.
    hyphenates: bool,
    pub korean: BrokenWords,
}

impl Spelling {
    pub fn of(pages: &[Sheet]) -> Self {
        let pairs = pages.iter().flat_map(|page| page.lines.windows(2));
        let breaks: Vec<_> = pairs.filter_map(|pair| halves(&pair[0].text, &pair[1].text)).collect();
        let mut spelling =
            Self { words: FxHashSet::default(), hyphenates: true, korean: BrokenWords::of(pages) };
        let mut whole = FxHashSet::default();
        let mut broken = false;
        let cells = pages.iter().flat_map(|page| &page.tables).flat_map(|(_, table)| table.lines());
        for line in pages.iter().flat_map(|page| &page.lines).chain(cells) {
            let words = line.text.split(|ch: char| !ch.is_alphabetic() && ch != '-');
            whole.extend(words.skip(usize::from(broken)));
            broken = line.text.ends_with('-');
        }
        spelling.words = whole.into_iter().map(str::to_lowercase).collect();
        let votes = breaks.iter().filter_map(|(head, tail)| spelling.evidence(head, tail));
        spelling.hyphenates = votes.map(|soft| if soft { 1 } else { -1 }).sum::<i32>() > 0;
        spelling
    }

    /// Whether `before` ends with a hyphen that only breaks a word, which `after` completes.
    pub fn is_soft(&self, before: &str, after: &str) -> bool {
        halves(before, after)
            .is_some_and(|(head, tail)| self.evidence(&head, &tail).unwrap_or(self.hyphenates))
    }

    /// Converters of web pages draw a space where an anchor falls inside a heading's last word. A lone `a` or `s`
    /// stays apart, since it turns too many words into others.
    pub fn mend_heading(&self, title: &mut String) {
        let mut words = title.rsplit(' ');
        let (Some(tail), Some(head)) = (words.next(), words.next()) else { return };
        let is_stray = matches!(tail.as_bytes(), [b'b'..=b'r' | b't'..=b'z']) && head.len() > 3;
        if is_stray && self.words.contains(&format!("{head}{tail}").to_lowercase()) {
            title.remove(title.len() - 2);
        }
    }

    fn evidence(&self, head: &str, tail: &str) -> Option<bool> {
        let known = |word: &str| self.words.contains(word);
        if known(&format!("{head}{tail}")) {
            Some(true)
        } else if known(&format!("{head}-{tail}"))
            || head.contains('-')
            || tail.contains('-')
            || head.len() > 2 && known(head) && known(tail)
        {
            Some(false)
        } else {
            ENDINGS
                .contains(&tail.strip_suffix('s').filter(|_| !ENDINGS.contains(&tail)).unwrap_or(tail))
                .then_some(true)
        }
    }
}

/// The two parts of what may be a broken word, in lower case.
fn halves(before: &str, after: &str) -> Option<(String, String)> {
    let outside = |ch: char| !ch.is_alphabetic() && ch != '-';
    let head = before.strip_suffix(['-', '\u{2010}'])?.rsplit(outside).next()?;
    let tail = after.split(outside).next()?;
    (head.chars().count() > 1 && head.ends_with(char::is_lowercase) && tail.starts_with(char::is_lowercase))
        .then(|| (head.to_lowercase(), tail.to_lowercase()))
}
