//! A project's agent.

use std::path::Path;
use std::sync::Arc;

use reigner_agent::{Agent, SavedSession, SessionStore};
use reigner_core::model::Model;
use reigner_core::skill::SkillSpec;
use reigner_core::tool::ToolSpec;
use reigner_knowledge::{AgentName, Scope, Stage};
use serde_json::Value;

use crate::knowledge::Learning;
use crate::wiring::{Wiring, recorded_scope, usage};
use crate::{Error, Project, Session};

/// A project's agent, wired to its model and tools. It is cheap to clone, and runs any number of sessions at once.
#[derive(Clone)]
pub struct Harness {
    pub(crate) wiring: Arc<Wiring>,
    pub(crate) agent: Arc<Agent>,
    pub(crate) skills: Arc<[SkillSpec]>,
    pub(crate) learning: Learning,
    pub(crate) store: SessionStore,
    auto_save: bool,
}

impl Harness {
    /// Wires the project that a `reigner.yaml` describes.
    pub async fn from_config(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(&Project::open(path)?).await
    }

    /// Wires `project`. This fails if its model needs a key that is not set, but calls no model.
    pub async fn new(project: &Project) -> Result<Self, Error> {
        let oracle = project.config.oracle.as_ref().map(|oracle| project.connect(oracle)).transpose()?;
        project.reviewer().map(|reviewer| project.connect(&reviewer)).transpose()?;
        Self::with_models(project, project.connect(&project.config.model)?, oracle).await
    }

    /// Wires `project` for running its tools by hand. A missing key is an error only if a plugin calls the model.
    pub async fn for_tools(project: &Project) -> Result<Self, Error> {
        let oracle = project.config.oracle.as_ref().map(|oracle| project.connect_lazily(oracle));
        Self::with_models(project, project.connect_lazily(&project.config.model), oracle).await
    }

    async fn with_models(
        project: &Project,
        model: Arc<dyn Model>,
        oracle: Option<Arc<dyn Model>>,
    ) -> Result<Self, Error> {
        let knowledge = project.active_knowledge()?;
        let has_oracle = oracle.is_some();
        let learning = Learning { knowledge, scope: Scope::All, agent: None, stage: None, has_oracle };
        let wiring = Wiring::new(project, model, oracle).await?;
        let (agent, skills) = wiring.agent(&[]).await?;
        Ok(Self {
            wiring: Arc::new(wiring),
            agent: Arc::new(agent),
            skills: skills.into(),
            learning,
            store: project.sessions(),
            auto_save: project.config.sessions.auto_save,
        })
    }

    /// This agent for only the documents whose paths below the source folder match `globs`. Its tools, its plugins and
    /// its sessions know of no other, and a session's own scope can only narrow this. It fails if no document matches.
    pub async fn within(&self, globs: &[String]) -> Result<Self, Error> {
        if globs.is_empty() {
            return Ok(self.clone());
        }
        let mut wiring = Wiring::clone(&self.wiring);
        wiring.library = wiring.library.matching(globs).map_err(usage)?;
        self.rewired(wiring).await
    }

    pub(crate) async fn rewired(&self, wiring: Wiring) -> Result<Self, Error> {
        let (agent, _) = wiring.agent(&[]).await?;
        Ok(Self { wiring: Arc::new(wiring), agent: Arc::new(agent), ..self.clone() })
    }

    /// Records its runs in the project's knowledge as part of `stage`, under the name `agent` if one is given, and learns
    /// from them. Without this, a harness is told what the project knows and adds nothing to it.
    #[must_use]
    pub fn recording(self, stage: Stage, agent: Option<AgentName>) -> Self {
        Self { learning: Learning { stage: Some(stage), agent, ..self.learning }, ..self }
    }

    /// Starts a conversation. Unless `sessions.auto_save` is off, it is saved as it goes.
    pub fn session(&self) -> Result<Session, Error> {
        let log = if self.auto_save { self.store.create()? } else { reigner_agent::Session::unsaved() };
        Ok(Session::new(self.clone(), log))
    }

    /// Continues the saved session with this id, or the only one whose id starts with it.
    pub fn resume(&self, id: &str) -> Result<Session, Error> {
        Ok(Session::new(self.clone(), self.store.open(id)?))
    }

    /// Prepares a replay of round `at_turn` of a saved session, which may be running. Returns a new session with
    /// the earlier rounds and that round's profile and scope, and the question to ask in it.
    pub fn rewind(&self, id: &str, at_turn: Option<u32>) -> Result<(Session, String), Error> {
        self.rewind_saved(&self.store.read(id)?, at_turn)
    }

    pub(crate) fn rewind_saved(
        &self,
        saved: &SavedSession,
        at_turn: Option<u32>,
    ) -> Result<(Session, String), Error> {
        let rewound = saved.rewind(at_turn)?;
        // The child's events stop just before the question, which is the event that records a new scope.
        let scope = recorded_scope(&saved.events()[..=rewound.child.events().len()]).unwrap_or_default();
        let child = Session::new(self.clone(), rewound.child).with_profile(rewound.profile);
        Ok((child.with_scope(scope), rewound.question))
    }

    /// Runs one tool as the agent would. A failure is a JSON object with an `error` key.
    pub async fn call_tool(&self, name: &str, args: Value) -> Result<Value, Value> {
        self.agent.call_tool(name, args).await
    }

    /// The tools that the agent is offered, in the order that it sees them.
    pub fn tools(&self) -> &[ToolSpec] {
        self.agent.tools()
    }

    /// The tools that change nothing, with the citation check.
    pub fn external_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.agent.external_tools()
    }

    /// The skills on the agent's menu.
    pub fn skills(&self) -> &[SkillSpec] {
        &self.skills
    }
}
