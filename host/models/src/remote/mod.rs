//! The HTTP transport that every adapter shares: one streamed request, its time limits and its retries.

mod body;
mod classify;
mod cut;
mod error;
pub mod retry;

use std::pin::pin;
use std::sync::{Once, OnceLock, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use eventsource_stream::{EventStreamError, Eventsource};
use futures::{StreamExt, TryStreamExt};
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde_json::Value;

use self::body::Body;
pub use self::error::{ApiError, Cause, RequestError};
use crate::catalog::Facts;
use crate::endpoint::Endpoint;

/// A whole reply may take this many times the limit on silence.
const WHOLE_REPLY_FACTOR: u32 = 20;

/// One vendor's wire format.
pub trait Wire: Send + Sync {
    type Fold: Fold;

    /// A stream is one JSON value to a line, instead of server-sent events.
    const IS_JSON_LINES: bool = false;

    /// The address, headers and body of a streamed request.
    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder;

    /// An empty reply to `request`, for events to fill.
    fn fold(&self, request: &Request<'_>) -> Self::Fold;

    /// Whether `error` asks for another form of the request, which [`Self::post`] will use from now on.
    fn adapts_to(&self, _error: &ApiError) -> bool {
        false
    }
}

/// A reply, built up from its events. An `Err` says what is malformed.
pub trait Fold: Send {
    /// Takes one event of a stream, ignoring kinds that it does not know.
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String>;

    /// Takes the reply of a server that did not stream.
    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String>;

    /// Whether the event that ends a turn has come.
    fn is_complete(&self) -> bool;

    /// The tokens reported so far. They are billed even if the reply goes no further.
    fn usage(&self) -> Usage;

    /// The reply, without its usage.
    fn finish(self, on_text: TextSink<'_>) -> Result<Reply, RequestError>;
}

/// A model behind an HTTP API.
pub struct Remote<W> {
    id: String,
    wire: W,
    endpoint: Endpoint,
    facts: Facts,
    /// How long the server may stay silent.
    timeout: Duration,
    /// Asked instead when the server does not know this wire's address.
    fallback: Option<Box<dyn Model>>,
    /// Built at the first call, because loading the system's certificates is slow.
    client: OnceLock<Client>,
    cut_warning: Once,
}

impl<W: Wire> Remote<W> {
    pub fn new(id: String, wire: W, endpoint: Endpoint, facts: Facts, timeout: Duration) -> Self {
        Self {
            id,
            wire,
            endpoint,
            facts,
            timeout,
            fallback: None,
            client: OnceLock::new(),
            cut_warning: Once::new(),
        }
    }

    pub fn with_fallback(self, fallback: impl Model + 'static) -> Self {
        Self { fallback: Some(Box::new(fallback)), ..self }
    }

    fn client(&self) -> reqwest::Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = self.endpoint.client().read_timeout(self.timeout).build()?;
        Ok(self.client.get_or_init(|| client))
    }

    /// Tries until there is a reply or no hope of one. The tokens of the tries that fail are added to `wasted`.
    async fn retrying(
        &self,
        request: &Request<'_>,
        on_text: TextSink<'_>,
        wasted: &mut Usage,
    ) -> Result<Reply, RequestError> {
        let whole_limit = self.timeout.saturating_mul(WHOLE_REPLY_FACTOR);
        let mut tries = 0;
        let mut has_adapted = false;
        loop {
            tries += 1;
            let mut has_shown_text = false;
            let mut sink = |text: &str| {
                if request.shows_text {
                    has_shown_text = true;
                    on_text(text);
                }
            };
            let mut fold = self.wire.fold(request);
            let exchange = async {
                let response = self.wire.post(self.client()?, &self.endpoint, request).send().await?;
                read::<W>(response, &mut fold, &mut sink).await
            };
            let outcome = tokio::time::timeout(whole_limit, exchange)
                .await
                .unwrap_or(Err(RequestError::Endless(whole_limit)));
            let usage = fold.usage();
            let error = match outcome.and_then(|()| fold.finish(&mut sink)) {
                Ok(reply) => return Ok(Reply { usage, ..reply }),
                Err(error) => error,
            };
            *wasted += usage;
            let wait = match &error {
                // Another try would show the same text again.
                _ if has_shown_text => None,
                RequestError::Refused { error, .. } if !has_adapted && self.wire.adapts_to(error) => {
                    has_adapted = true;
                    continue;
                }
                _ => retry::wait(&error, tries),
            };
            let Some(wait) = wait else { return Err(error) };
            let what = error.describe(&self.endpoint);
            tracing::info!("{}: {what}; trying again in {:.1}s", self.id, wait.as_secs_f64());
            tokio::time::sleep(wait).await;
        }
    }

    fn warn_of_cut_prompt(&self, tokens_read: u64) {
        self.cut_warning.call_once(|| {
            tracing::warn!(
                "{}: the server read only {tokens_read} tokens of a longer prompt, so it seems to have cut the prompt \
                 to fit its context window. Raise the window (OLLAMA_CONTEXT_LENGTH for Ollama), or lower \
                 `settings.context_budget_tokens`.",
                self.id
            );
        });
    }
}

#[async_trait]
impl<W: Wire> Model for Remote<W> {
    fn id(&self) -> &str {
        &self.id
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let mut wasted = Usage::default();
        let mut reply = match (self.retrying(&request, on_text, &mut wasted).await, &self.fallback) {
            (Ok(reply), _) => reply,
            (Err(error), Some(fallback)) if error.cause() == Some(Cause::NotFound) => {
                return fallback.complete(request, on_text).await;
            }
            (Err(error), _) => {
                if let Some(total) = request.failed_usage {
                    *total.lock().unwrap_or_else(PoisonError::into_inner) += wasted;
                }
                return Err(error.explain(&self.id, &self.endpoint));
            }
        };
        let tokens_read = reply.usage.prompt.saturating_add(reply.usage.cached);
        reply.prompt_was_cut = self.endpoint.may_cut_prompts() && cut::was_cut(&request, tokens_read);
        if reply.prompt_was_cut {
            self.warn_of_cut_prompt(tokens_read);
        }
        reply.usage += wasted;
        if !request.shows_text && !reply.turn.text.is_empty() {
            on_text(&reply.turn.text);
        }
        Ok(reply)
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.facts.price.map(|price| price.of(usage))
    }

    fn context_window(&self) -> Option<usize> {
        self.facts.context_window.map(usize::from)
    }
}

/// Feeds a response to `fold`, up to the end of the turn.
pub async fn read<W: Wire>(
    response: Response,
    fold: &mut W::Fold,
    on_text: TextSink<'_>,
) -> Result<(), RequestError> {
    let status = response.status();
    if !status.is_success() {
        let headers = response.headers().clone();
        return Err(refusal(status, &headers, &body::of_error(response).await));
    }
    if W::IS_JSON_LINES {
        return read_json_lines(body::lines(response), fold, on_text).await;
    }
    match Body::open(response).await? {
        Body::Json(value) => Ok(fold.whole(unless_error(value)?, on_text)?),
        Body::Events(lines) => read_events(lines, fold, on_text).await,
    }
}

/// The error that a response with an unsuccessful `status` states.
pub fn refusal(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> RequestError {
    let body = serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into());
    let mut error = ApiError::read(Some(status), &body);
    retry::read_hints(headers, &mut error);
    RequestError::Refused { status: Some(status), error }
}

async fn read_events(
    lines: body::Lines,
    fold: &mut impl Fold,
    on_text: TextSink<'_>,
) -> Result<(), RequestError> {
    let mut events = pin!(lines.eventsource());
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match error {
            EventStreamError::Transport(error) => error,
            _ => RequestError::Malformed("it is not a stream of events in UTF-8".to_owned()),
        })?;
        let data = event.data.trim();
        let value = match (event.event.as_str(), serde_json::from_str::<Value>(data)) {
            _ if data == "[DONE]" => return Ok(()),
            ("error", value) => return Err(RequestError::in_reply(&value.unwrap_or_else(|_| data.into()))),
            (_, Ok(value)) => unless_error(value)?,
            ("message", Err(_)) if data.is_empty() => continue,
            ("message", Err(error)) if error.is_eof() => return Err(RequestError::CutOff),
            ("message", Err(_)) => return Err(format!("an event is not JSON: {data}").into()),
            // Keep-alives and other named events need not be JSON.
            (_, Err(_)) => continue,
        };
        fold.event(value, on_text)?;
    }
    if fold.is_complete() { Ok(()) } else { Err(RequestError::CutOff) }
}

async fn read_json_lines(
    mut lines: body::Lines,
    fold: &mut impl Fold,
    on_text: TextSink<'_>,
) -> Result<(), RequestError> {
    while let Some(piece) = lines.try_next().await? {
        // llama.cpp answers at Ollama's address too, but in the format of Chat Completions.
        if piece.starts_with(b"data:") {
            return Err(RequestError::stated(Cause::NotFound, "it sends events instead of lines of JSON"));
        }
        for value in serde_json::Deserializer::from_slice(&piece).into_iter() {
            match value {
                Ok(value) => fold.event(unless_error(value)?, on_text)?,
                Err(error) if error.is_eof() => return Err(RequestError::CutOff),
                Err(error) => return Err(format!("a line is not JSON: {error}").into()),
            }
        }
    }
    if fold.is_complete() { Ok(()) } else { Err(RequestError::CutOff) }
}

fn unless_error(value: Value) -> Result<Value, RequestError> {
    if value["error"].is_null() && value["object"] != "error" && value["type"] != "error" {
        Ok(value)
    } else {
        Err(RequestError::in_reply(&value))
    }
}
