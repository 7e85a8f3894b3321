//! Writes what users do to the record, and holds each of them to the daily budget.

mod action;
mod meter;

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use chrono::{SubsecRound, Utc};
use reigner::{Error, Project};
use reigner_core::config::DailyBudget;
use reigner_core::model::Model;
use reigner_core::team::{RECORD_VERSION, Record, RecordEntry, Spent, User};

pub(crate) use self::action::Action;
use self::meter::{Meter, Traffic};

/// The record and the budget, which all of a server's users share.
pub(crate) struct Ledger {
    record: Arc<dyn Record>,
    budget: DailyBudget,
    traffic: Traffic,
}

/// One user's part of the [`Ledger`].
#[derive(Clone)]
pub(crate) struct Account {
    ledger: Arc<Ledger>,
    id: String,
    name: String,
}

/// Why a run may not start.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotAdmitted {
    #[error(transparent)]
    OverBudget(#[from] OverBudget),
    /// The cause may name the server's files, so it is for the log.
    #[error("the server could not write to its record; its log says why")]
    Unrecorded(#[from] io::Error),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum OverBudget {
    #[error(
        "your daily budget has {left} of its {most} runs left, and this needs {needed}. It starts again at 00:00 UTC"
    )]
    Runs { most: u64, left: u64, needed: u64 },
    #[error("your daily budget of ${0} is spent. It starts again at 00:00 UTC")]
    Cost(f64),
}

impl Ledger {
    /// Refuses a budget of cost that could not be kept.
    pub fn of(project: &Project) -> Result<Arc<Self>, Error> {
        let budget = project.config().server.daily_budget;
        if budget.cost_usd.is_some_and(|most| !(most.is_finite() && most > 0.0)) {
            return Err(Error::Usage("`server.daily_budget.cost_usd` must be a number above 0".to_owned()));
        }
        if let Some(model) = budget.cost_usd.and_then(|_| project.unpriced_model()) {
            return Err(Error::Usage(format!(
                "`server.daily_budget.cost_usd` needs the price of `{model}`, which is not known. Add it to models.yaml"
            )));
        }
        Ok(Arc::new(Self { record: project.record(), budget, traffic: Traffic::default() }))
    }

    pub fn has_budget(&self) -> bool {
        self.budget.runs.is_some() || self.budget.cost_usd.is_some()
    }

    pub fn account(self: &Arc<Self>, user: &User) -> Account {
        Account { ledger: self.clone(), id: user.id.clone(), name: user.name.clone() }
    }

    /// Why `needed` more runs do not fit after `spent`, if they do not.
    fn refusal(&self, spent: Spent, needed: u64) -> Option<OverBudget> {
        let runs = self.budget.runs.and_then(|most| {
            let left = most.saturating_sub(spent.runs);
            (needed > left).then_some(OverBudget::Runs { most, left, needed })
        });
        let cost = self.budget.cost_usd.filter(|most| needed > 0 && spent.cost_usd >= *most);
        runs.or(cost.map(OverBudget::Cost))
    }
}

impl Account {
    /// Records `action` if its runs fit today's budget. No other server can admit a run in between.
    pub fn admit(&self, action: &Action) -> Result<(), NotAdmitted> {
        let refusal = Cell::new(None);
        let fits = |spent| {
            refusal.set(self.ledger.refusal(spent, action.runs()));
            refusal.get().is_none()
        };
        self.ledger.record.append_if(&self.entry(action)?, &fits).inspect_err(log_failure)?;
        refusal.get().map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    pub fn record(&self, action: &Action) -> io::Result<()> {
        self.charge(action, 0.0)
    }

    /// Today's sums.
    pub fn spent(&self) -> io::Result<Spent> {
        self.ledger.record.spent(&self.id, Utc::now().date_naive())
    }

    pub fn meter(&self, model: Arc<dyn Model>) -> Arc<dyn Model> {
        Arc::new(Meter { model, account: self.clone() })
    }

    fn charge(&self, action: &Action, cost_usd: f64) -> io::Result<()> {
        self.ledger.record.append(&RecordEntry { cost_usd, ..self.entry(action)? }).inspect_err(log_failure)
    }

    fn entry(&self, action: &Action) -> io::Result<RecordEntry> {
        let mut fields = serde_json::to_value(action)?;
        fields["version"] = RECORD_VERSION.into();
        fields["ts"] = serde_json::to_value(Utc::now().trunc_subsecs(6))?;
        fields["user"] = self.id.as_str().into();
        fields["runs"] = action.runs().into();
        if self.name != self.id {
            fields["user_name"] = self.name.as_str().into();
        }
        Ok(serde_json::from_value(fields)?)
    }
}

fn log_failure(error: &io::Error) {
    tracing::error!("cannot write to the record: {error}");
}
