//! Listing the library's documents, adding and removing them, and following their ingest.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use reigner::updater::{Activity, Updater, UploadError};
use reigner_library::ListedDocument;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::App;
use super::fields::wrong_query;
use super::problem::Problem;
use super::sessions::read;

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
pub(super) struct Placing {
    #[serde(default)]
    replace: bool,
}

pub(super) async fn list(State(app): State<Arc<App>>) -> Result<Response, Problem> {
    read(&app.clone(), async move {
        let documents = app.viewer.documents(&app.harness).map_err(Problem::internal)?;
        Ok(Json(Listing { documents }).into_response())
    })
    .await
}

/// It is cheap, so that a page can ask often, and fetch the list only when `revision` has changed.
pub(super) async fn status(State(app): State<Arc<App>>) -> Result<Json<Status>, Problem> {
    let mut activity = app.options.updater.as_deref().map(Updater::activity).unwrap_or_default();
    activity.waiting.retain(|name| app.harness.admits(name));
    activity.passed_over.retain(|name| app.harness.admits(name));
    Ok(Json(Status { revision: app.harness.library_revision().map_err(Problem::internal)?, activity }))
}

pub(super) async fn upload(
    State(app): State<Arc<App>>,
    path: Result<Path<String>, PathRejection>,
    placing: Result<Query<Placing>, QueryRejection>,
    mut body: Body,
) -> Result<(StatusCode, Json<Value>), Problem> {
    let (updater, limit, name) = admit(&app, path)?;
    let too_large = || {
        let detail = format!("the file is over this server's limit of {} MiB", limit >> 20);
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    if body.size_hint().lower() > limit {
        return Err(too_large());
    }
    let mut upload = updater.upload(&name, placing.map_err(wrong_query)?.replace)?;
    let mut size = 0;
    let patience = app.options.client_timeout;
    while let Some(frame) =
        tokio::time::timeout(patience, body.frame()).await.map_err(|_| Problem::slow(patience))?
    {
        let bytes = frame.map_err(Problem::broken_body)?.into_data().unwrap_or_default();
        size += bytes.len() as u64;
        if size > limit {
            return Err(too_large());
        }
        upload.write(&bytes).await?;
    }
    let (name, is_replacement) = upload.finish().await?;
    let status = if is_replacement { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(json!({ "name": name, "bytes": size }))))
}

pub(super) async fn remove(
    State(app): State<Arc<App>>,
    path: Result<Path<String>, PathRejection>,
) -> Result<Json<Value>, Problem> {
    let (updater, _, name) = admit(&app, path)?;
    // It may wait for a long ingest, so it takes no reader's turn.
    let removed = crate::runs::on_own_thread(async move { updater.remove(&name).await }).await;
    removed.map_err(|_| Problem::internal("a thread that was removing a document failed"))??;
    Ok(Json(json!({ "ok": true })))
}

/// What changes the source folder, the most bytes that a file may have, and the path that the caller may change.
fn admit(
    app: &App,
    path: Result<Path<String>, PathRejection>,
) -> Result<(Arc<Updater>, u64, String), Problem> {
    let Some((updater, limit)) = app.options.updater.clone().zip(app.options.max_upload_bytes) else {
        let detail = "this server's documents cannot be changed. Start it with --allow-upload";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    };
    let Path(name) = path?;
    if !app.harness.admits(&name) {
        return Err(UploadError::NotFound(name).into());
    }
    Ok((updater, limit, name))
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
            UploadError::Failed(error) => Self::internal(error),
        }
    }
}
