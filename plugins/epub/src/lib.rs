//! The loader for EPUB books. Chapters are read as web pages are, in the order of the spine.

use std::collections::{HashMap, HashSet};

use reigner_blocks::one_line;
use reigner_markup::{Lines, Page, Parsed};
use reigner_package::{Element, Package, damaged, resolve};
use reigner_sdk::{Document, Failure, Loader, Result, Source};

const CONTAINER: &str = "META-INF/container.xml";
const ENCRYPTION: &str = "META-INF/encryption.xml";
/// For one chapter, which could link to the same sheet any number of times.
const MAX_STYLE_SHEETS: usize = 16;

struct Epub;

impl Loader for Epub {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut package = Package::open(bytes, "an EPUB book")?;
        if !package.has(CONTAINER) {
            return Err(package.misnamed());
        }
        let container = package.xml(CONTAINER)?;
        let path = container.at("rootfiles/rootfile").and_then(|file| file.attr("full-path"));
        let path = resolve("", path.ok_or_else(|| package.misnamed())?);
        let book = package.xml(&path)?;
        let chapters = spine(&book, &path)?;
        refuse_drm(&mut package, &chapters)?;

        let mut document = described(&book);
        let mut pictures = Vec::new();
        let mut style_sheets = HashMap::new();
        for (at, part) in chapters.iter().enumerate() {
            let read = chapter(&mut package, part, &mut style_sheets)?;
            // The first is usually the cover.
            if read.blocks.is_empty() && at > 0 {
                pictures.push(&**part);
            }
            document.title = document.title.or(read.title);
            document.blocks.extend(read.blocks);
            document.warnings.extend(read.warnings);
        }
        if document.blocks.is_empty() {
            return Err(Failure::InvalidInput(
                "no readable text: the book is empty, or holds only pictures, which need OCR.".into(),
            ));
        }
        if !pictures.is_empty() {
            document
                .warnings
                .push(format!("no text in {}: blank, or only pictures, which need OCR", pictures.join(", ")));
        }
        Ok(document)
    }
}

reigner_sdk::export_loader!(Epub);

/// The chapters' parts, each once.
fn spine(book: &Element, path: &str) -> Result<Vec<String>> {
    let items: HashMap<_, _> = book.find("item").into_iter().map(|item| (item.attr("id"), item)).collect();
    let mut parts = Vec::new();
    let mut seen = HashSet::new();
    for id in book.find("itemref").into_iter().map(|entry| entry.attr("idref")) {
        let item = items.get(&id).map(|item| {
            item.attr("fallback")
                .filter(|_| is_picture(item))
                .and_then(|id| items.get(&Some(id)))
                .unwrap_or(item)
        });
        let link = item.and_then(|item| item.attr("href"));
        let link = link.ok_or_else(|| damaged(format!("chapter `{}` is missing", id.unwrap_or_default())))?;
        if seen.insert(link) {
            parts.push(resolve(path, link));
        }
    }
    Ok(parts)
}

fn is_picture(item: &Element) -> bool {
    item.attr("media-type").is_some_and(|kind| kind.starts_with("image/"))
}

/// Books without DRM often scramble their fonts, so only an encrypted chapter counts.
fn refuse_drm(package: &mut Package, chapters: &[String]) -> Result<()> {
    if package.has(ENCRYPTION) {
        let list = package.xml(ENCRYPTION)?;
        let links = list.find("CipherReference").into_iter().filter_map(|entry| entry.attr("URI"));
        let locked: HashSet<String> = links.map(|link| resolve("", link)).collect();
        if chapters.iter().any(|part| locked.contains(part)) {
            return Err(Failure::InvalidInput("it is locked with DRM. Get a copy without it.".into()));
        }
    }
    Ok(())
}

fn described(book: &Element) -> Document {
    let field = |name| {
        let values = book.at("metadata").into_iter().flat_map(|metadata| metadata.find(name));
        values.map(|value| one_line(&value.text)).find(|value| !value.is_empty())
    };
    let meta = [("author", "creator"), ("date", "date")].into_iter();
    let meta = meta.filter_map(|(key, name)| Some((key.to_owned(), field(name)?.into()))).collect();
    Document { title: field("title"), meta, ..Document::default() }
}

/// `style_sheets` are those that have been read, by part. Chapters share them.
fn chapter(
    package: &mut Package,
    part: &str,
    style_sheets: &mut HashMap<String, String>,
) -> Result<Document> {
    if [".jpg", ".jpeg", ".png", ".gif", ".webp"].iter().any(|end| part.to_lowercase().ends_with(end)) {
        return Ok(Document::default());
    }
    // A chapter is XHTML whatever its name.
    let source = Source { name: "chapter.xhtml".to_owned(), ..Source::default() };
    let Parsed { html, warning, .. } =
        reigner_markup::parse(&source, package.bytes(part)?, None).map_err(|failure| {
            // Advice on how to save a page would not apply here.
            let message = failure.to_string();
            damaged(format!("{part}: {}", message.split(". ").next().unwrap_or_default()))
        })?;
    let root = html.root_element();
    let mut linked = Vec::new();
    let links = root.descendent_elements().filter(|element| element.attr("rel") == Some("stylesheet"));
    for link in links.take(MAX_STYLE_SHEETS) {
        let name = resolve(part, link.attr("href").unwrap_or_default());
        if !style_sheets.contains_key(&name) && package.has(&name) {
            style_sheets.insert(name.clone(), String::from_utf8_lossy(&package.bytes(&name)?).into_owned());
        }
        linked.extend(style_sheets.get(&name).cloned());
    }
    // A book has no site furniture: its asides and footers are notes.
    let document = reigner_markup::read(root, &Page::with_style_sheets(linked), &Lines::default())?;
    Ok(Document { warnings: Vec::from_iter(warning.map(|warning| format!("{part}: {warning}"))), ..document })
}
