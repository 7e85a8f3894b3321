//! `query_table`: read-only SQL over one table of a document. Internal.
//!
//! `catalog` finds the table, `screen` shows its text to the hooks, `sheet` types its cells, `database` loads them into
//! SQLite, and `run` executes the query within limits. `statement` reads the query's text, to tell which results
//! come from the table.

mod cache;
mod catalog;
mod database;
mod run;
mod screen;
mod sheet;
mod statement;
mod totals;
mod typing;

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::evidence::{Evidence, Exhibit, Original};
use reigner_core::hook::Hook;
use reigner_core::query::{QUERY_TOOL, Query, QueryResult};
use reigner_core::schema::SOURCE_FILE;
use reigner_core::tool::{CallContext, Tool, ToolSpec, arguments};
use reigner_library::Library;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cache::Cache;
use crate::catalog::{Located, Wanted};
use crate::database::Database;
use crate::screen::{MaskedLines, Screen};
use crate::sheet::Sheet;

const DESCRIPTION: &str = "Runs one SQLite SELECT over a whole table of a document, for sums, counts, filters and \
    rankings. The table is `t`, with columns named by their headings: write \"Unit price\" in double quotes. Figures \
    are numbers (12% is 12), dates are 'YYYY-MM-DD', and text compares in any letter case. Rows of totals are kept \
    apart, in `totals`. If you do not know the columns, start with SELECT * FROM t LIMIT 3. Heed the result's `notes`. \
    To cite a value of the result, give `query_table` as the source.";

/// The tool, and the evidence that lets a citation of its result be checked again.
#[derive(Clone)]
pub struct Tables {
    spec: ToolSpec,
    library: Library,
    screen: Screen,
}

#[derive(Clone, Deserialize)]
struct Request {
    path: String,
    sql: String,
    table: Option<Wanted>,
}

impl Tables {
    /// Queries see only what `hooks` would let a model read of the document.
    pub fn new(library: Library, hooks: &[Arc<dyn Hook>]) -> Self {
        let schema = json!({
            "type": "object",
            "properties": {
                "path": { "type": "string", "description": "The document's `path`, as in a hit." },
                "sql": { "type": "string" },
                "table": {
                    "type": ["string", "integer"],
                    "description": "Its number from 1, its sheet or its caption. If the document has several tables \
                        and this is left out, the error lists them."
                }
            },
            "required": ["path", "sql"],
            "additionalProperties": false
        });
        let spec = ToolSpec {
            citable: true,
            truncate_chars: Some(2 * run::MAX_RESULT_CHARS),
            ..ToolSpec::read_only("artifacts", QUERY_TOOL, DESCRIPTION, schema)
        };
        Self { spec, library, screen: Screen::new(hooks) }
    }

    /// Runs a query over the table as the document has it.
    fn query(&self, request: &Request) -> Result<QueryResult, Failure> {
        let id = self.library.entity_named(&request.path)?;
        let cache = Cache::of(&self.library, &id, request.table.as_ref());
        if let Some(database) = cache.as_ref().and_then(Cache::open) {
            return run::query(database, &request.sql);
        }
        let (original, table) = self.locate(&id, request)?;
        let masked = MaskedLines::new();
        let sheet = Sheet::read(&original.text, &table, &masked);
        let database = match cache.and_then(|cache| cache.store(&sheet)) {
            Some(database) => database,
            None => Database::in_memory(&sheet)?,
        };
        run::query(database, &request.sql)
    }

    fn locate(&self, id: &str, request: &Request) -> Result<(Arc<Original>, Located), Failure> {
        let path = format!("{id}/{SOURCE_FILE}");
        let original = self.library.original(id)?.ok_or_else(|| {
            Failure::InvalidInput(format!(
                "`{id}` has no {SOURCE_FILE}, so it has no tables. `reigner ingest` adds it."
            ))
        })?;
        let table = catalog::choose(&path, &original, request.table.as_ref())?;
        Ok((original, table))
    }

    /// Does `work`, which blocks, off the async threads.
    async fn off_thread<T: Send + 'static>(
        &self,
        request: &Request,
        work: impl FnOnce(&Self, &Request) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let tables = self.clone();
        let request = request.clone();
        let done = tokio::task::spawn_blocking(move || work(&tables, &request)).await;
        done.map_err(|error| Failure::Failed(format!("`{QUERY_TOOL}` did not finish: {error}")))?
    }

    async fn query_screened(&self, request: &Request, context: &CallContext) -> Result<QueryResult, Failure> {
        let id = self
            .off_thread(request, |tables, request| Ok(tables.library.entity_named(&request.path)?))
            .await?;
        self.screen.admit(&format!("{id}/{SOURCE_FILE}"), context).await?;
        let (original, table) =
            self.off_thread(request, move |tables, request| tables.locate(&id, request)).await?;
        let masked = self.screen.mask(&original.text, &table, context).await?;
        // The cache is not used, since the document may have been replaced by one that the hooks have not seen.
        self.off_thread(request, move |_, request| {
            let database = Database::in_memory(&Sheet::read(&original.text, &table, &masked))?;
            let mut result = run::query(database, &request.sql)?;
            result.query.masked = !masked.is_empty();
            Ok(result)
        })
        .await
    }
}

#[async_trait]
impl Tool for Tables {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, context: &CallContext) -> Result<Value, Failure> {
        let request: Request = arguments(args)?;
        let result = if self.screen.is_open() {
            self.off_thread(&request, Self::query).await
        } else {
            self.query_screened(&request, context).await
        };
        Ok(json!(result?))
    }
}

impl Evidence for Tables {
    fn exhibit(&self, _source: &str) -> Result<Option<Exhibit>, Failure> {
        Ok(None)
    }

    fn rerun(&self, source: &str, query: &Query) -> Option<Result<QueryResult, Failure>> {
        let table = Some(Wanted::Number(query.table));
        Some(self.query(&Request { path: source.to_owned(), sql: query.sql.clone(), table }))
    }
}
