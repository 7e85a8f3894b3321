//! Reads a sequence of paragraphs and tables.

use std::collections::{HashMap, VecDeque};
use std::mem::{replace, take};

use reigner_blocks::{comment, one_line};
use reigner_package::graphics::tidy;
use reigner_package::{Element, Package, Relations};
use reigner_sdk::{Block, Result};

use crate::numbering::Numbering;
use crate::runs::Paragraph;
use crate::styles::{Look, Styles};
use crate::table::Table;

pub enum Item {
    /// Level 0 is the document's title.
    Heading(usize, String),
    Listed(String),
    Text(String),
    /// It is the caption of the table next to it, if there is one.
    Caption(String),
    /// Text with a locator of its own, such as a table or a comment.
    Block(Block),
}

impl Item {
    pub fn text(&self) -> &str {
        match self {
            Self::Heading(_, text) | Self::Listed(text) | Self::Text(text) | Self::Caption(text) => text,
            Self::Block(block) => &block.text,
        }
    }
}

/// A footnote, an endnote or a comment that has been cited.
pub struct Note<'a> {
    /// A comment has none.
    pub label: Option<String>,
    pub element: &'a Element,
    pub is_hidden: bool,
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
    /// Those of the part that has each kind of note.
    pub note_relations: HashMap<&'a str, Relations>,
    /// The notes and the links that follow the paragraph or table being read.
    pub cited: VecDeque<Note<'a>>,
    pub links: Vec<Block>,
    /// Whether what is being read lies inside something hidden.
    pub is_hidden: bool,
    pub warnings: Vec<String>,
}

