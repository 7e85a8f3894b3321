//! The loader for Word 97-2003 documents, with tracked changes accepted. Blocks have no pages.

mod anchors;
mod file;
mod format;
mod lists;
mod reader;
mod styles;
mod text;

use reigner_compound::Compound;
use reigner_package::{damaged, locked};
use reigner_prose::{NoteCounts, Prose, Unread, real_format};
use reigner_sdk::{Document, Failure, Loader, Result, Source};

use crate::file::{File, Part, Table};
use crate::lists::Lists;
use crate::reader::Reader;
use crate::styles::Styles;
use crate::text::Text;

/// The texts in the margins come in sets of six. The first set is the lines above notes, and each other is a section's.
const MARGINS_PER_SET: usize = 6;
const FOOTERS_IN_SET: [usize; 3] = [2, 3, 5];

struct Doc;

impl Loader for Doc {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut compound = match real_format(&bytes) {
            Some("doc") => Compound::open(bytes)?,
            Some(other) => return Ok(Document::read_as(other)),
            None => return Err(not_word()),
        };
        if !compound.has("WordDocument") {
            return Err(if compound.has("EncryptedPackage") { locked() } else { not_word() });
        }
        let mut document = read(&File::open(&mut compound)?)?;
        compound.describe(&mut document);
        Ok(document)
    }
}

reigner_sdk::export_loader!(Doc);

fn not_word() -> Failure {
    Failure::InvalidInput(
        "it is empty, damaged or not a Word 97-2003 document. Open it and save it as .docx, or give it the extension \
         of its real format."
            .into(),
    )
}

fn read(file: &File) -> Result<Document> {
    let text = Text::read(file).filter(|text| text.units.len() >= file.part(Part::Body).end);
    let text = text.ok_or_else(|| damaged("its text is cut short"))?;
    let lists = Lists::read(file);
    let warning = lists.is_none().then(|| "its lists are damaged, so their numbers are missing".to_owned());
    let mut reader = Reader {
        text: &text,
        data: &file.data,
        styles: Styles::read(file.table(Table::Styles))
            .ok_or_else(|| damaged("its styles are unreadable"))?,
        fonts: styles::fonts(file.table(Table::Fonts)),
        lists: lists.unwrap_or_default(),
        anchored: anchors::read(file),
        note_counts: NoteCounts::default(),
        unread: Unread::default(),
    };
    let mut prose = Prose { body: reader.story(file.part(Part::Body)), ..Prose::default() };
    for unanchored in std::mem::take(&mut reader.anchored).into_values() {
        prose.body.extend(reader.story(unanchored.places));
    }
    let margins = anchors::stories(file, Table::Margins, 0, Part::Margins);
    for (index, (places, _)) in margins.into_iter().enumerate().skip(MARGINS_PER_SET) {
        let is_footer = FOOTERS_IN_SET.contains(&(index % MARGINS_PER_SET));
        let margin = if is_footer { &mut prose.footers } else { &mut prose.headers };
        margin.extend(reader.story(places));
    }
    prose.headers.extend(reader.story(file.part(Part::MarginTextBoxes)));
    let mut document = Prose { unread: reader.unread, ..prose }.finish()?;
    document.warnings.extend(warning);
    Ok(document)
}
