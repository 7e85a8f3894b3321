//! The loader for web pages. Blocks hold the words that a reader sees: no emphasis or escapes.
//!
//! Linked style sheets are not read, and scripts are not run.

#[cfg(test)]
mod tests;

use reigner_blocks::{TextConfig, one_line};
use reigner_markup::{Page, Parsed, parse, read};
use reigner_sdk::{Document, Loader, Object, Result, Source};
use scraper::ElementRef;

struct Html;

impl Loader for Html {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
        let Parsed { html, lines, warning } =
            parse(source, bytes, reigner_sdk::config::<TextConfig>()?.encoding()?)?;
        let root = html.root_element();
        let mut document = read(root, &Page::without_furniture(root), &lines)?;
        if document.blocks.is_empty() {
            // On a page such as a site map, the furniture is the content.
            document = read(root, &Page::default(), &lines)?;
        }
        let head = root.child_elements().filter(|child| child.value().name() == "head");
        let head: Vec<ElementRef> = head.flat_map(|head| head.child_elements()).collect();
        let title = title(&head).or(document.title);
        Ok(Document { title, blocks: document.blocks, meta: meta(&head), warnings: Vec::from_iter(warning) })
    }
}

reigner_sdk::export_loader!(Html);

fn title(head: &[ElementRef]) -> Option<String> {
    let title = head.iter().find(|element| element.value().name() == "title")?;
    Some(one_line(&title.text().collect::<String>())).filter(|title| !title.is_empty())
}

fn meta(head: &[ElementRef]) -> Object {
    let field = |element: &ElementRef| {
        let name = element.attr("name")?.to_lowercase();
        let content = element.attr("content")?;
        matches!(&*name, "author" | "date" | "description" | "keywords")
            .then(|| (name, one_line(content).into()))
    };
    head.iter().filter_map(field).collect()
}
