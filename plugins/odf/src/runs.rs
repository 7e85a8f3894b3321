//! The text inside a paragraph.

use reigner_blocks::{one_line, symbols};
use reigner_package::Element;
use reigner_prose::{Item, Paragraph};
use reigner_sdk::Result;

use crate::body::Reader;
use crate::forms;
use crate::styles::Format;

/// The shapes that can hold text.
const SHAPES: [&str; 12] = [
    "caption",
    "circle",
    "connector",
    "custom-shape",
    "ellipse",
    "frame",
    "g",
    "line",
    "path",
    "polygon",
    "polyline",
    "rect",
];

impl Reader<'_> {
    /// Adds the text and the elements inside `parent`, in order.
    pub fn runs(&mut self, parent: &Element, format: Format, paragraph: &mut Paragraph) -> Result<()> {
        let mut start = 0;
        for child in &parent.children {
            self.text(&parent.text[start..child.offset], format, paragraph);
            start = child.offset;
            self.run(child, format, paragraph)?;
        }
        self.text(&parent.text[start..], format, paragraph);
        Ok(())
    }

    fn text(&self, text: &str, format: Format, paragraph: &mut Paragraph) {
        if !self.is_deleted && !text.is_empty() {
            paragraph.push(&symbols::decode(format.font, &text.replace(['\r', '\n'], " ")), format.style);
        }
    }

    fn run(&mut self, element: &Element, format: Format, paragraph: &mut Paragraph) -> Result<()> {
        match element.name() {
            "change-start" | "change-end" => self.track(element),
            "span" => {
                self.runs(element, self.styles.apply(format, "text", element.attr("style-name")), paragraph)?
            }
            "a" => {
                paragraph.begin_link(element.attr("href").unwrap_or_default());
                self.runs(element, format, paragraph)?;
                paragraph.end_link();
            }
            _ if self.is_deleted => {}
            // A copy of a list item's number, a word's pronunciation, and a macro.
            "number" | "ruby-text" | "script" => {}
            "s" | "tab" => paragraph.push(" ", format.style),
            "line-break" => paragraph.push("\n", format.style),
            "note" => {
                let body =
                    element.at("note-body").map(|body| self.items(body, Format::default())).transpose()?;
                let number = element.at("note-citation").map(|citation| one_line(&citation.text));
                paragraph.note(number.as_deref(), body.unwrap_or_default(), format.style);
            }
            "annotation" => paragraph.comment(author(element), self.items(element, Format::default())?),
            "fieldmark" => paragraph.push(&forms::field(element).unwrap_or_default(), format.style),
            "control" => {
                paragraph.push(&format!(" {} ", self.control(element).unwrap_or_default()), format.style)
            }
            // The prompt in a template that nobody has filled in.
            "placeholder" => self.runs(element, format.hidden_if(true), paragraph)?,
            name if SHAPES.contains(&name) => {
                let items = self.item(element, Format::default().hidden_if(format.style.hidden))?;
                match &items[..] {
                    // An equation, say, which sits in the line.
                    [Item::Text(text)] if element.attr("anchor-type") == Some("as-char") => {
                        paragraph.push(&format!(" {text} "), format.style);
                    }
                    _ => paragraph.float(items),
                }
            }
            _ => self.runs(element, format.hidden_if(element.is_set("is-hidden")), paragraph)?,
        }
        Ok(())
    }
}

pub fn author(annotation: &Element) -> &str {
    annotation.at("creator").map_or("", |creator| &creator.text)
}
