//! The ways in which a request fails, and what the user is told about each.

use std::error::Error;
use std::time::Duration;

use reigner_core::model::ModelError;
use reqwest::StatusCode;
use serde_json::Value;

use super::body::MAX_MEGABYTES;
use crate::endpoint::Endpoint;

pub enum RequestError {
    Unreachable(String),
    Lost(String),
    /// The server sent nothing for `settings.timeout_seconds`.
    Silent,
    /// The server kept sending, but the reply was not complete within this limit.
    Endless(Duration),
    CutOff,
    TooLarge,
    Malformed(String),
    Refused {
        status: Option<StatusCode>,
        error: ApiError,
    },
}

/// An error that the server stated.
pub struct ApiError {
    pub cause: Cause,
    /// The server's words, which may hold the key.
    pub message: String,
    /// How long the server asks us to wait.
    pub wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A rate limit, an overload or a failure of the server: the only cause worth a retry.
    Busy,
    Key,
    Quota,
    Overflow,
    NotFound,
    Moved,
    /// The model or a content filter would not answer.
    Declined,
    Rejected,
}

impl Cause {
    /// What a status means when the body adds nothing.
    pub fn of_status(status: StatusCode) -> Self {
        match status.as_u16() {
            300..=399 => Self::Moved,
            401 | 403 => Self::Key,
            402 => Self::Quota,
            404 | 405 | 501 => Self::NotFound,
            413 => Self::Overflow,
            408 | 409 | 429 | 500.. => Self::Busy,
            _ => Self::Rejected,
        }
    }
}

impl From<reqwest::Error> for RequestError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Silent;
        }
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        let root = causes.last().map(ToString::to_string).unwrap_or_default();
        if error.is_connect() || error.is_builder() { Self::Unreachable(root) } else { Self::Lost(root) }
    }
}

impl From<String> for RequestError {
    fn from(why: String) -> Self {
        Self::Malformed(why)
    }
}

impl RequestError {
    /// An error object that came after HTTP 200.
    pub fn in_reply(body: &Value) -> Self {
        Self::Refused { status: None, error: ApiError::read(None, body) }
    }

    /// A failure that a reply gave as its reason for stopping.
    pub fn stated(cause: Cause, message: impl Into<String>) -> Self {
        Self::Refused { status: None, error: ApiError { cause, message: message.into(), wait: None } }
    }

    /// `None` unless the server stated an error.
    pub fn cause(&self) -> Option<Cause> {
        if let Self::Refused { error, .. } = self { Some(error.cause) } else { None }
    }

    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable(_) | Self::Lost(_) | Self::Silent | Self::Endless(_) | Self::CutOff => true,
            Self::TooLarge | Self::Malformed(_) => false,
            Self::Refused { error, .. } => error.cause == Cause::Busy,
        }
    }

    pub fn explain(&self, model: &str, endpoint: &Endpoint) -> ModelError {
        let message = format!("{model}: {}\n  {}", self.describe(endpoint), self.advice(endpoint));
        match self.cause() {
            Some(Cause::Overflow) => ModelError::ContextOverflow(message),
            _ if self.is_transient() => ModelError::Transient(message),
            _ => ModelError::Fatal(message),
        }
    }

    pub fn describe(&self, endpoint: &Endpoint) -> String {
        let server = endpoint.shown();
        match self {
            Self::Unreachable(why) => format!("could not connect to {server}: {}", endpoint.quote(why)),
            Self::Lost(why) => format!("the connection to {server} was cut off: {}", endpoint.quote(why)),
            Self::Silent => format!("the request to {server} timed out, because the server stayed silent"),
            Self::Endless(limit) => format!("the request to {server} timed out, unfinished after {limit:?}"),
            Self::CutOff => format!("the reply from {server} was cut off before its end"),
            Self::TooLarge => format!("the reply from {server} is over the limit of {MAX_MEGABYTES} MB"),
            Self::Malformed(why) => format!("the reply from {server} is malformed: {}", endpoint.quote(why)),
            Self::Refused { status, error } => {
                let what = match error.cause {
                    Cause::Busy if *status == Some(StatusCode::TOO_MANY_REQUESTS) => "is at its rate limit",
                    Cause::Busy => "failed",
                    Cause::Key if endpoint.key.is_some() => "refused the key",
                    Cause::Key => "wants a key",
                    Cause::Quota => "says that the account's quota is spent",
                    Cause::Overflow => "says that the prompt does not fit the model's context window",
                    Cause::NotFound => "has no such model or address",
                    Cause::Moved => "answered with a redirect",
                    Cause::Declined => "refused to answer",
                    Cause::Rejected => "refused the request",
                };
                let status = status.map(|status| format!(" (HTTP {})", status.as_u16())).unwrap_or_default();
                let words = endpoint.quote(&error.message);
                format!("{server} {what}{status}{}{words}", if words.is_empty() { "" } else { ": " })
            }
        }
    }

    fn advice(&self, endpoint: &Endpoint) -> String {
        let advice = match self {
            Self::Unreachable(_) => {
                "Check that the server is running and that `base_url` is right, or pass --model offline."
            }
            Self::Lost(_) | Self::CutOff => "Ask again. If it keeps happening, look at the server's log.",
            Self::Silent | Self::Endless(_) => {
                "If the model is just slow, raise `settings.timeout_seconds` in reigner.yaml."
            }
            Self::TooLarge | Self::Malformed(_) => {
                return format!("Check that `base_url` is the server's API address{}.", endpoint.hint());
            }
            Self::Refused { error, .. } => match (error.cause, &endpoint.key, error.wait) {
                (Cause::Busy, _, Some(wait)) => {
                    return format!("It asks for a wait of {wait:.0?}. Ask again after that.");
                }
                (Cause::Busy, ..) => "Ask again later.",
                (Cause::Key, Some(key), _) => {
                    return format!("Check {} in the environment or in .env.", key.variable);
                }
                (Cause::Key, None, _) => {
                    "Put the key in a variable, and name that variable in `api_key_env` in reigner.yaml."
                }
                (Cause::Quota, ..) => "Check the account's credit and spending limits.",
                (Cause::Overflow, ..) if endpoint.is_ollama => {
                    "Raise OLLAMA_CONTEXT_LENGTH for reigner, or use a model with a larger window."
                }
                (Cause::Overflow, ..) => {
                    "Give the model a larger window, or lower `settings.context_budget_tokens`."
                }
                (Cause::NotFound, ..) if endpoint.is_ollama => {
                    "Check the model's name with `ollama list`, or fetch it with `ollama pull`."
                }
                (Cause::NotFound, ..) => {
                    return format!("Check the model's name, and `base_url`{}.", endpoint.hint());
                }
                (Cause::Declined, ..) => "Reword the question, or use another model.",
                (Cause::Moved, ..) => "Redirects are not followed: set `base_url` to the final address.",
                (Cause::Rejected, ..) => "Check the model's name and settings, and that it can call tools.",
            },
        };
        advice.to_owned()
    }
}
