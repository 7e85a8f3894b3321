//! The loader for CSV and TSV. Cells stay as typed: nothing is read as a number, a date or a missing value.

mod delimiter;
mod records;

use reigner_blocks::{Row, TextConfig, decode, grid};
use reigner_sdk::{Document, Failure, Loader, Result, Source};
use serde::Deserialize;

use crate::records::Records;

const MAX_CELLS: usize = 5_000_000;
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
        let text = decode(bytes, TextConfig { encoding }.encoding()?, "csv")?;

        let mut warnings = Vec::new();
        let mut records = match (delimiter::declared(&text), configured) {
            (Some((delimiter, rest)), _) => Records::new(rest, delimiter, 2),
            (None, Some(delimiter)) => Records::new(&text, delimiter, 1),
            (None, None) => Records::new(&text, delimiter::detect(&text, &source.name, &mut warnings), 1),
        };
        let rows = rows(&mut records)?;
        warnings.extend(records.unclosed.iter().take(MAX_NAMED_QUOTES).map(|line| {
            format!(
                "the quote opened on line {line} is not closed, so it was read as text. Close or remove it."
            )
        }));
        if records.unclosed.len() > MAX_NAMED_QUOTES {
            warnings
                .push(format!("{} more quotes are not closed.", records.unclosed.len() - MAX_NAMED_QUOTES));
        }
        Ok(Document { blocks: grid(rows)?, warnings, ..Document::default() })
    }
}

reigner_sdk::export_loader!(Csv);

fn rows(records: &mut Records) -> Result<Vec<Row>> {
    let (mut rows, mut count) = (Vec::new(), 0);
    for (number, record) in (1..).zip(records) {
        count += record.cells.len();
        if count > MAX_CELLS {
            return Err(Failure::InvalidInput(format!(
                "it has more than {MAX_CELLS} cells. Split the file."
            )));
        }
        if !record.cells.is_empty() {
            rows.push(Row { number, line: Some(record.line), cells: record.cells });
        }
    }
    Ok(rows)
}
