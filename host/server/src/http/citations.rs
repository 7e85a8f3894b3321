//! Opening a citation: its passage, a picture of its page, and its raw file.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reigner::viewer::{Detail, Passage, Unavailable};
use reigner::{Event, EventKind, SavedSession};
use serde::Deserialize;

use super::App;
use super::fields::wrong_query;
use super::sessions::on_session;
use crate::problem::Problem;
use crate::visit::{Right, Visit};

type CitationPath = Result<Path<(String, u32)>, PathRejection>;

#[derive(Deserialize)]
pub(super) struct View {
    page: Option<u32>,
    #[serde(default)]
    detail: Detail,
}

pub(super) async fn passage(
    State(app): State<Arc<App>>,
    visit: Visit,
    path: CitationPath,
) -> Result<Json<Passage>, Problem> {
    let Path((id, number)) = path?;
    on_session(&app.clone(), visit, id, Right::Oversee, async move |visit, id| {
        let session = visit.read(&id)?;
        let found = app.viewer.passage(&visit.harness, &session, number).await;
        visit.visibility().record_reading(citation(&session, number)?)?;
        Ok(Json(found.ok_or(Unavailable::NoCitation(number))?))
    })
    .await
}

pub(super) async fn picture(
    State(app): State<Arc<App>>,
    visit: Visit,
    path: CitationPath,
    view: Result<Query<View>, QueryRejection>,
) -> Result<Response, Problem> {
    let Path((id, number)) = path?;
    let Query(View { page, detail }) = view.map_err(wrong_query)?;
    on_session(&app.clone(), visit, id, Right::Oversee, async move |visit, id| {
        let session = visit.read(&id)?;
        let file = app.viewer.original(&visit.harness, &session, number).await?;
        let png = app.viewer.picture(&visit.harness, file, page, detail).await?;
        visit.visibility().record_reading(citation(&session, number)?)?;
        Ok(([(header::CONTENT_TYPE, "image/png")], png).into_response())
    })
    .await
}

pub(super) async fn original(
    State(app): State<Arc<App>>,
    visit: Visit,
    path: CitationPath,
) -> Result<Response, Problem> {
    let Path((id, number)) = path?;
    on_session(&app.clone(), visit, id, Right::Oversee, async move |visit, id| {
        let session = visit.read(&id)?;
        let file = app.viewer.original(&visit.harness, &session, number).await?;
        let citation = citation(&session, number)?;
        // A mail's file has its attachments in it.
        if visit.visibility().hides_part_of_cited(&citation[0])? {
            return Err(Unavailable::Gone.into());
        }
        visit.visibility().record_reading(citation)?;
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

/// The latest `citation` event with this number.
fn citation(session: &SavedSession, number: u32) -> Result<&[Event; 1], Unavailable> {
    let is_it = |event: &&Event| matches!(&event.kind, EventKind::Citation(it) if it.number == number);
    session.events().iter().rfind(is_it).map(std::array::from_ref).ok_or(Unavailable::NoCitation(number))
}

impl From<Unavailable> for Problem {
    fn from(cause: Unavailable) -> Self {
        let status = match cause {
            Unavailable::Failed(error) => return error.into(),
            Unavailable::Masked => StatusCode::FORBIDDEN,
            Unavailable::NotDrawn(_) => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::NOT_FOUND,
        };
        Self::new(status, cause.to_string())
    }
}
