//! What a request must pass before any route sees it: its Host, its Origin, its caller and its size.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reigner::{Error, Project};

use super::{App, sign_in};
use crate::options::{HostName, Options};
use crate::problem::Problem;
use crate::users::Authenticator;

const MAX_BODY_BYTES: usize = 1 << 20;

pub(super) struct Guard {
    pub authenticator: Authenticator,
    own_name: String,
    allowed: Vec<HostName>,
}

impl Guard {
    pub async fn new(project: &Project, options: &Options) -> Result<Self, Error> {
        let authenticator = Authenticator::new(project, options).await?;
        let public_url = authenticator.sign_in.as_ref().map(|sign_in| &sign_in.config.public_url);
        let public_name =
            public_url.and_then(|url| url.parse::<Uri>().ok()?.authority()?.as_str().parse().ok());
        let allowed = options.allowed_hosts.iter().cloned().chain(public_name).collect();
        Ok(Self { authenticator, own_name: options.host.to_ascii_lowercase(), allowed })
    }

    fn check_site(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let parse = |value: &HeaderValue| value.to_str().ok()?.parse::<HostName>().ok();
        let Some(host) = headers.get(header::HOST).and_then(parse) else {
            return Err(Problem::new(StatusCode::BAD_REQUEST, "the Host header is missing or malformed"));
        };
        let refuse = |what: String| {
            let fix = "If it is this server's own, start the server with --allow-host and that name";
            Err(Problem::new(StatusCode::FORBIDDEN, format!("{what} is not allowed. {fix}")))
        };
        // A stranger's page can point its own name at this machine, but it cannot do so with an address.
        let is_known = host.name.parse::<IpAddr>().is_ok()
            || ["localhost", &self.own_name].contains(&host.name.as_str())
            || self.allowed.iter().any(|allowed| allowed.name == host.name);
        if !is_known {
            return refuse(format!("the host `{}`", host.name));
        }
        let is_own = |origin: HostName| origin == host || self.allowed.contains(&origin);
        match headers.get_all(header::ORIGIN).iter().find(|origin| !parse(origin).is_some_and(is_own)) {
            Some(origin) => refuse(format!("the origin `{}`", String::from_utf8_lossy(origin.as_bytes()))),
            None => Ok(()),
        }
    }
}

/// For every route: keeps out what a browser sends on behalf of another site.
pub(super) async fn admit_site(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match app.guard.check_site(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// For all but the open routes: finds out who is calling, before anything reads the body.
pub(super) async fn admit_caller(
    State(app): State<Arc<App>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let caller = app.guard.authenticator.caller(request.headers()).await;
    let caller = caller.map_err(|denied| sign_in::refusal(&app, denied, request.uri()))?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Reads the whole body, within its limits. An upload is left to its route, which writes it to disk as it comes.
pub(super) async fn read_body(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if request.method() == Method::PUT && request.uri().path().starts_with("/documents/") {
        return Ok(next.run(request).await);
    }
    let too_large = || {
        let detail = format!("the body is over the limit of {MAX_BODY_BYTES} bytes");
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let timeout = app.options.client_timeout;
    let body = match tokio::time::timeout(timeout, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(error)) => return Err(Problem::broken_body(error)),
        Err(_) => return Err(Problem::slow(timeout)),
    };
    Ok(next.run(Request::from_parts(head, Body::from(body))).await)
}
