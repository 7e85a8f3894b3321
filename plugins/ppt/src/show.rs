//! Finds each slide, with its notes and what the document keeps for it elsewhere.

use std::collections::HashMap;

use reigner_blocks::symbols::SymbolFont;
use reigner_blocks::{comment, one_line};
use reigner_compound::{Bytes, utf16};
use reigner_package::damaged;
use reigner_prose::{Deck, Slide};
use reigner_sdk::{Document, Result};

use crate::records::{Directory, Record};
use crate::shapes::Page;
use crate::text::{Resources, TEXT_HEADER, Text};

const SLIDE_SETTINGS: u16 = 1007;
const ENVIRONMENT: u16 = 1010;
const LIST_ENTRY: u16 = 1011;
const TRANSITION: u16 = 1017;
const EXTERNAL_OBJECTS: u16 = 1033;
const DOCUMENT_INFO: u16 = 2000;
const FONTS: u16 = 2005;
const OUTLINE_EXTENSIONS: u16 = 4014;
const FONT: u16 = 4023;
const LINK_ID: u16 = 4051;
const LINK: u16 = 4055;
const FOOTERS: u16 = 4057;
const FOOTER_SETTINGS: u16 = 4058;
const SLIDE_LIST: u16 = 4080;
const COMMENT: u16 = 12000;

/// The instances of `SLIDE_LIST`.
const SLIDES: u16 = 0;
const NOTES: u16 = 2;

/// A slide or a page of notes, as the document lists it.
struct Listed<'a> {
    /// Where the directory has it.
    reference: u32,
    id: u32,
    /// The texts of its placeholders, which are stored here for the outline view.
    texts: Vec<Text<'a>>,
}

pub fn read(directory: &Directory) -> Result<Document> {
    let document = directory.document().ok_or_else(|| damaged("its list of slides is missing"))?;
    let resources = resources(document);
    let notes: HashMap<u32, Listed> =
        listed(document, NOTES).into_iter().map(|page| (page.id, page)).collect();
    let mut deck = Deck::default();
    for (number, entry) in (1..).zip(listed(document, SLIDES)) {
        let record =
            directory.get(entry.reference).ok_or_else(|| damaged(format!("slide {number} is missing")))?;
        let mut slide = Page { resources: &resources, outline: &entry.texts }.read(record);
        slide.is_hidden = record.child(TRANSITION).body.u16_at(10).is_some_and(|flags| flags & 4 != 0);
        slide.footers.extend(footer(record, document));
        let comments = record.extension("___PPT10").all(COMMENT);
        slide.comments = comments.map(|it| comment(None, Some(&it.string(0)), &it.string(1))).collect();

        let page = record.child(SLIDE_SETTINGS).body.u32_at(16).and_then(|id| notes.get(&id));
        if let Some((page, record)) = page.and_then(|page| Some((page, directory.get(page.reference)?))) {
            let Slide { shapes, .. } = Page { resources: &resources, outline: &page.texts }.read(record);
            slide.speaker_notes = shapes.into_iter().flat_map(|(_, items)| items).collect();
        }
        deck.add(slide)?;
    }
    deck.finish()
}

fn listed(document: Record, instance: u16) -> Vec<Listed> {
    // Each is a header, which has the slide's id and the text's index, and then the text's numbering.
    let extensions: Vec<Record> =
        document.child(DOCUMENT_INFO).extension("___PPT9").child(OUTLINE_EXTENSIONS).children().collect();
    let numberings: HashMap<_, _> = extensions
        .as_chunks()
        .0
        .iter()
        .map(|[header, own]| ((header.body.u32_at(0), header.instance), own.body))
        .collect();

    let records: Vec<Record> = document.numbered(SLIDE_LIST, instance).children().collect();
    let mut pages = Vec::new();
    for records in records.chunk_by(|_, next| next.kind != LIST_ENTRY) {
        let id = records[0].body.u32_at(12);
        let texts = records[1..].chunk_by(|_, next| next.kind != TEXT_HEADER).zip(0..=u16::MAX).map(
            |(records, index)| Text {
                records: records.to_vec(),
                numbering: numberings.get(&(id, index)).copied().unwrap_or_default(),
            },
        );
        pages.push(Listed {
            reference: records[0].body.u32_at(0).unwrap_or(0),
            id: id.unwrap_or(0),
            texts: texts.collect(),
        });
    }
    pages
}

fn resources(document: Record) -> Resources {
    let fonts = document.child(ENVIRONMENT).child(FONTS).all(FONT);
    let link = |link: Record| Some((link.child(LINK_ID).body.u32_at(0)?, link.string(1)));
    Resources {
        fonts: fonts
            .filter_map(|font| Some((font.instance, SymbolFont::named(&utf16(font.body))?)))
            .collect(),
        links: document.child(EXTERNAL_OBJECTS).all(LINK).filter_map(link).collect(),
    }
}

/// The slide's own footer, or else the one for all slides, if it is shown.
fn footer(slide: Record, document: Record) -> Option<String> {
    let footers = if slide.has(FOOTERS) { slide.child(FOOTERS) } else { document.numbered(FOOTERS, 3) };
    (footers.child(FOOTER_SETTINGS).body.u16_at(2)? & 0x20 != 0).then(|| one_line(&footers.string(2)))
}
