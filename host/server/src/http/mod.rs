//! The HTTP server: its routes, and what they share.

mod citations;
mod connections;
mod documents;
mod extract;
mod fields;
mod grid;
mod guard;
mod openapi;
mod run;
mod sessions;
mod sign_in;
mod sse;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{MethodRouter, any, get, patch, post, put};
use axum::{Json, Router, middleware};
use futures::Stream;
use reigner::viewer::Viewer;
use reigner::{Error, Harness, Project};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use self::guard::Guard;
use crate::access::Access;
use crate::options::Options;
use crate::problem::Problem;
use crate::runs::Runs;
use crate::threads::on_own_thread;

/// Each reader may hold a whole log, or a whole document, in memory. More wait their turn.
const MAX_READERS: usize = 8;

/// What the routes share.
struct App {
    project: Project,
    access: Access,
    options: Options,
    runs: Runs,
    guard: Guard,
    viewer: Viewer,
    /// Limits how many requests read saved sessions and documents at once.
    readers: Arc<Semaphore>,
}

impl App {
    /// Does `work`, which may block, on a thread of its own as soon as there is room for another reader.
    async fn as_reader<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Problem>> + Send + 'static,
    ) -> Result<T, Problem> {
        let permit = self.readers.clone().acquire_owned().await.map_err(Problem::internal)?;
        on_own_thread(async move {
            let _permit = permit;
            work.await
        })
        .await?
    }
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
        let readers = Arc::new(Semaphore::new(MAX_READERS));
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
        .route("/mcp", any(extract::mcp))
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
