//! `serve --http`: a running server, and a client that checks each reply against the server's OpenAPI document.

mod access;
mod documents;
mod guard;
mod passages;
mod runs;
mod sessions;
mod users;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::Project;

const TOKEN: &str = "open-sesame";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Served {
    process: Child,
    url: String,
    client: Client,
    openapi: Value,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: Value,
}

/// The reply to `POST /run`. Dropping it closes the connection.
pub struct Stream<'a> {
    server: &'a Served,
    reader: BufReader<Response>,
}

impl Served {
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command(&["serve", "--http", "--port", "0", "--json"]);
        let mut process = command.args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = format!("http://127.0.0.1:{}", serde_json::from_str::<Value>(&line).unwrap()["port"]);
        let client =
            Client::builder().no_proxy().timeout(PATIENCE).pool_max_idle_per_host(0).build().unwrap();
        let mut server = Self { process, url, client, openapi: Value::Null };
        server.openapi =
            server.request("GET", "/openapi.json").bearer_auth(TOKEN).send().unwrap().json().unwrap();
        server
    }

    /// Starts the server of a project that has a user with this `token`.
    fn shared(project: &Project, token: &str, flags: &[&str]) -> Self {
        let mut server = Self::start(project, flags);
        server.openapi =
            server.request("GET", "/openapi.json").bearer_auth(token).send().unwrap().json().unwrap();
        server
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    #[track_caller]
    fn send(&self, request: RequestBuilder) -> Reply {
        let request = request.build().unwrap();
        let method = request.method().as_str().to_lowercase();
        let path = request.url().path().to_owned();
        let response = self.client.execute(request).unwrap();
        let reply = Reply { status: response.status().as_u16(), body: response.json().unwrap() };
        let fits = |template: &str| {
            let parts = || template.split('/').zip(path.split('/'));
            (template.split('/').count() == path.split('/').count()
                || (template.ends_with("{path}") && path.matches('/').count() > 2))
                && parts().all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
        };
        let route = self.openapi["paths"].as_object().unwrap().iter().find(|(template, _)| fits(template));
        match route.and_then(|(_, route)| route.get(&method)) {
            Some(operation) => {
                let mut described = &operation["responses"][reply.status.to_string()];
                if let Some(reference) = described["$ref"].as_str() {
                    described = self.openapi.pointer(&reference[1..]).unwrap();
                }
                assert!(described.is_object(), "{method} {path} is not said to give {reply:?}");
                self.conforms(&described["content"]["application/json"]["schema"], &reply.body);
            }
            None => assert!([401, 404, 405].contains(&reply.status), "{method} {path} is not described"),
        }
        reply
    }

    #[track_caller]
    fn conforms(&self, schema: &Value, value: &Value) {
        let schema = json!({ "allOf": [schema], "components": self.openapi["components"] });
        jsonschema::validate(&schema, value).unwrap_or_else(|error| panic!("{error}: {value}"));
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send(self.request("GET", path))
    }

    #[track_caller]
    fn delete(&self, path: &str) -> Reply {
        self.send(self.request("DELETE", path))
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send(self.request("POST", path).json(&body))
    }

    #[track_caller]
    pub fn run(&self, body: Value) -> Stream<'_> {
        let response = self.request("POST", "/run").bearer_auth(TOKEN).json(&body).send().unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.text());
        Stream { server: self, reader: BufReader::new(response) }
    }

    #[track_caller]
    pub fn ask(&self, body: Value) -> Vec<Value> {
        self.run(body).collect()
    }

    /// Sends these bytes and no more, and returns all that comes back until the server hangs up.
    fn raw(&self, request: &str) -> String {
        let (mut socket, mut reply) = (self.connect(), String::new());
        socket.write_all(request.as_bytes()).unwrap();
        socket.read_to_string(&mut reply).unwrap();
        reply
    }

    fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn refuses(self, status: u16, words: &str) {
        let detail = self.is(status)["detail"].to_string();
        assert!(detail.contains(words), "{detail} lacks {words:?}");
    }
}

impl Stream<'_> {
    /// The next frame or comment, without the blank line that ends it.
    fn frame(&mut self) -> Option<String> {
        let mut frame = String::new();
        while !frame.ends_with("\n\n") {
            if self.reader.read_line(&mut frame).unwrap() == 0 {
                assert_eq!(frame, "", "the stream ended inside a frame");
                return None;
            }
        }
        Some(frame.trim_end().to_owned())
    }
}

impl Iterator for Stream<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let frame = std::iter::from_fn(|| self.frame()).find(|frame| !frame.starts_with(':'))?;
        let (name, data) = frame.strip_prefix("event: ").unwrap().split_once("\ndata: ").unwrap();
        let event: Value = serde_json::from_str(data).unwrap();
        assert_eq!(event["type"], name);
        self.server.conforms(&json!({ "$ref": "#/components/schemas/Event" }), &event);
        Some(event)
    }
}

/// A model that holds each call until the test gives it a step.
pub struct HeldModel {
    /// Dropped first, which lets a held call go.
    steps: mpsc::Sender<Step>,
    calls: mpsc::Receiver<Value>,
    model: ScriptedModel,
}

impl HeldModel {
    pub fn of(project: &Project) -> Self {
        let ((steps, next_step), (called, calls)) = (mpsc::channel(), mpsc::channel());
        let model = ScriptedModel::with(move |request| {
            called.send(request.clone()).ok();
            next_step.recv().unwrap_or_else(|_| say("Too late."))
        });
        let held = Self { steps, calls, model };
        project.use_model(&held.model);
        held
    }

    /// Waits for the next call, and returns its body.
    pub fn called(&self) -> Value {
        self.calls.recv_timeout(PATIENCE).unwrap()
    }

    pub fn replies(&self, step: Step) {
        self.steps.send(step).unwrap();
    }
}

pub fn id_of(event: &Value) -> String {
    event["session_id"].as_str().unwrap().to_owned()
}

pub fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}
