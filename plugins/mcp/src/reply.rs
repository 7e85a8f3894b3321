//! Finds the response to a JSON-RPC request, or words why there is none.

use std::fmt;

use serde_json::Value;

use crate::Failure;
use crate::events::Events;
use crate::http::{Endpoint, Response, Unanswered};
use crate::listener::Listener;

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const HEADER_MISMATCH: i64 = -32020;
pub const UNSUPPORTED_VERSION: i64 = -32022;
/// How much of a body that is not JSON-RPC is quoted.
const QUOTED_CHARS: usize = 200;

/// A request that got no result.
pub struct Error {
    server: String,
    cause: Cause,
}

enum Cause {
    Unanswered(Unanswered),
    /// An HTTP error, a JSON-RPC error with its `code`, or both.
    Answered {
        status: u16,
        code: Option<i64>,
        message: String,
    },
    /// Continues "the MCP server at URL …".
    Unusable(&'static str),
}

impl Error {
    pub fn unanswered(server: &Endpoint, cause: Unanswered) -> Self {
        Self { server: server.to_string(), cause: Cause::Unanswered(cause) }
    }

    /// `cause` continues "the MCP server at URL …".
    pub fn unusable(server: &Endpoint, cause: &'static str) -> Self {
        Self { server: server.to_string(), cause: Cause::Unusable(cause) }
    }

    /// Whether the request was turned away before it was acted on. For an unknown session, the specification says
    /// 404, and many servers say 400.
    pub fn is_refusal(&self) -> bool {
        matches!(self.cause, Cause::Answered { status: 400 | 404, .. })
    }

    /// The JSON-RPC error's code.
    pub fn code(&self) -> Option<i64> {
        if let Cause::Answered { code, .. } = self.cause { code } else { None }
    }
}

/// The `result` of request `id`.
pub fn result(
    server: &Endpoint,
    response: &Response,
    id: u64,
    listener: &mut Listener,
) -> Result<Value, Error> {
    let content_type = response.content_type();
    let is_stream = response.is_event_stream();
    let mut body = String::new();
    let mut message = if is_stream {
        streamed(server, response, id, listener)?
    } else {
        body = whole(server, response, listener)?;
        serde_json::from_str(&body).ok().filter(|message| is_reply(message, id)).unwrap_or_default()
    };

    let status = response.status;
    let is_success = (200..300).contains(&status);
    if is_success && message["result"].is_object() {
        return Ok(message["result"].take());
    }
    if is_success && message.is_null() {
        let cause = if is_stream {
            "ended its stream without a reply"
        } else {
            "did not reply in JSON-RPC. Check that `url` is its streamable HTTP endpoint"
        };
        return Err(Error::unusable(server, cause));
    }
    let words = match (message["error"]["message"].as_str(), response.header("location")) {
        (Some(words), _) => words.to_owned(),
        (None, Some(location)) => format!("it has moved to {location}"),
        (None, None) if content_type.starts_with("text/html") => String::new(),
        (None, None) => body.trim().chars().take(QUOTED_CHARS).collect(),
    };
    let cause = Cause::Answered { status, code: message["error"]["code"].as_i64(), message: words };
    Err(Error { server: server.to_string(), cause })
}

/// An error has no `id` of ours if the server did not read the request.
fn is_reply(message: &Value, id: u64) -> bool {
    message["error"].is_object() || (message["id"] == id && message["result"].is_object())
}

fn read(server: &Endpoint, response: &Response, listener: &mut Listener) -> Result<Option<Vec<u8>>, Error> {
    listener.serve_until(&response.ready())?;
    response.read().map_err(|cause| Error::unanswered(server, cause))
}

fn whole(server: &Endpoint, response: &Response, listener: &mut Listener) -> Result<String, Error> {
    let mut bytes = Vec::new();
    while let Some(chunk) = read(server, response, listener)? {
        bytes.extend(chunk);
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// Reads as far as the reply, since a server may leave the stream open after it. Null if the stream has none.
fn streamed(
    server: &Endpoint,
    response: &Response,
    id: u64,
    listener: &mut Listener,
) -> Result<Value, Error> {
    let mut events = Events::default();
    loop {
        let chunk = read(server, response, listener)?;
        let messages = match &chunk {
            Some(chunk) => events.push(chunk),
            None => events.finish(),
        };
        for message in messages {
            if is_reply(&message, id) {
                return Ok(message);
            }
            listener.hear(&message)?;
        }
        if chunk.is_none() {
            return Ok(Value::Null);
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the MCP server at {} ", self.server)?;
        let (status, code, message) = match &self.cause {
            Cause::Unanswered(Unanswered::Denied) => {
                return f.write_str("is not in this entry's `http` grant.");
            }
            Cause::Unanswered(Unanswered::Broken) => return f.write_str("gave no response."),
            Cause::Unusable(cause) => return write!(f, "{cause}."),
            Cause::Answered { status, code, message } => (*status, *code, message.trim_end_matches('.')),
        };
        match code.filter(|_| status < 300) {
            Some(code) => write!(f, "answered with error {code}")?,
            None => write!(f, "answered HTTP {status}")?,
        }
        if !message.is_empty() {
            write!(f, ": {message}")?;
        }
        f.write_str(match (status, code) {
            (300..=399, _) => ". Redirects are not followed, so write that address as `url`.",
            (401 | 403, _) => ". Check the token under this entry's `grant.secrets`.",
            (404 | 405, None) => {
                ". Check that `url` is its streamable HTTP endpoint, which often ends in /mcp."
            }
            _ => ".",
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error.cause {
            Cause::Unanswered(Unanswered::Denied) => Self::Denied(message),
            _ => Self::Failed(message),
        }
    }
}
