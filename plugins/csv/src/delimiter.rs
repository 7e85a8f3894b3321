//! Settles which character separates a file's fields.

use std::cmp::Reverse;

use reigner_sdk::{Failure, Result};

use crate::records::{Record, Records};

const NAMES: [(char, &str); 4] = [('\t', "tab"), (';', "semicolon"), (',', "comma"), ('|', "pipe")];
const SAMPLE_RECORDS: usize = 200;
const SAMPLE_BYTES: usize = 1 << 20;

/// The `delimiter` setting: a name, or the character itself.
pub fn parse(setting: &str) -> Result<char> {
    let named =
        NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(setting)).map(|(delimiter, _)| *delimiter);
    let given = setting.replace("\\t", "\t").parse().ok().filter(|c| !['"', '\n', '\r'].contains(c));
    named.or(given).ok_or_else(|| {
        Failure::InvalidInput(format!(
            "the loader's `delimiter`, `{setting}`, is unknown. Use comma, semicolon, tab, pipe or one character."
        ))
    })
}

/// The delimiter in a first line such as `sep=;`, and the text after that line.
pub fn declared(text: &str) -> Option<(char, &str)> {
    let (first, rest) = text.split_once('\n')?;
    let (key, value) = first.trim_matches('"').split_once('=')?;
    let delimiter = value.chars().next().filter(|c| value.chars().all(|other| other == *c))?;
    key.eq_ignore_ascii_case("sep").then_some((delimiter, rest))
}

/// The delimiter that splits the most records, and the most evenly. Warns if another does as well.
pub fn detect(text: &str, file: &str, warnings: &mut Vec<String>) -> char {
    let usual = match file.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        "tsv" | "tab" => '\t',
        "psv" => '|',
        _ => ',',
    };
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let mut fits = NAMES.map(|(delimiter, name)| (fit(sample, delimiter), delimiter, name));
    fits.sort_by_key(|(fit, ..)| Reverse(*fit));
    let [(best, delimiter, name), (second, _, other), ..] = fits;
    if best == 0 || (usual != ',' && fit(sample, usual) * 2 >= best) {
        return usual;
    }
    if best == second {
        warnings.push(format!(
            "its fields could be separated by {name} or by {other}, and {name} was used. To choose, add \
             `loaders: [{{ use: csv, config: {{ delimiter: {other} }} }}]` to extractors/pipeline.yaml."
        ));
    }
    delimiter
}

fn fit(text: &str, delimiter: char) -> usize {
    let records = Records::new(text, delimiter, 1).filter(|record| !record.cells.is_empty());
    let records: Vec<Record> = records.take(SAMPLE_RECORDS).collect();
    // Commas that are all followed by a space are more likely prose. Comma is the fallback in any case.
    let is_prose = |record: &Record| {
        let mut later = record.cells.iter().filter(|(column, _)| *column > 0).peekable();
        delimiter == ',' && later.peek().is_some() && later.all(|(_, text)| text.starts_with(' '))
    };
    let split = records.iter().filter(|record| record.width > 1 && !is_prose(record));
    let mut widths: Vec<u32> = split.map(|record| record.width).collect();
    if widths.len() * 3 <= records.len() || (widths.len() == 1 && records.len() > 1) {
        return 0;
    }
    widths.sort_unstable();
    widths.len() + widths.chunk_by(|a, b| a == b).map(<[u32]>::len).max().unwrap_or(0)
}
