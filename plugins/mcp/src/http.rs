//! One request to the server's endpoint, through `wasi:http`.

use std::fmt;

use serde::{Deserialize, Serialize};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, FutureIncomingResponse, IncomingBody, Method, OutgoingBody, OutgoingRequest, Scheme,
};
use wasip2::io::poll::Pollable;
use wasip2::io::streams::{InputStream, StreamError};

/// The most that one blocking write may take.
const WRITE_BYTES: usize = 4096;
const READ_BYTES: u64 = 64 << 10;

pub type Headers = Vec<(String, String)>;

#[derive(Deserialize, Serialize)]
pub struct Endpoint {
    is_https: bool,
    authority: String,
    path_with_query: String,
}

/// A request that has been sent.
pub struct Pending(FutureIncomingResponse);

pub struct Response {
    pub status: u16,
    headers: Fields,
    /// Before its parent, so that it is dropped first.
    stream: InputStream,
    _body: IncomingBody,
}

/// Why there was no response. The host tells the user the details.
pub enum Unanswered {
    Denied,
    Broken,
}

impl Endpoint {
    pub fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim().split('#').next().unwrap_or_default();
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let is_https = scheme.eq_ignore_ascii_case("https");
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(
                "`url` has a user name in it, but credentials belong under `grant.secrets`".to_owned()
            );
        }
        let slash = if path.starts_with('/') { "" } else { "/" };
        let endpoint =
            Self { is_https, authority: authority.to_owned(), path_with_query: format!("{slash}{path}") };
        let is_web = is_https || scheme.eq_ignore_ascii_case("http");
        if !is_web || endpoint.request(&Method::Post, &[]).is_err() {
            return Err("`url` is not an http or https URL".to_owned());
        }
        Ok(endpoint)
    }

    pub fn send(&self, method: &Method, headers: &Headers, body: &str) -> Result<Pending, Unanswered> {
        let request = self.request(method, headers)?;
        let outgoing = request.body()?;
        let pending = outgoing_handler::handle(request, None)?;
        // A refusal closes the stream. The response then says why, and the write does not.
        write(outgoing, body.as_bytes()).ok();
        Ok(Pending(pending))
    }

    fn request(&self, method: &Method, headers: &[(String, String)]) -> Result<OutgoingRequest, ()> {
        let fields = Fields::new();
        for (name, value) in headers {
            fields.append(name, value.as_bytes()).map_err(drop)?;
        }
        let request = OutgoingRequest::new(fields);
        request.set_method(method)?;
        request.set_scheme(Some(if self.is_https { &Scheme::Https } else { &Scheme::Http }))?;
        request.set_authority(Some(&self.authority))?;
        request.set_path_with_query(Some(&self.path_with_query))?;
        Ok(request)
    }
}

fn write(body: OutgoingBody, bytes: &[u8]) -> Result<(), Unanswered> {
    let stream = body.write()?;
    bytes.chunks(WRITE_BYTES).try_for_each(|chunk| stream.blocking_write_and_flush(chunk)).map_err(drop)?;
    drop(stream);
    Ok(OutgoingBody::finish(body, None)?)
}

/// Without the query, which may hold a key.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_https { "https" } else { "http" };
        let path = self.path_with_query.split('?').next().unwrap_or_default();
        write!(f, "{scheme}://{}{path}", self.authority)
    }
}

impl Pending {
    pub fn ready(&self) -> Pollable {
        self.0.subscribe()
    }

    pub fn response(self) -> Result<Response, Unanswered> {
        self.ready().block();
        let response = self.0.get().ok_or(())???;
        let headers = response.headers().clone();
        let body = response.consume()?;
        Ok(Response { status: response.status(), headers, stream: body.stream()?, _body: body })
    }
}

impl Response {
    pub fn ready(&self) -> Pollable {
        self.stream.subscribe()
    }

    pub fn content_type(&self) -> String {
        self.header("content-type").unwrap_or_default().to_ascii_lowercase()
    }

    pub fn is_event_stream(&self) -> bool {
        self.content_type().starts_with("text/event-stream")
    }

    /// The next part of the body, or `None` at its end.
    pub fn read(&self) -> Result<Option<Vec<u8>>, Unanswered> {
        match self.stream.blocking_read(READ_BYTES) {
            Ok(chunk) => Ok(Some(chunk)),
            Err(StreamError::Closed) => Ok(None),
            Err(StreamError::LastOperationFailed(_)) => Err(Unanswered::Broken),
        }
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).first().map(|value| String::from_utf8_lossy(value).into_owned())
    }
}

impl From<ErrorCode> for Unanswered {
    fn from(code: ErrorCode) -> Self {
        if matches!(code, ErrorCode::HttpRequestDenied) { Self::Denied } else { Self::Broken }
    }
}

/// `wasi:http` gives no cause when it refuses a part of a request.
impl From<()> for Unanswered {
    fn from((): ()) -> Self {
        Self::Broken
    }
}
