//! Asks the same questions of each document: a row for a document, and a column for a question.
//!
//! Each cell is a session whose scope is its document. Its id is a digest of all that the answer depends on, so a
//! later run finds the answers that still hold, and asks only the rest.
//!
//! ```no_run
//! # async fn example(harness: &reigner::Harness) -> Result<(), reigner::Error> {
//! use reigner::grid::{Format, Grid, Options};
//!
//! let mut options = Options::default();
//! options.questions = vec!["What is the rent?".to_owned()];
//! let table = Grid::plan(harness, &options)?.run(|_| {}, std::future::pending::<()>()).await;
//! let workbook = table.render(Format::Xlsx)?;
//! # Ok(())
//! # }
//! ```

mod amount;
mod meter;
mod render;
mod table;

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reigner_agent::{SessionError, SessionStore};
use reigner_core::files::sha256;
use reigner_core::model::estimate_tokens;
use reigner_core::schema::SOURCE_FILE;
use reigner_library::Scope;
use reigner_library::store::UnreadStatus;
use serde::Serialize;
use serde_json::json;

use self::meter::Meter;
pub use self::render::Format;
pub use self::table::{Cell, Row, Status, Table};
use crate::wiring::{Wiring, scope_error};
use crate::{Error, Harness, Profile, Session, Usage};

const INSTRUCTIONS: &str = "\
## One cell of a table

The library holds one document, and the question is about it. Your answer fills one cell of a spreadsheet. Give the \
value alone, with its sign, currency and scale as the document has them, and then its marker: `$1,250 million [1]`, \
`Yes [1]`, `30 days [1]`. If the document does not say, answer `Not found`.";

/// A usual cell is a search, a citation and an answer.
const TURNS: usize = 3;
/// What one search returns of a document that is long enough, and what a model writes for one cell.
const SEARCH_TOKENS: usize = 2500;
const OUTPUT_TOKENS: u64 = 300;

/// What to ask, and of which documents.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// One for each column.
    pub questions: Vec<String>,
    /// Globs of paths below the source folder. With none, every document gets a row.
    pub scope: Vec<String>,
    /// How many cells are asked at once.
    pub concurrency: NonZeroUsize,
    /// The most that this run may spend, in US dollars. The requests that are under way when it is reached are paid for.
    pub max_cost: Option<f64>,
    /// Asks every cell again, whether or not it has an answer.
    pub force: bool,
}

impl Default for Options {
    fn default() -> Self {
        let concurrency = NonZeroUsize::MIN.saturating_add(3);
        Self { questions: Vec::new(), scope: Vec::new(), concurrency, max_cost: None, force: false }
    }
}

/// What a run would take.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// How many documents get a row.
    pub documents: usize,
    /// The cells that would be asked.
    pub to_ask: usize,
    /// The cells that an earlier run has answered.
    pub reused: usize,
    /// Input, for all of the cells to ask.
    pub tokens_in: u64,
    /// Output, for the same.
    pub tokens_out: u64,
    /// `None` if the model has no known price.
    pub cost_usd: Option<f64>,
}

/// A grid that is ready to run. Making one calls no model and writes no session.
pub struct Grid {
    harness: Harness,
    meter: Arc<Meter>,
    options: Options,
    /// With the answers of earlier runs.
    table: Table,
    pending: VecDeque<Task>,
    estimate: Estimate,
}

/// A cell to ask.
struct Task {
    document: usize,
    question: usize,
    session_id: String,
}

impl Grid {
    /// Finds the documents, and the cells that earlier runs have answered. It blocks.
    pub fn plan(harness: &Harness, options: &Options) -> Result<Self, Error> {
        let questions: Vec<String> = options.questions.iter().map(|it| it.trim().to_owned()).collect();
        if questions.is_empty() || questions.iter().any(String::is_empty) {
            return Err(Error::Usage("a question is empty".to_owned()));
        }
        let meter = Arc::new(Meter::new(harness.wiring.model.clone(), options.max_cost)?);
        let mut wiring = Wiring::clone(&harness.wiring);
        wiring.role = format!("{}\n\n{INSTRUCTIONS}", wiring.role.trim_end());
        wiring.model = meter.clone();
        wiring.reviewer = wiring.reviewer.map(|reviewer| Arc::new(meter.sharing(reviewer)) as _);
        wiring.oracle = None;
        let mut harness = harness.clone();
        harness.wiring = Arc::new(wiring);
        harness.learning.stage = None;

        let table = Table::new(questions);
        let pending = VecDeque::new();
        let mut grid =
            Self { harness, meter, options: options.clone(), table, pending, estimate: Estimate::default() };
        grid.add_rows()?;
        Ok(grid)
    }

