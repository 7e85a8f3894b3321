//! Calling the agent's tools from outside the loop: by hand, or for a model that runs somewhere else.

use reigner_checker::{CALCULATE_TOOL, Ledger, Masks};
use reigner_core::event::{Citation, EventKind};
use reigner_core::model::ToolCall;
use reigner_core::tool::{Profile, ToolSpec};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::round::Round;
use crate::session::new_id;
use crate::toolbox::{Handler, LoopTool};
use crate::{Agent, Control, Session, Update};

/// What one outside caller has cited and been told, so that its citations are numbered and checked as a session's
/// are. It is never saved, and only its latest entries are kept.
pub struct ToolSession {
    /// Plugins see it as the session's id.
    id: String,
    memory: Mutex<Memory>,
    is_single_use: bool,
}

#[derive(Default)]
struct Memory {
    ledger: Ledger,
    masks: Masks,
}

impl Default for ToolSession {
    fn default() -> Self {
        Self { id: new_id(), memory: Mutex::default(), is_single_use: false }
    }
}

impl ToolSession {
    /// For a caller whose earlier citations are not known, so that `calculate` does not ask it to cite its operands.
    pub fn single_use() -> Self {
        Self { is_single_use: true, ..Self::default() }
    }
}

/// What became of a call in a [`ToolSession`].
pub struct ToolOutcome {
    /// After the hooks, and cut to fit.
    pub result: Value,
    /// The host refused or failed the call, or the tool's own result has an `error`.
    pub failed: bool,
    /// What the call registered.
    pub citation: Option<Citation>,
}

impl Agent {
    /// The tools that change nothing and make sense outside the loop.
    pub fn external_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        let specs = self.toolbox.offered(Profile::ReadOnly).map(|entry| &entry.spec);
        specs.filter(|spec| LoopTool::named(&spec.name).is_none_or(|tool| tool == LoopTool::Cite))
    }

    /// Makes one call as a run would. `None` if the tool is not among [`Self::external_tools`].
    ///
    /// Stop it through `control`: dropped half-way, it may leave `session` empty.
    pub async fn call_in(
        &self,
        session: &ToolSession,
        name: &str,
        args: Value,
        control: &Control,
    ) -> Option<ToolOutcome> {
        self.external_tools().find(|spec| spec.name == name)?;
        Some(self.call_once(session, name, args, control).await)
    }

    /// Calls any tool as a run would, with no model and nothing saved. A failure has an `error` key.
    pub async fn call_tool(&self, name: &str, args: Value) -> Result<Value, Value> {
        let outcome = self.call_once(&ToolSession::default(), name, args, &Control::default()).await;
        if outcome.failed { Err(outcome.result) } else { Ok(outcome.result) }
    }

    async fn call_once(
        &self,
        caller: &ToolSession,
        name: &str,
        args: Value,
        control: &Control,
    ) -> ToolOutcome {
        // Only the checker's own tools read the memory, so a slow tool holds up no other call.
        let mut held = match self.toolbox.find(name, Profile::Full).map(|entry| &entry.handler) {
            Some(Handler::Loop(_) | Handler::Calculate) => Some(caller.memory.lock().await),
            Some(Handler::Tool(_)) | None => None,
        };
        let Memory { ledger, masks } = held.as_deref_mut().map(std::mem::take).unwrap_or_default();
        let mut session = Session::unsaved();
        session.masks = masks;
        let mut sink = |_: Update<'_>| {};
        let call = ToolCall { id: "call_1".to_owned(), name: name.to_owned(), args };
        let round = Round::new(self, &mut session, Profile::Full, control, &mut sink);
        let (ledger, ran) = round.run_alone(&caller.id, ledger, call).await;

        let mut memory = match held {
            Some(memory) => memory,
            None => caller.memory.lock().await,
        };
        memory.ledger.absorb(ledger);
        memory.masks.absorb(std::mem::take(&mut session.masks));
        drop(memory);

        let mut outcome = ToolOutcome { result: Value::Null, failed: true, citation: None };
        for event in session.events() {
            match &event.kind {
                EventKind::Citation(citation) => outcome.citation = Some(citation.clone()),
                EventKind::ToolResult { result, .. } => {
                    outcome.result = result.clone();
                    outcome.failed = event.details.failure.is_some() || result["error"].is_string();
                }
                _ => {}
            }
        }
        if caller.is_single_use
            && name == CALCULATE_TOOL
            && let Some(result) = outcome.result.as_object_mut()
        {
            result.shift_remove("note");
        }
        if let Err(error) = ran {
            outcome.result = json!({ "error": error.to_string() });
        }
        outcome
    }
}
