//! Where work that blocks is done, so that it never stalls the runtime's workers.

use std::thread;

use reigner::Error;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// As much stack as a run has under `reigner chat`, on the main thread.
const STACK_BYTES: usize = 8 << 20;

/// Does `work`, which blocks briefly, on the blocking pool.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Failed(error.to_string()))?
}

/// Starts `work` at once on a thread of its own, where it runs to its end even if nobody waits for the result. The
/// result is an error if there was no thread to be had, or `work` panicked.
///
/// Between its awaits a run writes its session and searches whole documents for quotes, which would stall the
/// runtime's workers. Nor can it take a thread of the blocking pool, since its tools wait for those.
pub(crate) fn on_own_thread<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
    work: F,
) -> impl Future<Output = Result<T, Error>> + use<T, F> {
    let runtime = Handle::current();
    let (sender, receiver) = oneshot::channel();
    let builder = thread::Builder::new().name("run".to_owned()).stack_size(STACK_BYTES);
    if let Err(error) = builder.spawn(move || drop(sender.send(runtime.block_on(work)))) {
        tracing::error!("cannot start a thread for a run: {error}. Lower --max-runs");
    }
    async {
        receiver
            .await
            .map_err(|_| Error::Failed("the request failed inside the server; see its log".to_owned()))
    }
}
