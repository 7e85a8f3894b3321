//! The title and author that Office records in a file's properties ([MS-OLEPS]).

use reigner_sdk::Document;

use crate::{Bytes, Compound};

const CODE_PAGE: u32 = 1;
const TITLE: u32 = 2;
const AUTHOR: u32 = 4;

impl Compound {
    /// Adds the author, and the title if `document` has none. Damaged properties are passed over.
    pub fn describe(&mut self, document: &mut Document) {
        let summary = self.optional("\u{5}SummaryInformation").unwrap_or_default();
        document.title = document.title.take().or_else(|| text(&summary, TITLE));
        document.meta.extend(text(&summary, AUTHOR).map(|author| ("author".into(), author.into())));
    }
}

/// The bytes from the start of a property's value, after its type.
fn value(summary: &[u8], id: u32) -> Option<&[u8]> {
    let section = summary.get(summary.size_at(44)?..)?;
    let mut index = section.get(8..)?.chunks_exact(8).take(section.size_at(4)?);
    section.get(index.find(|entry| entry.u32_at(0) == Some(id))?.size_at(4)?..)?.get(4..)
}

fn text(summary: &[u8], id: u32) -> Option<String> {
    let encoding = codepage::to_encoding(value(summary, CODE_PAGE)?.u16_at(0)?)?;
    let value = value(summary, id)?;
    let (text, _) = encoding.decode_without_bom_handling(value.part(4, value.size_at(0)?)?);
    Some(text.split('\0').next()?.trim().to_owned()).filter(|text| !text.is_empty())
}
