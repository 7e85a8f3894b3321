//! Reads a sequence of paragraphs and tables.

use std::collections::HashMap;
use std::mem::take;

use reigner_blocks::one_line;
use reigner_package::graphics::tidy;
use reigner_package::{Element, Package, Relations};
use reigner_sdk::Result;

use crate::numbering::Numbering;
use crate::runs::Line;
use crate::styles::Styles;

pub enum Item {
    /// Level 0 is the document's title.
    Heading(usize, String),
    Listed(String),
    Text(String),
}

impl Item {
    pub fn text(&self) -> &str {
        let (Self::Heading(_, text) | Self::Listed(text) | Self::Text(text)) = self;
        text
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Page,
    /// In a table cell or a note, where everything goes on one line.
    Line,
}

pub struct Reader<'a> {
    pub package: Package,
    /// Those of the part being read.
    pub relations: Relations,
    pub styles: Styles<'a>,
    pub numbering: Numbering<'a>,
    /// The notes and comments not yet cited, by kind and id.
    pub notes: HashMap<(String, i64), &'a Element>,
    pub note_counts: HashMap<String, usize>,
    /// Notes, with their labels, that follow the paragraph or table being read.
    pub cited: Vec<(String, &'a Element)>,
    pub warnings: Vec<String>,
}

impl Reader<'_> {
    pub fn story(&mut self, root: &Element) -> Result<Vec<Item>> {
        self.items(root, Place::Page)
    }

    pub fn items(&mut self, parent: &Element, place: Place) -> Result<Vec<Item>> {
        let (mut items, mut line) = (Vec::new(), Line::default());
        let mut elements = shown(parent, &["p", "tbl", "altChunk", "oMathPara"]).into_iter().peekable();
        while let Some(element) = elements.next() {
            match element.name() {
                "tbl" => items.extend(self.table(element, place)?),
                "altChunk" => self.warnings.push(
                    "it embeds a document in another format, which was not read. Open it in Word and save it again.".into(),
                ),
                _ => {
                    self.inline(element, &mut line, place)?;
                    // A paragraph whose end was deleted runs on into the next.
                    let runs_on = element.at("pPr/rPr/del").or(element.at("pPr/rPr/moveFrom")).is_some();
                    let has_next = elements.peek().is_some_and(|next| next.name() == "p");
                    if runs_on && (has_next || line.text.is_empty()) {
                        continue;
                    }
                    let line = take(&mut line);
                    items.extend(self.paragraph(element, tidy(&line.text)));
                    items.extend(line.floating);
                }
            }
            if place == Place::Page {
                for (label, note) in take(&mut self.cited) {
                    items.push(Item::Text(format!("{label}: {}", self.flat(note)?)));
                }
            }
        }
        items.extend(line.floating);
        Ok(items)
    }

    /// Everything inside `parent`, on one line.
    pub fn flat(&mut self, parent: &Element) -> Result<String> {
        Ok(one_line(&self.items(parent, Place::Line)?.iter().map(Item::text).collect::<Vec<_>>().join(" ")))
    }

    fn paragraph(&mut self, element: &Element, text: String) -> Option<Item> {
        // An empty item still takes its number, unless it is only there to end a section.
        if text.is_empty() && element.at("pPr/sectPr").is_some() {
            return None;
        }
        let marker = self.numbering.next(element, &self.styles);
        match (self.styles.heading_level(element), marker) {
            (_, Some((_, label))) if text.is_empty() && label != "-" && !label.is_empty() => {
                Some(Item::Listed(label))
            }
            _ if text.is_empty() => None,
            (Some(level), Some((_, label))) if label != "-" => {
                Some(Item::Heading(level, one_line(&format!("{label} {text}"))))
            }
            (Some(level), _) => Some(Item::Heading(level, one_line(&text))),
            (None, Some((depth, label))) if !label.is_empty() => {
                Some(Item::Listed(format!("{}{label} {text}", "  ".repeat(depth))))
            }
            (None, _) => Some(Item::Text(text)),
        }
    }
}

/// The elements with these `names`, looking through wrappers such as content controls and insertions.
pub fn shown<'e>(parent: &'e Element, names: &[&str]) -> Vec<&'e Element> {
    let mut found = Vec::new();
    for child in &parent.children {
        if names.contains(&child.name()) {
            found.push(child);
        } else if !matches!(child.name(), "del" | "moveFrom") {
            found.extend(shown(child, names));
        }
    }
    found
}
