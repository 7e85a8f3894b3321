//! Holds an ingest's spending to `--max-cost`, however many requests want to be in flight.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

pub(crate) struct Budget {
    limit: f64,
    ledger: Mutex<Ledger>,
    settled: Notify,
}

#[derive(Default)]
struct Ledger {
    spent: f64,
    reserved: f64,
    in_flight: usize,
    /// The cost of the dearest request so far.
    dearest: Option<f64>,
    is_exhausted: bool,
}

/// Money set aside for one request, until this is dropped.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    amount: f64,
    /// What the request turned out to cost.
    pub cost: Option<f64>,
}

impl Budget {
    pub fn new(limit: f64) -> Self {
        Self { limit, ledger: Mutex::default(), settled: Notify::new() }
    }

    pub fn is_exhausted(&self) -> bool {
        self.ledger().is_exhausted
    }

    /// Waits for room for a request that will cost from `least` to about `most`. `None` if there will be none.
    ///
    /// A reply's cost is known only afterwards. So requests overlap only while all of them fit at their worst,
    /// and otherwise go one at a time.
    pub async fn reserve(&self, least: f64, most: f64) -> Option<Reservation<'_>> {
        loop {
            let settled = self.settled.notified();
            {
                let mut ledger = self.ledger();
                if ledger.spent + least > self.limit || (ledger.spent >= self.limit && most > 0.0) {
                    ledger.is_exhausted = true;
                    return None;
                }
                let amount = most.max(ledger.dearest.unwrap_or_default());
                let fits = ledger.dearest.is_some() && ledger.spent + ledger.reserved + amount <= self.limit;
                if fits || ledger.in_flight == 0 {
                    ledger.in_flight += 1;
                    ledger.reserved += amount;
                    return Some(Reservation { budget: self, amount, cost: None });
                }
            }
            settled.await;
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger();
        ledger.in_flight -= 1;
        ledger.reserved -= self.amount;
        if let Some(cost) = self.cost {
            ledger.spent += cost;
            ledger.dearest = Some(cost.max(ledger.dearest.unwrap_or_default()));
        }
        self.budget.settled.notify_waiters();
    }
}
