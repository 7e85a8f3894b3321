//! The runtime that drives this crate's connections.
//!
//! The storage traits are synchronous, and are called from plain threads and from the tasks of other runtimes. So the
//! sockets and timers belong to a runtime that no caller can block or shut down.

use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use tokio::runtime::{Builder, Handle, Runtime, RuntimeFlavor};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let built = Builder::new_multi_thread().worker_threads(2).thread_name("cluster").enable_all().build();
    built.expect("the system can start two threads")
});

/// For spawning work that outlives a call.
pub(crate) fn handle() -> &'static Handle {
    RUNTIME.handle()
}

/// Runs `future` on this thread, whatever kind of thread it is. The future may borrow, and need not be `Send`.
///
/// Make timers inside the future, as in `block_on(async { timeout(…).await })`, so that they belong to this runtime.
pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    let is_shared = Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
    // The caller's other tasks move to another thread, so a slow server holds up only those that wait for it.
    if is_shared { tokio::task::block_in_place(|| poll_here(future)) } else { poll_here(future) }
}

/// Tokio's own `block_on` panics inside a task of a single-threaded runtime.
fn poll_here<F: Future>(future: F) -> F::Output {
    let _entered = handle().enter();
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    // The calling task cannot yield here, so its budget of polls must not run out.
    let mut future = pin!(tokio::task::unconstrained(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
