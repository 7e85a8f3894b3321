//! The loader for PDF. A page goes from its instructions (`content`) to glyphs (`canvas`), and on to `words`, `columns`
//! and `lines`, which know nothing of the format. The lines of the whole document then become `blocks`.

mod annotations;
mod bidi;
mod blocks;
mod canvas;
mod cells;
mod collections;
mod columns;
mod content;
mod fonts;
mod glyph;
mod hangul;
mod headings;
mod hyphens;
mod layers;
mod lines;
mod paragraphs;
mod pen;
mod read;
mod scan;
#[cfg(test)]
mod tests;
mod weight;
mod words;

use reigner_sdk::{Block, Document, Failure, Loader, Object, Result, Source};

struct Pdf;

impl Loader for Pdf {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let contents = read::read(bytes).map_err(Failure::InvalidInput)?;
        let mut meta = Object::new();
        meta.insert("pages".into(), contents.pages.into());
        if !contents.unread_pages.is_empty() {
            meta.insert("unread_pages".into(), contents.unread_pages.into());
        }
        meta.extend(contents.author.map(|author| ("author".into(), author.into())));
        let blocks = contents.blocks.into_iter().map(|block| Block {
            page: Some(block.page),
            headings: block.headings,
            ..Block::new(block.text)
        });
        Ok(Document { title: contents.title, blocks: blocks.collect(), meta, warnings: contents.warnings })
    }
}

reigner_sdk::export_loader!(Pdf);
