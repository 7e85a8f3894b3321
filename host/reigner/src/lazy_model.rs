//! A model that is connected when it is first called, for commands that will probably call none.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use reigner_core::config::{ConfigError, ModelSpec};
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};

use crate::Project;

struct LazyModel<F> {
    id: String,
    /// Knows the price, if the model itself cannot be connected.
    priced_as: Box<dyn Fn() -> Option<Arc<dyn Model>> + Send + Sync>,
    model: LazyLock<Result<Arc<dyn Model>, ConfigError>, F>,
}

impl Project {
    /// As [`Self::connect`], but a missing key fails the first call instead.
    pub(crate) fn connect_lazily(&self, spec: &ModelSpec) -> Arc<dyn Model> {
        let project = self.clone();
        let id = spec.to_string();
        let spec = spec.clone();
        let priced_as = Box::new({
            let project = project.clone();
            let spec = spec.clone();
            move || project.price_list(&spec)
        });
        Arc::new(LazyModel { id, priced_as, model: LazyLock::new(move || project.connect(&spec)) })
    }
}

#[async_trait]
impl<F: FnOnce() -> Result<Arc<dyn Model>, ConfigError> + Send> Model for LazyModel<F> {
    fn id(&self) -> &str {
        &self.id
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let model = self.model.as_ref().map_err(|error| ModelError::Fatal(error.to_string()))?;
        model.complete(request, on_text).await
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.as_ref().ok().cloned().or_else(&self.priced_as)?.cost(usage)
    }

    fn context_window(&self) -> Option<usize> {
        self.model.as_ref().ok()?.context_window()
    }
}
