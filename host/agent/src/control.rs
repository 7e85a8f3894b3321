//! How a person reaches a run that is under way.

use std::sync::{Arc, Mutex, PoisonError};

use tokio_util::sync::CancellationToken;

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

    /// The size of the waiting messages.
    #[doc(hidden)]
    pub fn steering_bytes(&self) -> usize {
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
