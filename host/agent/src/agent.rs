//! An agent: a model, a role, tools and hooks, put together once and shared by any number of runs.

use std::sync::Arc;

use reigner_core::Object;
use reigner_core::config::{ConfigError, Settings};
use reigner_core::event::{AnswerMetadata, Event, Setup};
use reigner_core::evidence::Evidence;
use reigner_core::hook::Hook;
use reigner_core::model::Model;
use reigner_core::tool::{Profile, Tool, ToolSpec};

use crate::hooks::Hooks;
use crate::round::Round;
use crate::sources::Sources;
use crate::toolbox::{LoopTool, Toolbox};
use crate::{Control, Session, SessionError, prompts};

/// The state of what the tools read, given the round's number. Cached results are dropped whenever it differs from
/// last time, or is `None`.
pub type Revision = Box<dyn Fn(u32) -> Option<String> + Send + Sync>;

/// What an [`Agent`] is made of.
pub struct Parts {
    pub model: Arc<dyn Model>,
    pub oracle: Option<Arc<dyn Model>>,
    /// Reads each claim that has no figure beside its quote.
    pub reviewer: Option<Arc<dyn Model>>,
    pub role: String,
    pub tools: Vec<Arc<dyn Tool>>,
    /// Called in this order.
    pub hooks: Vec<Arc<dyn Hook>>,
    pub evidence: Vec<Arc<dyn Evidence>>,
    pub settings: Settings,
    pub revision: Revision,
    /// Recorded in each session: plugin digests and the like.
    pub provenance: Object,
}

/// What a run reports as it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Update<'a> {
    /// Already saved.
    Event(&'a Event),
    /// The model's text as it arrives, only when no check or hook could withdraw it.
    Text(&'a str),
}

/// How a round ended. There will never be a fourth way.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// With an answer, which may have figures that nothing backs: see `metadata.unsupported`.
    Answer {
        /// Markdown, with `[n]` for each citation.
        text: String,
        /// Its sources, what the check found, and what it cost.
        metadata: AnswerMetadata,
    },
    /// With a question back. The reply is the session's next question.
    Clarification {
        /// What the agent asks.
        question: String,
        /// Replies that it suggests.
        candidates: Vec<String>,
    },
    /// With neither, as when the model fails or the run is cancelled. The session can go on.
    Error {
        /// The cause.
        message: String,
    },
}

/// Answers questions. It keeps nothing from one run to the next, so runs may be concurrent.
pub struct Agent {
    pub(crate) model: Arc<dyn Model>,
    pub(crate) oracle: Option<Arc<dyn Model>>,
    pub(crate) reviewer: Option<Arc<dyn Model>>,
    pub(crate) system: String,
    pub(crate) toolbox: Toolbox,
    pub(crate) hooks: Hooks,
    pub(crate) sources: Sources,
    pub(crate) settings: Settings,
    pub(crate) revision: Revision,
    role: String,
    pub(crate) provenance: Object,
}

impl Agent {
    /// Fails if two tools have one name.
    pub fn new(parts: Parts) -> Result<Self, ConfigError> {
        let Parts { model, oracle, reviewer, role, tools, hooks, evidence, settings, revision, provenance } =
            parts;
        let offered =
            LoopTool::ALL.into_iter().filter(|tool| *tool != LoopTool::Escalate || oracle.is_some());
        Ok(Self {
            toolbox: Toolbox::new(offered, tools)?,
            system: prompts::system(&role),
            hooks: Hooks::new(hooks),
            revision,
            model,
            oracle,
            reviewer,
            sources: Sources(evidence),
            settings,
            role,
            provenance,
        })
    }

    /// The documents that citations may name.
    pub fn evidence(&self) -> &dyn Evidence {
        &self.sources
    }

    /// Every tool, in the order that the model sees them.
    pub fn tools(&self) -> &[ToolSpec] {
        self.toolbox.specs()
    }

    /// Whether the loop itself handles the tool of this name.
    pub fn is_pseudo(name: &str) -> bool {
        LoopTool::named(name).is_some()
    }

    /// Asks one question. Only a failure to save the session is an `Err`.
    ///
    /// Dropping the future is safe: the session's next run closes the unfinished round.
    pub async fn run(
        &self,
        session: &mut Session,
        question: &str,
        profile: Profile,
        control: &Control,
        sink: &mut (dyn FnMut(Update<'_>) + Send),
    ) -> Result<Outcome, SessionError> {
        session.regain_lock()?;
        session.close_unfinished_round()?;
        let setup = Setup {
            role: self.role.clone(),
            model: self.model.id().to_owned(),
            oracle: self.oracle.as_ref().map(|oracle| oracle.id().to_owned()),
            profile,
            provenance: self.provenance.clone(),
            knowledge: session.briefing.clone(),
        };
        Round::new(self, session, profile, control, sink).ask(question, setup).await
    }
}
