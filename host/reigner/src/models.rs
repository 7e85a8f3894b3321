//! Connects the models that a project names, and stands in for those that are not connected.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use reigner_core::config::{Config, ConfigError, ModelSpec, Provider};
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use reigner_models::Options;
use reigner_offline::Offline;

use crate::Project;

impl Project {
    /// The model in `settings.review`. `offline` has none, since its answers are quotes and it must work with no key.
    pub(crate) fn reviewer(&self) -> Option<ModelSpec> {
        let reviewer = self.config.settings.review.clone().filter(|_| !self.config.model.is_offline());
        reviewer.map(|spec| spec.over(&self.config.model))
    }

    /// One of the agent's models whose price is not known, so that no budget of cost could bind it.
    pub fn unpriced_model(&self) -> Option<String> {
        let specs = [Some(self.config.model.clone()), self.config.oracle.clone(), self.reviewer()];
        let mut models = specs.iter().flatten().map(|spec| self.connect_lazily(spec));
        models.find(|model| model.cost(&Usage::new(1, 1, 0, 0)).is_none()).map(|model| model.id().to_owned())
    }

    pub(crate) fn connect(&self, model: &ModelSpec) -> Result<Arc<dyn Model>, ConfigError> {
        if model.is_offline() {
            return Ok(Arc::new(Offline { has_repos: self.config.tools.fs.is_some() }));
        }
        reigner_models::connect(model, &self.env, &options(&self.config, &self.root))
    }

    /// As [`Self::connect`], for commands that will probably call no model. A missing key fails the first call instead.
    pub(crate) fn connect_lazily(&self, spec: &ModelSpec) -> Arc<dyn Model> {
        Arc::new(LazyModel {
            id: spec.to_string(),
            project: self.clone(),
            spec: spec.clone(),
            model: OnceLock::new(),
        })
    }

    /// A model that knows the price of `spec` and needs no key. Prices go by a model's name, so it is a local model of
    /// that name. It must never be called.
    pub(crate) fn price_list(&self, spec: &ModelSpec) -> Option<Arc<dyn Model>> {
        let mut local = ModelSpec::new(Provider::OpenAiCompatible, &spec.name);
        local.base_url = "http://localhost".parse().ok();
        self.connect(&local).ok()
    }
}

/// For the models of the project in the folder `root`.
pub(crate) fn options(config: &Config, root: &Path) -> Options {
    Options { timeout: Duration::from_secs(config.settings.timeout_seconds), project_root: root.to_owned() }
}

pub(crate) fn is_priced(model: &dyn Model) -> bool {
    model.cost(&Usage::default()).is_some()
}

/// Stands for a model that cannot be reached, such as one with no key, in case an extractor does call it.
pub(crate) struct MissingModel {
    pub id: String,
    pub cause: String,
    pub priced_as: Option<Arc<dyn Model>>,
}

#[async_trait]
impl Model for MissingModel {
    fn id(&self) -> &str {
        &self.id
    }

    async fn complete(&self, _: Request<'_>, _: TextSink<'_>) -> Result<Reply, ModelError> {
        Err(ModelError::Fatal(self.cause.clone()))
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.priced_as.as_ref()?.cost(usage)
    }
}

/// A model that is connected when it is first used.
struct LazyModel {
    id: String,
    project: Project,
    spec: ModelSpec,
    model: OnceLock<Result<Arc<dyn Model>, ConfigError>>,
}

impl LazyModel {
    fn connected(&self) -> Result<&Arc<dyn Model>, &ConfigError> {
        self.model.get_or_init(|| self.project.connect(&self.spec)).as_ref()
    }
}

#[async_trait]
impl Model for LazyModel {
    fn id(&self) -> &str {
        &self.id
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let model = self.connected().map_err(|error| ModelError::Fatal(error.to_string()))?;
        model.complete(request, on_text).await
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.connected().ok().cloned().or_else(|| self.project.price_list(&self.spec))?.cost(usage)
    }

    fn context_window(&self) -> Option<usize> {
        self.connected().ok()?.context_window()
    }
}
