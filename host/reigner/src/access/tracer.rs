//! Notes which documents a user's tools and citations draw on: in the record, and on the events of their sessions.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, io};

use async_trait::async_trait;
use reigner_agent::Annotator;
use reigner_core::Failure;
use reigner_core::event::{DrewOn, Event, EventKind, Grounding};
use reigner_core::query::QUERY_TOOL;
use reigner_core::tool::{CITE_TOOL, CallContext, Tool, ToolSpec, Window};
use reigner_library::Library;
use serde_json::{Value, json};

use super::Account;
use crate::lock;

/// How a tool or a hook can come by a document's text, apart from the library tools that a plugin is lent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Nothing,
    /// It is one of the library's, so its result says which documents it read.
    Library,
    /// It reads a folder or a plugin's state, where a copy of any document may be.
    Copies,
}

pub(crate) struct Tracer {
    /// In the user's scope.
    library: Library,
    account: Arc<dyn Account>,
    /// Of the user's clearance.
    digest: String,
    /// Of the project's hooks, which run in every round.
    hooks: Reach,
    /// By the id of each open session.
    traces: Mutex<HashMap<String, Weak<Mutex<Trace>>>>,
}

#[derive(Debug, Default)]
struct Trace {
    /// What has been drawn on since the session's last event.
    pending: DrewOn,
    /// The documents that the record has for this run, so that each is added once.
    recorded: BTreeSet<String>,
}

impl Tracer {
    pub fn new(library: Library, account: Arc<dyn Account>, digest: String, hooks: Reach) -> Arc<Self> {
        Arc::new(Self { library, account, digest, hooks, traces: Mutex::default() })
    }

    pub fn trace(self: &Arc<Self>, tool: Arc<dyn Tool>, reach: Reach) -> Arc<dyn Tool> {
        if reach == Reach::Nothing {
            tool
        } else {
            Arc::new(TracedTool { tool, reach, tracer: self.clone() })
        }
    }

    /// For a session that has just been opened.
    pub fn follow(self: &Arc<Self>, session_id: &str) -> Box<dyn Annotator> {
        let trace = Arc::default();
        let mut open = lock(&self.traces);
        open.retain(|_, trace| trace.strong_count() > 0);
        open.insert(session_id.to_owned(), Arc::downgrade(&trace));
        Box::new(TracedSession { tracer: self.clone(), trace })
    }

    /// For an attempt to cite `source`, whether or not `result` accepts it. It blocks.
    pub fn note_citation(
        &self,
        session_id: Option<&str>,
        source: &Value,
        result: &Value,
    ) -> Result<(), Failure> {
        self.note(session_id, self.library.drew_on_source(source.as_str().unwrap_or_default(), result)?)
    }

    /// Adds the documents that were shown to the record. It blocks.
    pub fn record(&self, session_id: Option<&str>, documents: BTreeSet<String>) -> io::Result<()> {
        if documents.is_empty() { Ok(()) } else { self.account.record_shown(session_id, documents) }
    }

    fn note_call(
        &self,
        spec: &ToolSpec,
        session_id: &str,
        args: &Value,
        result: &Value,
    ) -> Result<(), Failure> {
        let drew_on = match args["path"].as_str().filter(|_| spec.name == QUERY_TOOL) {
            Some(source) => self.library.drew_on_source(source, result)?,
            None => self.library.drew_on(args, result)?,
        };
        self.note(Some(session_id), drew_on)
    }

    fn note(&self, session_id: Option<&str>, drew_on: DrewOn) -> Result<(), Failure> {
        let unrecorded =
            |_| Failure::Failed("the server could not write to its record; its log says why".to_owned());
        let shown: BTreeSet<String> = drew_on.shown.keys().cloned().collect();
        // A tool that is called over MCP is given an id, but has no session.
        let Some(trace) = session_id.and_then(|id| lock(&self.traces).get(id)?.upgrade()) else {
            return self.record(None, shown).map_err(unrecorded);
        };
        let mut trace = lock(&trace);
        self.record(session_id, &shown - &trace.recorded).map_err(unrecorded)?;
        trace.recorded.extend(shown);
        trace.pending.merge(drew_on);
        Ok(())
    }
}

struct TracedTool {
    tool: Arc<dyn Tool>,
    reach: Reach,
    tracer: Arc<Tracer>,
}

#[async_trait]
impl Tool for TracedTool {
    fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    async fn call(&self, args: Value, context: &CallContext) -> Result<Value, Failure> {
        if self.reach == Reach::Copies {
            let any_under = Some(self.tracer.digest.clone());
            self.tracer.note(Some(&context.session_id), DrewOn { any_under, ..DrewOn::default() })?;
            return self.tool.call(args, context).await;
        }
        let result = self.tool.call(args.clone(), context).await;
        let tool = self.tool.clone();
        let tracer = self.tracer.clone();
        let session_id = context.session_id.clone();
        let noted = tokio::task::spawn_blocking(move || {
            let note = |result: &Value| tracer.note_call(tool.spec(), &session_id, &args, result);
            match &result {
                Ok(result) => note(result)?,
                Err(failure) => note(&json!({ "error": failure.to_string() }))?,
            }
            result
        });
        noted
            .await
            .map_err(|error| Failure::Failed(format!("`{}` did not finish: {error}", self.spec().name)))?
    }

    async fn windows(&self, args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
        self.tool.windows(args, result).await
    }
}

struct TracedSession {
    tracer: Arc<Tracer>,
    trace: Arc<Mutex<Trace>>,
}

impl Annotator for TracedSession {
    fn annotate(&self, earlier: &[Event], event: &mut Event) -> io::Result<()> {
        let note = |source: &Value, result: &Value| {
            let noted = self.tracer.note_citation(Some(&event.session_id), source, result);
            noted.map_err(|failure| io::Error::other(failure.to_string()))
        };
        match &event.kind {
            EventKind::UserQuery { .. } if self.tracer.hooks == Reach::Copies => {
                lock(&self.trace).pending.any_under = Some(self.tracer.digest.clone());
            }
            EventKind::Citation(citation) if citation.grounding != Some(Grounding::Tool) => {
                note(&citation.source.as_str().into(), &Value::Null)?;
            }
            EventKind::ToolResult { call_id, result, .. } if event.failure().is_some() => {
                let call = earlier.iter().rev().find_map(|event| match &event.kind {
                    EventKind::ToolCall { name, args, call_id: id } if id == call_id => Some((name, args)),
                    _ => None,
                });
                if let Some((_, args)) = call.filter(|(name, _)| *name == CITE_TOOL) {
                    note(&args["source"], result)?;
                }
            }
            _ => {}
        }
        event.details.drew_on = std::mem::take(&mut lock(&self.trace).pending);
        Ok(())
    }
}

impl fmt::Debug for TracedSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TracedSession").field("trace", &self.trace).finish_non_exhaustive()
    }
}
