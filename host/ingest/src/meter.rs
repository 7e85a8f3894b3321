//! Counts what one document costs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use reigner_core::model::{Message, Model, ModelError, Reply, Request, TextSink, Usage, estimate_tokens};
use serde::{Deserialize, Serialize};

use crate::budget::Budget;

/// What is set aside for a reply that has no cap of its own.
const REPLY_TOKENS: u64 = 8192;

/// The model that one document's extractor is given.
pub(crate) struct Meter {
    model: Arc<dyn Model>,
    budget: Option<Arc<Budget>>,
    reading: Mutex<Reading>,
}

#[derive(Default)]
struct Reading {
    usage: Usage,
    cost_usd: f64,
    has_answered: bool,
    has_failed: bool,
    was_refused: bool,
    prompt_was_cut: bool,
    /// The extractor asked for the model's id, which is the key to its cached replies. So the extraction may be the
    /// model's work although no request was made.
    was_named: bool,
}

/// The model's part of the `extractor` block in an entity's manifest.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Bill {
    /// `None` if the extraction owes nothing to a model.
    pub model: Option<String>,
    pub tokens_in: u64,
    pub tokens_out: u64,
    /// 0 if the price is not known.
    pub cost_usd: f64,
}

impl Meter {
    pub fn new(model: &Arc<dyn Model>, budget: Option<Arc<Budget>>) -> Arc<Self> {
        Arc::new(Self { model: Arc::clone(model), budget, reading: Mutex::default() })
    }

    pub fn bill(&self) -> Bill {
        let Reading { usage, cost_usd, has_answered, has_failed, was_named, .. } = *self.reading();
        Bill {
            model: (has_answered || (was_named && !has_failed)).then(|| self.model.id().to_owned()),
            tokens_in: usage.prompt.saturating_add(usage.cached),
            tokens_out: usage.completion,
            // Rounded, so that the order in which replies came does not show in the last digits.
            cost_usd: (cost_usd * 1e10).round() / 1e10,
        }
    }

    /// Whether the budget denied it a request.
    pub fn was_refused(&self) -> bool {
        self.reading().was_refused
    }

    /// Whether the server read only part of a prompt.
    pub fn prompt_was_cut(&self) -> bool {
        self.reading().prompt_was_cut
    }

    fn price(&self, tokens_in: u64, tokens_out: u64) -> f64 {
        self.model.cost(&Usage::new(tokens_in, tokens_out, 0, 0)).unwrap_or_default()
    }

    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn input_tokens(request: &Request<'_>) -> u64 {
    let texts = request.messages.iter().filter_map(|message| match message {
        Message::User(text) | Message::Notice(text) => Some(text.as_str()),
        _ => None,
    });
    texts.chain([request.system]).map(estimate_tokens).sum::<usize>() as u64
}

#[async_trait]
impl Model for Meter {
    fn id(&self) -> &str {
        self.reading().was_named = true;
        self.model.id()
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let failed_usage = Mutex::default();
        let request = Request { failed_usage: Some(&failed_usage), ..request };
        let outcome = match &self.budget {
            None => self.model.complete(request, on_text).await,
            Some(budget) => {
                let tokens = input_tokens(&request);
                let most = self.price(tokens, request.max_output_tokens.unwrap_or(REPLY_TOKENS));
                let Some(mut reservation) = budget.reserve(self.price(tokens, 0), most).await else {
                    self.reading().was_refused = true;
                    return Err(ModelError::Fatal("the budget of --max-cost is spent".to_owned()));
                };
                let outcome = self.model.complete(request, on_text).await;
                // A server that reports no usage must not make the budget endless.
                reservation.cost = outcome.as_ref().ok().and_then(|reply| match reply.usage.total {
                    0 => Some(most),
                    _ => self.model.cost(&reply.usage),
                });
                outcome
            }
        };
        let mut reading = self.reading();
        let usage = match &outcome {
            Ok(reply) => {
                reading.has_answered = true;
                reading.prompt_was_cut |= reply.prompt_was_cut;
                reply.usage
            }
            Err(_) => {
                reading.has_failed = true;
                failed_usage.into_inner().unwrap_or_else(PoisonError::into_inner)
            }
        };
        reading.usage += usage;
        // Request by request, since a price may depend on the size of the prompt.
        reading.cost_usd += self.model.cost(&usage).unwrap_or_default();
        outcome
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.cost(usage)
    }
}
