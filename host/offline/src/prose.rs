//! Reads the shape of plain text and Markdown: which lines belong together, and where sentences end.

use unicode_segmentation::UnicodeSegmentation;

use super::clauses::split_number;
use super::language::{ABBREVIATIONS, is_listed};
use super::words::Script;

/// A longer sentence is quoted in parts.
const MAX_QUOTE_CHARS: usize = 600;
/// Thai marks the end of a sentence only with a space, which it also puts between phrases.
const MAX_UNSPACED_CHARS: usize = 220;
/// A line that is shorter than this was not broken for lack of room.
const NARROWEST_COLUMN: usize = 40;

/// A line of text, or several that were wrapped for lack of room, with runs of white space closed up.
pub struct Line {
    pub text: String,
    /// The index of its first line in the original text.
    first: usize,
    /// Where in `text` each further line starts.
    joins: Vec<usize>,
}

impl Line {
    /// The index, in the original text, of the line that has the byte `start` of this one.
    pub fn index_at(&self, start: usize) -> usize {
        self.first + self.joins.partition_point(|join| *join <= start)
    }
}

/// The lines of `text`, with hard-wrapped prose joined again.
pub fn unwrap(text: &str) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut previous = String::new();
    let mut in_code = false;
    for (index, raw) in text.lines().enumerate() {
        let line = raw.trim_start().trim_start_matches("> ").split_whitespace().collect::<Vec<_>>().join(" ");
        in_code ^= is_fence(&line);
        match lines.last_mut() {
            Some(open) if !in_code && runs_on(&previous, &line) => {
                open.text.push(' ');
                open.joins.push(open.text.len());
                open.text.push_str(&line);
            }
            _ => lines.push(Line { text: line.clone(), first: index, joins: Vec::new() }),
        }
        previous = line;
    }
    lines
}

fn runs_on(line: &str, next: &str) -> bool {
    let stands_alone = |line: &str| {
        line.is_empty() || is_fence(line) || is_rule(line) || is_row(line) || heading(line).is_some()
    };
    if stands_alone(line)
        || stands_alone(next)
        || list_item(next).is_some()
        || (field_value(line).is_some() && field_value(next).is_some())
    {
        return false;
    }
    // A full-width character takes two columns and three bytes.
    let width: usize = line.chars().map(|c| if c.len_utf8() >= 3 { 2 } else { 1 }).sum();
    let closed = line.ends_with(['.', '!', '?', ':', '。']);
    next.starts_with(char::is_lowercase)
        || line.ends_with(',')
        || (width >= NARROWEST_COLUMN && !(closed && is_title(next)))
}

/// The value of a line such as `Name: value`.
pub fn field_value(line: &str) -> Option<&str> {
    let (name, value) = line.split_once(": ").or(line.split_once(":** ")).or(line.split_once('：'))?;
    (name.split(' ').count() <= 4 && value.contains(char::is_alphanumeric)).then(|| value.trim())
}

pub fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

pub fn is_rule(line: &str) -> bool {
    // `| - | - |` is a row of empty cells.
    ["--", "==", "|-", ":-", "-:"].iter().any(|mark| line.contains(mark))
        && line.chars().all(|c| "|-=: ".contains(c))
}

/// A Markdown row, or a printed one, which ends in columns of figures.
pub fn is_row(line: &str) -> bool {
    let cells = line.rsplit(' ').take_while(|cell| !cell.contains(char::is_alphabetic));
    let figures = cells.filter(|cell| cell.contains(char::is_numeric) || *cell == "—");
    let mid_sentence = line.ends_with(['.', ',']) || figures.clone().any(|cell| cell.ends_with(','));
    line.starts_with('|') || line.matches(" | ").count() >= 2 || (figures.count() >= 2 && !mid_sentence)
}

/// A Markdown heading's level and words.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let (marks, title) = line.split_once(' ')?;
    (!marks.is_empty() && marks.chars().all(|c| c == '#')).then_some((marks.len(), title))
}

/// A list item without its bullet or number.
pub fn list_item(line: &str) -> Option<&str> {
    let bulleted = line.split_once(' ').filter(|(mark, _)| is_listed("- * + • · ◦ ▪ ●", mark));
    let item = bulleted.map(|(_, item)| item);
    split_number(item.unwrap_or(line)).map(|(_, item)| item).or(item)
}

/// A heading that is not marked as one: a few words that state nothing.
pub fn is_title(line: &str) -> bool {
    let line = line.trim_matches(['*', '_']);
    let unspaced = line.chars().filter(|c| Script::of(*c).and_then(Script::gram).is_some()).count();
    line.split(' ').count() <= 6
        && unspaced <= 12
        && !line.starts_with(char::is_lowercase)
        && !line.contains(|c: char| c.is_numeric() || ":：@=".contains(c))
        && line.ends_with(|c: char| Script::of(c).is_some() || c == ')')
}

pub fn sentences(paragraph: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, piece) in paragraph.split_sentence_bound_indices() {
        let end = at + piece.len();
        if end == paragraph.len() || ends_sentence(piece, &paragraph[end..]) {
            sentences.extend(shortened(paragraph[start..end].trim()));
            start = end;
        }
    }
    sentences
}

/// Unicode's rules also break after an abbreviation, and at a `?` inside an address.
fn ends_sentence(piece: &str, rest: &str) -> bool {
    if piece.ends_with(|c: char| c.is_ascii_graphic()) && rest.starts_with(|c: char| c.is_ascii()) {
        return false;
    }
    let Some(word) = piece.trim_end().rsplit([' ', '(']).next().and_then(|word| word.strip_suffix('.'))
    else {
        return true;
    };
    let initials =
        word.split('.').all(|part| part.chars().count() == 1 && part.starts_with(char::is_uppercase));
    // "Yes." and "4." are no quotes without what follows them.
    let alone = piece.trim_end().len() == word.len() + 1;
    !(initials || alone || is_listed(ABBREVIATIONS, &word.to_lowercase()))
}

/// Parts of about equal length, cut at spaces or else after commas.
fn shortened(mut sentence: &str) -> Vec<&str> {
    let unspaced = sentence.chars().any(|c| Script::of(c) == Some(Script::Unspaced));
    let limit = if unspaced { MAX_UNSPACED_CHARS } else { MAX_QUOTE_CHARS };
    let length = sentence.chars().count();
    let size = length / length.div_ceil(limit).max(1);
    let mut parts = Vec::new();
    while sentence.chars().nth(limit).is_some() {
        let gap = sentence.char_indices().skip(size).take(size).find(|(_, c)| " ，、".contains(*c));
        let Some((at, c)) = gap.or(sentence.char_indices().nth(size)) else { break };
        let (part, rest) = sentence.split_at(at + c.len_utf8());
        parts.push(part.trim());
        sentence = rest;
    }
    parts.push(sentence.trim());
    parts
}
