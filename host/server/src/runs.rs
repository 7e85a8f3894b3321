//! The runs under way: how many there may be, and how to steer or cancel one.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use reigner::Control;
use reigner_agent::{Delivery, SessionError, SessionStore, Signal};
use tokio::sync::watch;

/// Every run of one server, whichever protocol asked for it. Clones share the count.
#[derive(Clone)]
pub(crate) struct Runs {
    limit: NonZeroUsize,
    table: Arc<watch::Sender<Table>>,
}

#[derive(Default)]
struct Table {
    next_key: u64,
    live: HashMap<u64, Live>,
    is_closed: bool,
}

impl Table {
    fn run_of(&self, session_id: &str) -> Option<&Live> {
        self.live.values().find(|live| live.session_id.as_deref() == Some(session_id))
    }
}

struct Live {
    control: Control,
    session_id: Option<String>,
    /// The id of the user who started it.
    owner: Option<String>,
}

/// Why a run was not admitted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoSlot {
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
    pub fn new(limit: NonZeroUsize) -> Self {
        Self { limit, table: Arc::default() }
    }

    /// Never waits: a queue would only hide an overload.
    pub fn admit(&self) -> Result<Slot, NoSlot> {
        let control = Control::ignoring_text();
        let mut key = Err(NoSlot::Full(self.limit));
        self.table.send_modify(|table| {
            if table.is_closed {
                key = Err(NoSlot::Closed);
            } else if table.live.len() < self.limit.get() {
                table.next_key += 1;
                table
                    .live
                    .insert(table.next_key, Live { control: control.clone(), session_id: None, owner: None });
                key = Ok(table.next_key);
            }
        });
        Ok(Slot { key: key?, runs: self.clone(), control })
    }

    /// Whether this session is running here, for a user whose id `accepts` takes. It need not be a saved session.
    pub fn is_running_for(&self, session_id: &str, accepts: impl FnOnce(Option<&str>) -> bool) -> bool {
        self.table.borrow().run_of(session_id).is_some_and(|live| accepts(live.owner.as_deref()))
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
        // While the table is borrowed the run cannot give up its slot, so it will read the message or hand it back.
        self.table
            .borrow()
            .run_of(session_id)
            .map_or(Delivery::NotRunning, |live| live.control.deliver(signal))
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

    /// Says which session the run adds to, and whose it is, so that it can be steered and cancelled.
    pub fn assign(&self, session_id: &str, owner: Option<&str>) {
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
