//! Finding, reading, forking, renaming and deleting saved sessions.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use reigner::SessionMeta;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::App;
use super::fields::{Fields, invalid, wrong_query};
use crate::problem::Problem;
use crate::record::Action;
use crate::visit::{Right, Visit};

#[derive(Serialize)]
struct Listing {
    sessions: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    meta: SessionMeta,
    #[serde(skip_serializing_if = "Option::is_none")]
    excerpt: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    q: String,
    /// Everybody's, and not only the caller's.
    #[serde(default)]
    all: bool,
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

pub(super) async fn list(
    State(app): State<Arc<App>>,
    visit: Visit,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Response, Problem> {
    let Query(Search { q, all }) = search.map_err(wrong_query)?;
    if all && !visit.caller.is_admin() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "only an administrator may list everybody's sessions",
        ));
    }
    let right = if all { Right::Oversee } else { Right::Use };
    app.as_reader(async move {
        let sessions = visit.search(&q, right)?.into_iter().map(|(meta, excerpt)| Listed { meta, excerpt });
        Ok(Json(Listing { sessions: sessions.collect() }).into_response())
    })
    .await
}

pub(super) async fn events(
    State(app): State<Arc<App>>,
    visit: Visit,
    id: Result<Path<String>, PathRejection>,
    tail: Result<Query<Tail>, QueryRejection>,
) -> Result<Response, Problem> {
    let wrong = |_| {
        invalid("value_error", &["query", "limit"], "`limit` must be a whole number from 1", &Value::Null)
    };
    let limit = tail.map_err(wrong)?.limit.map_or(usize::MAX, NonZeroUsize::get);
    on_session(&app, visit, id?.0, Right::Oversee, async move |visit, id| {
        let session = visit.read(&id)?;
        let total = session.lines().len();
        let first = total.saturating_sub(limit);
        visit.visibility().record_reading(&session.events()[first..])?;
        let events = session.lines()[first..]
            .iter()
            .map(|line| serde_json::from_slice(line))
            .collect::<Result<_, _>>();
        let events = events.map_err(Problem::internal)?;
        Ok(Json(Events { session_id: &id, total, truncated: total > limit, events }).into_response())
    })
    .await
}

pub(super) async fn fork(
    State(app): State<Arc<App>>,
    visit: Visit,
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
    on_session(&app, visit, id?.0, Right::Use, async move |visit, id| {
        // The fork's events say what they drew on, so it withholds whatever its parent does.
        let fork = visit.harness.store().read(&id)?.fork(last)?;
        Ok(Json(visit.present(fork.snapshot()?.meta().clone())))
    })
    .await
}

pub(super) async fn rename(
    State(app): State<Arc<App>>,
    visit: Visit,
    id: Result<Path<String>, PathRejection>,
    body: Bytes,
) -> Result<Json<SessionMeta>, Problem> {
    let title = Fields::parse(&body)?.required_text("title")?;
    on_session(&app, visit, id?.0, Right::Use, async move |visit, id| {
        Ok(Json(visit.present(visit.harness.store().rename(&id, &title)?)))
    })
    .await
}

pub(super) async fn delete(
    State(app): State<Arc<App>>,
    visit: Visit,
    id: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, Problem> {
    on_session(&app.clone(), visit, id?.0, Right::Oversee, async move |visit, id| {
        // A damaged session can be deleted too.
        let saved = visit.harness.store().read(&id).ok();
        visit.harness.store().delete(&id)?;
        visit.record(Action::DeleteSession { session_id: id }).await?;
        saved.iter().try_for_each(|saved| app.project.forget_typed(saved)).map_err(Problem::internal)?;
        Ok(Json(json!({ "ok": true })))
    })
    .await
}

/// Does `work` if the caller has `right` to a session with this whole id.
pub(super) async fn on_session<T: Send + 'static, F: Future<Output = Result<T, Problem>> + Send>(
    app: &App,
    visit: Visit,
    id: String,
    right: Right,
    work: impl FnOnce(Visit, String) -> F + Send + 'static,
) -> Result<T, Problem> {
    app.as_reader(async move {
        visit.check(&id, right)?;
        work(visit, id).await
    })
    .await
}
