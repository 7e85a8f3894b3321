//! Reads a request's fields. Each fault is a 422 that names the field, in the shape that FastAPI's clients know.

use axum::extract::rejection::QueryRejection;
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::problem::Problem;

/// A JSON object. Unknown keys are ignored, and so is the Content-Type: the Origin check keeps forms out.
pub(super) struct Fields(Map<String, Value>);

impl Fields {
    /// No body is an empty object.
    pub fn parse(body: &[u8]) -> Result<Self, Problem> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
        match serde_json::from_slice(if body.is_empty() { b"{}" } else { body }) {
            Ok(Value::Object(fields)) => Ok(Self(fields)),
            Ok(other) => Err(invalid("dict_type", &["body"], "the body must be a JSON object", &other)),
            Err(error) => {
                let message = format!("the body is not JSON in UTF-8: {error}");
                Err(invalid("json_invalid", &["body"], &message, &Value::Null))
            }
        }
    }

    /// `null` counts as absent.
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Problem> {
        let given = self.0.get(key).unwrap_or(&Value::Null);
        serde::Deserialize::deserialize(given)
            .map_err(|error| invalid("value_error", &["body", key], &format!("`{key}`: {error}"), given))
    }

    /// A string that must be there, and not be blank.
    pub fn required_text(&self, key: &str) -> Result<String, Problem> {
        let (kind, fault, input) = match self.optional::<String>(key)? {
            Some(text) if !text.trim().is_empty() => return Ok(text),
            Some(text) => ("string_too_short", "is empty", text.into()),
            None => ("missing", "is required", Value::Null),
        };
        Err(invalid(kind, &["body", key], &format!("`{key}` {fault}"), &input))
    }
}

pub(super) fn wrong_query(rejection: QueryRejection) -> Problem {
    invalid("value_error", &["query"], &rejection.body_text(), &Value::Null)
}

pub(super) fn invalid(kind: &str, place: &[&str], message: &str, input: &Value) -> Problem {
    let fault = json!({ "type": kind, "loc": place, "msg": message, "input": input });
    Problem::new(StatusCode::UNPROCESSABLE_ENTITY, vec![fault])
}
