//! Listing the library's documents, adding and removing them, and following their ingest.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use reigner::Error;
use reigner::updater::{Activity, IfExists, Updater, UploadError};
use reigner::viewer::ListedDocument;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::App;
use super::fields::wrong_query;
use crate::problem::Problem;
use crate::record::Action;
use crate::threads::{blocking, on_own_thread};
use crate::visit::Visit;

#[derive(Serialize)]
struct Listing {
    documents: Vec<ListedDocument>,
}

#[derive(Serialize)]
pub(super) struct Status {
    revision: Option<String>,
    #[serde(flatten)]
    activity: Activity,
}

#[derive(Deserialize)]
pub(super) struct UploadQuery {
    #[serde(default)]
    replace: bool,
}

pub(super) async fn list(State(app): State<Arc<App>>, visit: Visit) -> Result<Response, Problem> {
    app.clone()
        .as_reader(async move {
            Ok(Json(Listing { documents: app.viewer.documents(&visit.harness)? }).into_response())
        })
        .await
}

/// It is cheap, so that a page can ask often, and fetch the list only when `revision` has changed.
pub(super) async fn status(State(app): State<Arc<App>>, visit: Visit) -> Result<Json<Status>, Problem> {
    let visibility = visit.visibility();
    let mut activity = app.options.updater.as_deref().map(Updater::activity).unwrap_or_default();
    activity.waiting.retain(|name| visibility.admits(name));
    activity.passed_over.retain(|name| visibility.admits(name));
    // These two are about the whole ingest, so they could show that a hidden document is being read, or was not.
    // A new file that an ingest did not reach says so itself, in the list of documents.
    if visibility.is_restricted() {
        activity.progress = None;
        activity.stopped.take_if(|_| activity.waiting.is_empty());
    }
    let revision = blocking(move || visit.visibility().revision()).await?;
    Ok(Json(Status { revision, activity }))
}

pub(super) async fn upload(
    State(app): State<Arc<App>>,
    visit: Visit,
    path: Result<Path<String>, PathRejection>,
    query: Result<Query<UploadQuery>, QueryRejection>,
    mut body: Body,
) -> Result<(StatusCode, Json<Value>), Problem> {
    let (updater, limit, name) = allow_change(&app, path)?;
    let Query(UploadQuery { replace }) = query.map_err(wrong_query)?;
    // The same words whether a rule forbids the path or something hidden is in the way.
    let no_place = || {
        let detail = format!("there is no place for `{name}` among the documents that you may read");
        Problem::new(StatusCode::NOT_FOUND, detail)
    };
    if !visit.visibility().admits(&name) {
        return Err(no_place());
    }
    // Trying would tell them whether a folder of hidden documents has this name.
    if visit.visibility().is_restricted() && std::path::Path::new(&name).extension().is_none() {
        let detail = format!("there is no place for `{name}`, which could be a folder. Give it an extension");
        return Err(Problem::new(StatusCode::NOT_FOUND, detail));
    }
    let hides_part = {
        let visit = visit.clone();
        let name = name.clone();
        blocking(move || visit.visibility().hides_part_of(&name))
    };
    if hides_part.await? {
        return Err(no_place());
    }
    let too_large = || {
        let detail = format!("the file is over this server's limit of {} MiB", limit >> 20);
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    if body.size_hint().lower() > limit {
        return Err(too_large());
    }
    let if_exists = if replace { IfExists::Replace } else { IfExists::Refuse };
    let mut upload = match updater.upload(&name, if_exists) {
        Err(UploadError::Conflict(_)) if visit.visibility().is_restricted() => return Err(no_place()),
        upload => upload?,
    };
    let mut size = 0;
    let timeout = app.options.client_timeout;
    while let Some(frame) =
        tokio::time::timeout(timeout, body.frame()).await.map_err(|_| Problem::slow(timeout))?
    {
        let bytes = frame.map_err(Problem::broken_body)?.into_data().unwrap_or_default();
        size += bytes.len() as u64;
        if size > limit {
            return Err(too_large());
        }
        upload.write(&bytes).await?;
    }
    let (name, is_replacement) = upload.finish().await?;
    visit.record(Action::Upload { document: name.clone(), bytes: size }).await?;
    let status = if is_replacement { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(json!({ "name": name, "bytes": size }))))
}

pub(super) async fn remove(
    State(app): State<Arc<App>>,
    visit: Visit,
    path: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, Problem> {
    let (updater, _, name) = allow_change(&app, path)?;
    // It may wait for a long ingest, so it does not count as a reader.
    let removed = on_own_thread(async move {
        if visit.visibility().is_restricted() && !is_wholly_shown(&app, &updater, &visit, &name)? {
            return Err(Problem::from(UploadError::NotFound(name)));
        }
        updater.remove(&name).await?;
        // Recorded on this thread, which goes on even if the client hangs up.
        Ok(visit.record(Action::Remove { document: name }).await?)
    });
    removed.await??;
    Ok(Json(json!({ "ok": true })))
}

/// Whether `name` is a file that the caller is told of, and holds none that they are not. Trying to remove
/// anything else could tell them what is on the disk.
fn is_wholly_shown(app: &App, updater: &Updater, visit: &Visit, name: &str) -> Result<bool, Error> {
    // An upload is listed before it stops waiting, so the list is read second.
    let Activity { waiting, passed_over, .. } = updater.activity();
    let is_it = |it: &ListedDocument| it.container.as_ref().unwrap_or(&it.name) == name;
    let is_known = waiting.contains(name)
        || passed_over.contains(name)
        || app.viewer.documents(&visit.harness)?.iter().any(is_it);
    Ok(is_known && visit.visibility().admits(name) && !visit.visibility().hides_part_of(name)?)
}

/// Fails unless uploads are allowed. Returns the updater, the most bytes that a file may have, and the path as the
/// library spells it.
fn allow_change(
    app: &App,
    path: Result<Path<String>, PathRejection>,
) -> Result<(Arc<Updater>, u64, String), Problem> {
    let Some((updater, limit)) = app.options.updater.clone().zip(app.options.max_upload_bytes) else {
        let detail = "this server's documents cannot be changed. Start it with --allow-upload";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    };
    Ok((updater, limit, path?.0.nfc().collect()))
}

impl From<UploadError> for Problem {
    fn from(error: UploadError) -> Self {
        match error {
            UploadError::Name(cause) => Self::new(StatusCode::BAD_REQUEST, cause),
            UploadError::Exists(_) => {
                Self::new(StatusCode::CONFLICT, format!("{error}. To replace it, add ?replace=true"))
            }
            UploadError::Conflict(cause) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, cause),
            UploadError::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error.to_string()),
            UploadError::Failed(error) => error.into(),
            _ => Self::internal(error),
        }
    }
}
