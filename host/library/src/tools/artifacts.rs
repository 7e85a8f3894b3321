//! The tools that list entities and read their files.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use reigner_core::evidence::Original;
use reigner_core::schema::SOURCE_FILE;
use reigner_core::tool::{FileAccess, READ_TOOL, Tool, ToolSpec, arguments};
use reigner_core::{Failure, Input, Object};
use serde::Deserialize;
use serde_json::{Value, json};

use super::text::{Text, byte_at};
use super::{grep, parameters, tool};
use crate::search::matches;
use crate::store::{UnreadFile, clean, is_json, join};
use crate::{Error, Library};

/// How many characters a read returns unless told otherwise.
const DEFAULT_LIMIT: usize = 4000;
/// A whole page is worth more than the default: a table cut in two is easily misread.
const PAGE_LIMIT: usize = 20_000;
/// How many characters of JSON one listing of entities may take, so that it fits the default budget whole.
const LISTING_CHARS: usize = 3400;

pub fn tools(library: &Library) -> Vec<Arc<dyn Tool>> {
    let schema = &library.reader.schema;
    let keys: Vec<&str> = schema.entity_path.keys().iter().map(String::as_str).collect();
    let (last, leading) = keys.split_last().map_or(("", &[][..]), |(last, leading)| (*last, leading));
    let spec = |name, description: &str, properties, required: &[&str]| {
        ToolSpec::read_only("artifacts", name, description, parameters(properties, required))
    };
    let with_keys = |keys: &[&str], mut properties: Value| {
        keys.iter().for_each(|key| properties[key] = json!({ "type": "string" }));
        properties
    };
    let path =
        json!({ "type": "string", "description": format!("As in a hit: {}/FILE.", schema.entity_path) });
    let offset = |unit: &str| json!({ "type": "integer", "minimum": 0, "default": 0, "description": format!("How many {unit} to skip.") });
    let limit = json!({ "type": "integer", "minimum": 1, "description": "The most characters to return: 4000, or a whole page, if left out." });
    let page = json!({ "type": "integer", "minimum": 1, "description": "Read only this page of source.md." });

    let read = spec(
        READ_TOOL,
        "Reads part of a file in the library. Each document's full text is its source.md: read around a search \
         hit by giving the hit's `path` and its `page` or `offset`. While `has_more` is true, go on from `next_offset`.",
        json!({ "path": path, "offset": offset("characters"), "limit": limit, "page": page }),
        &["path"],
    );
    let field = spec(
        "get_json_field",
        "Reads top-level fields of a document's JSON artifact, and lists the fields that it has.",
        json!({ "path": path, "fields": { "type": "array", "items": { "type": "string" } } }),
        &["path", "fields"],
    );
    let documents = spec(
        "list_documents",
        "Lists the library's documents by their identifiers. Give an identifier, or a prefix ending in *, to \
         narrow the list. After them, `unread` lists the files and pages that could not be read. While `has_more` \
         is true, go on from `next_offset`.",
        with_keys(&keys, json!({ "offset": offset("documents") })),
        &[],
    );
    let versions = spec(
        "list_versions",
        &format!("Lists the values of `{last}` that the library has for one document."),
        with_keys(leading, json!({})),
        leading,
    );
    let declared: Vec<&str> =
        schema.sections.iter().map(|section| section.name.as_str()).chain([SOURCE_FILE]).collect();
    let name = json!({ "type": "string", "description": format!("Its full name: {}.", declared.join(", ")) });
    let section = spec(
        "get_section",
        "Reads a named section of one document. If there is no such section, the error lists those there are. \
         While `has_more` is true, go on from `next_offset`.",
        with_keys(&keys, json!({ "section": name, "offset": offset("characters") })),
        &[&["section"], keys.as_slice()].concat(),
    );
    vec![
        tool(library, ToolSpec { file_access: Some(FileAccess::Read), ..read }, read_artifact_file),
        tool(library, grep::spec(), grep::run),
        tool(library, field, get_json_field),
        tool(library, documents, list_documents),
        tool(library, versions, list_versions),
        tool(library, section, get_section),
    ]
}

fn read_artifact_file(library: &Library, args: Value) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Arguments {
        path: String,
        offset: Option<usize>,
        limit: Option<NonZeroUsize>,
        page: Option<u32>,
    }
    let Arguments { path, offset, limit, page } = arguments(args)?;
    let path = clean(&path)?;
    let offset = offset.unwrap_or(0);
    let limit = limit.map(NonZeroUsize::get);
    let text = Text::read(library, &path)?;
    let Some(page) = page else {
        return Ok(window(&text, 0..usize::MAX, offset, limit.unwrap_or(DEFAULT_LIMIT)));
    };

    let no_pages =
        || Error::Missing(Input::Page, format!("`{path}` has no pages. Leave out `page`, and use `offset`."));
    let original = text.original().ok_or_else(no_pages)?;
    let last = original.map.spans.iter().filter_map(|span| span.page).max().ok_or_else(no_pages)?;
    let range = page_range(original, page).ok_or_else(|| {
        Error::Missing(
            Input::Page,
            format!("`{path}` has no text on page {page}. Its last page with text is {last}."),
        )
    })?;
    // Offsets count from the file's start, as a hit's do. One that is too small for that counts from the page's.
    let offset = if offset < range.start { range.start + offset } else { offset };
    let mut result = window(&original.text, range, offset, limit.unwrap_or(PAGE_LIMIT));
    result["page"] = page.into();
    result["last_page"] = last.into();
    Ok(result)
}

