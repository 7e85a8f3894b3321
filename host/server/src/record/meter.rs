//! Charges each call of a model to a user, and stops their calls when the day's money is spent.
//!
//! A call's cost is known only when it ends, so calls that run side by side could pass the budget together. A call
//! therefore waits while the user's other calls might use up much of what is left.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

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
pub(super) struct InFlight(watch::Sender<Calls>);

#[derive(Default)]
struct Calls {
    by_user: HashMap<String, u32>,
    /// The highest cost of a call so far. It is the estimate for the next.
    highest_cost: Option<f64>,
}

/// One call that is under way. It is charged when it is dropped, so a cancelled one is charged too.
struct Call<'a> {
    meter: &'a Meter,
    request: Request<'a>,
    /// `None` if it was sent, and the provider has reported nothing.
    usage: Option<Usage>,
}

impl InFlight {
    /// Counts a call as under way if it fits in `left`. One always fits if the user has no other. A second never does
    /// until some call has shown what one costs.
    fn try_start(&self, user_id: &str, left: Option<f64>) -> bool {
        let mut starts = false;
        self.0.send_if_modified(|calls| {
            let running = calls.by_user.entry(user_id.to_owned()).or_default();
            let at_stake = calls.highest_cost.map(|cost| f64::from(*running + 1) * cost);
            let fits = |left: f64| at_stake.is_some_and(|at_stake| at_stake <= left * SHARE);
            starts = *running == 0 || left.is_none_or(fits);
            *running += u32::from(starts);
            // Those who wait are woken only by the end of a call.
            false
        });
        starts
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let Meter { model, account } = self.meter;
        // A provider bills for the prompt of a call that was cut off, but reports nothing.
        let usage = self.usage.unwrap_or_else(|| Usage::new(self.request.estimate_tokens() as u64, 0, 0, 0));
        let cost = model.cost(&usage).unwrap_or_default();
        if cost > 0.0 {
            // The failure is logged, and the next run is refused if the record is still out of reach.
            account.charge(&Action::ModelCall { model: model.id().to_owned(), usage }, cost).ok();
        }
        account.ledger.in_flight.0.send_modify(|calls| {
            calls.by_user.entry(account.id.clone()).and_modify(|running| *running -= 1);
            if self.usage.is_some_and(|usage| usage.total > 0) {
                calls.highest_cost = Some(calls.highest_cost.unwrap_or_default().max(cost));
            }
        });
    }
}

impl Meter {
    /// Waits until the budget has room for another call, and counts it as under way.
    async fn start<'a>(&'a self, request: Request<'a>) -> Result<Call<'a>, ModelError> {
        let in_flight = &self.account.ledger.in_flight;
        let mut ended = in_flight.0.subscribe();
        while !in_flight.try_start(&self.account.id, self.left()?) {
            // This fails only without a sender, and `in_flight` is one.
            ended.changed().await.ok();
        }
        let mut call = Call { meter: self, request, usage: Some(Usage::default()) };
        // The call that made room for this one may have spent the rest since the budget was read.
        self.left()?;
        call.usage = None;
        Ok(call)
    }

    /// What is left of today's budget in US dollars, if there is a budget. It fails if nothing is.
    fn left(&self) -> Result<Option<f64>, ModelError> {
        let Some(budget) = self.account.ledger.budget.cost_usd else { return Ok(None) };
        let spent = self.account.spent().map_err(|error| {
            tracing::error!("cannot read the record: {error}");
            ModelError::Fatal("the server could not check your budget; its log says why".to_owned())
        })?;
        if spent.cost_usd >= budget {
            return Err(ModelError::Fatal(OverBudget::Cost(budget).to_string()));
        }
        Ok(Some(budget - spent.cost_usd))
    }
}

#[async_trait]
impl Model for Meter {
    fn id(&self) -> &str {
        self.model.id()
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let mut call = self.start(request).await?;
        let unreported = Mutex::default();
        let failed_usage = request.failed_usage.unwrap_or(&unreported);
        let replied =
            self.model.complete(Request { failed_usage: Some(failed_usage), ..request }, on_text).await;
        call.usage = match &replied {
            // Some servers report no usage at all.
            Ok(reply) => Some(reply.usage).filter(|usage| usage.total > 0),
            Err(_) => Some(*failed_usage.lock().unwrap_or_else(PoisonError::into_inner)),
        };
        replied
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.model.cost(usage)
    }

    fn context_window(&self) -> Option<usize> {
        self.model.context_window()
    }
}