impl Reader<'_> {
    pub fn story(&mut self, root: &Element) -> Result<Vec<Item>> {
        self.items(root, Place::Page)
    }

    /// Runs `read` with all of its text hidden, if `hides`.
    pub fn hiding<T>(&mut self, hides: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let was_hidden = self.is_hidden;
        self.is_hidden |= hides;
        let result = read(self);
        self.is_hidden = was_hidden;
        result
    }

    pub fn items(&mut self, parent: &Element, place: Place) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        let mut paragraph = Paragraph::default();
        // Where in `items` the last table's caption is, if that is below the table.
        let mut claimed = None;
        let elements = shown(parent, &["p", "tbl", "altChunk", "oMathPara"]);
        for (at, &Shown { element, is_placeholder }) in elements.iter().enumerate() {
            let next = elements.get(at + 1).map(|next| next.element);
            match element.name() {
                "tbl" => match self.hiding(is_placeholder, |reader| reader.table(element, place))? {
                    Table::Text(text) => items.extend(text),
                    Table::Grid(grid) => {
                        let above = match items.last() {
                            Some(Item::Caption(text)) if claimed != Some(items.len() - 1) => {
                                Some(text.clone())
                            }
                            _ => None,
                        };
                        let below = self
                            .caption_below(&elements[at + 1..], claimed.is_some())
                            .filter(|_| above.is_none());
                        let is_claimed = below.is_some();
                        items.extend(grid.write(above.or(below))?.into_iter().map(Item::Block));
                        claimed = is_claimed.then_some(items.len());
                    }
                },
                "altChunk" => items.extend(self.chunk(element.relation())?),
                _ => {
                    paragraph.look = self.styles.paragraph(element);
                    self.hiding(is_placeholder, |reader| reader.inline(element, &mut paragraph, place))?;
                    // A paragraph whose end was deleted runs on into the next.
                    let runs_on = element.at("pPr/rPr/del").or(element.at("pPr/rPr/moveFrom")).is_some();
                    if runs_on && (next.is_some_and(|next| next.name() == "p") || paragraph.line.is_blank()) {
                        continue;
                    }
                    self.end_link(&mut paragraph);
                    items.extend(self.paragraph(element, take(&mut paragraph)));
                }
            }
            if place == Place::Page {
                items.extend(self.notes()?);
            }
        }
        items.extend(paragraph.floating);
        Ok(items)
    }

    /// The notes, comments and links that have been met since the last call.
    fn notes(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        // Reading a note may cite another, as a comment on a footnote does.
        while let Some(Note { label, element, is_hidden }) = self.cited.pop_front() {
            // A note's links and charts are listed with the part that the note is in.
            let (kind, own) = self.note_relations.remove_entry(element.name()).unwrap_or_default();
            let outer = replace(&mut self.relations, own);
            let text = self.hiding(is_hidden, |reader| reader.flat(element))?;
            self.note_relations.insert(kind, replace(&mut self.relations, outer));
            items.push(match label {
                Some(label) => Item::Text(format!("{label}: {text}")),
                None => Item::Block(comment(None, element.attr("author"), &text)),
            });
        }
        items.extend(self.links.drain(..).map(Item::Block));
        Ok(items)
    }

    /// The words of a caption that starts `following`, the elements after a table. One that stands between two tables is
    /// the second's, unless the table before had its caption below.
    fn caption_below(&self, following: &[Shown], was_below: bool) -> Option<String> {
        let paragraph = following.first()?.element;
        let is_between = following.get(1).is_some_and(|next| next.element.name() == "tbl");
        let text = one_line(&paragraph.find("t").into_iter().map(|run| &*run.text).collect::<String>());
        let is_caption = !text.is_empty() && self.styles.is_table_caption(paragraph, &text);
        (is_caption && (was_below || !is_between)).then_some(text)
    }

    /// Everything inside `parent`, on one line.
    pub fn flat(&mut self, parent: &Element) -> Result<String> {
        Ok(one_line(&self.items(parent, Place::Line)?.iter().map(Item::text).collect::<Vec<_>>().join(" ")))
    }

    /// A paragraph that has been read, and then what it anchors.
    fn paragraph(&mut self, element: &Element, paragraph: Paragraph) -> Vec<Item> {
        let end = element.at("pPr").map(Look::of).unwrap_or_default().or(paragraph.look);
        let is_hidden = paragraph.line.is_hidden();
        let text = tidy(&paragraph.line.finish());
        // A paragraph that is hidden with its end takes no number and opens no section.
        let item = if end.style().hidden && (is_hidden || text.is_empty()) {
            is_hidden.then_some(Item::Text(text))
        } else {
            self.item(element, text).map(|item| match item {
                Item::Heading(_, text) | Item::Caption(text) if is_hidden => Item::Text(text),
                item => item,
            })
        };
        item.into_iter().chain(paragraph.floating).collect()
    }

    fn item(&mut self, element: &Element, text: String) -> Option<Item> {
        // An empty item still takes its number, unless it is only there to end a section.
        if text.is_empty() && element.at("pPr/sectPr").is_some() {
            return None;
        }
        let marker = self.numbering.next(element, &self.styles);
        match (self.styles.heading_level(element), marker) {
            (_, Some((_, label))) if text.is_empty() && !label.starts_with('-') && !label.is_empty() => {
                Some(Item::Listed(label))
            }
            _ if text.is_empty() => None,
            (Some(level), Some((_, label))) if !label.starts_with('-') => {
                Some(Item::Heading(level, one_line(&format!("{label} {text}"))))
            }
            (Some(level), _) => Some(Item::Heading(level, one_line(&text))),
            (None, Some((depth, label))) if !label.is_empty() => {
                Some(Item::Listed(format!("{}{label} {text}", "  ".repeat(depth))))
            }
            (None, _) if self.styles.is_table_caption(element, &text) => Some(Item::Caption(text)),
            (None, _) => Some(Item::Text(text)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Shown<'e> {
    pub element: &'e Element,
    /// It lies in a content control of which [`is_placeholder`] holds.
    pub is_placeholder: bool,
}

/// The elements with these `names`, looking through wrappers such as content controls and insertions.
pub fn shown<'e>(parent: &'e Element, names: &[&str]) -> Vec<Shown<'e>> {
    let mut found = Vec::new();
    for element in &parent.children {
        if names.contains(&element.name()) {
            found.push(Shown { element, is_placeholder: false });
        } else if !matches!(element.name(), "del" | "moveFrom") {
            let is_placeholder = is_placeholder(element);
            let inner = shown(element, names).into_iter();
            found.extend(inner.map(|it| Shown { is_placeholder: is_placeholder || it.is_placeholder, ..it }));
        }
    }
    found
}

/// Whether `element` is a content control that nobody has filled in. Its prompt is no value, so it is marked as hidden.
pub fn is_placeholder(element: &Element) -> bool {
    element.switch("sdtPr/showingPlcHdr") == Some(true)
}
