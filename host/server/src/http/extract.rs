//! How a route gets its caller's harness, and `/mcp` its caller's service.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::App;
use crate::caller::Caller;
use crate::problem::Problem;
use crate::visit::Visit;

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
