//! One paragraph: its runs of text, and the notes and text boxes that it anchors.

use reigner_blocks::inline::{Line, Script, Style};
use reigner_blocks::{comment, hidden, link, numerals, one_line, struck};
use reigner_package::graphics::tidy;
use reigner_sdk::Block;

use crate::{Item, flatten};

/// Lists nested deeper than this are indented no further.
const MAX_INDENT: usize = 8;

/// What a paragraph is in the document.
#[derive(Default)]
pub struct Role {
    /// From 1, or 0 for the title.
    pub heading: Option<usize>,
    /// Its number or bullet, if it has one.
    pub label: String,
    /// How deep in its list it is, from 0.
    pub depth: usize,
}

#[derive(Default)]
pub struct Paragraph {
    line: Line,
    /// The words so far, and the address, of the link that is open.
    link: Option<(Line, String)>,
    following: Vec<Item>,
}

impl Paragraph {
    pub fn push(&mut self, text: &str, style: Style) {
        self.line.push(text, style);
        if let Some((words, _)) = &mut self.link {
            words.push(text, style);
        }
    }

    /// A link to a place in the same document is passed over.
    pub fn begin_link(&mut self, address: &str) {
        let leads_outside = !address.is_empty() && !address.starts_with('#');
        self.link = leads_outside.then(|| (Line::default(), address.to_owned()));
    }

    pub fn end_link(&mut self) {
        let block = self.link.take().and_then(|(words, address)| link(&words.finish(), &address));
        self.following.extend(block.map(Item::Note));
    }

    /// Cites a footnote or an endnote here. With no `number`, the text already has a mark for it.
    ///
    /// The note is struck or hidden if its mark, which is in `style`, is.
    pub fn note(&mut self, number: Option<&str>, body: Vec<Item>, style: Style) {
        let label = number.map(|number| format!("[^{number}]"));
        self.line.push(label.as_deref().unwrap_or_default(), Style { script: None, ..style });
        let label = label.as_deref().unwrap_or("Note");
        self.follow_with(body, |text| {
            let text = match style {
                Style { hidden: true, .. } => hidden(text),
                Style { struck: true, .. } => struck(text),
                _ => text.to_owned(),
            };
            Block::new(format!("{label}: {text}"))
        });
    }

    pub fn comment(&mut self, author: &str, body: Vec<Item>) {
        self.follow_with(body, |text| comment(None, Some(author), text));
    }

    /// Anchors a text box here.
    pub fn float(&mut self, items: Vec<Item>) {
        self.following.extend(items);
    }

    pub fn finish(mut self, role: &Role) -> Vec<Item> {
        self.end_link();
        // The outline would show a hidden heading's words.
        let heading = role.heading.filter(|_| !self.line.is_hidden());
        let text = tidy(&self.line.finish());
        let label = one_line(&role.label);
        let item = match heading {
            // An empty item keeps its number, so that the list has no gap.
            _ if text.is_empty() => (!label.is_empty() && label != "-").then_some(Item::Listed(label)),
            Some(level) if label == "-" => Some(Item::Heading(level, one_line(&text))),
            Some(level) => Some(Item::Heading(level, one_line(&format!("{label} {text}")))),
            None if label.is_empty() => Some(Item::Text(text)),
            None => Some(Item::Listed(format!("{}{label} {text}", "  ".repeat(role.depth.min(MAX_INDENT))))),
        };
        item.into_iter().chain(self.following).collect()
    }

    fn follow_with(&mut self, body: Vec<Item>, block: impl FnOnce(&str) -> Block) {
        let mut its_notes = Vec::new();
        let text = flatten(body, &mut its_notes);
        if !text.is_empty() {
            self.following.push(Item::Note(block(&text)));
        }
        self.following.extend(its_notes);
    }
}

/// Numbers the notes of a format that does not store their numbers: footnotes from 1, and endnotes from i.
#[derive(Default)]
pub struct NoteCounts {
    footnotes: usize,
    endnotes: usize,
}

impl NoteCounts {
    pub fn footnote(&mut self) -> String {
        self.footnotes += 1;
        self.footnotes.to_string()
    }

    pub fn endnote(&mut self) -> String {
        self.endnotes += 1;
        numerals::write(self.endnotes, "lowerRoman")
    }
}

/// Text that is raised by this many `half_points` is a superscript, unless it is only nudged into line.
pub fn script_at(half_points: i32) -> Option<Script> {
    match half_points {
        4.. => Some(Script::Super),
        ..=-4 => Some(Script::Sub),
        _ => None,
    }
}
