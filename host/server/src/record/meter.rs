//! Charges each call of a model to a user, and stops their calls when the day's money is spent.
//!
//! A call's cost is known only when it ends, so calls that run side by side could pass the budget together. A call
//! therefore waits while the user's other calls might use up much of what is left.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use tokio::sync::watch;

use super::{Account, Action, OverBudget};

/// The part of a user's remaining budget that one server may have at stake at once. Servers know nothing of each
/// other's calls until they end, and this leaves room for four of them.
const SHARE: f64 = 0.25;

pub(super) struct Meter {
    pub model: Arc<dyn Model>,
    pub account: Account,
}

/// The calls that are under way on this server.
#[derive(Default)]
pub(super) struct Traffic(watch::Sender<Calls>);

#[derive(Default)]
struct Calls {
    by_user: HashMap<String, u32>,
    /// The highest cost of a call so far. It is the estimate for the next.
    dearest: Option<f64>,
}

/// One call that is under way, until it is dropped.
struct Call<'a> {
    account: &'a Account,
}

impl Traffic {
    /// A user's only call always starts. Until a call's cost is known, no second one does.
    fn try_start(&self, user_id: &str, left: f64) -> bool {
        let mut starts = false;
        self.0.send_if_modified(|calls| {
            let running = calls.by_user.entry(user_id.to_owned()).or_default();
            let at_stake = calls.dearest.map(|dearest| f64::from(*running + 1) * dearest);
            starts = *running == 0 || at_stake.is_some_and(|at_stake| at_stake <= left * SHARE);
            *running += u32::from(starts);
            // Those who wait are woken only by the end of a call.
            false
        });
        starts
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.account.ledger.traffic.0.send_modify(|calls| {
            calls.by_user.entry(self.account.id.clone()).and_modify(|running| *running -= 1);
        });
    }
}

impl Meter {
    /// Waits until there is room for another call within `budget`.
    async fn start(&self, budget: f64) -> Result<Call<'_>, ModelError> {
        let account = &self.account;
        let traffic = &account.ledger.traffic;
        let mut ended = traffic.0.subscribe();
        loop {
            let spent = account.spent().map_err(|error| {
                tracing::error!("cannot read the record: {error}");
                ModelError::Fatal("the server could not check your budget; its log says why".to_owned())
            })?;
            if spent.cost_usd >= budget {
                return Err(ModelError::Fatal(OverBudget::Cost(budget).to_string()));
            }
            if traffic.try_start(&account.id, budget - spent.cost_usd) {
                return Ok(Call { account });
            }
            // This fails only without a sender, and `traffic` is one.
            ended.changed().await.ok();
        }
    }
}

#[async_trait]
impl Model for Meter {
    fn id(&self) -> &str {
        self.model.id()
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let _call = match self.account.ledger.budget.cost_usd {
            Some(budget) => Some(self.start(budget).await?),
            None => None,
        };
        self.model.complete(request, on_text).await
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.cost(usage)
    }

    fn context_window(&self) -> Option<usize> {
        self.model.context_window()
    }
}
