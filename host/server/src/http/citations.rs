//! Opening a citation: its passage, a picture of its page, and its raw file.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reigner::viewer::{Detail, Passage, Unavailable};
use serde::Deserialize;

use super::App;
use super::fields::wrong_query;
use super::problem::Problem;
use super::sessions::on_session;

type Numbered = Result<Path<(String, u32)>, PathRejection>;

#[derive(Deserialize)]
pub(super) struct View {
    page: Option<u32>,
    #[serde(default)]
    detail: Detail,
}

pub(super) async fn passage(State(app): State<Arc<App>>, path: Numbered) -> Result<Json<Passage>, Problem> {
    let Path((id, number)) = path?;
    on_session(&app.clone(), id, async move |harness, id| {
        let found = app.viewer.passage(&harness, &harness.store().read(&id)?, number).await;
        Ok(Json(found.ok_or(Unavailable::NoCitation(number))?))
    })
    .await
}

pub(super) async fn picture(
    State(app): State<Arc<App>>,
    path: Numbered,
    view: Result<Query<View>, QueryRejection>,
) -> Result<Response, Problem> {
    let Path((id, number)) = path?;
    let Query(View { page, detail }) = view.map_err(wrong_query)?;
    on_session(&app.clone(), id, async move |harness, id| {
        let file = app.viewer.original(&harness, &harness.store().read(&id)?, number).await?;
        let png = app.viewer.picture(&harness, file, page, detail).await?;
        Ok(([(header::CONTENT_TYPE, "image/png")], png).into_response())
    })
    .await
}

pub(super) async fn original(State(app): State<Arc<App>>, path: Numbered) -> Result<Response, Problem> {
    let Path((id, number)) = path?;
    on_session(&app.clone(), id, async move |harness, id| {
        let file = app.viewer.original(&harness, &harness.store().read(&id)?, number).await?;
        let name = utf8_percent_encode(file.name(), NON_ALPHANUMERIC).to_string().replace("%2E", ".");
        // A document can hold scripts. Each of these headers alone keeps a browser from running them as this server's.
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
            (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
        ];
        Ok((headers, file.bytes).into_response())
    })
    .await
}

impl From<Unavailable> for Problem {
    fn from(cause: Unavailable) -> Self {
        let status = match cause {
            Unavailable::Failed(error) => return Self::internal(error),
            Unavailable::Masked => StatusCode::FORBIDDEN,
            Unavailable::NotDrawn(_) => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::NOT_FOUND,
        };
        Self::new(status, cause.to_string())
    }
}
