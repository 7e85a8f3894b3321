//! Puts a presentation together from its slides. A block's page is its slide's place in the show.

use std::collections::HashSet;

use reigner_blocks::reading_order::{self, Frame};
use reigner_blocks::{Builder, hidden, hidden_markdown};
use reigner_sdk::{Block, Document, Result};

use crate::{Item, Unread, blocks, flatten};

#[derive(Default)]
pub struct Slide {
    pub title: Vec<Item>,
    pub shapes: Vec<(Frame, Vec<Item>)>,
    pub footers: Vec<String>,
    pub speaker_notes: Vec<Item>,
    pub comments: Vec<Block>,
    pub is_hidden: bool,
    pub unread: Unread,
}

#[derive(Default)]
pub struct Deck {
    document: Document,
    count: u32,
    footers: HashSet<String>,
    /// The slides that show only pictures or objects.
    unread_slides: Vec<u32>,
    unread: Unread,
}

impl Deck {
    pub fn add(&mut self, slide: Slide) -> Result<()> {
        self.count += 1;
        let mut notes = Vec::new();
        let title = flatten(slide.title, &mut notes);
        let mut body = in_reading_order(slide.shapes)?;
        if title.is_empty() && body.is_empty() && (slide.unread.pictures || slide.unread.objects) {
            self.unread_slides.push(self.count);
        }
        self.unread.pictures |= slide.unread.pictures;
        self.unread.objects |= slide.unread.objects;

        let new_footers = slide.footers.into_iter().filter(|footer| self.footers.insert(footer.clone()));
        body.extend(new_footers.map(Block::new));
        let spoken = flatten(slide.speaker_notes, &mut notes);
        body.extend((!spoken.is_empty()).then(|| Block::new(format!("Speaker notes: {spoken}"))));
        body.extend(blocks(notes)?.into_iter().chain(slide.comments));
        if slide.is_hidden {
            body.iter_mut().for_each(|block| block.text = hidden_markdown(&block.text));
        }

        let heading =
            if slide.is_hidden { format!("{} (hidden slide)", hidden(&title)) } else { title.clone() };
        let heading = (!heading.is_empty()).then(|| Block::new(format!("# {}", heading.trim())));
        let mut builder = Builder::default();
        builder.enter(1, &title);
        for block in heading.into_iter().chain(body) {
            builder.push(Block { page: Some(self.count), ..block }.at("slide", self.count));
        }
        let written = builder.finish();
        self.document.title = self.document.title.take().or(written.title.filter(|_| !slide.is_hidden));
        self.document.blocks.extend(written.blocks);
        Ok(())
    }

    pub fn finish(self) -> Result<Document> {
        let mut document = Document { warnings: self.unread.warnings(), ..self.document };
        if document.blocks.is_empty() {
            return Err(self.unread.no_text());
        }
        if !self.unread_slides.is_empty() {
            let slides = if self.unread_slides.len() == 1 { "slide" } else { "slides" };
            let numbers: Vec<String> = self.unread_slides.iter().map(u32::to_string).collect();
            document.warnings.push(format!("no text on {slides} {}: only pictures", numbers.join(", ")));
            document.meta.insert("unread_pages".into(), self.unread_slides.into());
        }
        document.meta.insert("pages".into(), self.count.into());
        Ok(document)
    }
}

fn in_reading_order(shapes: Vec<(Frame, Vec<Item>)>) -> Result<Vec<Block>> {
    let mut written = Vec::new();
    for (frame, items) in shapes {
        written.extend(Some((frame, blocks(items)?)).filter(|(_, blocks)| !blocks.is_empty()));
    }
    let order = reading_order::sort(written.iter().map(|(frame, blocks)| (*frame, &*blocks[0].text)));
    Ok(order.into_iter().flat_map(|index| std::mem::take(&mut written[index].1)).collect())
}
