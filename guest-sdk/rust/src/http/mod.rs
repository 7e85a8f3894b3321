//! A blocking HTTP client, for the origins that the project granted.
//!
//! The host adds secrets, and does not follow redirects. A request that it refuses is [`Failure::Denied`],
//! and a connection that fails is [`Failure::Transient`].
//!
//! ```no_run
//! # fn main() -> reigner_sdk::Result<()> {
//! let response = reigner_sdk::http::get("https://api.example.com/tickets").query("q", "on fire").send()?;
//! let tickets: reigner_sdk::Value = response.error_for_status()?.json()?;
//! # Ok(())
//! # }
//! ```

#[cfg(target_arch = "wasm32")]
mod wasi;

use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::extractor::head;
use crate::{Failure, Result};

/// Starts a GET request.
pub fn get(url: impl Into<String>) -> Request {
    request("GET", url)
}

/// Starts a POST request. A read-only tool needs the method in its grant.
pub fn post(url: impl Into<String>) -> Request {
    request("POST", url)
}

/// Starts a request with any method.
pub fn request(method: &str, url: impl Into<String>) -> Request {
    Request { method: method.to_ascii_uppercase(), url: url.into(), headers: Vec::new(), body: Vec::new() }
}

/// Percent-encodes `text` for use as one segment of a path. A server may still read `..` as a step up.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A request that has not been sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "nothing happens until `send`"]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Request {
    /// Adds a parameter to the query, encoded.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let url = self.url.split('#').next().unwrap_or_default();
        let separator = if url.contains('?') { '&' } else { '?' };
        self.url = format!("{url}{separator}{}={}", encode(name), encode(value));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.to_owned()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets the body to JSON, and the content type unless there is one.
    pub fn json(mut self, body: &impl Serialize) -> Result<Self> {
        if self.headers.iter().all(|(name, _)| name != "content-type") {
            self = self.header("content-type", "application/json");
        }
        Ok(self.body(serde_json::to_vec(body)?))
    }

    /// Sends it and reads the whole response. Any status is a success: see [`Response::error_for_status`].
    pub fn send(self) -> Result<Response> {
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri = self.url.parse().ok().filter(is_web).ok_or_else(|| {
            Failure::InvalidInput(format!("`{}` is not an http or https URL, percent-encoded", self.url))
        })?;
        send(&uri, self)
    }
}

#[cfg(target_arch = "wasm32")]
use wasi::send;

#[cfg(not(target_arch = "wasm32"))]
fn send(_: &Uri, _: Request) -> Result<Response> {
    crate::imports::denied("http")
}

/// A whole response.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names and values. A name may repeat.
    pub headers: Vec<(String, String)>,
    /// As it was sent: nothing is decompressed.
    pub body: Vec<u8>,
}

impl Response {
    /// The first header of that name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    /// The body as UTF-8, with U+FFFD for what is not.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// Reads the body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            Failure::Failed(format!("the response (HTTP {}) is not the JSON expected: {error}", self.status))
        })
    }

    /// Fails unless the status is 2xx. 408, 429 and 5xx are [`Failure::Transient`].
    pub fn error_for_status(self) -> Result<Self> {
        let failure = match self.status {
            200..=299 => return Ok(self),
            408 | 429 | 500.. => Failure::Transient,
            _ => Failure::Failed,
        };
        Err(failure(format!("the server answered HTTP {}: {}", self.status, head(self.text().trim(), 200))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_value_stays_a_value() {
        let request = get("https://a.example/x#top").query("q", "a&b=é").query("n", "1");
        assert_eq!(request.url, "https://a.example/x?q=a%26b%3D%C3%A9&n=1");
    }

    #[test]
    fn a_bad_url_is_invalid_input() {
        for url in ["", "a.example", "/x", "ftp://a.example", "https://a.example/a b"] {
            assert!(matches!(get(url).send(), Err(Failure::InvalidInput(_))), "{url}");
        }
    }

    #[test]
    fn a_status_says_whether_to_retry() {
        let check = |status| Response { status, ..Response::default() }.error_for_status();
        assert!(check(204).is_ok());
        assert!(matches!(check(302), Err(Failure::Failed(_))));
        assert!(matches!(check(429), Err(Failure::Transient(_))));
    }
}
