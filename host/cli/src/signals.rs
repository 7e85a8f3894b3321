//! Requests to stop.

use futures::{Stream, stream};

/// Each Ctrl-C, and each request to stop from the system.
pub fn stop_signals() -> std::io::Result<impl Stream<Item = ()> + Unpin> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(stream::select(
        stream::poll_fn(move |context| interrupt.poll_recv(context)),
        stream::poll_fn(move |context| terminate.poll_recv(context)),
    ))
}
