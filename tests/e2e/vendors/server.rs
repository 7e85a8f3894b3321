//! A loopback server that speaks one vendor's format, and refuses what that vendor would.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::Value;

use super::formats::{Calls, Vendor};
use crate::model::serve;

pub const KEY: &str = "test-key-0123456789";

pub enum Step {
    Turn(&'static str, Calls),
    /// A turn without its last event.
    Cut(&'static str, Calls),
    /// A status, headers and a body.
    Raw(u16, Vec<(&'static str, &'static str)>, String),
    /// Refuses the prompt as too long, and so expects another history.
    Overflow,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
    _runtime: tokio::runtime::Runtime,
}

struct State {
    vendor: Vendor,
    steps: VecDeque<Step>,
    requests: Vec<(Instant, Value)>,
    /// The last prompt and the reply to it, which the next prompt must start with.
    prefix: Vec<Value>,
}

impl Server {
    pub fn start(vendor: Vendor, steps: impl IntoIterator<Item = Step>) -> Self {
        let steps = steps.into_iter().collect();
        let state = Arc::new(Mutex::new(State { vendor, steps, requests: Vec::new(), prefix: Vec::new() }));
        let shared = Arc::clone(&state);
        let answer = async move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            let mut state = shared.lock().unwrap();
            state.requests.push((Instant::now(), body.clone()));
            state
                .answer(&uri, &headers, &body)
                .unwrap_or_else(|why| reply(400, &[], vendor.error("invalid_request_error", &why)))
        };
        let (origin, runtime) = serve(Router::new().fallback(answer));
        Self { url: origin + if vendor == Vendor::OpenAi { "/v1" } else { "" }, state, _runtime: runtime }
    }

    pub fn then(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().steps.extend(steps);
    }

    /// Lets the next prompt start otherwise, so long as it has none of the old signatures.
    pub fn expect_new_prefix(&self) {
        self.state.lock().unwrap().prefix.clear();
    }

    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.iter().map(|(_, body)| body.clone()).collect()
    }

    pub fn arrival(&self, request: usize) -> Instant {
        self.state.lock().unwrap().requests[request].0
    }
}

impl State {
    fn answer(&mut self, uri: &Uri, headers: &HeaderMap, body: &Value) -> Result<Response, String> {
        let vendor = self.vendor;
        if !vendor.has_key(headers) {
            let (status, body) = vendor.wrong_key();
            return Ok(reply(status, &[], body));
        }
        require(*uri == vendor.path(), "no such path")?;
        let prompt = vendor.prompt(body)?;
        let added = prompt.strip_prefix(&self.prefix[..]).ok_or("the prompt or a signed turn has changed")?;
        require(!Value::from(added).to_string().contains("c2ln"), "a signature is out of its place")?;
        let number = self.requests.len();
        let events = match self.steps.pop_front().ok_or("the script has run out")? {
            Step::Raw(status, headers, body) => return Ok(reply(status, &headers, body)),
            Step::Overflow => {
                self.prefix.clear();
                return Ok(reply(400, &[], vendor.overflow()));
            }
            Step::Cut(text, calls) => vendor.turn(number, text, &calls).1.split_last().unwrap().1.to_vec(),
            Step::Turn(text, calls) => {
                let (pieces, events) = vendor.turn(number, text, &calls);
                self.prefix = [prompt, pieces].concat();
                events
            }
        };
        Ok(reply(200, &[("content-type", "text/event-stream")], stream(&events)))
    }
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

pub fn stream(events: &[Value]) -> String {
    let name =
        |event: &Value| event["type"].as_str().map(|kind| format!("event: {kind}\n")).unwrap_or_default();
    events.iter().map(|event| format!("{}data: {event}\r\n\r\n", name(event))).collect()
}

fn reply(status: u16, headers: &[(&str, &str)], body: impl ToString) -> Response {
    let headers: HeaderMap =
        headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    (StatusCode::from_u16(status).unwrap(), headers, body.to_string()).into_response()
}
