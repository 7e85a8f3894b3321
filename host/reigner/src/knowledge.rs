//! Wires a project's knowledge to its sessions and its ingests.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::config::{self, ConfigError};
use reigner_core::env::{Env, home_dir};
use reigner_core::event::{Briefing, Setup};
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use reigner_knowledge::{AgentName, Knowledge, Run, Scope, Stage};

use crate::{Error, Project};

/// How a harness's sessions use the project's knowledge.
#[derive(Clone)]
pub(crate) struct Learning {
    /// `None` if it is turned off.
    pub knowledge: Option<Arc<Knowledge>>,
    pub scope: Scope,
    /// `None` keeps a continued session's name, and is otherwise `chat`.
    pub agent: Option<AgentName>,
    /// What runs are recorded as. `None` if they teach nothing.
    pub stage: Option<Stage>,
    pub has_oracle: bool,
}

impl Learning {
    /// The knowledge to add to the prompt. A continued session keeps its `earlier` text, so its prompt is stable.
    pub fn brief(&self, earlier: Option<&Setup>) -> Option<Briefing> {
        let knowledge = self.knowledge.as_ref()?;
        let told = earlier.map(|setup| setup.knowledge.clone());
        let name = told.as_ref().map(|told| Self::name_in(told.as_ref()));
        let agent = self.agent.clone().or(name.clone()).unwrap_or_else(AgentName::chat);
        if name.as_ref() == Some(&agent) {
            return told?;
        }
        let mut briefing = knowledge.brief(&agent, self.scope);
        if self.has_oracle {
            briefing.oracle_text = knowledge.brief(&AgentName::oracle(), self.scope).text;
        }
        let is_blank =
            briefing.text.is_empty() && briefing.oracle_text.is_empty() && agent == AgentName::chat();
        (!is_blank).then_some(briefing)
    }

    pub fn name_in(briefing: Option<&Briefing>) -> AgentName {
        briefing.and_then(|briefing| briefing.agent.parse().ok()).unwrap_or_else(AgentName::chat)
    }
}

/// Records `run` off the async threads, since a database may be locked.
pub(crate) async fn record(knowledge: Arc<Knowledge>, run: Run) {
    if let Err(error) = tokio::task::spawn_blocking(move || knowledge.record(&run)).await {
        tracing::warn!("the run was not recorded: {error}");
    }
}

impl Project {
    /// `None` if it is turned off.
    pub(crate) fn active_knowledge(&self) -> Result<Option<Arc<Knowledge>>, Error> {
        let knowledge = self.knowledge()?;
        if !knowledge.config.enabled {
            tracing::debug!(target: "knowledge", "it is turned off, so nothing is injected or recorded");
        }
        Ok(knowledge.config.enabled.then(|| Arc::new(knowledge)))
    }
}

pub(crate) fn assemble(
    root: Option<&Path>,
    mut config: config::Knowledge,
    env: &Env,
) -> Result<Knowledge, ConfigError> {
    match env.get("REIGNER_KNOWLEDGE").map(|value| value.trim().to_lowercase()).as_deref() {
        Some("false" | "0" | "no" | "off") => config.enabled = false,
        None | Some("true" | "1" | "yes" | "on") => {}
        Some(other) => {
            return Err(ConfigError::new(format!("REIGNER_KNOWLEDGE is `{other}`. Set it to true or false")));
        }
    }
    Ok(Knowledge { root: root.map(Path::to_owned), home: home_dir()?, config })
}

impl From<reigner_knowledge::Error> for Error {
    fn from(error: reigner_knowledge::Error) -> Self {
        match error {
            reigner_knowledge::Error::Usage(message) => Self::Usage(message),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// An extractor's model, told the project's knowledge. That is no part of a document's fingerprint, or each new
/// lesson would pay for the corpus again.
pub(crate) struct Briefed {
    pub model: Arc<dyn Model>,
    pub briefing: String,
}

#[async_trait]
impl Model for Briefed {
    fn id(&self) -> &str {
        self.model.id()
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let system = format!("{}\n\n{}", request.system, self.briefing);
        self.model.complete(Request { system: system.trim_start(), ..request }, on_text).await
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.cost(usage)
    }
}
