//! How a person reaches a run that is under way.

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

/// What a client asks of a run, which may be in another process.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    Steer(String),
    Cancel,
}

impl Signal {
    /// How much steering may wait for the model's next turn.
    pub const MAX_STEERING_BYTES: usize = 64 << 10;
}

/// What became of a [`Signal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// The run's [`Control`] has it.
    Taken,
    /// The message would exceed [`Signal::MAX_STEERING_BYTES`].
    Full,
    /// The session has no run that takes signals.
    NotRunning,
}

/// Steers or cancels a run. Clones reach the same run.
#[derive(Clone, Debug, Default)]
pub struct Control {
    steering: Arc<Mutex<Vec<String>>>,
    cancelled: CancellationToken,
    pub(crate) ignores_text: bool,
}

impl Control {
    /// For a caller that does not show text as it arrives, so that a reply which breaks off can be asked for again.
    #[doc(hidden)]
    pub fn ignoring_text() -> Self {
        Self { ignores_text: true, ..Self::default() }
    }

    /// Adds `text` to the conversation before the next model call.
    pub fn steer(&self, text: impl Into<String>) {
        let text = text.into();
        if !text.trim().is_empty() {
            self.steering.lock().unwrap_or_else(PoisonError::into_inner).push(text);
        }
    }

    /// Abandons the model call or tool calls in flight, and ends the round. It cannot be undone.
    pub fn cancel(&self) {
        self.cancelled.cancel();
    }

    /// Removes the waiting messages. After a run, these are the ones that came too late for it.
    pub fn take_steering(&self) -> Vec<String> {
        std::mem::take(&mut self.steering.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Steers or cancels for a client, who may not fill the memory with messages.
    #[doc(hidden)]
    pub fn deliver(&self, signal: Signal) -> Delivery {
        match signal {
            Signal::Steer(text) if self.steering_bytes() + text.len() > Signal::MAX_STEERING_BYTES => {
                return Delivery::Full;
            }
            Signal::Steer(text) => self.steer(text),
            Signal::Cancel => self.cancel(),
        }
        Delivery::Taken
    }

    /// The size of the waiting messages.
    fn steering_bytes(&self) -> usize {
        self.steering.lock().unwrap_or_else(PoisonError::into_inner).iter().map(String::len).sum()
    }

    /// Whether [`Self::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.is_cancelled()
    }

    /// Waits until [`Self::cancel`] is called.
    #[doc(hidden)]
    pub async fn cancelled(&self) {
        self.cancelled.cancelled().await;
    }

    /// `None` if the run is cancelled first.
    pub(crate) async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.cancelled.cancelled() => None,
            output = work => Some(output),
        }
    }
}
