//! Reads HTML for the loaders of web pages, books and whatever else embeds it.

mod css;
mod flow;
mod links;
mod page;
mod parse;
mod table;
mod text;
mod view;

use reigner_sdk::{Document, Result, Source};

pub use crate::flow::read;
pub use crate::page::Page;
pub use crate::parse::{Lines, Parsed, parse};

/// Reads HTML that is embedded in another file. All of it is content, and its blocks have no lines, since those would
/// not be the outer file's.
pub fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
    let Parsed { html, warning, .. } = parse(source, bytes, None)?;
    let document = read(html.root_element(), &Page::default(), &Lines::default())?;
    Ok(Document { warnings: Vec::from_iter(warning), ..document })
}
