//! One permitted request and its response. Both are held whole, so a secret cannot hide across two chunks.
//!
//! The exception is an event stream for the `mcp` plugin, which is passed on in whole lines. No secret has a line break.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use futures::stream;
use http::header::{
    ACCEPT_CHARSET, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, RANGE, TRANSFER_ENCODING,
};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::HttpStub;
use super::network::Route;
use super::permit::Permit;
use super::problem::Problem;
use super::quota::{MAX_HEADER_BYTES, Quota, Side};
use super::secrets::Secrets;
use crate::entry::Entry;
use crate::need::Need;
use crate::record::Record;
use crate::text;

pub struct Exchange {
    pub entry: Arc<Entry>,
    pub record: Record,
    pub quota: Arc<Quota>,
    /// The timeouts that the guest asked for. The call's deadline applies as well.
    pub timeouts: RequestOptions,
    pub permit: Permit,
}

enum Body {
    Whole(Vec<u8>),
    Events(Box<EventStream>),
}

/// An event stream that the server has not ended.
struct EventStream {
    source: reqwest::Response,
    /// What has come since the last line break.
    partial_line: Vec<u8>,
    /// How many bytes have been counted against the quota.
    counted: usize,
}

impl Exchange {
    pub async fn run(self, request: Request<WasiBody>) -> Result<Response<WasiBody>, Error> {
        let secrets = self.secrets()?;
        let response =
            self.exchange(request, secrets).await.map_err(|problem| self.fail(problem, secrets))?;
        let Permit { method, origin, url, .. } = &self.permit;
        tracing::debug!(
            target: "plugins",
            "{}: {method} {origin}{} gave {}, {}",
            self.entry.id.name,
            text::line(&secrets.scrubber.text(url.path())),
            response.status().as_u16(),
            match response.body() {
                Body::Whole(bytes) => format!("{} bytes", bytes.len()),
                Body::Events(_) => "an event stream".to_owned(),
            }
        );
        Ok(response.map(|body| match body {
            Body::Whole(bytes) => Full::new(bytes.into()).map_err(Error::from).boxed_unsync(),
            Body::Events(events) => self.relay(*events),
        }))
    }

    fn secrets(&self) -> Result<&Secrets, Error> {
        let secrets = self.entry.outbound.secrets.get_or_init(|| Secrets::read(&self.entry));
        secrets.as_ref().map_err(|error| self.report(&Problem::Setup(error.to_string())))
    }

    fn fail(&self, problem: Problem, secrets: &Secrets) -> Error {
        match problem {
            // Only this kind of error can quote the server, so only it can hold a secret.
            Problem::Transport(cause) => {
                self.report(&Problem::Transport(text::line(&secrets.scrubber.text(&cause))))
            }
            problem => self.report(&problem),
        }
    }

    fn relay(self, events: EventStream) -> WasiBody {
        let frames = stream::try_unfold((self, events), |(exchange, mut events)| async move {
            let secrets = exchange.secrets()?;
            let lines = exchange.next_lines(&mut events, secrets).await;
            let lines = lines.map_err(|problem| exchange.fail(problem, secrets))?;
            Ok::<_, Error>((!lines.is_empty()).then(|| (Frame::data(lines.into()), (exchange, events))))
        });
        StreamBody::new(frames).boxed_unsync()
    }

    /// One or more whole lines, scrubbed. Empty at the end of the stream.
    async fn next_lines(&self, events: &mut EventStream, secrets: &Secrets) -> Result<Vec<u8>, Problem> {
        let mut lines = std::mem::take(&mut events.partial_line);
        while let Some(chunk) = within(self.timeouts.between_bytes_timeout, events.source.chunk()).await?? {
            self.take(Side::Response, events.counted, chunk.len())?;
            events.counted += chunk.len();
            let last_break = chunk.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
            let start = lines.len();
            lines.extend_from_slice(&chunk);
            if let Some(last_break) = last_break {
                events.partial_line = lines.split_off(start + last_break + 1);
                break;
            }
        }
        let scrubbed = secrets.scrubber.bytes(&lines).into_owned();
        let growth = scrubbed.len().saturating_sub(lines.len());
        self.take(Side::Response, events.counted, growth)?;
        events.counted += growth;
        Ok(scrubbed)
    }

