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

use crate::Project;

impl Project {
    pub(crate) async fn agent(&self) -> Result<Agent, ConfigError> {
        let config = &self.config;
        self.refuse_unsupported()?;
        let library = self.library(self.schema()?);
        let (mut tools, mut evidence) = (Vec::new(), Vec::<Arc<dyn Evidence>>::new());
        if config.tools.artifacts.is_some() {
            tools.extend(library.artifact_tools());
        }
        if config.tools.search.is_some() {
            tools.extend(library.search_tools());
        }
        if !tools.is_empty() {
            evidence.push(Arc::new(library));
        }
        Agent::new(Parts {
            role: self.role()?,
            model: self.connect(&config.model)?,
            oracle: config.oracle.as_ref().map(|oracle| self.connect(oracle)).transpose()?,
            tools,
            hooks: Vec::new(),
            evidence,
            settings: config.settings.clone(),
            provenance: Object::new(),
        })
    }

    pub(crate) fn connect(&self, model: &ModelSpec) -> Result<Arc<dyn Model>, ConfigError> {
        let timeout = Duration::from_secs(self.config.settings.timeout_seconds);
        reigner_models::connect(
            model,
            &self.env,
            &reigner_models::Options { timeout, project_root: self.root.clone() },
        )
    }

    fn role(&self) -> Result<String, ConfigError> {
        let path = self.path(&self.config.role.file);
        match read_text(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                tracing::warn!("{} does not exist, so the agent has no role", path.display());
                Ok(String::new())
            }
            other => other.map_err(|error| ConfigError::in_file(&path, error)),
        }
    }

    /// Running without a hook or tool that the project asked for would be worse than not running.
    fn refuse_unsupported(&self) -> Result<(), ConfigError> {
        let config = &self.config;
        let asked = [
            ("tools.custom", !config.tools.custom.is_empty()),
            ("role.skills", !config.role.skills.is_empty()),
            ("plugins", !config.plugins.is_empty()),
            ("tools.fs", config.tools.fs.is_some()),
        ];
        match asked.into_iter().find(|(_, used)| *used) {
            Some((key, _)) => {
                Err(ConfigError::new(format!("this version cannot run `{key}`; remove it from reigner.yaml")))
            }
            None => Ok(()),
        }
    }
}
