//! Reads Rich Text Format, for the loaders of `.rtf` files and of Outlook's messages.

mod groups;
mod reader;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use reigner_sdk::{Document, Result};

use crate::reader::Reader;

/// The document, with its tracked changes accepted.
pub fn read(rtf: &[u8]) -> Result<Document> {
    Reader::new(rtf, None).run()?.into_document()
}

/// The HTML that Outlook wrapped in `rtf` ([MS-OXRTFEX]), if that is what it is.
pub fn wrapped_html(rtf: &[u8]) -> Result<Option<String>> {
    let mut opening = tokens::Tokens(rtf).take(10);
    if !opening.any(|token| token == tokens::Token::Word("fromhtml", Some(1))) {
        return Ok(None);
    }
    Ok(Reader::new(rtf, Some(String::new())).run()?.html)
}
