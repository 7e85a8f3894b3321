//! One request to the server's endpoint, through `wasi:http`.

use std::fmt;

use serde::{Deserialize, Serialize};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, Scheme};
use wasip2::io::streams::StreamError;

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

pub struct Response {
    pub status: u16,
    headers: Fields,
    pub body: String,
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

    pub fn send(&self, method: &Method, headers: &Headers, body: &str) -> Result<Response, Unanswered> {
        let request = self.request(method, headers)?;
        let outgoing = request.body()?;
        let pending = outgoing_handler::handle(request, None)?;
        // A refusal closes the stream. The response then says why, and the write does not.
        write(outgoing, body.as_bytes()).ok();
        pending.subscribe().block();
        let response = pending.get().ok_or(())???;

        let incoming = response.consume()?;
        let stream = incoming.stream()?;
        let mut bytes = Vec::new();
        loop {
            match stream.blocking_read(READ_BYTES) {
                Ok(chunk) => bytes.extend(chunk),
                Err(StreamError::Closed) => break,
                Err(StreamError::LastOperationFailed(_)) => return Err(Unanswered::Broken),
            }
        }
        let body = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        Ok(Response { status: response.status(), headers: response.headers().clone(), body })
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

impl Response {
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
