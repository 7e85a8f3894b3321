//! How a route gets its caller's harness, and how what that refuses becomes a reply.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::problem::Problem;
use super::{App, Caller};
use crate::access::{Refusal, Visit};

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Response> {
        let caller = Extension::<Caller>::from_request_parts(parts, app).await;
        let Extension(caller) = caller.map_err(IntoResponse::into_response)?;
        let served = app.access.serve(&caller).await.map_err(|error| Problem::from(error).into_response())?;
        Ok(Self { caller, harness: served.harness })
    }
}

pub(super) async fn mcp(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Problem> {
    Ok(app.access.serve(&caller).await?.mcp.handle(request).await.into_response())
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoSession(id) => Self::no_session(&id),
            Refusal::Withheld => Self::new(StatusCode::FORBIDDEN, refusal.to_string()),
            Refusal::Session(error) => error.into(),
            Refusal::Failed(error) => error.into(),
        }
    }
}
