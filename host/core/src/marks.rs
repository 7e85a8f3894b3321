//! Text that a document has but does not assert: what is struck out, and what is hidden from its readers.
//!
//! Loaders write these as `~~struck~~` and `⟦hidden: text⟧`. A mark never spans a line break or two cells.

use std::ops::Range;

crate::keywords! {
    /// Why some words are not in force.
    #[non_exhaustive]
    pub enum Mark {
        /// The page shows them with a line through them.
        Struck = "struck",
        /// The page does not show them.
        Hidden = "hidden",
    }
}

const DELIMITERS: [(Mark, &str, &str); 2] = [(Mark::Struck, "~~", "~~"), (Mark::Hidden, "⟦hidden: ", "⟧")];

/// The marked parts of one line, with their delimiters, in order.
pub fn in_line(line: &str) -> Vec<(Range<usize>, Mark)> {
    let mut found = Vec::new();
    for (mark, open, close) in DELIMITERS {
        let mut from = 0;
        while let Some(start) = line[from..].find(open).map(|at| from + at) {
            let inside = start + open.len();
            // A run of tildes underlines a heading or fences code.
            if mark == Mark::Struck && line[inside..].starts_with(['~', ' ']) {
                from = line.len() - line[inside..].trim_start_matches('~').len();
                continue;
            }
            let Some(length) = line[inside..].find(close) else { break };
            from = inside + length + close.len();
            found.push((start..from, mark));
        }
    }
    found.sort_by_key(|(place, _)| place.start);
    found
}

/// The mark over any part of `place` in `text`.
pub fn over(text: &str, place: Range<usize>) -> Option<Mark> {
    let mut start = text[..place.start].rfind('\n').map_or(0, |at| at + 1);
    for line in text[start..].split_inclusive('\n') {
        let overlaps = |part: &Range<usize>| start + part.start < place.end && place.start < start + part.end;
        if let Some((_, mark)) = in_line(line).into_iter().find(|(part, _)| overlaps(part)) {
            return Some(mark);
        }
        start += line.len();
        if start >= place.end {
            break;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_inside_a_mark_have_it() {
        let text = "~~~\nDue in ~~30~~ 60 days.\n| ⟦hidden: Teapot⟧ | ⟦hidden: 35⟧ |\nAbout ~~ 5 to ~~ 7";
        let mark = |words: &str| text.find(words).and_then(|at| over(text, at..at + words.len()));
        assert_eq!(mark("30"), Some(Mark::Struck));
        assert_eq!(mark("35"), Some(Mark::Hidden));
        assert_eq!(mark("days.\n| ⟦hidden: Tea"), Some(Mark::Hidden));
        assert_eq!([mark("Due"), mark("60"), mark("5 to")], [None; 3]);
    }
}
