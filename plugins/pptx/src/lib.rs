//! The loader for PowerPoint presentations. A block's page is its slide's place in the show.

mod slide;

use std::collections::HashSet;

use reigner_blocks::Builder;
use reigner_package::{Package, damaged};
use reigner_sdk::{Block, Document, Failure, Loader, Result, Source};

struct Pptx;

impl Loader for Pptx {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut package = Package::open(bytes, "a PowerPoint presentation")?;
        let (root, relations) = package.main("presentation")?;
        let entries = root.at("sldIdLst").map(|list| list.find("sldId")).unwrap_or_default();
        let (mut document, mut footers, mut pictures) = (Document::default(), HashSet::new(), Vec::new());
        for (number, entry) in (1u32..).zip(&entries) {
            let part = relations
                .part(entry.relation())
                .ok_or_else(|| damaged(format!("slide {number} is missing")))?;
            let slide = slide::read(&mut package, part)?;
            if slide.has_picture && slide.title.is_empty() && slide.texts.is_empty() {
                pictures.push(number);
            }
            let mut builder = Builder::default();
            builder.enter(1, &slide.title);
            let title = (!slide.title.is_empty()).then(|| format!("# {}", slide.title));
            let notes = (!slide.notes.is_empty()).then(|| format!("Speaker notes: {}", slide.notes));
            let new_footers = slide.footers.into_iter().filter(|footer| footers.insert(footer.clone()));
            for text in title.into_iter().chain(slide.texts).chain(new_footers).chain(notes) {
                builder.push(Block { page: Some(number), ..Block::new(text) }.at("slide", number));
            }
            let read = builder.finish();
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

reigner_sdk::export_loader!(Pptx);