/// In characters.
fn page_range(original: &Original, page: u32) -> Option<Range<usize>> {
    let on_page = || original.map.spans.iter().filter(|span| span.page == Some(page));
    let characters = |byte: usize| original.text[..byte].chars().count();
    Some(characters(on_page().next()?.start)..characters(on_page().next_back()?.end))
}

/// Up to `limit` characters from `offset`, stopping at the end of `range`.
fn window(text: &str, range: Range<usize>, offset: usize, limit: usize) -> Value {
    let total = text.chars().count();
    let end = range.end.min(total);
    let next = offset.saturating_add(limit).min(end);
    let content: String = text[byte_at(text, offset)..].chars().take(next.saturating_sub(offset)).collect();
    let mut result = json!({ "content": content, "offset": offset, "limit": limit, "has_more": next < end, "total_size": total });
    if next < end {
        result["next_offset"] = next.into();
    }
    result
}

fn get_json_field(library: &Library, args: Value) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Arguments {
        path: String,
        fields: Vec<String>,
    }
    let Arguments { path, fields } = arguments(args)?;
    let path = clean(&path)?;
    let text = library.reader.read(&path)?;
    let object =
        is_json(&path).then(|| serde_json::from_str::<Object>(&text).ok()).flatten().ok_or_else(|| {
            Error::Input(format!(
                "`{path}` is not a .json file that holds an object. Read it with read_artifact_file."
            ))
        })?;
    let found: Object =
        fields.iter().filter_map(|key| Some((key.clone(), object.get(key)?.clone()))).collect();
    let missing: Vec<&String> = fields.iter().filter(|key| !object.contains_key(*key)).collect();
    let mut available: Vec<&String> = object.keys().collect();
    available.sort();
    Ok(json!({ "fields": found, "available_keys": available, "missing_keys": missing }))
}

#[derive(Deserialize)]
struct Keyed {
    offset: Option<usize>,
    /// The schema names the other arguments.
    #[serde(flatten)]
    others: Object,
}

impl Keyed {
    fn text(&self, key: &str) -> Result<&str, Error> {
        let value = self.others.get(key).and_then(Value::as_str).filter(|value| !value.is_empty());
        value.ok_or_else(|| Error::Input(format!("`{key}` is required, as a string.")))
    }

    fn folder(&self, keys: &[String]) -> Result<String, Error> {
        let part = |key: &String| match self.text(key)? {
            value if value.contains(['/', '\\']) || value == "." => {
                Err(Error::Input(format!("`{key}` is one folder's name, so it cannot be `{value}`.")))
            }
            value => Ok(value),
        };
        clean(&keys.iter().map(part).collect::<Result<Vec<_>, _>>()?.join("/"))
    }
}

fn list_documents(library: &Library, args: Value) -> Result<Value, Failure> {
    let Keyed { offset, others: mut filters } = arguments(args)?;
    filters.retain(|_, value| !value.is_null());
    let mut all: Vec<_> = library.entities()?.iter().map(|id| library.reader.identifiers(id)).collect();
    all.retain(|identifiers| {
        filters.iter().all(|(key, wanted)| {
            wanted.as_str().zip(identifiers.get(key)).is_some_and(|(wanted, value)| matches(wanted, value))
        })
    });
    // The unread files come after the entities, and `offset` counts through both.
    let unread = library.unread()?;
    let describe = |file: &UnreadFile| json!({ "file": file.file, "status": file.status, "reason": file.reason, "pages": file.pages });
    let items = all.iter().map(|identifiers| json!(identifiers)).chain(unread.iter().map(describe));
    let offset = offset.unwrap_or(0);
    let mut used = 0;
    let fits = |item: &Value| {
        let is_first = used == 0;
        used += item.to_string().chars().count() + 1;
        is_first || used <= LISTING_CHARS
    };
    let mut entities: Vec<Value> = items.skip(offset).take_while(fits).collect();
    let next = offset.saturating_add(entities.len());
    let listed_unread = entities.split_off(all.len().saturating_sub(offset).min(entities.len()));
    let has_more = next < all.len() + unread.len();
    let mut result = json!({
        "entities": entities, "count": all.len(), "filters": filters, "offset": offset, "has_more": has_more
    });
    if let Some(note) = UnreadFile::note(&unread) {
        result["unread"] = listed_unread.into();
        result["unread_offset"] = all.len().into();
        result["note"] = note.into();
    }
    if has_more {
        result["next_offset"] = next.into();
    }
    Ok(result)
}

fn list_versions(library: &Library, args: Value) -> Result<Value, Failure> {
    let keys = library.reader.schema.entity_path.keys();
    let folder = arguments::<Keyed>(args)?.folder(&keys[..keys.len() - 1])?;
    let ids = library.reader.entities_in(&folder)?;
    Ok(ids.iter().filter_map(|id| id.rsplit('/').next()).collect())
}

fn get_section(library: &Library, args: Value) -> Result<Value, Failure> {
    let args: Keyed = arguments(args)?;
    let section = args.text("section")?;
    let path = join(&args.folder(library.reader.schema.entity_path.keys())?, &clean(section)?);
    let text = Text::read(library, &path).map_err(|error| match error {
        Error::Missing(_, message) => Error::Missing(Input::Section, message),
        other => other,
    })?;
    let mut result = window(&text, 0..usize::MAX, args.offset.unwrap_or(0), DEFAULT_LIMIT);
    result["size"] = result["total_size"].clone();
    result["section"] = section.into();
    result["path"] = path.into();
    Ok(result)
}
