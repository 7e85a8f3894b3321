//! The loader for Word documents, with tracked changes accepted. A file records no pages, so blocks have none.

mod body;
mod chunks;
mod numbering;
mod runs;
mod styles;
mod table;

use std::collections::{HashMap, HashSet, VecDeque};

use reigner_blocks::Builder;
use reigner_package::{Element, Package, embedded};
use reigner_sdk::{Block, Children, Container, Document, Failure, Loader, Result, Source};

use crate::body::{Item, Reader};
use crate::numbering::Numbering;
use crate::styles::Styles;

struct Docx;

impl Loader for Docx {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut package = Package::open(bytes, "a Word document")?;
        let (root, relations) = package.main("document")?;
        let styles = package.optional(&relations, "styles")?;
        let lists = package.optional(&relations, "numbering")?;
        let mut notes = Vec::new();
        let mut note_relations = HashMap::new();
        for kind in ["footnote", "endnote", "comment"] {
            let plural = format!("{kind}s");
            notes.extend(package.optional(&relations, &plural)?.children);
            if let Some(part) = relations.of_kind(&plural) {
                note_relations.insert(kind, package.relations(part)?);
            }
        }
        let has_children = ["aFChunk", "package"].iter().any(|kind| relations.of_kind(kind).is_some());
        let styles = Styles::new(&styles);
        let mut reader = Reader {
            numbering: Numbering::new(&lists, &styles),
            styles,
            package,
            relations,
            notes: notes
                .iter()
                .filter_map(|note| Some(((note.name().into(), note.number("id")?), note)))
                .collect(),
            note_counts: HashMap::new(),
            note_relations,
            cited: VecDeque::new(),
            links: Vec::new(),
            is_hidden: false,
            warnings: Vec::new(),
        };
        let mut document = assemble(reader.story(&root)?);
        let [headers, footers] =
            ["headerReference", "footerReference"].map(|name| margin_parts(&root, name, &reader));
        let mut seen = HashSet::new();
        document.blocks.splice(..0, margins(&headers, &mut reader, &mut seen)?);
        document.blocks.extend(margins(&footers, &mut reader, &mut seen)?);
        reader.package.describe(&mut document)?;
        reader.warnings.dedup();
        if document.blocks.is_empty() && (!has_children || !reader.warnings.is_empty()) {
            let cause = match reader.warnings.first() {
                Some(warning) => warning,
                None if root.find("blip").is_empty() && root.find("imagedata").is_empty() => {
                    "the document is empty."
                }
                None => "it holds only pictures, which need OCR.",
            };
            return Err(Failure::InvalidInput(format!("no readable text: {cause}")));
        }
        let title = document
            .title
            .or_else(|| document.blocks.iter().find_map(|block| block.headings.first().cloned()));
        Ok(Document { title, warnings: reader.warnings, ..document })
    }
}

impl Container for Docx {
    fn children(_: &Source, bytes: Vec<u8>) -> Result<Children> {
        let Some(mut package) = embedded::open(bytes) else { return Ok(Box::new(std::iter::empty())) };
        let chunks = chunks::children(&mut package)?;
        Ok(Box::new(chunks.into_iter().chain(embedded::files(package)?)))
    }
}

reigner_sdk::export_loader!(Docx);
reigner_sdk::export_container!(Docx);

/// The blocks, and the title if a paragraph is styled as one.
fn assemble(items: Vec<Item>) -> Document {
    let mut builder = Builder::default();
    let mut title = None;
    for group in items.chunk_by(|a, b| matches!((a, b), (Item::Listed(_), Item::Listed(_)))) {
        let text = group.iter().map(Item::text).collect::<Vec<_>>().join("\n");
        if let [Item::Heading(level, _)] = group {
            builder.enter((*level).max(1), &text);
            builder.push(Block::new(format!("{} {text}", "#".repeat((*level).clamp(1, 6)))));
            title = title.or((*level == 0).then_some(text));
        } else if let [Item::Block(block)] = group {
            builder.push(Block { locator: block.locator.clone(), ..Block::new(text) });
        } else {
            builder.push(Block::new(text));
        }
    }
    Document { title, ..builder.finish() }
}

fn margin_parts(root: &Element, reference: &str, reader: &Reader) -> Vec<String> {
    let parts = root.find(reference).into_iter().filter_map(|link| reader.relations.part(link.relation()));
    let mut seen = HashSet::new();
    parts.filter(|part| seen.insert(*part)).map(str::to_owned).collect()
}

/// Each distinct paragraph of the headers or footers, except a bare page number.
fn margins(parts: &[String], reader: &mut Reader, seen: &mut HashSet<String>) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for part in parts {
        let root = reader.package.xml(part)?;
        reader.relations = reader.package.relations(part)?;
        let has_field = ["fldChar", "fldSimple"].iter().any(|name| !root.find(name).is_empty());
        for item in reader.story(&root)? {
            let is_page_number = has_field && item.text().parse::<u32>().is_ok();
            if !is_page_number && seen.insert(item.text().to_owned()) {
                blocks.push(Block::new(item.text()));
            }
        }
    }
    Ok(blocks)
}
