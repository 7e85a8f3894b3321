//! Running a grid and streaming its cells. The server keeps nothing of it but each cell's session.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::response::Response;
use axum::response::sse::Event;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::stream;
use reigner::Error;
use reigner::grid::{Cell, Format, Grid, Options, Table};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::fields::{Fields, invalid};
use super::{App, sse};
use crate::problem::{INTERNAL, Problem};
use crate::record::Action;
use crate::runs::CancelOnDrop;
use crate::threads::on_own_thread;
use crate::visit::Visit;

const MAX_QUESTIONS: usize = 50;

pub(super) async fn start(
    State(app): State<Arc<App>>,
    visit: Visit,
    body: Bytes,
) -> Result<Response, Problem> {
    let fields = Fields::parse(&body)?;
    let mut options = Options::default();
    options.questions = fields.optional("questions")?.unwrap_or_default();
    options.scope = fields.optional("scope")?.unwrap_or_default();
    options.max_cost = fields.optional("max_cost")?;
    let is_dry_run = fields.optional("dry_run")?.unwrap_or(false);
    if !(1..=MAX_QUESTIONS).contains(&options.questions.len()) {
        let message = format!("a grid takes from 1 to {MAX_QUESTIONS} questions");
        return Err(invalid("value_error", &["body", "questions"], &message, &Value::Null));
    }
    let slot = app.runs.admit()?;
    let harness = visit.harness.clone();
    let plan = async move {
        Grid::plan(&harness, &options).map_err(|error| match error {
            Error::Usage(message) => invalid("value_error", &["body"], &message, &Value::Null),
            other => other.into(),
        })
    };
    let grid = app.as_reader(plan).await?;
    if !is_dry_run {
        let cells = grid.estimate().to_ask as u64;
        visit.caller.admit(Action::Grid { questions: grid.table().questions.clone(), cells }).await?;
    }
    // A cell that is asked now records the documents that it shows. One that is reused must be recorded here.
    let reused = grid.table().rows.iter().filter(|row| row.cells.iter().any(|cell| cell.reused));
    let documents: BTreeSet<String> = reused.map(|row| row.name.clone()).collect();
    if !documents.is_empty() {
        visit.record(Action::Shown { session_id: None, documents }).await?;
    }

    let cancel = CancelOnDrop(slot.control().clone());
    // Unbounded, so that a slow client never holds up the grid, which keeps every cell anyway.
    let (sender, mut receiver) = mpsc::unbounded_channel();
    // The thread goes on by itself, and the stream ends when it does.
    drop(on_own_thread(async move {
        let send = |kind: &str, mut fields: Value| {
            fields["type"] = kind.into();
            sender.send(Event::default().event(kind).data(fields.to_string())).ok();
        };
        send("grid", json!({ "table": grid.table(), "estimate": grid.estimate() }));
        let table = if is_dry_run {
            grid.table().clone()
        } else {
            grid.run(|cell: &Cell| send("cell", json!({ "cell": cell })), slot.control().cancelled()).await
        };
        match ending(&table) {
            Ok(fields) => send("done", fields),
            Err(error) => {
                tracing::error!("{error}");
                send("error", json!({ "error": INTERNAL }));
            }
        }
    }));
    Ok(sse::reply(&app, stream::poll_fn(move |context| receiver.poll_recv(context)), cancel))
}

/// The files come with the stream, so that they hold just the cells that the client has seen.
fn ending(table: &Table) -> Result<Value, Error> {
    let file = |format| table.render(format).map(|bytes| BASE64_STANDARD.encode(bytes));
    let files = json!({ "xlsx": file(Format::Xlsx)?, "csv": file(Format::Csv)? });
    Ok(json!({ "cost_usd": table.cost_usd, "over_budget": table.over_budget, "files": files }))
}
