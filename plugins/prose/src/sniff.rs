//! Tells what a file really is. Word opens any of these formats under any extension, so programs save them so.

use reigner_blocks::is_html;
use reigner_package::OLE_SIGNATURE;

/// How far into a file its first tag or header is looked for.
const OPENING_BYTES: usize = 4096;

/// The extension of the format that `bytes` are in, if it is one that a word processor opens.
pub fn real_format(bytes: &[u8]) -> Option<&'static str> {
    let opening = &bytes[..bytes.len().min(OPENING_BYTES)];
    // This drops byte-order marks, and lets UTF-16 be read as ASCII.
    let ascii = opening.iter().filter(|byte| (1..0x80).contains(*byte));
    let text: String = ascii.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    let text = text.trim_start();
    if bytes.starts_with(OLE_SIGNATURE) {
        Some("doc")
    } else if bytes.starts_with(b"PK\x03\x04") {
        Some(if text.contains("vnd.oasis.opendocument") { "odt" } else { "docx" })
    } else if bytes.starts_with(b"%PDF-") {
        Some("pdf")
    } else if text.starts_with("{\\rtf") {
        Some("rtf")
    } else if !text.starts_with('<') && text.contains("mime-version:") {
        Some("mht")
    } else if is_html(bytes) {
        Some("html")
    } else {
        // Word's single-file XML is not plain text.
        let is_text = !text.is_empty() && !text.starts_with('<') && !opening.iter().any(|byte| *byte < 8);
        is_text.then_some("txt")
    }
}
