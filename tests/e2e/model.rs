//! A scripted model behind a loopback Chat Completions server.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};

/// What the model does on one turn.
pub enum Step {
    Say(String),
    Call(Vec<(String, Value)>),
    /// Answers with this HTTP status and body.
    Fail(u16, Value),
}

pub fn say(text: &str) -> Step {
    Step::Say(text.to_owned())
}

pub fn call(name: &str, args: Value) -> Step {
    Step::Call(vec![(name.to_owned(), args)])
}

type Script = Box<dyn FnMut(&Value) -> Step + Send>;
/// The script, and the requests so far.
type Shared = Arc<Mutex<(Script, Vec<Value>)>>;

/// Each turn costs 100 tokens of input and 10 of output. A request is refused if it parts a call from its
/// result, or has its roles in an order that Mistral refuses.
pub struct ScriptedModel {
    /// The base URL, ending in `/v1`.
    pub url: String,
    state: Shared,
    _server: tokio::runtime::Runtime,
}

impl ScriptedModel {
    /// Takes these steps in order, and refuses any request after the last.
    pub fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let mut steps: VecDeque<_> = steps.into_iter().collect();
        Self::with(move |_| steps.pop_front().unwrap_or_else(|| refusal("the script has run out")))
    }

    /// Chooses each step from the request's body.
    pub fn with(script: impl FnMut(&Value) -> Step + Send + 'static) -> Self {
        let state = Arc::new(Mutex::new((Box::new(script) as Script, Vec::new())));
        let routes = Router::new().route("/v1/chat/completions", routing::post(complete));
        let (address, server) = serve(routes.with_state(state.clone()));
        Self { url: format!("{address}/v1"), state, _server: server }
    }

    /// The body of each request so far.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().1.clone()
    }
}

/// Serves `routes` on loopback until the runtime is dropped, and returns the origin.
pub fn serve(routes: Router) -> (String, tokio::runtime::Runtime) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async { axum::serve(listener, routes.layer(DefaultBodyLimit::disable())).await });
    (origin, runtime)
}

fn refusal(message: &str) -> Step {
    Step::Fail(400, json!({ "error": { "message": message } }))
}

async fn complete(State(state): State<Shared>, Json(body): Json<Value>) -> Response {
    let (script, requests) = &mut *state.lock().unwrap();
    let step = if !paired(&body) {
        refusal("a call and its result are not paired")
    } else if !alternates(&body) {
        refusal("a user's message follows a tool's or another user's")
    } else {
        script(&body)
    };
    requests.push(body);
    let (deltas, finish): (Vec<Value>, _) = match step {
        Step::Fail(status, body) => {
            return (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
        }
        Step::Say(text) => {
            (text.split_inclusive(' ').map(|word| json!({ "content": word })).collect(), "stop")
        }
        Step::Call(calls) => {
            let deltas = calls.iter().enumerate().map(|(index, (name, args))| {
                let id = format!("call_{}_{index}", requests.len());
                let function = json!({ "name": name, "arguments": args.to_string() });
                json!({ "tool_calls": [{ "index": index, "id": id, "type": "function", "function": function }] })
            });
            (deltas.collect(), "tool_calls")
        }
    };
    let chunks = deltas.into_iter().map(|delta| json!({ "choices": [{ "index": 0, "delta": delta }] })).chain([
        json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": finish }] }),
        json!({ "choices": [], "usage": { "prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110 } }),
    ]);
    let stream: String = chunks.map(|chunk| format!("data: {chunk}\n\n")).collect();
    ([("content-type", "text/event-stream")], stream + "data: [DONE]\n\n").into_response()
}

fn alternates(body: &Value) -> bool {
    let is_refused = |pair: &[Value]| {
        pair[1]["role"] == "user" && (pair[0]["role"] == "tool" || pair[0]["role"] == "user")
    };
    !body["messages"].as_array().unwrap().windows(2).any(is_refused)
}

/// Whether every call is followed at once by its result, and no result lacks its call.
fn paired(body: &Value) -> bool {
    let mut open = VecDeque::new();
    for message in body["messages"].as_array().unwrap() {
        let expected = open.pop_front();
        if expected != message.get("tool_call_id") {
            return false;
        }
        open.extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
    }
    open.is_empty()
}
