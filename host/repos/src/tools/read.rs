//! `fs_read`: one page of a text file.

use reigner_core::Failure;
use reigner_core::tool::{FileAccess, ToolSpec, Window, arguments};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Repos;
use crate::text::Text;

const MAX_CHARS: usize = 8000;

#[derive(Deserialize)]
struct Args {
    path: String,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
    line: Option<usize>,
}

pub(super) fn spec() -> ToolSpec {
    let properties = json!({
        "path": { "type": "string", "minLength": 1 },
        "offset": { "type": "integer", "minimum": 0, "description": "The character to start at, from 0." },
        "limit": { "type": "integer", "minimum": 1, "description": "How many characters, up to 8000." },
        "line": { "type": "integer", "minimum": 1, "description": "The line to start at, if there is no offset." },
    });
    let description =
        "Read a page of a text file. If `has_more` is true, call again with `offset` plus `limit`.";
    ToolSpec {
        file_access: Some(FileAccess::Read),
        ..super::spec("fs_read", description, properties, &["path"])
    }
}

pub(super) fn run(repos: &Repos, args: Value) -> Result<Value, Failure> {
    let Args { path, offset, limit, line } = arguments(args)?;
    page(repos, &path, offset, line, limit.unwrap_or(MAX_CHARS).min(MAX_CHARS))
}

pub(super) fn windows(repos: &Repos, args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
    let path = args["path"].as_str().unwrap_or_default();
    let content = result["content"].as_str().unwrap_or_default();
    let offset: usize = arguments(result["offset"].clone())?;
    let lead = offset.min(Window::MARGIN);
    let wider = page(repos, path, offset - lead, None, lead + content.len() + Window::MARGIN)?;
    let text = wider["content"].as_str().unwrap_or_default();
    let start = text.chars().take(lead).map(char::len_utf8).sum();
    if !text[start..].starts_with(content) {
        return Err(Window::changed(path));
    }
    Ok(vec![Window::new("/content").with_part(0, text, start..start + content.len())])
}

fn page(
    repos: &Repos,
    path: &str,
    mut offset: usize,
    line: Option<usize>,
    limit: usize,
) -> Result<Value, Failure> {
    let place = repos.place(path)?;
    let mut text = Text::open(&place)?;

    let mut lines_to_skip = line.filter(|_| offset == 0).map_or(0, |line| line.saturating_sub(1));
    let mut content = String::new();
    let mut taken = 0;
    let mut total = 0;
    while let Some(piece) = text.piece()? {
        for skipped in piece.split_inclusive('\n').take(lines_to_skip) {
            offset += skipped.chars().count();
            lines_to_skip -= usize::from(skipped.ends_with('\n'));
        }
        let length = piece.chars().count();
        if offset < total + length && taken < limit {
            for character in piece.chars().skip(offset.saturating_sub(total)).take(limit - taken) {
                content.push(character);
                taken += 1;
            }
        }
        total += length;
    }
    let has_more = offset.saturating_add(taken) < total;
    let mut page = json!({ "content": content, "offset": offset, "limit": limit, "has_more": has_more, "total_size": total });
    if text.is_lossy {
        page["note"] =
            "The file's encoding is not UTF-8. Bytes that could not be read are shown as U+FFFD.".into();
    }
    Ok(page)
}
