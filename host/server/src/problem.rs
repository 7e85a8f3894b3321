//! A refused HTTP request, as `{"detail": …}`.

use std::time::Duration;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use chrono::{Timelike, Utc};
use reigner_agent::SessionError;
use serde_json::{Value, json};

use crate::record::NotAdmitted;
use crate::runs::NoSlot;
use crate::users::Denied;
use crate::visit::SessionRefusal;

pub(crate) const INTERNAL: &str = "internal: the server could not do this; its log says why";
const DAY_SECONDS: u32 = 24 * 60 * 60;

pub(crate) struct Problem {
    status: StatusCode,
    body: Value,
    /// The value of `WWW-Authenticate` or `Retry-After`, if it is not the usual one.
    advice: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<Value>) -> Self {
        Self { status, body: json!({ "detail": detail.into() }), advice: None }
    }

    /// Empty if it is a list of invalid fields.
    pub fn detail(&self) -> &str {
        self.body["detail"].as_str().unwrap_or_default()
    }

    /// If this asks for a token, tells browsers where to sign in, and MCP clients where the provider is named.
    pub fn with_sign_in(mut self, login_url: String, metadata_url: &str) -> Self {
        if self.status == StatusCode::UNAUTHORIZED {
            self.body["sign_in"] = login_url.into();
            self.advice = Some(format!("Bearer resource_metadata=\"{metadata_url}\""));
        }
        self
    }

    /// A fault of the server's. Its cause may name the server's files, so only the log has it.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("{cause}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, INTERNAL)
    }

    /// A server that stores the project is down or slow. `cause` names it.
    fn outage(cause: impl std::fmt::Display) -> Self {
        tracing::error!("{cause}");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, cause.to_string())
    }

    pub fn slow(timeout: Duration) -> Self {
        let detail = format!("the body did not arrive within {timeout:?} (--client-timeout)");
        Self::new(StatusCode::REQUEST_TIMEOUT, detail)
    }

    pub fn broken_body(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("cannot read the body: {cause}"))
    }

    fn no_session(id: &str) -> Self {
        let detail = format!(
            "session `{id:.128}` was not found. GET /sessions lists the ids, which must be given whole"
        );
        Self::new(StatusCode::NOT_FOUND, detail)
    }
}

impl From<SessionError> for Problem {
    fn from(error: SessionError) -> Self {
        let unusable = |detail| Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail);
        match error {
            SessionError::NotFound { id, .. } | SessionError::Ambiguous { prefix: id, .. } => {
                Self::no_session(&id)
            }
            SessionError::Busy { .. } => Self::new(StatusCode::CONFLICT, error.to_string()),
            SessionError::Invalid(detail) => unusable(detail),
            SessionError::Damaged { line, cause, .. } => unusable(format!(
                "the session's log is damaged at line {line}: {cause}. Mend or remove that line"
            )),
            SessionError::Version { found, .. } => unusable(format!(
                "the session is in format {found}, which this release cannot use. Start a new one"
            )),
            SessionError::Io { .. } => error.outage().map_or_else(|| Self::internal(&error), Self::outage),
        }
    }
}

impl From<SessionRefusal> for Problem {
    fn from(refusal: SessionRefusal) -> Self {
        match refusal {
            SessionRefusal::NoSession(id) => Self::no_session(&id),
            SessionRefusal::Withheld => Self::new(StatusCode::FORBIDDEN, refusal.to_string()),
            SessionRefusal::Session(error) => error.into(),
            SessionRefusal::Failed(error) => error.into(),
        }
    }
}

/// A usage error becomes a 500 too, so a route must first pick out those that are its client's mistake.
impl From<reigner::Error> for Problem {
    fn from(error: reigner::Error) -> Self {
        match error {
            reigner::Error::Unavailable(cause) => Self::outage(cause),
            other => Self::internal(other),
        }
    }
}

/// A path whose parts cannot be read names nothing.
impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Self {
        Self::new(StatusCode::NOT_FOUND, rejection.body_text())
    }
}

impl From<NoSlot> for Problem {
    fn from(refused: NoSlot) -> Self {
        let status = match refused {
            NoSlot::Full(_) => StatusCode::TOO_MANY_REQUESTS,
            NoSlot::Closed => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, refused.to_string())
    }
}

impl From<NotAdmitted> for Problem {
    fn from(cause: NotAdmitted) -> Self {
        if matches!(cause, NotAdmitted::Unrecorded(_)) {
            return Self::new(StatusCode::SERVICE_UNAVAILABLE, cause.to_string());
        }
        let until_midnight = DAY_SECONDS - Utc::now().num_seconds_from_midnight();
        Self {
            status: StatusCode::TOO_MANY_REQUESTS,
            body: json!({ "detail": cause.to_string(), "over_budget": true }),
            advice: Some(until_midnight.to_string()),
        }
    }
}

impl From<Denied> for Problem {
    fn from(denied: Denied) -> Self {
        match denied {
            Denied::Unknown(detail) => Self::new(StatusCode::UNAUTHORIZED, detail),
            Denied::Unavailable { what, cause } => {
                tracing::error!("{cause}");
                let detail = format!(
                    "{what} is unavailable, so the server cannot check who you are; its log says why"
                );
                Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        // These can refuse a request before its body is read, and hyper may then drop the connection.
        // Unless told, a client would send its next request there, and lose it.
        if matches!(self.status.as_u16(), 400 | 401 | 403 | 408 | 409 | 413 | 503) {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        let (name, usual) = match self.status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "1"),
            _ => return response,
        };
        let advice = self.advice.and_then(|advice| advice.parse().ok());
        response.headers_mut().insert(name, advice.unwrap_or(HeaderValue::from_static(usual)));
        response
    }
}
