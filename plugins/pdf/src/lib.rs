//! The loader for PDF. A page goes from its instructions (`content`) to glyphs (`canvas`) and lines (`graphics`), which
//! `reigner_layout` turns into blocks.

#[cfg(all(test, feature = "agreement"))]
mod agreement;
mod annotations;
mod canvas;
mod catalog;
mod collections;
mod content;
mod font_name;
mod fonts;
mod graphics;
mod layers;
mod paint;
mod path;
mod pen;
mod read;
mod scan;
mod symbols;
#[cfg(test)]
mod tests;
mod ticks;
mod unseen;
mod weight;

use reigner_sdk::{Child, Children, Container, Document, Failure, Loader, Object, Result, Source};

struct Pdf;

impl Loader for Pdf {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let contents = read::read(bytes).map_err(Failure::InvalidInput)?;
        let mut meta = Object::new();
        meta.insert("pages".into(), contents.pages.into());
        for (key, pages) in [("unread_pages", contents.unread_pages), ("ocr_pages", contents.ocr_pages)] {
            if !pages.is_empty() {
                meta.insert(key.into(), pages.into());
            }
        }
        meta.extend(contents.author.map(|author| ("author".into(), author.into())));
        Ok(Document { title: contents.title, blocks: contents.blocks, meta, warnings: contents.warnings })
    }
}

impl Container for Pdf {
    fn children(source: &Source, bytes: Vec<u8>) -> Result<Children> {
        // A file that does not open is reported once, by `load`.
        let Ok(pdf) = read::open(bytes) else { return Ok(Box::new(std::iter::empty())) };
        let source = source.clone();
        Ok(Box::new(catalog::attachments(&pdf).into_iter().map(move |file| {
            if source.has_loader_for(&file.name) { file.unpack(&pdf) } else { Child::new(file.name, []) }
        })))
    }
}

reigner_sdk::export_loader!(Pdf);
reigner_sdk::export_container!(Pdf);
