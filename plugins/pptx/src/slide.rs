//! The text of one slide, with its shapes in the order in which a person reads them.

use std::mem::take;

use reigner_blocks::hidden_markdown;
use reigner_blocks::reading_order::{self, Frame};
use reigner_package::{Element, Package, Relations, graphics};
use reigner_prose::{Item, Slide, flatten};
use reigner_sdk::{Block, Result};

use crate::layout::{self, Layout, role};
use crate::text;

pub struct Reader<'a> {
    pub package: &'a mut Package,
    pub relations: &'a Relations,
    pub layout: &'a Layout,
    /// The width and the height of every slide.
    pub size: Option<(i64, i64)>,
}

impl Reader<'_> {
    pub fn read(&mut self, part: &str) -> Result<Slide> {
        let root = self.package.xml(part)?;
        let mut slide =
            Slide { is_hidden: matches!(root.attr("show"), Some("0" | "false")), ..Slide::default() };
        slide.unread.pictures = !root.find("blip").is_empty();
        // People park shapes beside the slide, where the show leaves them out.
        let size = self.size;
        let is_outside = |frame: Frame| {
            let is_beyond = |(width, height)| frame.left >= width || frame.top >= height;
            frame.right < 0 || frame.bottom < 0 || size.is_some_and(is_beyond)
        };
        // Groups and tables are already written and in order, so the deck takes them as one shape.
        let body = self.group(layout::shapes(&root), &is_outside, &mut slide)?;
        slide.shapes = vec![(Frame::default(), body.into_iter().map(Item::Note).collect())];
        let notes = self.package.optional(self.relations, "notesSlide")?;
        let shapes =
            notes.find("sp").into_iter().filter(|shape| matches!(role(shape), None | Some("body" | "obj")));
        slide.speaker_notes = shapes.map(|shape| Item::Text(text::shape(shape, &[]))).collect();
        Ok(slide)
    }

    /// The blocks of `shapes`. A title, footers and links go straight to `slide`.
    fn group<'e>(
        &mut self,
        shapes: impl Iterator<Item = &'e Element>,
        is_outside: &dyn Fn(Frame) -> bool,
        slide: &mut Slide,
    ) -> Result<Vec<Block>> {
        let mut placed: Vec<(Frame, Vec<Block>)> = Vec::new();
        // Those that have no place on the slide come last.
        let mut others = Vec::new();
        for shape in shapes {
            let inherited = self.layout.inherited(shape);
            let frame = [shape].into_iter().chain(inherited.iter().copied()).find_map(layout::frame);
            if graphics::is_hidden(shape) || frame.is_some_and(is_outside) {
                let mut unshown = Slide::default();
                let blocks = self.shape(shape, &inherited, &mut unshown)?;
                let lines = [flatten(unshown.title, &mut Vec::new())]
                    .into_iter()
                    .chain(unshown.footers)
                    .map(Block::new);
                others.extend(lines.chain(blocks).filter(has_text).map(hide));
                continue;
            }
            let mut blocks = self.shape(shape, &inherited, slide)?;
            blocks.retain(has_text);
            match frame {
                Some(frame) if !blocks.is_empty() => placed.push((frame, blocks)),
                _ => others.extend(blocks),
            }
        }
        let order = reading_order::sort(placed.iter().map(|(frame, blocks)| (*frame, &*blocks[0].text)));
        Ok(order.into_iter().flat_map(|at| take(&mut placed[at].1)).chain(others).collect())
    }

    fn shape(&mut self, shape: &Element, inherited: &[&Element], slide: &mut Slide) -> Result<Vec<Block>> {
        if matches!(shape.name(), "sp" | "tbl") {
            slide.comments.extend(graphics::links(shape, self.relations));
        }
        let text = match shape.name() {
            "sp" => match role(shape) {
                Some("title" | "ctrTitle") if slide.title.is_empty() => {
                    let title = graphics::lines(shape);
                    slide.title.extend((!title.is_empty()).then_some(Item::Text(title)));
                    String::new()
                }
                Some("sldNum") => String::new(),
                Some("ftr" | "hdr" | "dt") => {
                    slide.footers.push(text::shape(shape, inherited));
                    String::new()
                }
                _ => text::shape(shape, inherited),
            },
            "tbl" => return text::table(shape),
            "chart" | "relIds" => graphics::linked(shape, self.package, self.relations)?,
            // A group's shapes have coordinates of their own.
            _ => return self.group(shape.children.iter(), &|_| false, slide),
        };
        Ok(vec![Block::new(text)])
    }
}

fn has_text(block: &Block) -> bool {
    !block.text.is_empty()
}

fn hide(block: Block) -> Block {
    Block { text: hidden_markdown(&block.text), ..block }
}