    fn add_rows(&mut self) -> Result<(), Error> {
        let wiring = self.harness.wiring.clone();
        let library = wiring.library.matching(&self.options.scope).map_err(scope_error)?;
        let documents = library.documents()?;
        if documents.is_empty() {
            return Err(Error::Usage("the library is empty. Run `reigner ingest` to fill it".to_owned()));
        }
        let agent = wiring.fingerprint()?;
        let tools =
            self.harness.tools().iter().map(|tool| format!("{} {}", tool.description, tool.input_schema));
        let prompt_tokens =
            estimate_tokens(&wiring.role) + tools.map(|tool| estimate_tokens(&tool)).sum::<usize>();
        let unread = library.unread()?;
        for document in &documents {
            let manifest = reigner_library::Error::or_none(library.reader.manifest(&document.id))?.flatten();
            let source = library.reader.source(&document.id)?.unwrap_or_default();
            let text = manifest.as_ref().and_then(|manifest| manifest.text_sha256());
            // An entity of the Python original has no digests.
            let version = json!([source.sha256, text, text.is_none().then_some(document.stamp)]);
            let size = manifest.as_ref().and_then(|manifest| manifest.sizes.get(SOURCE_FILE));
            let found_tokens = size.map_or(SEARCH_TOKENS, |size| SEARCH_TOKENS.min(*size as usize / 4 + 100));

            let mut row = Row::new(source.file, document.name.clone());
            if !source.unread_pages.is_empty() {
                row.unread = Some(format!("{} of its pages could not be read", source.unread_pages.len()));
            }
            for (question, words) in self.table.questions.iter().enumerate() {
                let key = json!([agent, document.id, document.name, version, words]).to_string();
                let session_id = format!("{}{:.32}", SessionStore::GRID_PREFIX, sha256(key.as_bytes()));
                let task = Task { document: self.table.rows.len(), question, session_id };
                let saved = self.saved(&task)?;
                if saved.is_some() {
                    self.estimate.reused += 1;
                } else {
                    self.estimate.tokens_in += (TURNS * prompt_tokens + (TURNS - 1) * found_tokens) as u64;
                    self.estimate.tokens_out += OUTPUT_TOKENS;
                }
                row.cells.push(saved.clone().unwrap_or_else(|| Cell::new(task.document, question)));
                self.pending.extend(saved.is_none().then_some(task));
            }
            self.table.rows.push(row);
        }
        // Without a row, nobody would see that these were not asked.
        for file in unread.into_iter().filter(|file| file.status != UnreadStatus::Partial) {
            let reason = format!("the file could not be read: {}", file.reason);
            self.table.rows.push(Row { unread: Some(reason), ..Row::new(file.file, file.name) });
        }
        let estimate = &mut self.estimate;
        estimate.documents = documents.len();
        estimate.to_ask = self.pending.len();
        if wiring.project.config.model.is_offline() {
            estimate.tokens_in = 0;
            estimate.tokens_out = 0;
        }
        estimate.cost_usd = wiring.model.cost(&Usage::new(estimate.tokens_in, estimate.tokens_out, 0, 0));
        Ok(())
    }

    /// The answer of an earlier run, if it has one.
    fn saved(&self, task: &Task) -> Result<Option<Cell>, Error> {
        let store = self.harness.store();
        if self.options.force || !store.exists(&task.session_id)? {
            return Ok(None);
        }
        let session = match store.read(&task.session_id) {
            Err(error) if error.outage().is_some() => return Err(error.into()),
            // An imported log is a stranger's claim.
            read => read.ok().filter(|it| it.meta().imported_events == 0),
        };
        let cell = session.and_then(|session| Some(self.cell(task, session.rounds().next()?)));
        Ok(cell.filter(|cell| cell.status != Status::Failed).map(|cell| Cell { reused: true, ..cell }))
    }

    fn cell(&self, task: &Task, round: &[crate::Event]) -> Cell {
        let config = &self.harness.wiring.project.config;
        let mut cell = Cell::new(task.document, task.question);
        cell.session_id = config.sessions.auto_save.then(|| task.session_id.clone());
        cell.fill(round, config.model.is_offline());
        cell
    }

    /// The grid as it is before this run.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// It assumes one search for each cell, so a model that looks further costs more.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// Asks the cells that have no answer, and tells `observer` of each as it ends. Whatever goes wrong costs only that
    /// cell. It returns early when `stop` does or the budget is spent, with the other cells [`Status::NotAsked`].
    pub async fn run(mut self, mut observer: impl FnMut(&Cell) + Send, stop: impl Future + Send) -> Table {
        let mut pending = std::mem::take(&mut self.pending);
        let mut table = self.table.clone();
        let mut stop = pin!(async { drop(stop.await) });
        let mut running = FuturesUnordered::new();
        // What the dearest cell so far has cost.
        let mut dearest: Option<f64> = None;
        loop {
            while running.len() < self.options.concurrency.get()
                && self.meter.has_room(running.len(), dearest)
                && let Some(task) = pending.pop_front()
            {
                running.push(self.ask(task));
            }
            let cell = tokio::select! {
                biased;
                () = &mut stop => break,
                cell = running.next() => cell,
            };
            let Some(cell) = cell else {
                table.over_budget |= !pending.is_empty();
                break;
            };
            if cell.error.as_ref().is_some_and(|error| error.ends_with(meter::SPENT)) {
                table.over_budget = true;
                continue;
            }
            if cell.status != Status::Failed {
                dearest = Some(dearest.unwrap_or_default().max(cell.cost_usd.unwrap_or_default()));
            }
            observer(&cell);
            let place = &mut table.rows[cell.document].cells[cell.question];
            *place = cell;
        }
        (table.usage, table.cost_usd) = self.meter.spent();
        table
    }

    async fn ask(&self, task: Task) -> Cell {
        let asked = async {
            let scope = Scope::globs_for(&self.table.rows[task.document].name);
            let mut session = self.session(&task.session_id)?.with_scope(scope).with_profile(Profile::Eval);
            session.run(&self.table.questions[task.question]).await?;
            Ok::<_, Error>(self.cell(&task, session.events()))
        };
        asked.await.unwrap_or_else(|error| Cell {
            status: Status::Failed,
            error: Some(error.to_string()),
            ..Cell::new(task.document, task.question)
        })
    }

    /// A new session, in place of any that an earlier try left.
    fn session(&self, id: &str) -> Result<Session, SessionError> {
        if !self.harness.wiring.project.config.sessions.auto_save {
            return Ok(Session::new(self.harness.clone(), reigner_agent::Session::unsaved()));
        }
        let store = self.harness.store();
        if store.exists(id)? {
            store.delete(id)?;
        }
        Ok(Session::new(self.harness.clone(), store.create_as(id)?))
    }
}
