//! SQL over a table of a document: what it returns, and what a citation of that keeps.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::table::Measure;

/// The tool that returns a [`QueryResult`].
pub const QUERY_TOOL: &str = "query_table";

/// The query whose result holds a cited value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Query {
    /// As the model wrote it.
    pub sql: String,
    /// Which of the document's tables it read, from 1.
    pub table: usize,
    /// How many rows passed its `WHERE`. For a join or a compound query, it is all of the table's.
    pub rows_covered: u64,
    /// How many rows the table has, without its totals.
    pub table_rows: u64,
    /// A hook masked some of the table before the query read it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sql, table, rows_covered, table_rows, .. } = self;
        let part = if rows_covered == table_rows { String::new() } else { format!("{rows_covered} of ") };
        let plural = if *table_rows == 1 { "" } else { "s" };
        write!(f, "over {part}{table_rows} row{plural} of table {table}: {sql}")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct QueryResult {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// Whether the query gave more rows than these.
    pub truncated: bool,
    #[serde(flatten)]
    pub query: Query,
    /// What each column is counted in. It is empty if nothing is known of any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<Measure>,
    /// The columns whose values come, in whole or part, from the query's own text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_citable: Vec<String>,
    /// What was left out of the table, or could be read in two ways.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub place: TablePlace,
}

/// Where a table starts.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct TablePlace {
    /// The document's `source.md`.
    pub path: String,
    /// The raw file.
    pub source: String,
    /// Of the raw file.
    pub sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
}
