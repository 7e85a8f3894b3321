//! Finds Markdown's headings and code blocks. The parser says only where they are: it rewrites nothing.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use reigner_blocks::one_line;
use reigner_sdk::{Document, Object, Value};

use crate::front_matter::{self, FrontMatter};
use crate::lines::Lines;

pub fn read(text: &str) -> Document {
    let mut lines = Lines::new(text);
    let (body, meta, closing_line) = match front_matter::find(text) {
        Some(FrontMatter { end, fields: Some(fields) }) => {
            lines.block_through(end);
            (end, fields, None)
        }
        broken => (0, Object::new(), broken.map(|broken| broken.end)),
    };
    let spaced = with_plain_spaces(&text[body..]);
    let mut events = Parser::new_ext(&spaced, Options::ENABLE_TABLES).into_offset_iter();
    // A heading in a quotation or a list item opens no section of this document.
    let mut depth = 0_usize;
    while let Some((event, range)) = events.next() {
        let (start, end) = (body + range.start, body + range.end);
        match event {
            // The line that closes broken front matter looks like a heading's underline.
            Event::Start(Tag::Heading { level, .. }) if depth == 0 && Some(end) != closing_line => {
                lines.paragraphs_before(start);
                lines.builder.enter(level as usize, &heading_words(events.by_ref().map(|(event, _)| event)));
                lines.block_through(end);
            }
            Event::Start(tag) => {
                if depth == 0 && matches!(tag, Tag::CodeBlock(_)) {
                    lines.paragraphs_before(start);
                    lines.block_through(end);
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let document = lines.finish();
    Document { title: title(&meta).or(document.title), meta, ..document }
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
