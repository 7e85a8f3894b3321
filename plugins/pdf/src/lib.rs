//! The loader for PDF. A page goes from its instructions (`content`) to glyphs (`canvas`), which
//! `reigner_layout` turns into blocks.

mod annotations;
mod canvas;
mod collections;
mod content;
mod fonts;
mod layers;
mod pen;
mod read;
mod scan;
#[cfg(test)]
mod tests;
mod weight;

use reigner_sdk::{Document, Failure, Loader, Object, Result, Source};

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
        Ok(Document { title: contents.title, blocks: contents.blocks, meta, warnings: contents.warnings })
    }
}

reigner_sdk::export_loader!(Pdf);
