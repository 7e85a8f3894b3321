//! The agent's tools, lent to a model that runs somewhere else.

use reigner_core::event::{Citation, EventKind};
use reigner_core::model::ToolCall;
use reigner_core::tool::{Profile, ToolSpec};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::agent::has_failed;
use crate::citations::{Ledger, Masks};
use crate::round::Round;
use crate::toolbox::{Entry, Handler, Pseudo};
use crate::{Agent, Control, Session, Update};

/// What one outside caller has cited and been told, so that its citations are numbered and checked as a session's
/// are. It is never saved, and only its latest entries are kept.
pub struct Desk {
    /// Plugins see it as the session's id.
    id: String,
    memory: Mutex<(Ledger, Masks)>,
}

impl Default for Desk {
    fn default() -> Self {
        Self { id: Session::unsaved().id().to_owned(), memory: Mutex::default() }
    }
}

/// What became of a call at a [`Desk`].
pub struct Served {
    /// After the hooks, and cut to fit.
    pub result: Value,
    pub failed: bool,
    /// What the call registered.
    pub citation: Option<Citation>,
}

impl Agent {
    /// The tools that change nothing and make sense outside the loop.
    pub fn lent_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.lent().map(|entry| &entry.spec)
    }

    fn lent(&self) -> impl Iterator<Item = &Entry> {
        let steers_loop =
            |entry: &Entry| matches!(entry.handler, Handler::Pseudo(tool) if tool != Pseudo::Cite);
        self.toolbox.offered(Profile::ReadOnly).filter(move |entry| !steers_loop(entry))
    }

    /// Makes one call as a run would. `None` if the tool is not among [`Self::lent_tools`].
    ///
    /// Stop it through `control`: dropped half-way, it may leave the desk empty.
    pub async fn call_at(&self, desk: &Desk, name: &str, args: Value, control: &Control) -> Option<Served> {
        let entry = self.lent().find(|entry| entry.spec.name == name)?;
        // Only the checker's own tools read the desk, so a slow tool holds up no other call.
        let mut held = match entry.handler {
            Handler::Tool(_) => None,
            Handler::Pseudo(_) | Handler::Calculate => Some(desk.memory.lock().await),
        };
        let (ledger, masks) = held.as_deref_mut().map(std::mem::take).unwrap_or_default();
        let (mut session, mut sink) = (Session::unsaved(), |_: Update<'_>| {});
        session.masks = masks;
        let call = ToolCall { id: "call_1".to_owned(), name: name.to_owned(), args };
        let round = Round::new(self, &mut session, Profile::ReadOnly, control, &mut sink);
        let (ledger, ran) = round.run_alone(&desk.id, ledger, call).await;

        let mut memory = match held {
            Some(memory) => memory,
            None => desk.memory.lock().await,
        };
        memory.0.absorb(ledger);
        memory.1.absorb(std::mem::take(&mut session.masks));
        drop(memory);

        let mut served = Served { result: Value::Null, failed: true, citation: None };
        for event in session.events() {
            match &event.kind {
                EventKind::Citation(citation) => served.citation = Some(citation.clone()),
                EventKind::ToolResult { result, .. } => {
                    served.result = result.clone();
                    served.failed = has_failed(result, &event.details);
                }
                _ => {}
            }
        }
        if let Err(error) = ran {
            served.result = json!({ "error": error.to_string() });
        }
        Some(served)
    }
}
