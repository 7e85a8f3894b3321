//! The Model Context Protocol, on stdio and at `/mcp`.

mod ask;
mod backend;
mod handler;
mod tools;
mod transport;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use reigner::{Error, Profile, Project};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use self::backend::Backend;
pub use self::backend::McpSource;
use self::handler::{Handler, Limits};
use self::transport::Transport;
use crate::caller::Caller;
use crate::runs::Runs;
use crate::visit::Visit;

/// How long an unused session of the `initialize` generation lasts. People leave a chat open over lunch.
pub(crate) const IDLE_SESSION: Duration = Duration::from_secs(2 * 60 * 60);
/// How long cancelled runs have to end their rounds.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);

/// Serves one client on stdin and stdout, until it closes stdin. `cap` and `max_runs` bind `ask`.
pub async fn serve_mcp_stdio(source: McpSource, cap: Profile, max_runs: NonZeroUsize) -> Result<(), Error> {
    let backend = Backend::new(source);
    let runs = Runs::new(max_runs);
    let early = Arc::clone(&backend);
    tokio::spawn(async move {
        if let Err(error) = early.ready().await
            && !early.closing.is_cancelled()
        {
            tracing::error!("{error}");
        }
    });
    let limits = Limits::new(cap, runs.clone());
    let handler = Handler::new(Arc::clone(&backend), Caller::Owner, limits, Transport::Stdio);
    let ended = match handler.serve(rmcp::transport::stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.to_string()),
    };
    backend.closing.cancel();
    runs.cancel_all();
    tokio::time::timeout(CANCEL_TIMEOUT, runs.idle()).await.ok();
    ended.map_err(|cause| Error::Failed(format!("the MCP connection failed: {cause}")))
}

/// Serves `/mcp` to one caller. It must sit behind the server's guard, which checks Host, Origin, token and size.
pub(crate) type Service = StreamableHttpService<Handler, LocalSessionManager>;

/// Makes a [`Service`] for each caller, so that nobody can reach another's MCP sessions. They share their limits.
pub(crate) struct Services {
    limits: Limits,
    keeps_sessions: bool,
}

impl Services {
    pub fn new(project: &Project, cap: Profile, runs: Runs) -> Self {
        // With shared storage, a client's next request may go to another server.
        Self { limits: Limits::new(cap, runs), keeps_sessions: project.config().storage.is_none() }
    }

    pub fn serving(&self, Visit { caller, harness }: Visit) -> Service {
        let backend = Backend::new(McpSource::Wired(harness));
        let limits = self.limits.clone();
        let new_client =
            move || Ok(Handler::new(backend.clone(), caller.clone(), limits.clone(), Transport::Http));
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        let config = config.with_legacy_session_mode(self.keeps_sessions);
        StreamableHttpService::new(new_client, Arc::new(sessions), config)
    }
}
