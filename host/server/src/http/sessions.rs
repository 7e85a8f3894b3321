//! Reading and forking saved sessions, and opening their citations.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use reigner::{Harness, SessionMeta};
use reigner_agent::Surroundings;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::App;
use super::fields::{Fields, invalid};
use super::problem::Problem;
use crate::runs::on_own_thread;

/// Each may hold a whole log, or a whole document, in memory. More wait their turn.
pub(super) const MAX_READERS: usize = 8;

#[derive(Serialize)]
struct Listing {
    sessions: Vec<SessionMeta>,
}

#[derive(Deserialize)]
pub(super) struct Tail {
    limit: Option<NonZeroUsize>,
}

#[derive(Serialize)]
struct Events<'a> {
    session_id: &'a str,
    total: usize,
    truncated: bool,
    events: Vec<&'a RawValue>,
}

pub(super) async fn list(State(app): State<Arc<App>>) -> Result<Response, Problem> {
    let harness = app.harness.clone();
    read(&app, async move { Ok(Json(Listing { sessions: harness.store().list()? }).into_response()) }).await
}

pub(super) async fn events(
    State(app): State<Arc<App>>,
    id: Result<Path<String>, PathRejection>,
    tail: Result<Query<Tail>, QueryRejection>,
) -> Result<Response, Problem> {
    let wrong = |_| {
        invalid("value_error", &["query", "limit"], "`limit` must be a whole number from 1", &Value::Null)
    };
    let limit = tail.map_err(wrong)?.limit.map_or(usize::MAX, NonZeroUsize::get);
    on_session(&app, id?.0, async move |harness, id| {
        let session = harness.store().read(&id)?;
        let total = session.lines().len();
        let last = session.lines()[total.saturating_sub(limit)..].iter();
        let events = last.map(|line| serde_json::from_slice(line)).collect::<Result<_, _>>();
        let events = events.map_err(Problem::internal)?;
        Ok(Json(Events { session_id: &id, total, truncated: total > limit, events }).into_response())
    })
    .await
}

pub(super) async fn fork(
    State(app): State<Arc<App>>,
    id: Result<Path<String>, PathRejection>,
    body: Bytes,
) -> Result<Json<SessionMeta>, Problem> {
    let last = match Fields::parse(&body)?.optional::<i64>("at_turn")? {
        None | Some(-1) => None,
        Some(round) => Some(u32::try_from(round).ok().filter(|round| *round > 0).ok_or_else(|| {
            let message = "`at_turn` must be a round's number, from 1, or -1 for all of them";
            invalid("value_error", &["body", "at_turn"], message, &round.into())
        })?),
    };
    on_session(&app, id?.0, async move |harness, id| {
        Ok(Json(harness.store().read(&id)?.fork(last)?.snapshot()?.meta().clone()))
    })
    .await
}

pub(super) async fn citation(
    State(app): State<Arc<App>>,
    path: Result<Path<(String, u32)>, PathRejection>,
) -> Result<Json<Surroundings>, Problem> {
    let Path((id, number)) = path?;
    on_session(&app, id, async move |harness, id| {
        let found = harness.surroundings(&harness.store().read(&id)?, number).await;
        let missing =
            || Problem::new(StatusCode::NOT_FOUND, format!("session `{id}` has no citation [{number}]"));
        found.map(Json).ok_or_else(missing)
    })
    .await
}

/// Does `work` if a session has this whole id. A prefix could come to mean somebody else's session.
pub(super) async fn on_session<T: Send + 'static, F: Future<Output = Result<T, Problem>> + Send>(
    app: &App,
    id: String,
    work: impl FnOnce(Harness, String) -> F + Send + 'static,
) -> Result<T, Problem> {
    let harness = app.harness.clone();
    read(app, async move {
        if !harness.store().has(&id) {
            return Err(Problem::no_session(&id));
        }
        work(harness, id).await
    })
    .await
}

/// Does `work`, which may block, when it is its turn.
pub(super) async fn read<T: Send + 'static>(
    app: &App,
    work: impl Future<Output = Result<T, Problem>> + Send + 'static,
) -> Result<T, Problem> {
    let turn = app.readers.clone().acquire_owned().await.map_err(Problem::internal)?;
    let done = on_own_thread(async move {
        let _until_done = turn;
        work.await
    });
    done.await.map_err(|_| Problem::internal("a thread that was reading sessions failed"))?
}
