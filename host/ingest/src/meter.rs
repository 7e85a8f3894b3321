//! Counts what one document costs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use serde::Serialize;

/// The model that one document's extractor is given.
pub(crate) struct Meter {
    model: Arc<dyn Model>,
    reading: Mutex<Reading>,
}

#[derive(Default)]
struct Reading {
    usage: Usage,
    cost_usd: f64,
    has_answered: bool,
    has_failed: bool,
    /// Its name is the key to what it wrote before, so a cache can supply its work without a request.
    was_named: bool,
}

/// The model's part of the `extractor` block in an entity's manifest.
#[derive(Default, Serialize)]
pub(crate) struct Bill {
    /// `None` if the extraction owes nothing to a model.
    pub model: Option<String>,
    pub tokens_in: u64,
    pub tokens_out: u64,
    /// 0 if the price is not known.
    pub cost_usd: f64,
}

impl Meter {
    pub fn new(model: &Arc<dyn Model>) -> Arc<Self> {
        Arc::new(Self { model: Arc::clone(model), reading: Mutex::default() })
    }

    pub fn bill(&self) -> Bill {
        let Reading { usage, cost_usd, has_answered, has_failed, was_named } = *self.reading();
        Bill {
            model: (has_answered || (was_named && !has_failed)).then(|| self.model.id().to_owned()),
            tokens_in: usage.prompt.saturating_add(usage.cached),
            tokens_out: usage.completion,
            // Rounded, so that the order in which replies came does not show in the last digits.
            cost_usd: (cost_usd * 1e10).round() / 1e10,
        }
    }

    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Model for Meter {
    fn id(&self) -> &str {
        self.reading().was_named = true;
        self.model.id()
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let outcome = self.model.complete(request, on_text).await;
        let mut reading = self.reading();
        match &outcome {
            Ok(reply) => {
                reading.has_answered = true;
                reading.usage += reply.usage;
                // Request by request, since a price may depend on the size of the prompt.
                reading.cost_usd += self.model.cost(&reply.usage).unwrap_or_default();
            }
            Err(_) => reading.has_failed = true,
        }
        outcome
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.cost(usage)
    }
}
