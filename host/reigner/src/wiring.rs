//! Turns a project's config into the parts of an agent.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use reigner_agent::{Agent, Parts};
use reigner_core::Object;
use reigner_core::config::{ConfigError, ModelSpec};
use reigner_core::evidence::Evidence;
use reigner_core::files::read_text;
use reigner_core::model::Model;
use reigner_core::skill::SkillSpec;
use reigner_core::tool::Tool;
use reigner_offline::Offline;
use reigner_repos::Repos;
use reigner_sandbox::{Sandbox, Services};
use serde_json::{Value, json};

use crate::{Error, Project};

/// Tools that read something, and that same thing as the checker reads it.
type Sources = (Vec<Arc<dyn Tool>>, Vec<Arc<dyn Evidence>>);

impl Project {
    pub(crate) async fn agent(
        &self,
        model: Arc<dyn Model>,
        oracle: Option<Arc<dyn Model>>,
    ) -> Result<(Agent, Vec<SkillSpec>), Error> {
        let config = &self.config;
        let (fs_tools, mut evidence) = self.fs_parts()?;
        let (library_tools, library_evidence) = self.library_parts()?;
        // The roots come first: they answer only to a file's path, and the library to looser names too.
        evidence.extend(library_evidence);
        let library = Some(library_tools.clone());
        let services = Services { model: Some(model.clone()), library, ..self.services()? };
        let sandbox = self.sandbox_for(&self.agent_components(), services).await?;

        let skills = self.skills(&sandbox).await?.map(Arc::new);
        let mut tools: Vec<Arc<dyn Tool>> = skills.iter().map(|skills| skills.clone() as _).collect();
        tools.extend(library_tools);
        tools.extend(fs_tools);
        for entry in &config.tools.custom {
            tools.extend(sandbox.tools(entry).await?);
        }
        let mut hooks = Vec::new();
        for entry in &config.plugins {
            hooks.push(sandbox.hook(entry).await?);
        }
        let mut role = self.role()?;
        if let Some(skills) = &skills {
            role = format!("{}\n\n{}", role.trim_end(), skills.menu());
        }

        let settings = config.settings.clone();
        let provenance = self.provenance(&sandbox)?;
        let agent = Agent::new(Parts { model, oracle, role, tools, hooks, evidence, settings, provenance })?;
        skills.iter().try_for_each(|skills| skills.check_tools(agent.tools()))?;
        let library = self.library(self.schema()?);
        // A repository has no revision, and its owner may edit it between two questions.
        let has_repos = config.tools.fs.is_some();
        let agent = agent.with_revision(move |round| {
            library
                .revision()
                .map(|revision| if has_repos { format!("{revision} {round}") } else { revision })
        });
        Ok((agent, skills.iter().flat_map(|skills| skills.specs()).cloned().collect()))
    }

    fn library_parts(&self) -> Result<Sources, ConfigError> {
        let wired = &self.config.tools;
        let library = self.library(self.schema()?);
        let mut tools = Vec::new();
        if wired.artifacts.is_some() {
            tools.extend(library.artifact_tools());
        }
        if wired.search.is_some() {
            tools.extend(library.search_tools());
        }
        let evidence = (!tools.is_empty()).then(|| Arc::new(library) as _);
        Ok((tools, evidence.into_iter().collect()))
    }

    /// Everything that a saved citation may name, in the order that an agent tries it.
    pub(crate) fn evidence(&self) -> Result<Vec<Arc<dyn Evidence>>, ConfigError> {
        let (_, mut evidence) = self.fs_parts()?;
        evidence.push(Arc::new(self.library(self.schema()?)));
        Ok(evidence)
    }

    fn fs_parts(&self) -> Result<Sources, ConfigError> {
        let Some(fs) = &self.config.tools.fs else { return Ok(Sources::default()) };
        let mut protected = self.protected()?;
        // Wherever they are kept, sessions hold a model's words, which must not come back as a source.
        protected.hide(self.path(&self.config.sessions.store_path), "the sessions");
        let repos = Arc::new(Repos::open(fs, &self.root, protected, &self.artifacts_path())?);
        Ok((repos.tools(), vec![repos]))
    }

    /// Which code a session ran under.
    fn provenance(&self, sandbox: &Sandbox) -> Result<Object, ConfigError> {
        let plugins = self.agent_components().into_iter().map(|(export, entry)| {
            let found = sandbox.inspect(&entry, Some(export))?;
            Ok(json!({ "name": found.name, "reference": found.reference, "digest": found.digest }))
        });
        Ok(Object::from_iter([("plugins".to_owned(), plugins.collect::<Result<Value, ConfigError>>()?)]))
    }

    pub(crate) fn connect(&self, model: &ModelSpec) -> Result<Arc<dyn Model>, ConfigError> {
        if model.is_offline() {
            return Ok(Arc::new(Offline { has_repos: self.config.tools.fs.is_some() }));
        }
        let timeout = Duration::from_secs(self.config.settings.timeout_seconds);
        reigner_models::connect(
            model,
            &self.env,
            &reigner_models::Options { timeout, project_root: self.root.clone() },
        )
    }

    pub(crate) fn role(&self) -> Result<String, ConfigError> {
        let path = self.path(&self.config.role.file);
        match read_text(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                tracing::warn!("{} does not exist, so the agent has no role", path.display());
                Ok(String::new())
            }
            other => other.map_err(|error| ConfigError::in_file(&path, error)),
        }
    }
}
