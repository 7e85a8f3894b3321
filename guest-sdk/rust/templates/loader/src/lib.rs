//! A loader. It turns a file's bytes into blocks of text, each with the place that a citation will name.

use reigner_sdk::{Block, Document, Failure, Loader, Result, Source};

struct Notes;

impl Loader for Notes {
    const EXTENSIONS: &str = "notes";

    fn load(_source: &Source, bytes: Vec<u8>) -> Result<Document> {
        let text = String::from_utf8(bytes)
            .map_err(|_| Failure::InvalidInput("its encoding is not UTF-8: save it as UTF-8".into()))?;
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let blocks = lines
            .filter(|(line, _)| !line.trim().is_empty())
            .map(|(line, number)| Block::new(line).at("line", number));
        Ok(Document { blocks: blocks.collect(), ..Document::default() })
    }
}

reigner_sdk::export_loader!(Notes);
