//! Stops a call that takes too long, whether it computes, sleeps or waits on the host.
//!
//! The engine's epoch makes a running guest yield every tick, and a timer drops the call. A guest is not charged
//! for waiting its turn behind other calls, or for running while the compiler has the cores. It is charged for
//! time lost to other processes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::time::Instant;
use wasmtime::{Engine, Store, UpdateDeadline};

const TICK: Duration = Duration::from_millis(10);

/// Advances an engine's epoch while any call runs, and sleeps otherwise.
pub struct Ticker {
    thread: Thread,
    calls: Count,
    compilations: Count,
    stopped: Arc<AtomicBool>,
}

impl Ticker {
    pub fn start(engine: Engine) -> io::Result<Self> {
        let (calls, stopped) = (Count::default(), Arc::new(AtomicBool::new(false)));
        let tick = {
            let (calls, stopped) = (calls.clone(), Arc::clone(&stopped));
            move || {
                while !stopped.load(SeqCst) {
                    if calls.any() {
                        thread::sleep(TICK);
                        engine.increment_epoch();
                    } else {
                        thread::park();
                    }
                }
            }
        };
        let thread = thread::Builder::new().name("plugin-epoch".to_owned()).spawn(tick)?.thread().clone();
        Ok(Self { thread, calls, compilations: Count::default(), stopped })
    }

    /// Stops charging guests for their running time, until the result is dropped.
    pub fn compiling(&self) -> Counted {
        self.compilations.enter()
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        self.thread.unpark();
    }
}

/// When one call must end.
pub struct Deadline {
    due: Instant,
    /// Microseconds that the guest is not charged for.
    credit: Arc<AtomicU64>,
    _ticking: Counted,
}

impl Deadline {
    pub fn start<T>(store: &mut Store<T>, ticker: &Ticker, allowed: Duration) -> Self {
        let credit = Arc::new(AtomicU64::new(0));
        let (account, compilations) = (Arc::clone(&credit), ticker.compilations.clone());
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| {
            let (account, paused) = (Arc::clone(&account), Instant::now());
            let crowded = if compilations.any() { TICK } else { Duration::ZERO };
            let wait_turn = async move {
                tokio::task::yield_now().await;
                account.fetch_add((paused.elapsed() + crowded).as_micros() as u64, SeqCst);
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(wait_turn)))
        });
        let ticking = ticker.calls.enter();
        ticker.thread.unpark();
        Self { due: Instant::now() + allowed, credit, _ticking: ticking }
    }

    /// `None` if time ran out. The store cannot be entered again after that.
    pub async fn run<T>(self, call: impl Future<Output = T>) -> Option<T> {
        let due = || self.due + Duration::from_micros(self.credit.load(SeqCst));
        let mut call = std::pin::pin!(call);
        loop {
            match tokio::time::timeout_at(due(), &mut call).await {
                Ok(output) => return Some(output),
                Err(_) if Instant::now() >= due() => return None,
                Err(_) => {}
            }
        }
    }
}

/// How many of something are under way.
#[derive(Clone, Default)]
struct Count(Arc<AtomicUsize>);

/// One of a [`Count`], until it is dropped.
pub struct Counted(Count);

impl Count {
    fn enter(&self) -> Counted {
        self.0.fetch_add(1, SeqCst);
        Counted(self.clone())
    }

    fn any(&self) -> bool {
        self.0.load(SeqCst) > 0
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}
