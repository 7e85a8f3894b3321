//! The HTTP transport that every adapter shares: one streamed request, its deadline and its retries.

mod body;
mod classify;
mod fault;
mod retry;

use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use eventsource_stream::{EventStreamError, Eventsource};
use futures::StreamExt;
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;

use self::body::Body;
pub use self::fault::{Cause, Fault, Refusal};
use crate::catalog::Price;
use crate::endpoint::Endpoint;

/// One vendor's wire format.
pub trait Wire: Send + Sync {
    type Fold: Fold;

    /// The address, headers and body of a streamed request.
    fn post(&self, client: &Client, endpoint: &Endpoint, request: &Request<'_>) -> RequestBuilder;

    /// An empty reply to `request`, for events to fill.
    fn fold(&self, request: &Request<'_>) -> Self::Fold;
}

/// A reply, built up from its events. An `Err` says what is malformed.
pub trait Fold: Send {
    /// Takes one event of a stream, ignoring kinds that it does not know.
    fn event(&mut self, event: Value, on_text: TextSink<'_>) -> Result<(), String>;

    /// Takes the reply of a server that did not stream.
    fn whole(&mut self, body: Value, on_text: TextSink<'_>) -> Result<(), String>;

    /// Whether the event that ends a turn has come.
    fn is_complete(&self) -> bool;

    fn finish(self, on_text: TextSink<'_>) -> Result<Reply, Fault>;
}

/// A model behind an HTTP API.
pub struct Remote<W> {
    id: String,
    wire: W,
    endpoint: Endpoint,
    price: Option<Price>,
    timeout: Duration,
    /// Built at the first call, because loading the system's certificates is slow.
    client: OnceLock<Client>,
}

impl<W: Wire> Remote<W> {
    pub fn new(id: String, wire: W, endpoint: Endpoint, price: Option<Price>, timeout: Duration) -> Self {
        Self { id, wire, endpoint, price, timeout, client: OnceLock::new() }
    }

    fn client(&self) -> reqwest::Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        // A redirect would carry the key and the documents to an address that the project never named.
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("reigner/", env!("CARGO_PKG_VERSION")));
        if self.endpoint.is_loopback() {
            builder = builder.no_proxy();
            if !self.endpoint.is_encrypted() {
                // A local server must work on a machine that has no certificates.
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build()?;
        Ok(self.client.get_or_init(|| client))
    }

    async fn attempt(&self, request: &Request<'_>, on_text: TextSink<'_>) -> Result<Reply, Fault> {
        let response = self.wire.post(self.client()?, &self.endpoint, request).send().await?;
        self.read(response, request, on_text).await
    }

    pub async fn read(
        &self,
        response: Response,
        request: &Request<'_>,
        on_text: TextSink<'_>,
    ) -> Result<Reply, Fault> {
        if !response.status().is_success() {
            return Err(self.refused(response).await);
        }
        let mut fold = self.wire.fold(request);
        match Body::open(response).await? {
            Body::Json(value) => fold.whole(self.unless_error(value)?, on_text).map_err(Fault::Malformed)?,
            Body::Events(lines) => self.read_events(lines, &mut fold, on_text).await?,
        }
        fold.finish(on_text)
    }

    async fn read_events(
        &self,
        lines: body::Lines,
        fold: &mut W::Fold,
        on_text: TextSink<'_>,
    ) -> Result<(), Fault> {
        let mut events = pin!(lines.eventsource());
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| match error {
                EventStreamError::Transport(fault) => fault,
                _ => Fault::Malformed("it is not a stream of events in UTF-8".to_owned()),
            })?;
            let data = event.data.trim();
            let value = match (event.event.as_str(), serde_json::from_str::<Value>(data)) {
                _ if data == "[DONE]" => return Ok(()),
                ("error", value) => return Err(Fault::in_reply(&value.unwrap_or_else(|_| data.into()))),
                (_, Ok(value)) => self.unless_error(value)?,
                ("message", Err(_)) if data.is_empty() => continue,
                ("message", Err(error)) if error.is_eof() => return Err(Fault::CutOff),
                ("message", Err(_)) => return Err(Fault::Malformed(format!("an event is not JSON: {data}"))),
                // Keep-alives and other named events need not be JSON.
                (_, Err(_)) => continue,
            };
            fold.event(value, on_text).map_err(Fault::Malformed)?;
        }
        if fold.is_complete() { Ok(()) } else { Err(Fault::CutOff) }
    }

    fn unless_error(&self, value: Value) -> Result<Value, Fault> {
        if value["error"].is_null() && value["object"] != "error" && value["type"] != "error" {
            Ok(value)
        } else {
            Err(Fault::in_reply(&value))
        }
    }

    async fn refused(&self, response: Response) -> Fault {
        let (status, headers) = (response.status(), response.headers().clone());
        let mut refusal = Refusal::read(Some(status), &body::of_error(response).await);
        retry::read_hints(&headers, &mut refusal);
        Fault::Refused { status: Some(status), refusal }
    }
}

#[async_trait]
impl<W: Wire> Model for Remote<W> {
    fn id(&self) -> &str {
        &self.id
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        let mut tries = 0;
        loop {
            tries += 1;
            let mut spoke = false;
            let mut sink = |text: &str| {
                spoke = true;
                on_text(text);
            };
            let fault = match tokio::time::timeout(self.timeout, self.attempt(&request, &mut sink)).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(fault)) => fault,
                Err(_) => Fault::TimedOut(self.timeout),
            };
            // Text that was passed on cannot be taken back, and another attempt would repeat it.
            let Some(wait) = retry::wait(&fault, tries).filter(|_| !spoke) else {
                return Err(fault.explain(&self.id, &self.endpoint));
            };
            let what = fault.describe(&self.endpoint);
            tracing::info!("{}: {what}; trying again in {:.1}s", self.id, wait.as_secs_f64());
            tokio::time::sleep(wait).await;
        }
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.price.map(|price| price.of(usage))
    }
}
