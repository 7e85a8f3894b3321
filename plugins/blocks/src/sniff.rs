//! Recognises a file by its content, since programs export HTML under the extensions of Word and Excel.

/// How far into the file a tag is looked for.
const OPENING_BYTES: usize = 4_096;

/// Whether `bytes` start as HTML does. Office's own XML formats do not count.
pub fn is_html(bytes: &[u8]) -> bool {
    let (opening, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(OPENING_BYTES)]);
    let opening = opening.trim_start().to_ascii_lowercase();
    let tags =
        ["<!doctype html", "<html", "<head", "<body", "<meta", "<style", "<table", "<div", "<p>", "<h1"];
    let is_office_xml =
        ["<workbook", "<ss:workbook", "<w:worddocument ", "<pkg:"].iter().any(|tag| opening.contains(tag));
    opening.starts_with('<') && !is_office_xml && tags.iter().any(|tag| opening.contains(tag))
}
