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
    /// The words that the document uses, in lower case. Only those that bear on a doubtful hyphen or heading are kept.
    words: FxHashSet<String>,
    /// Whether the document is seen to break words. Where it is not, a doubtful hyphen is a real one.
    hyphenates: bool,
    pub korean: BrokenWords,
}

impl Spelling {
    pub fn of(pages: &[Sheet]) -> Self {
        let cells = || pages.iter().flat_map(|page| &page.tables).flat_map(|(_, table)| table.lines());
        let lines: Vec<&str> =
            pages.iter().flat_map(|page| &page.lines).chain(cells()).map(|line| &*line.text).collect();
        let breaks: Vec<_> = lines.windows(2).filter_map(|pair| halves(pair[0], pair[1])).collect();
        let asked = breaks.iter().flat_map(|(head, tail)| {
            [format!("{head}{tail}"), format!("{head}-{tail}"), head.clone(), tail.clone()]
        });
        let asked = asked.chain(lines.iter().filter_map(|line| mended(line))).collect();
        let mut spelling =
            Self { words: used(&asked, &lines), hyphenates: true, korean: BrokenWords::of(pages) };
        let votes = breaks.iter().filter_map(|(head, tail)| spelling.evidence(head, tail));
        spelling.hyphenates = votes.map(|soft| if soft { 1 } else { -1 }).sum::<i32>() > 0;
        spelling
    }

    /// Whether `before` ends with a hyphen that only breaks a word, which `after` completes.
    pub fn is_soft(&self, before: &str, after: &str) -> bool {
        halves(before, after)
            .is_some_and(|(head, tail)| self.evidence(&head, &tail).unwrap_or(self.hyphenates))
    }

    /// Converters of web pages draw a space where an anchor falls inside a heading's last word.
    pub fn mend_heading(&self, title: &mut String) {
        if mended(title).is_some_and(|word| self.words.contains(&word)) {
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

/// Which of the `asked` words are in `lines`. The part of a word that starts a line does not count.
fn used(asked: &FxHashSet<String>, lines: &[&str]) -> FxHashSet<String> {
    // Nearly every word is told from those asked about by its first letter and its length, which is far quicker.
    let key = |word: &str| usize::from(word.bytes().next().unwrap_or(0) % 32) * 32 + word.len() % 32;
    let mut is_asked = [false; 32 * 32];
    asked.iter().for_each(|word| is_asked[key(word)] = true);
    let mut found = FxHashSet::default();
    let mut lower = String::new();
    let mut is_broken = false;
    for line in lines.iter().filter(|_| !asked.is_empty()) {
        let words = line.split(|ch: char| !ch.is_alphabetic() && ch != '-').skip(usize::from(is_broken));
        for word in words.filter(|word| is_asked[key(word)] || !word.is_ascii()) {
            lower.clear();
            lower.extend(word.chars().flat_map(char::to_lowercase));
            if asked.contains(&lower) && !found.contains(&lower) {
                found.insert(lower.clone());
            }
        }
        is_broken = line.ends_with('-');
    }
    found
}

/// The last word with the stray letter that follows it, in lower case. A lone `a` or `s` stays apart, since it turns
/// too many words into others.
fn mended(title: &str) -> Option<String> {
    let [.., b' ', tail @ (b'b'..=b'r' | b't'..=b'z')] = *title.as_bytes() else { return None };
    let head = title[..title.len() - 2].rsplit(' ').next().filter(|head| head.len() > 3)?;
    Some(format!("{head}{}", char::from(tail)).to_lowercase())
}

/// The two parts of what may be a broken word, in lower case.
fn halves(before: &str, after: &str) -> Option<(String, String)> {
    let outside = |ch: char| !ch.is_alphabetic() && ch != '-';
    let head = before.strip_suffix(['-', '\u{2010}'])?.rsplit(outside).next()?;
    let tail = after.split(outside).next()?;
    (head.chars().count() > 1 && head.ends_with(char::is_lowercase) && tail.starts_with(char::is_lowercase))
        .then(|| (head.to_lowercase(), tail.to_lowercase()))
}
