//! Counts what a grid's model spends, and holds that to the budget.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};

use crate::{Error, lock};

/// Why a request was refused.
pub const SPENT: &str = "the grid's budget is spent";

pub struct Meter {
    model: Arc<dyn Model>,
    /// In US dollars.
    budget: Option<f64>,
    spent: Arc<Mutex<(Usage, f64)>>,
}

impl Meter {
    pub fn new(model: Arc<dyn Model>, budget: Option<f64>) -> Result<Self, Error> {
        if budget.is_some_and(|budget| !(budget.is_finite() && budget >= 0.0)) {
            return Err(Error::Usage("--max-cost must be a number of US dollars, from 0".to_owned()));
        }
        let price = model.cost(&Usage::new(1000, 1000, 0, 0));
        if budget.is_some() && price.is_none() {
            return Err(Error::Usage(format!(
                "--max-cost needs the price of `{}`, which is not known. Add it to models.yaml",
                model.id()
            )));
        }
        // No budget stops a model that is free.
        Ok(Self { model, budget: budget.filter(|_| price != Some(0.0)), spent: Arc::default() })
    }

    /// Another model that spends from the same budget.
    pub fn sharing(&self, model: Arc<dyn Model>) -> Self {
        Self { model, budget: self.budget, spent: self.spent.clone() }
    }

    /// The tokens so far, and their cost if the model has a price.
    pub fn spent(&self) -> (Usage, Option<f64>) {
        let (usage, cost) = *lock(&self.spent);
        (usage, self.model.cost(&usage).map(|_| cost))
    }

    /// Whether another cell may start beside those that are `running`. One that is stopped half-way is paid for in vain,
    /// so all must fit at the cost of the `dearest` so far. Until that is known, they go one at a time.
    pub fn has_room(&self, running: usize, dearest: Option<f64>) -> bool {
        let Some(left) = self.left() else { return true };
        left > 0.0 && dearest.map_or(running == 0, |dearest| (running + 1) as f64 * dearest <= left)
    }

    fn left(&self) -> Option<f64> {
        self.budget.map(|budget| budget - lock(&self.spent).1)
    }
}

#[async_trait]
impl Model for Meter {
    fn id(&self) -> &str {
        self.model.id()
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        if self.left().is_some_and(|left| left <= 0.0) {
            return Err(ModelError::Fatal(SPENT.to_owned()));
        }
        let replied = self.model.complete(request, on_text).await;
        let failed = || request.failed_usage.and_then(|usage| usage.lock().ok().map(|usage| *usage));
        let usage = replied.as_ref().ok().map(|reply| reply.usage).or_else(failed).unwrap_or_default();
        let mut spent = lock(&self.spent);
        spent.0 += usage;
        spent.1 += self.model.cost(&usage).unwrap_or_default();
        replied
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.cost(usage)
    }

    fn context_window(&self) -> Option<usize> {
        self.model.context_window()
    }
}
