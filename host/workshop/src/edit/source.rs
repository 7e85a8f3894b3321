//! Lines, columns and the gaps between the values of a YAML text. Places are byte offsets.

use std::ops::Range;

/// Config may be indented with no-break spaces, as text copied from a web page is.
const SPACES: [char; 3] = [' ', '\t', '\u{a0}'];
const BREAKS: [char; 2] = ['\n', '\r'];

/// Puts text in the place of a range.
pub type Splice = (Range<usize>, String);

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a str);

impl<'a> Source<'a> {
    pub fn has(self, at: usize, mark: char) -> bool {
        self.0[at..].starts_with(mark)
    }

    pub fn line_start(self, at: usize) -> usize {
        self.0[..at].trim_end_matches(|c| !BREAKS.contains(&c) && c != '\u{feff}').len()
    }

    /// Before the line's break.
    pub fn line_end(self, at: usize) -> usize {
        self.0[at..].find(BREAKS).map_or(self.0.len(), |length| at + length)
    }

    pub fn column(self, at: usize) -> usize {
        self.0[self.line_start(at)..at].chars().count()
    }

    pub fn after_spaces(self, at: usize) -> usize {
        self.0.len() - self.0[at..].trim_start_matches(SPACES).len()
    }

    pub fn before_spaces(self, at: usize) -> usize {
        self.0[..at].trim_end_matches(SPACES).len()
    }

    pub fn starts_line(self, at: usize) -> bool {
        self.before_spaces(at) == self.line_start(at)
    }

    /// Whether at most a comment follows on this line.
    pub fn ends_line(self, at: usize) -> bool {
        let next = self.after_spaces(at);
        next == self.line_end(at) || self.has(next, '#')
    }

    /// Past the anchor and tag that follow on this line.
    pub fn after_properties(self, mut at: usize) -> usize {
        while let rest = &self.0[self.after_spaces(at)..]
            && rest.starts_with(['&', '!'])
        {
            at = self.0.len()
                - rest.trim_start_matches(|c: char| !c.is_whitespace() && !",]}".contains(c)).len();
        }
        at
    }

    /// The next value or punctuation. `at` must be between values.
    pub fn next_mark(self, mut at: usize) -> usize {
        loop {
            at = self.after_properties(at);
            match self.next_line(at) {
                Some(next) if self.ends_line(at) => at = next,
                _ => return self.after_spaces(at),
            }
        }
    }

    /// The end of the line, or of the comments below it that are indented beyond `column` and so belong to it.
    pub fn block_end(self, mut at: usize, column: usize) -> usize {
        while let Some(next) = self.next_line(at).map(|line| self.after_spaces(line))
            && self.has(next, '#')
            && self.column(next) > column
        {
            at = next;
        }
        self.line_end(at)
    }

    /// The lines that `range` touches, with one of the breaks around them.
    pub fn whole_lines(self, range: Range<usize>) -> Range<usize> {
        let start = self.line_start(range.start);
        match self.next_line(range.end) {
            Some(next) => start..next,
            None => {
                let before = &self.0[..start];
                let before = before.strip_suffix("\r\n").or(before.strip_suffix(BREAKS)).unwrap_or(before);
                before.len()..self.0.len()
            }
        }
    }

    /// Adds `lines` below the line of `at`, indented to `column`.
    pub fn below(self, at: usize, column: usize, lines: &[String]) -> Splice {
        let end = self.line_end(at);
        let lines = lines.iter().map(|line| [self.newline(end), &" ".repeat(column), line].concat());
        (end..end, lines.collect())
    }

    /// The break that ends the line of `at`, or else the line before it.
    pub fn newline(self, at: usize) -> &'a str {
        let of = |at| self.next_line(at).map(|next| &self.0[self.line_end(at)..next]);
        let before = || of(self.0[..self.line_start(at)].trim_end_matches(BREAKS).len());
        of(at).or_else(before).unwrap_or("\n")
    }

    /// The text with `splices` made. They must not overlap.
    pub fn with(self, mut splices: Vec<Splice>) -> String {
        splices.sort_by_key(|(range, _)| range.start);
        let mut text = String::new();
        let mut done = 0;
        for (range, new) in splices {
            text.extend([&self.0[done..range.start.max(done)], &new]);
            done = range.end.max(done);
        }
        text + &self.0[done..]
    }

    fn next_line(self, at: usize) -> Option<usize> {
        let end = self.line_end(at);
        (end < self.0.len()).then(|| end + if self.0[end..].starts_with("\r\n") { 2 } else { 1 })
    }
}
