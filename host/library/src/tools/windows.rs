//! Where the strings of a result lie in their files, so that hooks can be shown the text around them.

use reigner_core::Failure;
use reigner_core::search::{GAP, Hit};
use reigner_core::tool::{Window, arguments};
use serde_json::Value;

use super::text::{Text, byte_at};
use crate::Library;
use crate::store::clean;

/// A shorter heading is surely whole. The index cuts the longest.
const LONG_HEADING: usize = 100;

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
        let (text, start) = open(library, &hit.path, found)?;
        let window = of_snippet(Window::new(format!("/hits/{at}/snippet")), &hit, &text, start);
        windows.push(window.ok_or_else(|| Window::changed(&hit.path))?);
        let up_to_end = &text[..start + hit.parts().1.len()];
        for (depth, heading) in
            hit.headings.iter().enumerate().filter(|(_, heading)| heading.len() >= LONG_HEADING)
        {
            let window = Window::new(format!("/hits/{at}/headings/{depth}"));
            windows.extend(
                up_to_end.rfind(heading).map(|from| window.with_part(0, &text, from..from + heading.len())),
            );
        }
    }
    Ok(windows)
}

/// The file at `path`, and the byte at which the `offset` of `place` is.
fn open(library: &Library, path: &str, place: &Value) -> Result<(Text, usize), Failure> {
    let text = Text::read(library, &clean(path)?)?;
    let start = byte_at(&text, arguments(place["offset"].clone())?);
    Ok((text, start))
}

/// The passage is at `start`, and each part that leads up to it is the nearest such text before that.
fn of_snippet(mut window: Window, hit: &Hit, text: &str, start: usize) -> Option<Window> {
    let (leads, passage) = hit.parts();
    let mut at = 0;
    for lead in leads.split(GAP).filter(|_| !leads.is_empty()) {
        let from = text[..start].rfind(lead)?;
        window = window.with_part(at, text, from..from + lead.len());
        at += lead.len() + GAP.len();
    }
    text[start..].starts_with(passage).then(|| window.with_part(at, text, start..start + passage.len()))
}
