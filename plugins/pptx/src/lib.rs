//! The loader for PowerPoint presentations. A block's page is its slide's place in the show.

mod comments;
mod layout;
mod slide;
mod text;

use std::collections::HashSet;

use reigner_blocks::{Builder, hidden};
use reigner_package::{Package, damaged, embedded};
use reigner_sdk::{Block, Children, Container, Document, Failure, Loader, Result, Source};

use crate::comments::Authors;
use crate::layout::Layouts;
use crate::slide::{Reader, Slide};

struct Pptx;

impl Loader for Pptx {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut package = Package::open(bytes, "a PowerPoint presentation")?;
        let (root, relations) = package.main("presentation")?;
        let entries = root.at("sldIdLst").map(|list| list.find("sldId")).unwrap_or_default();
        let size = root.at("sldSz").and_then(|size| size.number("cx").zip(size.number("cy")));
        let authors = Authors::read(&mut package, &relations)?;
        let mut layouts = Layouts::default();
        let mut document = Document::default();
        let mut footers = HashSet::new();
        let mut pictures = Vec::new();
        for (number, entry) in (1u32..).zip(&entries) {
            let part = relations
                .part(entry.relation())
                .ok_or_else(|| damaged(format!("slide {number} is missing")))?;
            let relations = &package.relations(part)?;
            let layout = &*layouts.of(&mut package, relations)?;
            let mut slide = Reader { package: &mut package, relations, layout, size }.read(part)?;
            if slide.has_picture && slide.title.is_empty() && slide.body.is_empty() {
                pictures.push(number);
            }
            slide.footers.retain(|footer| !footers.contains(footer));
            footers.extend(slide.footers.iter().filter(|_| !slide.is_hidden).cloned());
            let read = write(slide, authors.comments(&mut package, relations)?, number);
            document.title = document.title.or(read.title);
            document.blocks.extend(read.blocks);
        }
        if document.blocks.is_empty() {
            let cause = if pictures.is_empty() {
                "the presentation is empty"
            } else {
                "it holds only pictures, which need OCR"
            };
            return Err(Failure::InvalidInput(format!("no readable text: {cause}.")));
        }
        if !pictures.is_empty() {
            let slides = if pictures.len() == 1 { "slide" } else { "slides" };
            let numbers: Vec<String> = pictures.iter().map(u32::to_string).collect();
            document
                .warnings
                .push(format!("no text on {slides} {}: only pictures, which need OCR", numbers.join(", ")));
            document.meta.insert("unread_pages".into(), pictures.into());
        }
        document.meta.insert("pages".into(), entries.len().into());
        package.describe(&mut document)?;
        Ok(document)
    }
}

impl Container for Pptx {
    fn children(_: &Source, bytes: Vec<u8>) -> Result<Children> {
        embedded::children(bytes)
    }
}

reigner_sdk::export_loader!(Pptx);
reigner_sdk::export_container!(Pptx);

/// One slide as a section.
fn write(slide: Slide, comments: Vec<Block>, number: u32) -> Document {
    let title = match slide.title.as_str() {
        "" if slide.is_hidden => "(hidden slide)".to_owned(),
        title if slide.is_hidden => format!("{} (hidden slide)", hidden(title)),
        title => title.to_owned(),
    };
    let heading = (!title.is_empty()).then(|| Block::new(format!("# {title}")));
    let notes = (!slide.notes.is_empty()).then(|| Block::new(format!("Speaker notes: {}", slide.notes)));
    let footers = slide.footers.into_iter().map(Block::new);
    let rest = slide.body.into_iter().chain(footers).chain(notes).chain(slide.links).chain(comments);
    let rest = rest.map(|block| if slide.is_hidden { slide::hide(block) } else { block });

    let mut builder = Builder::default();
    builder.enter(1, &slide.title);
    for block in heading.into_iter().chain(rest) {
        builder.push(Block { page: Some(number), ..block }.at("slide", number));
    }
    let read = builder.finish();
    Document { title: read.title.filter(|_| !slide.is_hidden), ..read }
}
