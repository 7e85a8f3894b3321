//! Where the strings of a result lie in their files, so that hooks can be shown the text around them.

use reigner_core::Failure;
use reigner_core::search::Hit;
use reigner_core::tool::{Window, arguments};
use serde_json::Value;

use super::text::{Text, byte_at};
use crate::Library;
use crate::store::clean;

/// A shorter heading is surely whole. The index cuts the longest.
const LONG_HEADING: usize = 100;
/// How far below the end of a hit a table's caption or note may be, in bytes.
const BELOW: usize = 1000;

/// For a page of a file, grep's matches or a search's hits.
pub fn of(library: &Library, args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
    let each = |key: &str| result[key].as_array().into_iter().flatten().enumerate();
    let mut windows = Vec::new();
    if let Some(content) = result["content"].as_str() {
        let path = result["path"].as_str().or(args["path"].as_str()).unwrap_or_default();
        let (text, start) = open(library, path, result)?;
        if !text[start..].starts_with(content) {
            return Err(Window::changed(path));
        }
        windows.push(Window::new("/content").with_part(0, &text, start..start + content.len()));
    }
    for (at, found) in each("matches") {
        let [path, line] = ["path", "line"].map(|key| found[key].as_str().unwrap_or_default());
        let (text, start) = open(library, path, found)?;
        let window = Window::of_line(format!("/matches/{at}/line"), line, &text, start);
        windows.push(window.ok_or_else(|| Window::changed(path))?);
    }
    for (at, found) in each("hits") {
        let hit: Hit = arguments(found.clone())?;
        let text = Text::read(library, &clean(&hit.path)?)?;
        windows
            .extend(of_hit(&format!("/hits/{at}"), &hit, &text).ok_or_else(|| Window::changed(&hit.path))?);
    }
    Ok(windows)
}

/// The file at `path`, and the byte at which the `offset` of `place` is.
fn open(library: &Library, path: &str, place: &Value) -> Result<(Text, usize), Failure> {
    let text = Text::read(library, &clean(path)?)?;
    let start = byte_at(&text, arguments(place["offset"].clone())?);
    Ok((text, start))
}

/// `None` if the snippet is no longer in `text`.
fn of_hit(pointer: &str, hit: &Hit, text: &str) -> Option<Vec<Window>> {
    let mut snippet = Window::new(format!("{pointer}/snippet"));
    let mut end = 0;
    for (part, place) in hit.placed_parts()? {
        let start = byte_at(text, part.offset);
        end = start + place.len();
        if text.get(start..end) != Some(&hit.snippet[place.clone()]) {
            return None;
        }
        snippet = snippet.with_part(place.start, text, start..end);
    }
    let nearby = &text[..text.floor_char_boundary(end + BELOW)];
    let locate = |(field, words): (String, &String)| {
        let start = text[..end].rfind(words).or_else(|| nearby.rfind(words))?;
        Some(Window::new(format!("{pointer}/{field}")).with_part(0, text, start..start + words.len()))
    };
    Some(std::iter::once(snippet).chain(cut_fields(hit).into_iter().filter_map(locate)).collect())
}

/// The strings beside a hit's snippet that may be cut from longer lines, each with its path in the hit.
fn cut_fields(hit: &Hit) -> Vec<(String, &String)> {
    let mut fields = Vec::new();
    let mut headings = vec![("headings".to_owned(), &hit.headings)];
    for (at, table) in hit.tables.iter().enumerate() {
        fields.extend(table.caption.as_ref().map(|caption| (format!("tables/{at}/caption"), caption)));
        fields.extend(table.note.as_ref().map(|note| (format!("tables/{at}/note"), note)));
        headings.extend(table.headings.as_ref().map(|headings| (format!("tables/{at}/headings"), headings)));
    }
    for (path, headings) in headings {
        let long = headings.iter().enumerate().filter(|(_, heading)| heading.len() >= LONG_HEADING);
        fields.extend(long.map(|(depth, heading)| (format!("{path}/{depth}"), heading)));
    }
    fields
}