    async fn exchange(
        &self,
        request: Request<WasiBody>,
        secrets: &Secrets,
    ) -> Result<Response<Body>, Problem> {
        let (parts, body) = request.into_parts();
        let mut headers = parts.headers;
        self.permit.confine(&mut headers);
        let carried = secrets.add(&self.permit.origin, &mut headers)?;
        if !carried.is_empty() {
            ask_for_plain_text(&mut headers);
        }
        let body = self.read_request(body).await?;
        // Some servers insist on a length for these even when it is 0.
        if !body.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(&self.permit.method) {
            headers.insert(CONTENT_LENGTH, body.len().into());
        }

        let _slot = self.quota.slot().await;
        let response = match &self.entry.services.http {
            Some(stub) => {
                self.record_use(&carried);
                self.ask_stub(stub.as_ref(), headers, body)?.map(Body::Whole)
            }
            None => {
                let route = self.entry.outbound.network.route(&self.permit.origin, self.permit.reach).await?;
                self.record_use(&carried);
                self.ask_server(&route, headers, body).await?
            }
        };

        let (mut parts, mut body) = response.into_parts();
        let is_empty = matches!(&body, Body::Whole(bytes) if bytes.is_empty());
        if !carried.is_empty() && !is_empty && is_encoded(&parts.headers) {
            return Err(Problem::Encoded);
        }
        if carried.is_empty() && parts.status == StatusCode::UNAUTHORIZED {
            self.report_missing_secrets();
        }
        parts.headers = secrets.scrubber.headers(&parts.headers);
        match &mut body {
            Body::Whole(bytes) => {
                if let Cow::Owned(scrubbed) = secrets.scrubber.bytes(bytes) {
                    self.take(Side::Response, bytes.len(), scrubbed.len().saturating_sub(bytes.len()))?;
                    parts.headers.insert(CONTENT_LENGTH, scrubbed.len().into());
                    *bytes = scrubbed;
                }
            }
            Body::Events(_) => drop(parts.headers.remove(CONTENT_LENGTH)),
        }
        Ok(Response::from_parts(parts, body))
    }

