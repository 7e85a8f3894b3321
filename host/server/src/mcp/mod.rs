//! The Model Context Protocol, on stdio and at `/mcp`.

mod ask;
mod backend;
mod handler;
mod tools;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use reigner::{Error, Harness, Profile};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use self::backend::Backend;
pub use self::backend::McpSource;
use self::handler::Handler;
use crate::runs::Runs;

/// How long an unused session of the `initialize` generation lasts. People leave a chat open over lunch.
const IDLE_SESSION: Duration = Duration::from_secs(2 * 60 * 60);
/// For cancelled runs to close their rounds.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Serves one client on stdin and stdout, until it closes stdin. `cap` and `max_runs` bind `ask`.
pub async fn serve_mcp_stdio(source: McpSource, cap: Profile, max_runs: NonZeroUsize) -> Result<(), Error> {
    let (backend, runs) = (Backend::new(source), Runs::new(max_runs));
    let early = Arc::clone(&backend);
    tokio::spawn(async move {
        if let Err(error) = early.ready().await
            && !early.closing.is_cancelled()
        {
            tracing::error!("{error}");
        }
    });
    let ended =
        match Handler::new(Arc::clone(&backend), cap, runs.clone()).serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.to_string()),
        };
    backend.closing.cancel();
    runs.cancel_all();
    tokio::time::timeout(LAST_WORDS, runs.idle()).await.ok();
    ended.map_err(|cause| Error::Failed(format!("the MCP connection failed: {cause}")))
}

/// The service for `/mcp`. It must sit behind the server's guard, which checks Host, Origin, token and size.
pub(crate) fn service(
    harness: Harness,
    cap: Profile,
    runs: Runs,
) -> StreamableHttpService<Handler, LocalSessionManager> {
    let handler = Handler::new(Backend::new(McpSource::Wired(harness)), cap, runs);
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    StreamableHttpService::new(move || Ok(handler.for_new_client()), Arc::new(sessions), config)
}
