//! Finds Markdown's headings and code blocks. The parser says only where they are: it rewrites nothing.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use reigner_blocks::one_line;
use reigner_sdk::{Document, Object, Value};

use crate::front_matter::{self, FrontMatter};
use crate::lines::Lines;
use crate::marks;

/// The parser's tree can be tens of times the size of its text, so it is given this much at a time.
const WINDOW_BYTES: usize = 1 << 20;

/// A heading, a code block or an HTML comment that is inside no other block.
#[derive(Debug, PartialEq)]
struct Landmark {
    range: Range<usize>,
    /// The level and the words, if it is a heading.
    heading: Option<(usize, String)>,
}

/// What the parser finds in one part of the text. Offsets are in the whole text.
struct Window {
    landmarks: Vec<Landmark>,
    /// Where the last outermost block or list item starts. It may go on past the window.
    last_start: usize,
    /// Whether that is code or HTML, in which a line that starts with `#` is no heading.
    ends_verbatim: bool,
}

pub fn read(text: &str) -> Document {
    let mut lines = Lines::new(text);
    let (body, meta, closing_line) = match front_matter::find(text) {
        Some(FrontMatter { end, fields: Some(fields) }) => {
            lines.block_through(end);
            (end, fields, None)
        }
        broken => (0, Object::new(), broken.map(|broken| broken.end)),
    };
    for_each_landmark(text, body, WINDOW_BYTES, |Landmark { range, heading }| match heading {
        // The line that closes broken front matter looks like a heading's underline.
        Some((level, words)) if Some(range.end) != closing_line => {
            lines.paragraphs_before(range.start);
            lines.builder.enter(level, &words);
            lines.block_through(range.end);
        }
        None if !lines.joins_paragraphs() => {
            lines.paragraphs_before(range.start);
            lines.block_through(range.end);
        }
        _ => {}
    });
    let mut document = lines.finish();
    document.blocks.iter_mut().for_each(|block| marks::rewrite(&mut block.text));
    Document { title: title(&meta).or(document.title), meta, ..document }
}

/// Parses `text` from `start` on, in windows. Each begins with the block that the one before may have cut short.
fn for_each_landmark(text: &str, mut start: usize, window_bytes: usize, mut visit: impl FnMut(Landmark)) {
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let mut size = window_bytes;
    while text.len() - start > size {
        let limit = text.floor_char_boundary(start + size);
        let lines_end = Some(line_start(limit)).filter(|end| *end > start);
        let window = parse(text, start..lines_end.unwrap_or(limit));
        let mut next = line_start(window.last_start);
        if next <= start {
            if window.ends_verbatim {
                size *= 2;
                continue;
            }
            // One paragraph, table or quotation fills the window, so the next window begins inside it.
            let next_line = || text[limit..].find('\n').map_or(text.len(), |newline| limit + newline + 1);
            next = lines_end.unwrap_or_else(next_line);
        }
        window.landmarks.into_iter().filter(|landmark| landmark.range.start < next).for_each(&mut visit);
        start = next;
        size = window_bytes;
    }
    parse(text, start..text.len()).landmarks.into_iter().for_each(visit);
}

fn parse(text: &str, part: Range<usize>) -> Window {
    let mut window = Window { landmarks: Vec::new(), last_start: part.start, ends_verbatim: false };
    let spaced = with_plain_spaces(&text[part.clone()]);
    let mut events = Parser::new_ext(&spaced, Options::ENABLE_TABLES).into_offset_iter();
    // A heading in a quotation or a list item opens no section of this document.
    let mut depth = 0_usize;
    while let Some((event, range)) = events.next() {
        let range = part.start + range.start..part.start + range.end;
        if depth == 0 || (depth == 1 && matches!(event, Event::Start(Tag::Item))) {
            window.last_start = range.start;
            window.ends_verbatim = matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock));
        }
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let words = heading_words(events.by_ref().map(|(event, _)| event));
                window.landmarks.push(Landmark { range, heading: Some((level as usize, words)) });
            }
            Event::Start(tag) => {
                let is_comment = tag == Tag::HtmlBlock && text[range.clone()].starts_with("<!--");
                if depth == 0 && (is_comment || matches!(tag, Tag::CodeBlock(_))) {
                    window.landmarks.push(Landmark { range, heading: None });
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    window
}

/// Keyboards and word processors put no-break and wide spaces after `#`. Offsets stay the same.
fn with_plain_spaces(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let words = line.trim_start_matches(' ').trim_start_matches('#');
        let marks = &line[..line.len() - words.len()];
        match words.chars().next().filter(|ch| marks.ends_with('#') && ch.is_whitespace() && !ch.is_ascii()) {
            Some(space) => plain.extend([marks, &" ".repeat(space.len_utf8()), &words[space.len_utf8()..]]),
            None => plain.push_str(line),
        }
    }
    plain
}

/// Reads to the end of a heading, and gives its words without their markup.
fn heading_words<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut words = String::new();
    for event in events {
        match event {
            Event::End(TagEnd::Heading(_)) => break,
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            _ => {}
        }
    }
    words
}

fn title(meta: &Object) -> Option<String> {
    let title = match meta.iter().find(|(key, _)| key.eq_ignore_ascii_case("title"))?.1 {
        Value::String(text) => one_line(text),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    (!title.is_empty()).then_some(title)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_find_what_one_parse_finds() {
        let parts = [
            "# Mill\n\nRye\nand oats\n===\n".to_owned(),
            format!("```\n{}```\n", "# code\n\n".repeat(30)),
            format!("<!--\n{}-->\n", "# comment\n\n".repeat(30)),
            "- item\n\n  # inside\n".repeat(20),
            format!("\n| a | b |\n|---|---|\n{}", "| 1 | 2 |\n".repeat(30)),
            "> # quoted\n".repeat(30),
            format!("\n{}\n## 水車\n", "水 # ".repeat(90)),
        ];
        let text = parts.concat().repeat(2);
        let whole = parse(&text, 0..text.len()).landmarks;
        assert_eq!(whole.len(), 10);
        for window_bytes in 40..400 {
            let mut found = Vec::new();
            for_each_landmark(&text, 0, window_bytes, |landmark| found.push(landmark));
            assert_eq!(found, whole, "in windows of {window_bytes}");
        }
    }
}