    async fn read_request(&self, mut body: WasiBody) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            if let Ok(chunk) = frame.map_err(|_| Problem::Unfinished)?.into_data() {
                self.take(Side::Request, bytes.len(), chunk.len())?;
                bytes.extend_from_slice(&chunk);
            }
        }
        Ok(bytes)
    }

    async fn ask_server(
        &self,
        route: &Route,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response<Body>, Problem> {
        let Permit { method, url, .. } = &self.permit;
        let mut request = reqwest::Request::new(method.clone(), url.clone());
        *request.headers_mut() = headers;
        *request.body_mut() = Some(body.into());
        // Connections are pooled, so connecting is not timed by itself.
        let RequestOptions { connect_timeout, first_byte_timeout, between_bytes_timeout } = self.timeouts;
        let until_head =
            first_byte_timeout.map(|wait| wait.saturating_add(connect_timeout.unwrap_or_default()));
        let mut answer = within(until_head, route.send(request)).await??;

        let header_bytes = answer.headers().iter().map(|(name, value)| name.as_str().len() + value.len());
        if header_bytes.sum::<usize>() > MAX_HEADER_BYTES {
            return Err(Problem::Limit(format!(
                "the response's headers are over {} KB.",
                MAX_HEADER_BYTES >> 10
            )));
        }
        let announced = answer.content_length().unwrap_or(0).try_into().unwrap_or(usize::MAX);
        self.quota.fits(&self.entry, Side::Response, announced)?;
        let mut response = Response::new(Vec::new());
        *response.status_mut() = answer.status();
        *response.headers_mut() = std::mem::take(answer.headers_mut());
        if self.entry.streams_events && is_event_stream(response.headers()) {
            let events = EventStream { source: answer, partial_line: Vec::new(), counted: 0 };
            return Ok(response.map(|_| Body::Events(Box::new(events))));
        }
        while let Some(chunk) = within(between_bytes_timeout, answer.chunk()).await?? {
            self.take(Side::Response, response.body().len(), chunk.len())?;
            response.body_mut().extend_from_slice(&chunk);
        }
        Ok(response.map(Body::Whole))
    }

    fn ask_stub(
        &self,
        stub: &dyn HttpStub,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response<Vec<u8>>, Problem> {
        let request = Request::builder().method(&self.permit.method).uri(self.permit.url.as_str()).body(body);
        let mut request = request.map_err(|error| Problem::Transport(error.to_string()))?;
        *request.headers_mut() = headers;
        let response = stub.reply(&request).map_err(Problem::Transport)?;
        self.take(Side::Response, 0, response.body().len())?;
        Ok(response)
    }

    fn take(&self, side: Side, held: usize, more: usize) -> Result<(), Problem> {
        self.quota.take(&self.entry, side, held, more)
    }

    /// Comes before the sending, so a request that the guest abandons in flight is on the record too.
    fn record_use(&self, secrets: &[String]) {
        self.record.used(Need::Http(self.permit.origin.clone()));
        for name in secrets {
            self.record.used(Need::Secret(name.clone()));
        }
    }

    /// Called on a 401. A manifest does not say which origin a secret is for, so this is the first sign that a
    /// requested secret was needed and not granted.
    fn report_missing_secrets(&self) {
        let requested = self.entry.requests().into_iter().flat_map(|requests| requests.named_secrets());
        for request in requested {
            if !self.entry.grant.secrets.iter().any(|secret| secret.env == request.env) {
                self.record.denied(Need::Secret(request.env.clone()));
            }
        }
    }

    /// Tells the user, since the guest may keep the cause to itself.
    fn report(&self, problem: &Problem) -> Error {
        let name = &self.entry.id.name;
        let origin = &self.permit.origin;
        let message = format!("plugin `{name}` got no response from {origin}: {problem}");
        if let Problem::NotPublic(_) = problem {
            tracing::debug!(target: "plugins", "{message}");
            self.record.denied(Need::HttpPrivate(origin.clone()));
        } else {
            self.quota.warn(&message);
            self.record.note(message.clone());
        }
        problem.code(message)
    }
}

/// A secret could not be found in a body that is compressed, recoded or fetched a few bytes at a time.
fn ask_for_plain_text(headers: &mut HeaderMap) {
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    headers.remove(ACCEPT_CHARSET);
    // Some services page their rows with other units.
    let in_bytes =
        |range: &HeaderValue| range.as_bytes().to_ascii_lowercase().windows(5).any(|w| w == b"bytes");
    if headers.get_all(RANGE).iter().any(in_bytes) {
        headers.remove(RANGE);
    }
}

fn is_event_stream(headers: &HeaderMap) -> bool {
    let is_events =
        |kind: &HeaderValue| kind.as_bytes().to_ascii_lowercase().starts_with(b"text/event-stream");
    headers.get(CONTENT_TYPE).is_some_and(is_events)
}

fn is_encoded(headers: &HeaderMap) -> bool {
    let mut codings = headers.get_all(CONTENT_ENCODING).iter().chain(headers.get_all(TRANSFER_ENCODING));
    let plain: [&[u8]; 3] = [b"", b"identity", b"chunked"];
    codings.any(|coding| !plain.iter().any(|name| coding.as_bytes().eq_ignore_ascii_case(name)))
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Result<T, Problem> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.map_err(|_| Problem::TimedOut),
        None => Ok(work.await),
    }
}
