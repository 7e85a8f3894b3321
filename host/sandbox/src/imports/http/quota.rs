//! How much one call may send and receive. The host holds whole bodies, outside the guest's memory.

use std::collections::HashSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::problem::Problem;
use crate::entry::Entry;
use crate::limits::Budget;

pub const MAX_REQUESTS: usize = 200;
/// For one set of headers.
pub const MAX_HEADER_BYTES: usize = 32 << 10;
/// Keeps one call from using up the process's sockets.
const MAX_IN_FLIGHT: usize = 8;

/// Whose body is counted.
#[derive(Clone, Copy)]
pub enum Side {
    Request,
    Response,
}

pub struct Quota {
    budget: Budget,
    bytes: AtomicUsize,
    in_flight: Semaphore,
    warnings: Mutex<HashSet<String>>,
}

impl Quota {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            bytes: AtomicUsize::new(0),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            warnings: Mutex::default(),
        }
    }

    /// Gives each warning once in a call, however often the guest retries.
    pub fn warn(&self, message: &str) {
        if self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_owned()) {
            tracing::warn!("{message}");
        }
    }

    /// Waits until fewer than [`MAX_IN_FLIGHT`] requests are under way.
    pub async fn slot(&self) -> Option<SemaphorePermit<'_>> {
        self.in_flight.acquire().await.ok()
    }

    /// Counts `more` bytes of a body that has `held` already.
    pub fn take(&self, entry: &Entry, side: Side, held: usize, more: usize) -> Result<(), Problem> {
        self.fits(entry, side, held.saturating_add(more))?;
        if self.bytes.fetch_add(more, SeqCst).saturating_add(more) > self.budget.memory_bytes() {
            let cause = format!("the bodies of this call are over {} MB in all", self.budget.memory_mb);
            return Err(self.exceeded(entry, &cause));
        }
        Ok(())
    }

    pub fn fits(&self, entry: &Entry, side: Side, bytes: usize) -> Result<(), Problem> {
        if bytes > self.budget.transfer_bytes() {
            let side = match side {
                Side::Request => "request",
                Side::Response => "response",
            };
            let limit = f64::from(self.budget.memory_mb) / 8.0;
            let cause = format!("the {side}'s body is over {limit} MB, an eighth of the plugin's memory");
            return Err(self.exceeded(entry, &cause));
        }
        Ok(())
    }

    fn exceeded(&self, entry: &Entry, cause: &str) -> Problem {
        let setting = format!("limits: {{ memory_mb: {} }}", self.budget.memory_mb.saturating_mul(2));
        Problem::Limit(format!(
            "{cause}. To allow more, {}",
            entry.export.setting(&entry.id.reference, &setting)
        ))
    }
}
