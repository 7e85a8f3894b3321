//! Splits text into records. The `csv` crate is not used because it lets an unclosed quote run on unreported.

use std::borrow::Cow;

pub struct Record<'a> {
    pub line: u64,
    /// The number of fields, with the empty ones.
    pub width: u32,
    /// The fields that are not blank, with their columns.
    pub cells: Vec<(u32, Cow<'a, str>)>,
    /// The lines on which a quote was opened and not closed.
    pub unclosed: Vec<u64>,
}

#[derive(Clone)]
pub struct Records<'a> {
    rest: &'a str,
    delimiter: char,
    line: u64,
}

impl<'a> Records<'a> {
    /// `text` has `\n` line ends, and starts on `line`.
    pub fn new(text: &'a str, delimiter: char, line: u64) -> Self {
        Self { rest: text, delimiter, line }
    }

    /// Takes the next field if it is wholly in quotes.
    fn quoted(&mut self, unclosed: &mut Vec<u64>) -> Option<Cow<'a, str>> {
        let delimiter = self.delimiter;
        let is_padding = |c| c == ' ' && c != delimiter;
        let inside = self.rest.trim_start_matches(is_padding).strip_prefix('"')?;
        let Some(end) = closing_quote(inside) else {
            unclosed.push(self.line);
            return None;
        };
        let field = &inside[..end];
        let after = inside[end + 1..].trim_start_matches(is_padding);
        if !after.is_empty() && !after.starts_with([delimiter, '\n']) {
            // On one line this is text such as `"Big" Jim`. Further down, the quote opens some other field.
            if field.contains('\n') {
                unclosed.push(self.line);
            }
            return None;
        }
        self.line += field.matches('\n').count() as u64;
        self.rest = after;
        Some(if field.contains('"') { field.replace("\"\"", "\"").into() } else { field.into() })
    }

    fn plain(&mut self) -> Cow<'a, str> {
        let (field, rest) =
            self.rest.split_at(self.rest.find([self.delimiter, '\n']).unwrap_or(self.rest.len()));
        self.rest = rest;
        field.into()
    }
}

/// The first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        at += 2;
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let mut record = Record { line: self.line, width: 0, cells: Vec::new(), unclosed: Vec::new() };
        loop {
            let field = self.quoted(&mut record.unclosed).unwrap_or_else(|| self.plain());
            if !field.trim().is_empty() {
                record.cells.push((record.width, field));
            }
            record.width += 1;
            let Some(rest) = self.rest.strip_prefix(self.delimiter) else { break };
            self.rest = rest;
        }
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        Some(record)
    }
}
