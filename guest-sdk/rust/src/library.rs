//! The project's compiled documents. Needs the `library` grant, and is denied during ingest.

use crate::{Result, Value, imports};

/// Runs one built-in artifact or search tool: `query("bm25_search", &json!({ "query": "refunds" }))`.
pub fn query(tool: &str, args: &Value) -> Result<Value> {
    Ok(serde_json::from_str(&imports::query(tool, &args.to_string())?)?)
}
