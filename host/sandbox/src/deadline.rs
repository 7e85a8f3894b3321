//! Stops a call that takes too long, whether it computes, sleeps or waits on the host.
//!
//! The engine's epoch makes a running guest yield every tick, and a timer drops the call. A guest is not charged
//! for waiting its turn behind other calls, for waiting on the project's model, or for running while the compiler
//! has the cores. It is charged for time lost to other processes.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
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
        let calls = Count::default();
        let stopped = Arc::new(AtomicBool::new(false));
        let tick = {
            let calls = calls.clone();
            let stopped = Arc::clone(&stopped);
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
    clock: Clock,
    _ticking: Counted,
}

impl Deadline {
    pub fn start<T>(store: &mut Store<T>, ticker: &Ticker, clock: Clock, allowed: Duration) -> Self {
        let account = clock.clone();
        let compilations = ticker.compilations.clone();
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| {
            if compilations.any() {
                account.credit().earned += TICK;
            }
            let paused = account.pause();
            let wait_turn = async move {
                tokio::task::yield_now().await;
                drop(paused);
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(wait_turn)))
        });
        let ticking = ticker.calls.enter();
        ticker.thread.unpark();
        Self { due: Instant::now() + allowed, clock, _ticking: ticking }
    }

    /// `None` if time ran out. The store cannot be entered again after that.
    pub async fn run<T>(self, call: impl Future<Output = T>) -> Option<T> {
        let due = || self.due + self.clock.uncharged();
        let mut call = std::pin::pin!(call);
        loop {
            // Sleep at least a tick, or a paused call with little time left would spin.
            match tokio::time::timeout_at(due().max(Instant::now() + TICK), &mut call).await {
                Ok(output) => return Some(output),
                Err(_) if Instant::now() >= due() => return None,
                Err(_) => {}
            }
        }
    }
}

/// The time that one call is not charged for. Clones share it.
#[derive(Clone, Default)]
pub struct Clock(Arc<Mutex<Credit>>);

#[derive(Default)]
struct Credit {
    earned: Duration,
    pauses: usize,
    /// When the first of the present pauses began.
    since: Option<Instant>,
}

/// Stops a [`Clock`] until it is dropped.
#[must_use]
pub struct Pause(Clock);

impl Clock {
    /// For a wait that has a timeout of its own. Pauses may overlap.
    pub fn pause(&self) -> Pause {
        let mut credit = self.credit();
        credit.pauses += 1;
        credit.since.get_or_insert_with(Instant::now);
        Pause(self.clone())
    }

    fn uncharged(&self) -> Duration {
        let credit = self.credit();
        credit.earned + credit.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn credit(&self) -> MutexGuard<'_, Credit> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        let mut credit = self.0.credit();
        credit.pauses -= 1;
        if credit.pauses == 0
            && let Some(since) = credit.since.take()
        {
            credit.earned += since.elapsed();
        }
    }
}

/// A shared count of the calls, or the compilations, in progress.
#[derive(Clone, Default)]
struct Count(Arc<AtomicUsize>);

/// A guard that adds one to a [`Count`] until it is dropped.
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
