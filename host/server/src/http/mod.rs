//! The HTTP server: what it is set up with, and its routes.

mod caller;
mod citations;
mod connections;
mod documents;
mod fields;
mod grid;
mod guard;
mod openapi;
mod problem;
mod run;
mod sessions;
mod sign_in;
mod visit;

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{MethodRouter, any, get, patch, post, put};
use axum::{Json, Router, middleware};
use futures::Stream;
use reigner::updater::Updater;
use reigner::viewer::Viewer;
use reigner::{Error, Harness, Profile, Project};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

pub(crate) use self::caller::{Caller, Member};
use self::guard::Guard;
pub use self::guard::HostName;
use self::problem::Problem;
use crate::access::Access;
use crate::runs::Runs;

/// How to serve.
pub struct Options {
    /// The name or address to listen on.
    pub host: String,
    /// 0 takes any free port.
    pub port: u16,
    /// The most that a request may ask for, and what it gets if it does not ask.
    pub profile: Profile,
    /// Other names by which clients reach the server.
    pub allowed_hosts: Vec<HostName>,
    /// A project with no users is closed to all, where it would otherwise be its owner's.
    pub users_only: bool,
    pub max_runs: NonZeroUsize,
    /// How long a client may take to send a request, or to take more of a reply.
    pub client_timeout: Duration,
    /// How long a shutdown waits for the runs under way.
    pub grace: Duration,
    /// What keeps the library current, if anything does. Its owner runs it.
    pub updater: Option<Arc<Updater>>,
    /// With this and an updater, documents can be uploaded and removed.
    pub max_upload_bytes: Option<u64>,
}

/// What the routes share.
pub(crate) struct App {
    pub project: Project,
    pub access: Access,
    pub options: Options,
    pub runs: Runs,
    guard: Guard,
    viewer: Viewer,
    /// Turns at reading saved sessions and cited documents.
    readers: Arc<Semaphore>,
}

/// A server that holds its port, and has yet to answer.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    app: Arc<App>,
}

impl Server {
    /// Refuses to listen beyond loopback unless the project has users or `REIGNER_SERVER_TOKEN` is set.
    pub async fn bind(project: Project, harness: Harness, options: Options) -> Result<Self, Error> {
        let guard = Guard::new(&project, &options).await?;
        let runs = Runs::new(options.max_runs);
        runs.take_signals_from(harness.store());
        let access = Access::new(&project, harness, options.profile, runs.clone())?;
        let (listener, address) = connections::listen(&options, &guard).await?;
        let readers = Arc::new(Semaphore::new(sessions::MAX_READERS));
        let app = App { project, access, options, runs, guard, viewer: Viewer::default(), readers };
        Ok(Self { listener, address, app: Arc::new(app) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the first of `signals`, then waits for the runs under way. A second one cuts that short.
    pub async fn run(self, signals: impl Stream<Item = ()> + Unpin) {
        connections::serve(self.listener, router(&self.app), &self.app, signals).await;
    }
}

/// The routes that `openapi.yaml` describes, apart from `/health`.
fn api() -> [(&'static str, MethodRouter<Arc<App>>); 16] {
    [
        ("/run", post(run::start)),
        ("/sessions", get(sessions::list)),
        ("/sessions/{id}", patch(sessions::rename).delete(sessions::delete)),
        ("/sessions/{id}/events", get(sessions::events)),
        ("/sessions/{id}/fork", post(sessions::fork)),
        ("/sessions/{id}/steer", post(run::steer)),
        ("/sessions/{id}/cancel", post(run::cancel)),
        ("/sessions/{id}/citations/{n}", get(citations::passage)),
        ("/sessions/{id}/citations/{n}/page.png", get(citations::picture)),
        ("/sessions/{id}/citations/{n}/original", get(citations::original)),
        ("/documents", get(documents::list)),
        ("/documents/{*path}", put(documents::upload).delete(documents::remove)),
        ("/ingest", get(documents::status)),
        ("/grid", post(grid::start)),
        ("/me", get(sign_in::me)),
        ("/openapi.json", get(openapi::document)),
    ]
}

fn router(app: &Arc<App>) -> Router {
    // These hold nothing of the project's, and a probe or a browser's first request has no token to send.
    let open = crate::page::routes().route("/health", get(health)).merge(sign_in::routes());
    let private = api().into_iter().fold(Router::new(), |router, (path, route)| router.route(path, route));
    private
        .route("/mcp", any(visit::mcp))
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "no such route; /openapi.json lists them"))
        .layer(middleware::from_fn_with_state(app.clone(), guard::read_body))
        .layer(middleware::from_fn_with_state(app.clone(), guard::admit_caller))
        .merge(open)
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method; the Allow header has the right one")
        })
        .layer(middleware::from_fn_with_state(app.clone(), guard::admit_site))
        .with_state(app.clone())
}

async fn health(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Json<Value>, Problem> {
    let authenticator = &app.guard.authenticator;
    // A server that cannot reach its users serves nobody, and a load balancer should know.
    authenticator.with_users(|users| users.is_in_use()).await?;
    if authenticator.caller(&headers).await.is_err() {
        return Ok(Json(json!({ "status": "ok" })));
    }
    let config = app.project.config();
    let model = format!("{}/{}", config.model.provider, config.model.name);
    Ok(Json(json!({
        "status": "ok", "name": config.name, "model": model, "profile": app.options.profile,
        "saves_sessions": config.sessions.auto_save, "max_upload_bytes": app.options.max_upload_bytes,
    })))
}
