//! `grep_artifact`: exact text, line by line.

use reigner_core::Failure;
use reigner_core::tool::{ToolSpec, arguments};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parameters;
use super::text::Text;
use crate::evidence::entities_named;
use crate::store::{Reader, clean, join, suffix};
use crate::{Error, Library};

const MAX_MATCHES: usize = 10;
/// Of a longer line, only this many characters around the match are shown.
const LONGEST_LINE: usize = 500;

pub fn spec() -> ToolSpec {
    let properties = json!({
        "query": { "type": "string", "description": "Text to find within one line. Not a pattern." },
        "entity": { "type": "string", "description": "Search only this document's folder." },
        "file_path": { "type": "string", "description": "Search only this file. Overrides `entity`." },
        "extensions": {
            "type": "array",
            "items": { "type": "string" },
            "description": "Search only files that end in one of these, such as \".md\"."
        },
        "case_insensitive": { "type": "boolean", "default": false }
    });
    let description = "Finds the lines that hold an exact piece of text, such as a figure, a code or a name. \
        It stops at 10 matches, so narrow it with `entity`. Read around a match with read_artifact_file \
        and the match's `page` or `offset`.";
    ToolSpec {
        truncate_chars: Some(MAX_MATCHES * (LONGEST_LINE + 300)),
        ..ToolSpec::read_only("artifacts", "grep_artifact", description, parameters(properties, &["query"]))
    }
}

#[derive(Deserialize)]
struct Arguments {
    query: String,
    entity: Option<String>,
    file_path: Option<String>,
    extensions: Option<Vec<String>>,
    case_insensitive: Option<bool>,
}

#[derive(Serialize)]
struct Match {
    path: String,
    line_no: usize,
    line: String,
    page: Option<u32>,
    /// Where the text shown starts in the file, in characters.
    offset: usize,
}

pub fn run(library: &Library, args: Value) -> Result<Value, Failure> {
    let args: Arguments = arguments(args)?;
    if args.query.is_empty() {
        return Err(Failure::InvalidInput("the query is empty. Give some text to find.".to_owned()));
    }
    let extensions = args.extensions.as_deref().unwrap_or_default();
    if let Some(bare) = extensions.iter().find(|extension| !extension.starts_with('.')) {
        return Err(Failure::InvalidInput(format!(
            "the extension `{bare}` must start with a dot, as in `.{bare}`"
        )));
    }
    let pattern = regex::RegexBuilder::new(&regex::escape(&args.query))
        .case_insensitive(args.case_insensitive.unwrap_or(false))
        .build()
        .map_err(|_| Failure::InvalidInput("the query is too long. Look for a part of it.".to_owned()))?;

    let reader = &library.reader;
    let is_wanted = |path: &String| {
        let has =
            |extension: &String| suffix(path).is_some_and(|suffix| suffix.eq_ignore_ascii_case(extension));
        reader.is_text(path) && (extensions.is_empty() || extensions.iter().any(has))
    };
    let mut matches = Vec::new();
    let mut searched = 0;
    let mut note = None;
    'all: for place in places(reader, &args)? {
        let (reader, paths) = place.open(reader)?;
        for path in paths.into_iter().filter(is_wanted) {
            // Only a file with a match is checked against its digest and has its map read.
            let has_match = reader.read(&path).map(|text| pattern.is_match(&text));
            match has_match.and_then(|has_match| has_match.then(|| Text::read(library, &path)).transpose()) {
                Ok(text) => {
                    searched += 1;
                    text.iter().for_each(|text| find(&path, text, &pattern, &mut matches));
                }
                Err(outage @ Error::Unavailable(_)) => return Err(outage.into()),
                Err(error) => note = Some(error.to_string()),
            }
            if matches.len() == MAX_MATCHES {
                break 'all;
            }
        }
    }
    let truncated = matches.len() == MAX_MATCHES;
    let mut result = json!({ "matches": matches, "total_files_searched": searched, "truncated": truncated });
    if let Some(note) = note {
        result["note"] = note.into();
    }
    if let Some(unread) = library.unread_note()?.filter(|_| matches.is_empty()) {
        result["unread"] = unread.into();
    }
    Ok(result)
}

enum Place {
    File(String),
    Entity(String),
}

impl Place {
    /// Its files, and what to read them with. A document's own words come before what was written about it.
    /// Bookkeeping is searched only by name.
    fn open(self, reader: &Reader) -> Result<(Reader, Vec<String>), Error> {
        match self {
            Self::File(path) => Ok((reader.clone(), vec![path])),
            Self::Entity(id) => {
                let reader = reader.prefetching(&id)?;
                let paths = reader.contents(&id)?.iter().map(|name| join(&id, name)).collect();
                Ok((reader, paths))
            }
        }
    }
}

fn places(reader: &Reader, args: &Arguments) -> Result<Vec<Place>, Error> {
    if let Some(path) = args.file_path.as_deref().filter(|path| !path.is_empty()) {
        return Ok(vec![Place::File(clean(path)?)]);
    }
    let ids = match args.entity.as_deref().filter(|entity| !entity.is_empty()) {
        None => reader.entities()?,
        Some(entity) => match entities_named(reader, entity)? {
            ids if ids.is_empty() => return Err(reader.missing(&clean(entity)?)),
            ids => ids,
        },
    };
    Ok(ids.into_iter().map(Place::Entity).collect())
}

fn find(path: &str, text: &Text, pattern: &regex::Regex, matches: &mut Vec<Match>) {
    let mut start = 0;
    for (line_no, whole) in (1..).zip(text.split_inclusive('\n')) {
        let line = whole.trim_end_matches(['\n', '\r']);
        if let Some(found) = pattern.find(line) {
            let length = line.chars().count();
            let before = line[..found.start()].chars().count();
            let skipped = before.saturating_sub(LONGEST_LINE / 3).min(length.saturating_sub(LONGEST_LINE));
            let shown: String = line.chars().skip(skipped).take(LONGEST_LINE).collect();
            let mark = |is_cut: bool| if is_cut { "…" } else { "" };
            matches.push(Match {
                path: path.to_owned(),
                line_no,
                line: format!("{}{shown}{}", mark(skipped > 0), mark(skipped + LONGEST_LINE < length)),
                page: text.original().and_then(|original| original.map.span_at(start + found.start())?.page),
                offset: text[..start].chars().count() + skipped,
            });
            if matches.len() == MAX_MATCHES {
                return;
            }
        }
        start += whole.len();
    }
}
