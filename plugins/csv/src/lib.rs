//! The loader for CSV and TSV. Cells stay as typed: nothing is read as a number, a date or a missing value.

mod delimiter;
mod records;
#[cfg(test)]
mod tests;

use reigner_blocks::{Decoded, Row, TextConfig, decode, grid};
use reigner_sdk::{Document, Loader, Result, Source};
use serde::Deserialize;

use crate::records::Records;

const MAX_NAMED_QUOTES: usize = 10;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    delimiter: Option<String>,
    encoding: Option<String>,
}

struct Csv;

impl Loader for Csv {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
        let Config { delimiter, encoding } = reigner_sdk::config()?;
        let configured = delimiter.as_deref().map(delimiter::parse).transpose()?;
        let Decoded { text, warning } = decode(bytes, TextConfig { encoding }.encoding()?)?;
        let text = without_fence(&text).unwrap_or(text);

        let mut warnings = Vec::from_iter(warning);
        let records = match (delimiter::declared(&text), configured) {
            (Some((delimiter, rest)), _) => Records::new(rest, delimiter, 2),
            (None, Some(delimiter)) => Records::new(&text, delimiter, 1),
            (None, None) => Records::new(&text, delimiter::detect(&text, &source.name, &mut warnings), 1),
        };
        if text.contains('"') {
            warnings.extend(unclosed_quotes(records.clone()));
        }
        let rows = (1..).zip(records).map(|(number, record)| Row {
            number,
            line: Some(record.line),
            cells: record.cells,
            is_one_merged_cell: false,
        });
        Ok(Document { blocks: grid(rows)?, warnings, ..Document::default() })
    }
}

reigner_sdk::export_loader!(Csv);

/// `text` without the code fence around it, if it was copied with one. The fence's line stays, empty, so that lines
/// keep their numbers.
fn without_fence(text: &str) -> Option<String> {
    let (before, fenced) = text.split_once("```")?;
    let (language, rest) = fenced.split_once('\n')?;
    let inside = rest.trim_end().strip_suffix("\n```")?;
    let is_fence = before.trim().is_empty() && language.trim().chars().all(char::is_alphanumeric);
    is_fence.then(|| format!("{before}\n{inside}\n"))
}

/// A warning for each of the first few quotes that are not closed, and one for the rest.
fn unclosed_quotes(records: Records) -> Vec<String> {
    let mut lines = records.flat_map(|record| record.unclosed);
    let warning = |line| {
        format!("the quote opened on line {line} is not closed, so it was read as text. Close or remove it.")
    };
    let mut warnings: Vec<String> = lines.by_ref().take(MAX_NAMED_QUOTES).map(warning).collect();
    let more = lines.count();
    if more > 0 {
        warnings.push(format!("{more} more quotes are not closed."));
    }
    warnings
}
