//! The slides of a presentation, or the pages of a drawing.

use std::mem::take;

use reigner_blocks::reading_order::Frame;
use reigner_blocks::{comment, one_line};
use reigner_package::Element;
use reigner_prose::{Deck, Slide, flatten};
use reigner_sdk::{Document, Result};

use crate::body::Reader;
use crate::runs::author;
use crate::styles::Format;

/// In hundredths of a millimetre.
const UNITS: [(&str, f64); 6] =
    [("cm", 1000.0), ("mm", 100.0), ("in", 2540.0), ("pt", 35.28), ("pc", 423.3), ("px", 26.46)];

impl Reader<'_> {
    pub fn deck(&mut self, body: &Element) -> Result<Document> {
        let mut deck = Deck::default();
        for page in body.all("page") {
            let setting = |name| self.styles.property("drawing-page", page, "drawing-page-properties", name);
            let mut slide = Slide { is_hidden: setting("visibility") == Some("hidden"), ..Slide::default() };
            if let Some(name) =
                page.attr("use-footer-name").filter(|_| setting("display-footer") != Some("false"))
            {
                let footer = body.all("footer-decl").find(|footer| footer.attr("name") == Some(name));
                slide.footers.extend(footer.map(|footer| one_line(&footer.text)));
            }
            self.shapes(page, Format::default(), &mut slide)?;
            deck.add(Slide { unread: take(&mut self.unread), ..slide })?;
        }
        deck.finish()
    }

    fn shapes(&mut self, group: &Element, format: Format, slide: &mut Slide) -> Result<()> {
        for shape in &group.children {
            match (shape.name(), shape.attr("class")) {
                ("g" | "a", _) => {
                    self.shapes(shape, format.hidden_if(shape.attr("display") == Some("none")), slide)?
                }
                ("notes", _) => {
                    for frame in shape
                        .children
                        .iter()
                        .filter(|frame| matches!(frame.attr("class"), None | Some("notes")))
                    {
                        slide.speaker_notes.extend(self.item(frame, format)?);
                    }
                }
                ("annotation", _) => {
                    let text = flatten(self.items(shape, format)?, &mut Vec::new());
                    slide.comments.push(comment(None, Some(author(shape)), &text));
                }
                (_, Some("page-number")) => {}
                (_, Some("title")) if slide.title.is_empty() => slide.title = self.item(shape, format)?,
                (_, Some("header" | "footer" | "date-time")) => {
                    slide.footers.push(flatten(self.item(shape, format)?, &mut Vec::new()));
                }
                _ => slide.shapes.push((frame(shape), self.item(shape, format)?)),
            }
        }
        Ok(())
    }
}

fn frame(shape: &Element) -> Frame {
    // A turned shape has its corner at the end of a transform, as in `rotate (0.5) translate (2cm 3cm)`.
    let moved = shape.attr("transform").and_then(|transform| transform.rsplit_once("translate"));
    let mut moved = moved.into_iter().flat_map(|(_, by)| by.split(['(', ')', ' ', ','])).filter_map(length);
    let measure = |name| shape.attr(name).and_then(length);
    let left = measure("x").or(measure("x1")).or(moved.next()).unwrap_or(0);
    let top = measure("y").or(measure("y1")).or(moved.next()).unwrap_or(0);
    Frame {
        left,
        top,
        right: left + measure("width").unwrap_or(0),
        bottom: top + measure("height").unwrap_or(0),
    }
}

fn length(text: &str) -> Option<i64> {
    let (number, scale) = UNITS.iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, scale)))?;
    Some(i64::from((number.parse::<f64>().ok()? * scale) as i32))
}
