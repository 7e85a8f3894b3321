//! Parts in another format that Word lays out as if they were its own, which it calls `altChunk`.
//!
//! HTML and plain text are read in place. The others are handed to the host as children.

use reigner_blocks::{Decoded, decode, is_html};
use reigner_package::Package;
use reigner_sdk::{Block, Child, Result, Source};

use crate::body::{Item, Reader};

enum Format {
    Html,
    Text,
    /// With the extension of the loader that reads it.
    Other(&'static str),
    Unknown,
}

/// Writers name the part carelessly, so its content decides first.
fn format(part: &str, bytes: &[u8]) -> Format {
    let opening = String::from_utf8_lossy(&bytes[..bytes.len().min(32)]).to_ascii_lowercase();
    match &*part.rsplit('.').next().unwrap_or_default().to_ascii_lowercase() {
        _ if bytes.starts_with(b"PK\x03\x04") => Format::Other("docx"),
        _ if opening.starts_with("{\\rtf") => Format::Other("rtf"),
        _ if opening.trim_start().starts_with("mime-version") => Format::Other("mht"),
        "mht" | "mhtml" => Format::Other("mht"),
        "htm" | "html" | "xhtml" => Format::Html,
        _ if is_html(bytes) => Format::Html,
        "txt" => Format::Text,
        _ => Format::Unknown,
    }
}

impl Reader<'_> {
    pub fn chunk(&mut self, id: Option<&str>) -> Result<Vec<Item>> {
        let Some(part) = self.relations.part(id).filter(|part| self.package.has(part)) else {
            self.warnings.push("a document that it embeds is missing.".into());
            return Ok(Vec::new());
        };
        let bytes = self.package.bytes(part)?;
        Ok(match format(part, &bytes) {
            Format::Html => {
                let source = Source { name: part.to_owned(), ..Source::default() };
                let page = reigner_markup::load(&source, bytes)?;
                self.warnings.extend(page.warnings.iter().map(|warning| format!("{part}: {warning}")));
                page.blocks.into_iter().map(item).collect()
            }
            Format::Text => {
                let Decoded { text, warning } = decode(bytes, None)?;
                self.warnings.extend(warning.map(|warning| format!("{part}: {warning}")));
                text.split("\n\n").map(|text| Item::Text(text.into())).collect()
            }
            Format::Other(_) => Vec::new(),
            Format::Unknown => {
                self.warnings.push(
                    "it embeds a document in another format, which was not read. Open it in Word and save it again.".into(),
                );
                Vec::new()
            }
        })
    }
}

fn item(block: Block) -> Item {
    let words = block.text.trim_start_matches('#');
    let level = block.text.len() - words.len();
    if level > 0 && block.headings.last().is_some_and(|heading| words.trim_start().starts_with(heading)) {
        return Item::Heading(level, words.trim_start().to_owned());
    }
    Item::Block(block)
}

/// The chunks that are not read in place.
pub fn children(package: &mut Package) -> Result<Vec<Child>> {
    let top = package.relations("")?;
    let Some(main) = top.of_kind("officeDocument") else { return Ok(Vec::new()) };
    let mut children = Vec::new();
    for part in package.relations(main)?.all_of_kind("aFChunk") {
        if let Ok(bytes) = package.bytes(part)
            && let Format::Other(extension) = format(part, &bytes)
        {
            let file = part.rsplit('/').next().unwrap_or(part);
            let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
            children.push(Child::new(format!("{stem}.{extension}"), bytes));
        }
    }
    Ok(children)
}
