//! The loader for PowerPoint presentations. A block's page is its slide's place in the show.

mod comments;
mod layout;
mod slide;
mod text;

use reigner_package::{Package, damaged, embedded};
use reigner_prose::Deck;
use reigner_sdk::{Children, Container, Document, Loader, Result, Source};

use crate::comments::Authors;
use crate::layout::Layouts;
use crate::slide::Reader;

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
        let mut deck = Deck::default();
        for (number, entry) in (1u32..).zip(&entries) {
            let part = relations
                .part(entry.relation())
                .ok_or_else(|| damaged(format!("slide {number} is missing")))?;
            let relations = &package.relations(part)?;
            let layout = &*layouts.of(&mut package, relations)?;
            let mut slide = Reader { package: &mut package, relations, layout, size }.read(part)?;
            slide.comments.extend(authors.comments(&mut package, relations)?);
            deck.add(slide)?;
        }
        let mut document = deck.finish()?;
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
