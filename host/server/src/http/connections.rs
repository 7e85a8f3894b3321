//! Listening, dropping clients that stall, and shutting down. `axum::serve` has no timeouts, so this drives hyper.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use futures::{Stream, StreamExt};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use reigner::Error;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream, lookup_host};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use super::App;
use super::guard::Guard;
use crate::options::Options;
use crate::users::TOKEN_VARIABLE;

/// Connections that may be open beyond one for each run. More wait to be accepted.
const SPARE_CONNECTIONS: usize = 1024;
/// The default of 128 drops part of a burst, whose clients then wait a second to try again.
const BACKLOG: u32 = 1024;
/// How long cancelled runs have to end their rounds and tell their clients.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a finished connection's client may go on sending.
const LINGER: Duration = Duration::from_secs(2);

pub(super) async fn listen(options: &Options, guard: &Guard) -> Result<(TcpListener, SocketAddr), Error> {
    let host = options.host.trim_matches(['[', ']']);
    let found =
        lookup_host((host, options.port)).await.ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    let address = found.ok_or_else(|| {
        Error::Usage(format!("--host `{host}` is not an address, nor a name that has one. Try 127.0.0.1"))
    })?;
    if !address.ip().to_canonical().is_loopback() && guard.authenticator.is_open() {
        return Err(Error::Usage(format!(
            "will not listen on {host} without a token, since anyone who reached it could read your documents\n  \
             Add users with `reigner user add NAME`, or set {TOKEN_VARIABLE} to a long random string."
        )));
    }
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this would let another program take the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        std::io::Result::Ok((socket.listen(BACKLOG)?, address))
    };
    bind().map_err(|error| {
        Error::Usage(format!("cannot listen on {address}: {error}\n  Choose another --port or --host."))
    })
}

pub(super) async fn serve(
    mut listener: TcpListener,
    router: Router,
    app: &App,
    mut signals: impl Stream<Item = ()> + Unpin,
) {
    let Options { client_timeout, grace, max_runs, .. } = app.options;
    let mut open = JoinSet::new();
    let closing = CancellationToken::new();
    loop {
        let has_room = open.len() < max_runs.get().saturating_add(SPARE_CONNECTIONS);
        tokio::select! {
            _ = signals.next() => break,
            Some(_) = open.join_next() => {}
            // axum's `accept` outlasts errors, such as running out of file descriptors.
            (socket, _) = Listener::accept(&mut listener), if has_room => {
                open.spawn(serve_connection(socket, router.clone(), client_timeout, closing.clone()));
            }
        }
    }
    drop(listener);
    closing.cancel();
    let running = app.runs.close();
    if running > 0 {
        let seconds = grace.as_secs();
        tracing::info!("stopping: {running} still running, with {seconds}s to finish. Ctrl-C cancels now");
    }
    tokio::select! {
        () = app.runs.idle() => {}
        () = sleep(grace) => {}
        _ = signals.next() => {}
    }
    app.runs.cancel_all();
    timeout(CANCEL_TIMEOUT, async { tokio::join!(app.runs.idle(), open.join_all()) }).await.ok();
}

/// Answers one connection's requests. A connection that fails is just closed, and nothing is logged.
async fn serve_connection(
    mut socket: TcpStream,
    router: Router,
    client_timeout: Duration,
    closing: CancellationToken,
) {
    // Each event is a small write, which must not wait for the one before to be acknowledged.
    socket.set_nodelay(true).ok();
    let mut watched = TimeoutWriter::new(&mut socket);
    watched.set_timeout(Some(client_timeout));
    let mut connection = Box::pin(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(client_timeout)
            .serve_connection(TokioIo::new(Box::pin(watched)), TowerToHyperService::new(router)),
    );
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
        return;
    }
    drop(connection);
    // Closing on unread bytes sends a reset, and a client that is still sending would never read its refusal.
    socket.shutdown().await.ok();
    timeout(LINGER, tokio::io::copy(&mut socket, &mut tokio::io::sink())).await.ok();
}
