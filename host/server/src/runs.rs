//! The runs under way: how many there may be, how to reach one, and where they execute.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;

use reigner::Control;
use reigner_agent::{Delivery, SessionError, SessionStore, Signal};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

/// What a run has under `reigner chat`, on the main thread.
const STACK_BYTES: usize = 8 << 20;

/// Every run of one server, whichever protocol asked for it. Clones share the count.
#[derive(Clone)]
pub(crate) struct Runs {
    most: NonZeroUsize,
    table: Arc<watch::Sender<Table>>,
}

#[derive(Default)]
struct Table {
    next_key: u64,
    live: HashMap<u64, Live>,
    is_closed: bool,
}

struct Live {
    control: Control,
    session_id: Option<String>,
    /// The id of the user who started it.
    owner: Option<String>,
}

/// Why a run was not admitted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refused {
    #[error("the server is at its limit of runs at once (--max-runs {0}). Try again shortly")]
    Full(NonZeroUsize),
    #[error("the server is shutting down")]
    Closed,
}

/// The right to one run, until it is dropped.
pub(crate) struct Slot {
    runs: Runs,
    key: u64,
    control: Control,
}

impl Runs {
    pub fn new(most: NonZeroUsize) -> Self {
        Self { most, table: Arc::default() }
    }

    /// Never waits: a queue would only hide an overload.
    pub fn admit(&self) -> Result<Slot, Refused> {
        let control = Control::ignoring_text();
        let mut key = Err(Refused::Full(self.most));
        self.table.send_modify(|table| {
            if table.is_closed {
                key = Err(Refused::Closed);
            } else if table.live.len() < self.most.get() {
                table.next_key += 1;
                table
                    .live
                    .insert(table.next_key, Live { control: control.clone(), session_id: None, owner: None });
                key = Ok(table.next_key);
            }
        });
        Ok(Slot { key: key?, runs: self.clone(), control })
    }

    /// Does `act` to the run that is adding to this session, if there is one. Its slot is not freed meanwhile.
    pub fn reach<T>(&self, session_id: &str, act: impl FnOnce(&Control) -> T) -> Option<T> {
        let table = self.table.borrow();
        let live = table.live.values().find(|live| live.session_id.as_deref() == Some(session_id));
        live.map(|live| act(&live.control))
    }

    /// The user whose run is adding to this session here. The session may not be one that is saved.
    pub fn owner_of(&self, session_id: &str) -> Option<String> {
        let table = self.table.borrow();
        table.live.values().find(|live| live.session_id.as_deref() == Some(session_id))?.owner.clone()
    }

    /// Lets the other servers that use `store` steer and cancel this one's runs.
    pub fn take_signals_from(&self, store: &SessionStore) {
        let runs = self.clone();
        store.log().on_signal(Box::new(move |session_id, signal| runs.deliver(session_id, signal)));
    }

    /// Steers or cancels the run that is adding to this session, on this server or on another that uses `store`.
    pub async fn signal(
        &self,
        store: &SessionStore,
        session_id: &str,
        signal: Signal,
    ) -> Result<Delivery, SessionError> {
        let here = self.deliver(session_id, signal.clone());
        if here != Delivery::NotRunning {
            return Ok(here);
        }
        let place = store.log().to_string();
        let store = store.clone();
        let session_id = session_id.to_owned();
        let sent = tokio::task::spawn_blocking(move || store.signal(&session_id, &signal));
        sent.await.map_err(|cause| SessionError::Io { place, cause: io::Error::other(cause) })?
    }

    fn deliver(&self, session_id: &str, signal: Signal) -> Delivery {
        self.reach(session_id, |control| control.deliver(signal)).unwrap_or(Delivery::NotRunning)
    }

    /// Admits no more, and says how many are under way.
    pub fn close(&self) -> usize {
        self.table.send_modify(|table| table.is_closed = true);
        self.table.borrow().live.len()
    }

    pub fn cancel_all(&self) {
        self.table.borrow().live.values().for_each(|live| live.control.cancel());
    }

    /// Waits until no run is under way.
    pub async fn idle(&self) {
        // This fails only without a sender, and `self` is one.
        self.table.subscribe().wait_for(|table| table.live.is_empty()).await.ok();
    }
}

impl Slot {
    /// The run must obey this, or a shutdown cannot stop it.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// Lets [`Runs::reach`] find the run.
    pub fn name(&self, session_id: &str, owner: Option<&str>) {
        self.runs.table.send_modify(|table| {
            table.live.entry(self.key).and_modify(|live| {
                live.session_id = Some(session_id.to_owned());
                live.owner = owner.map(str::to_owned);
            });
        });
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.runs.table.send_modify(|table| drop(table.live.remove(&self.key)));
    }
}

/// Cancels a run when whoever waits for it goes away.
pub(crate) struct CancelOnDrop(pub Control);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Starts `run` on a thread of its own. The receiver fails if there was no thread to be had, or `run` panicked.
///
/// Between its awaits a run writes its session and searches whole documents for quotes, which would stall the
/// runtime's workers. Nor can it take a thread of the blocking pool, since its tools wait for those.
pub(crate) fn on_own_thread<T: Send + 'static>(
    run: impl Future<Output = T> + Send + 'static,
) -> oneshot::Receiver<T> {
    let (runtime, (sender, receiver)) = (Handle::current(), oneshot::channel());
    let builder = thread::Builder::new().name("run".to_owned()).stack_size(STACK_BYTES);
    if let Err(error) = builder.spawn(move || drop(sender.send(runtime.block_on(run)))) {
        tracing::error!("cannot start a thread for a run: {error}. Lower --max-runs");
    }
    receiver
}
