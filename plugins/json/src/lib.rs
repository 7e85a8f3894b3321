//! The loader for JSON and JSON Lines. Each value is written after its key path, and keeps its raw line.

mod flatten;
#[cfg(test)]
mod tests;
mod tokens;

use reigner_blocks::{Decoded, TextConfig, decode};
use reigner_sdk::{Document, Failure, Loader, Result, Source};
use serde::de::IgnoredAny;

use crate::flatten::Flat;

const MAX_NAMED_LINES: usize = 10;

struct Json;

impl Loader for Json {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
        let Decoded { text, warning } = decode(bytes, reigner_sdk::config::<TextConfig>()?.encoding()?)?;
        let mut flat = Flat::default();
        let mut warnings = Vec::from_iter(warning);
        match fault(&text, 1) {
            None => flat.json(&text, 1)?,
            Some(_) if is_json_lines(&source.name, &text) => warnings.extend(read_lines(&text, &mut flat)?),
            Some(fault) => return Err(Failure::InvalidInput(format!("{fault}. Correct it there."))),
        }
        Ok(Document { blocks: flat.blocks, warnings, ..Document::default() })
    }
}

reigner_sdk::export_loader!(Json);

fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

/// Exports often put JSON Lines in a `.json` file. There, every line must be valid for it to count as such.
fn is_json_lines(name: &str, text: &str) -> bool {
    let mut valid = lines(text).map(|(number, line)| fault(line, number).is_none());
    if name.to_lowercase().ends_with(".json") { valid.all(|valid| valid) } else { valid.any(|valid| valid) }
}

fn read_lines(text: &str, flat: &mut Flat) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let mut bad = 0;
    for (number, line) in lines(text) {
        let Some(fault) = fault(line, number) else {
            flat.json(line, number)?;
            continue;
        };
        flat.text(line, number)?;
        bad += 1;
        if bad <= MAX_NAMED_LINES {
            warnings.push(format!("{fault}. That line was kept as plain text."));
        }
    }
    if bad > MAX_NAMED_LINES {
        warnings.push(format!("{} more lines are not valid JSON.", bad - MAX_NAMED_LINES));
    }
    Ok(warnings)
}

/// What is wrong with `text`, which starts on `first_line`, and where.
fn fault(text: &str, first_line: u64) -> Option<String> {
    let error_in = |text: &str| serde_json::from_str::<IgnoredAny>(text).err();
    // Most files are strict, and need no copy.
    let error = error_in(text).and_then(|_| error_in(&tokens::strict(text)))?;
    let down = error.line().saturating_sub(1);
    // serde_json counts bytes, and an editor counts characters.
    let line = text.lines().nth(down).unwrap_or_default();
    let column = line.char_indices().take_while(|(at, _)| *at < error.column()).count().max(1);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Some(format!("it is not valid JSON at line {}, column {column}: {cause}", first_line + down as u64))
}
