//! `bm25_search`, `filtered_search` and `section_search`.

use std::collections::BTreeMap;
use std::sync::Arc;

use reigner_core::search::{OPENINGS_TOOL, SEARCH_TOOL};
use reigner_core::tool::{Tool, ToolSpec, arguments};
use reigner_core::{Failure, Object};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{parameters, tool};
use crate::Library;
use crate::index::Filter;
use crate::passages::ROOM;
use crate::search::{self, DEFAULT_TOP_K};

/// Fewer than people may ask for, since every hit goes into a prompt.
const MAX_TOOL_HITS: usize = 20;
/// Five of the longest snippets, each with room for its leads, its other fields and JSON's escapes.
const BUDGET: usize = DEFAULT_TOP_K * (ROOM + 2500);

pub fn tools(library: &Library) -> Vec<Arc<dyn Tool>> {
    let keys = library.reader.schema.entity_path.keys().join(", ");
    let query = json!({ "type": "string", "description": "Plain words. Put a phrase in double quotes to have exact matches first. There are no operators." });
    let top_k =
        json!({ "type": "integer", "default": DEFAULT_TOP_K, "description": "How many hits, at most 20." });
    let filters = json!({
        "type": "object",
        "description": format!(
            "Keeps the documents whose identifiers ({keys}) match. Each value is a string or a list of \
             alternatives, is case-sensitive, and may end in * to match a prefix."
        ),
    });
    let spec = |name, description: &str, properties, required: &[&str]| ToolSpec {
        cache: true,
        truncate_chars: Some(BUDGET),
        ..ToolSpec::read_only("search:bm25", name, description, parameters(properties, required))
    };
    let ranked = spec(
        SEARCH_TOOL,
        "Finds the passages that best match some words, in all documents. Start here. Use the words that the \
         document itself would use, and add its name, subject or year to favour it. If the hits miss, try other \
         words. Cite a hit by its `path`, and read around it with read_artifact_file and its `page` or `offset`. \
         In a snippet, a line of only … marks text left out. A table is whole unless its hit is `truncated`.",
        json!({ "query": query, "filters": filters, "top_k": top_k }),
        &["query"],
    );
    let filtered = spec(
        OPENINGS_TOOL,
        "Shows the opening passage of each document whose identifiers match, in order of id and unranked. \
         To look for words in those documents, give the same filters to bm25_search.",
        json!({ "filters": filters, "top_k": top_k }),
        &["filters"],
    );
    let section_name = json!({ "type": "string", "description": "A section's full name, with no wildcard." });
    let in_section = spec(
        "section_search",
        "Finds the passages that best match some words in one named section of every document. \
         Use it to compare documents on the same topic.",
        json!({ "query": query, "section_name": section_name, "top_k": top_k }),
        &["query", "section_name"],
    );
    vec![
        tool(library, ranked, by_words),
        tool(library, filtered, by_filters),
        tool(library, in_section, by_words),
    ]
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(default)]
    query: String,
    filters: Option<Object>,
    section_name: Option<String>,
    top_k: Option<i64>,
}

impl Arguments {
    fn top_k(&self) -> usize {
        let asked = self.top_k.and_then(|count| usize::try_from(count).ok()).filter(|count| *count > 0);
        asked.unwrap_or(DEFAULT_TOP_K).min(MAX_TOOL_HITS)
    }

    fn filter(&self) -> Result<Filter, Failure> {
        // Models write a year as a number.
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let mut filters = BTreeMap::new();
        for (key, value) in self.filters.iter().flatten() {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let values =
                values.iter().map(text).collect::<Option<Vec<_>>>().filter(|values| !values.is_empty());
            let message = || format!("the filter `{key}` must be a string or a non-empty list of strings");
            filters.insert(key.clone(), values.ok_or_else(|| Failure::InvalidInput(message()))?);
        }
        Ok(Filter { identifiers: filters, file: self.section_name.clone() })
    }
}

fn by_words(library: &Library, args: Value) -> Result<Value, Failure> {
    let args: Arguments = arguments(args)?;
    Ok(json!(search::passages(library, &args.query, &args.filter()?, args.top_k())?))
}

fn by_filters(library: &Library, args: Value) -> Result<Value, Failure> {
    let args: Arguments = arguments(args)?;
    Ok(json!(search::entities(library, &args.filter()?, args.top_k())?))
}
