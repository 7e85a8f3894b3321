//! The loader for Markdown and plain text. Blocks are the file's own lines.

mod front_matter;
mod lines;
mod markdown;
mod marks;
#[cfg(test)]
mod tests;

use reigner_blocks::{Decoded, TextConfig, decode};
use reigner_sdk::{Document, Loader, Result, Source, Value};

use crate::lines::Lines;

const MARKDOWN_EXTENSIONS: [&str; 5] = ["md", "markdown", "mdown", "mkd", "mdx"];

struct Text;

impl Loader for Text {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
        let Decoded { text, warning } = decode(bytes, reigner_sdk::config::<TextConfig>()?.encoding()?)?;
        let document = if is_markdown(source) { markdown::read(&text) } else { Lines::new(&text).finish() };
        Ok(Document { warnings: Vec::from_iter(warning), ..document })
    }
}

reigner_sdk::export_loader!(Text);

fn is_markdown(source: &Source) -> bool {
    let meta = |key| source.meta.get(key).and_then(Value::as_str).unwrap_or_default();
    let extensions = [&source.name, meta("filename")].map(|name| name.rsplit('.').next().unwrap_or_default());
    meta("content_type").starts_with("text/markdown")
        || extensions.iter().any(|extension| MARKDOWN_EXTENSIONS.contains(&extension.to_lowercase().as_str()))
}
