//! Some of a document's words, and which of them are in force.

use std::ops::Range;

use reigner_core::marks;

/// Some of a document's words, with runs of white space closed up.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// As the document has them, with anything that is struck out or hidden.
    pub text: String,
    /// The stretches of `text` that are neither.
    pub in_force: Vec<String>,
    /// The artifact's line on which they start, if that is known.
    pub line: Option<usize>,
}

impl Excerpt {
    /// The bytes `part` of the line `text`. A mark may start before them, or end after.
    pub fn of(text: &str, part: Range<usize>, line: Option<usize>) -> Self {
        let mut stretches = Vec::new();
        let mut start = part.start;
        for (marked, _) in marks::in_line(text) {
            stretches.extend(text.get(start..marked.start.min(part.end)));
            start = start.max(marked.end);
        }
        stretches.extend(text.get(start..part.end));
        let in_force = stretches.into_iter().filter(|it| it.contains(char::is_alphanumeric));
        Self {
            text: text[part].to_owned(),
            in_force: in_force.map(|it| it.trim().to_owned()).collect(),
            line,
        }
    }

    pub fn of_line(text: &str, line: Option<usize>) -> Self {
        Self::of(text, 0..text.len(), line)
    }

    /// The words in force, with a mark where others are left out between them.
    pub fn words(&self) -> String {
        self.in_force.join(" […] ")
    }
}

/// `text` without what is struck out or hidden.
pub fn in_force(text: &str) -> String {
    Vec::from_iter(text.lines().flat_map(|line| Excerpt::of_line(line, None).in_force)).join(" ")
}
