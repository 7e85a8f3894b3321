//! The loader for OpenDocument texts, presentations, drawings and spreadsheets, with tracked changes accepted.

mod body;
mod forms;
mod lists;
mod objects;
mod runs;
mod sheets;
mod slides;
mod styles;
mod table;

use reigner_blocks::one_line;
use reigner_package::{Element, Package, damaged, locked};
use reigner_prose::Prose;
use reigner_sdk::{Document, Loader, Result, Source};

use crate::body::Reader;
use crate::styles::{Format, Styles};

struct OpenDocument;

impl Loader for OpenDocument {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut package = Package::open(bytes, "an OpenDocument file")?;
        if !optional(&mut package, "META-INF/manifest.xml")?.find("encryption-data").is_empty() {
            return Err(locked());
        }
        if !package.has("content.xml") {
            return Err(package.misnamed());
        }
        let content = package.xml("content.xml")?;
        let common = optional(&mut package, "styles.xml")?;
        let body = content.at("body").and_then(|body| body.children.first());
        let body = body.ok_or_else(|| damaged("it has no body"))?;
        let settings = optional(&mut package, "settings.xml").unwrap_or_default();
        let styles = Styles::new(&common, &content);
        let mut reader = Reader::new(&styles, body, Some(&mut package));
        let mut document = match body.name() {
            "spreadsheet" => reader.workbook(body, &settings)?,
            "presentation" | "drawing" => reader.deck(body)?,
            _ => text(reader, body, &common)?,
        };

        let properties = optional(&mut package, "meta.xml").unwrap_or_default();
        let field = |path| Some(one_line(&properties.at(path)?.text)).filter(|text| !text.is_empty());
        document.title = document.title.or_else(|| field("meta/title"));
        let author = field("meta/initial-creator").or_else(|| field("meta/creator"));
        document.meta.extend(author.map(|author| ("author".into(), author.into())));
        Ok(document)
    }
}

reigner_sdk::export_loader!(OpenDocument);

/// An empty element if the file has no such `part`.
fn optional(package: &mut Package, part: &str) -> Result<Element> {
    if package.has(part) { package.xml(part) } else { Ok(Element::default()) }
}

/// `common` is the part with the styles, which also has the headers and footers.
fn text(mut reader: Reader, body: &Element, common: &Element) -> Result<Document> {
    let body = reader.items(body, Format::default())?;
    let mut prose = Prose { body, unread: reader.unread, ..Prose::default() };
    let styles = Styles::new(common, common);
    let mut reader = Reader::new(&styles, common, None);
    for margin in common.find("master-page").into_iter().flat_map(|page| &page.children) {
        let items = match margin.name().split('-').next() {
            _ if margin.attr("display") == Some("false") => continue,
            Some("header") => &mut prose.headers,
            Some("footer") => &mut prose.footers,
            _ => continue,
        };
        items.extend(reader.items(margin, Format::default())?);
    }
    prose.finish()
}
