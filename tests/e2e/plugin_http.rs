//! What a plugin may send and what it gets back. Every request here is for a loopback server that the test started.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::model::{ScriptedModel, call, say, serve};
use crate::project::{Project, Run};

const SECRET: &str = "tk/9+Zq\"7w=Lm&4x";
/// [`SECRET`] in JSON, in a URL, in base64, and in base64 after `Bearer `.
const SPELLINGS: [&str; 4] = [
    r#"tk\/9+Zq\"7w=Lm\u00264x"#,
    "tk%2F9%2BZq%227w%3DLm%264x",
    "dGsvOStacSI3dz1MbSY0eA==",
    "QmVhcmVyIHRrLzkrWnEiN3c9TG0mNHg=",
];

#[derive(Clone)]
struct Seen {
    line: String,
    headers: HeaderMap,
    body: Bytes,
}

/// Serves as an origin, or as a proxy for plain HTTP.
struct Server {
    origin: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    fn start() -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&seen);
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            log.lock().unwrap().push(Seen {
                line: format!("{method} {uri}"),
                headers: headers.clone(),
                body,
            });
            answer(uri, headers)
        };
        let (origin, runtime) = serve(Router::new().fallback(handler));
        Self { origin, seen, _runtime: runtime }
    }

    fn at(&self, path: &str) -> Value {
        json!({ "url": format!("{}{path}", self.origin) })
    }

    fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }

    /// Every value of one header in the last request.
    fn header(&self, name: &str) -> Vec<String> {
        let last = self.seen().pop().unwrap();
        last.headers.get_all(name).iter().map(|value| value.to_str().unwrap().to_owned()).collect()
    }
}

async fn answer(uri: Uri, headers: HeaderMap) -> Response {
    let query = uri.query().unwrap_or_default().to_owned();
    let key = headers.get("authorization").map_or("", |value| value.to_str().unwrap()).to_owned();
    match uri.path() {
        "/redirect" => (StatusCode::FOUND, [("location", query)]).into_response(),
        "/bytes" => "x".repeat(query.parse().unwrap()).into_response(),
        "/echo" => ([("x-got", key.clone())], format!("{key} {}", SPELLINGS.join(" "))).into_response(),
        "/packed" => ([("content-encoding", "gzip")], key).into_response(),
        "/login" => StatusCode::UNAUTHORIZED.into_response(),
        "/stall" => std::future::pending().await,
        _ => "hello".into_response(),
    }
}

/// Answers one request with these writes, and hangs up.
fn raw_server(writes: Vec<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        let _request = stream.read(&mut [0; 4096])?;
        writes.iter().try_for_each(|text| stream.write_all(text.as_bytes()))
    });
    origin
}

fn chunked(chunks: &[&str]) -> String {
    let head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n".to_owned();
    let chunks = chunks.iter().chain(&[""]).map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len()));
    raw_server([head].into_iter().chain(chunks).collect())
}

/// A project with the `courier` guest, whose tool `look` is read-only and whose `send` is not.
fn project(settings: &str) -> Project {
    let project = Project::new();
    project.write("courier.wasm", component("courier"));
    project.configure(&format!("tools: {{ custom: [{{ use: ./courier.wasm, {settings} }}] }}"));
    project
}

fn granting(origin: &str) -> Project {
    project(&format!("grant: {{ http: ['{origin}'] }}"))
}

/// The secret is for the first origin. Its variable is not set.
fn keyed(origins: &[&str]) -> Project {
    let secret = format!("{{ env: COURIER_TOKEN, origin: '{}', prefix: 'Bearer ' }}", origins[0]);
    project(&format!("grant: {{ http: {}, secrets: [{secret}] }}", json!(origins)))
}

fn with(mut request: Value, key: &str, value: impl Into<Value>) -> Value {
    request[key] = value.into();
    request
}

fn ask(project: &Project, tool: &str, request: Value) -> Run {
    project.tool(tool, json!({ "request": request }))
}

fn look(project: &Project, request: Value) -> Run {
    ask(project, "look", request)
}

#[test]
fn only_a_granted_origin_is_reached() {
    let granted = Server::start();
    let other = Server::start();
    let project = granting(&granted.origin);
    let reply = look(&project, granted.at("/a?b=c")).ok().json();
    assert_eq!((&reply["status"], &reply["body"]), (&json!(200), &json!("hello")));

    look(&project, other.at("/"))
        .exits(1)
        .says("plugin `courier` may not")
        .says(&other.origin)
        .says("grant:");
    let disguised = format!("{}@{}/", granted.origin, other.origin.trim_start_matches("http://"));
    look(&project, json!({ "url": disguised })).exits(1);
    look(&self::project(""), granted.at("/")).exits(1).says("may not");
    assert_eq!(granted.lines(), ["GET /a?b=c"]);
    assert!(other.seen().is_empty());
}

#[test]
fn the_sdks_client_obeys_the_same_grant() {
    let granted = Server::start();
    let other = Server::start();
    let project = granting(&granted.origin);
    ask(&project, "post", granted.at("/")).ok().prints("hello");
    assert_eq!(granted.seen()[0].body, "parcel");
    ask(&project, "post", other.at("/")).exits(1).says("may not");
    assert!(other.seen().is_empty());
}

#[test]
fn a_request_cannot_name_another_host() {
    let server = Server::start();
    let project = granting(&server.origin);
    let naming =
        |header: &str| with(server.at("/"), "headers", json!({ header: "other.example", "x-own": "kept" }));
    look(&project, naming("Host")).exits(1).prints("Forbidden");
    look(&project, naming("X-Forwarded-Host")).ok();
    assert_eq!(server.header("host"), [server.origin.trim_start_matches("http://")]);
    assert_eq!((server.header("x-forwarded-host").len(), server.header("x-own").len()), (0, 1));
}

#[test]
fn a_redirect_is_handed_back() {
    let first = Server::start();
    let second = Server::start();
    let project = project(&format!("grant: {{ http: ['{}', '{}'] }}", first.origin, second.origin));
    let reply = look(&project, first.at(&format!("/redirect?{}", second.origin))).ok().json();
    assert_eq!((&reply["status"], &reply["headers"]["location"]), (&json!(302), &json!(second.origin)));
    assert!(second.seen().is_empty());
}

#[test]
fn a_name_for_a_private_address_needs_saying_so() {
    let server = Server::start();
    // The host answers for names under `localhost` itself, so no name server is asked.
    let [named, localhost] =
        ["wiki.localhost", "localhost"].map(|name| server.origin.replace("127.0.0.1", name));
    let run = look(&granting(&named), json!({ "url": format!("{named}/refused") }));
    run.exits(1).says("private: true");
    let allowed = project(&format!("grant: {{ http: [{{ origin: '{named}', private: true }}] }}"));
    look(&allowed, json!({ "url": format!("{named}/private") })).ok();
    look(&granting(&localhost), json!({ "url": format!("{localhost}/localhost") })).ok();
    assert_eq!(server.lines(), ["GET /private", "GET /localhost"]);
}

#[test]
fn a_read_only_tool_needs_its_methods_listed() {
    let server = Server::start();
    let using = |method: &str| with(server.at("/"), "method", method);
    let plain = granting(&server.origin);
    look(&plain, with(using("HEAD"), "headers", json!({ "X-HTTP-Method-Override": "DELETE" }))).ok();
    assert!(server.header("x-http-method-override").is_empty());
    look(&plain, using("POST")).exits(1).says("methods:");
    ask(&plain, "send", using("DELETE")).ok();

    let listed = project(&format!("grant: {{ http: [{{ origin: '{}', methods: [post] }}] }}", server.origin));
    look(&listed, with(using("POST"), "bytes", 100_000)).ok();
    ask(&listed, "send", using("PUT")).exits(1).says("methods:");
    assert_eq!(server.lines(), ["HEAD /", "DELETE /", "POST /"]);
    assert_eq!(server.seen()[2].body.len(), 100_000);
}

#[test]
fn bodies_are_capped() {
    const MB: usize = 1 << 20;
    let server = Server::start();
    let endless = chunked(&[&"x".repeat(MB), "x"]);
    let project = project(&format!(
        "grant: {{ http: ['{}', '{endless}'] }}, limits: {{ memory_mb: 8 }}",
        server.origin
    ));
    let download = |bytes: usize| server.at(&format!("/bytes?{bytes}"));
    let upload =
        |bytes: usize| ask(&project, "send", with(with(server.at("/"), "method", "PUT"), "bytes", bytes));

    upload(MB).ok();
    upload(MB + 1).exits(1).says("the request's body is over 1 MB").says("memory_mb: 16");
    assert_eq!(server.seen().len(), 1);
    assert_eq!(look(&project, download(MB)).ok().json()["bytes"], MB);
    look(&project, download(MB + 1)).exits(1).says("the response's body is over 1 MB");
    look(&project, json!({ "url": endless })).exits(1).says("the response's body is over 1 MB");
    look(&project, with(download(MB), "times", 8)).ok();
    look(&project, with(download(MB), "times", 9)).exits(1).says("over 8 MB in all");
}

#[test]
fn requests_are_counted() {
    let server = Server::start();
    look(&granting(&server.origin), with(server.at("/"), "times", 201))
        .exits(1)
        .says("more than 200 requests");
    assert_eq!(server.seen().len(), 200);
}

#[test]
fn a_silent_server_is_not_waited_for() {
    let server = Server::start();
    let project =
        project(&format!("grant: {{ http: ['{}'] }}, limits: {{ timeout_seconds: 2 }}", server.origin));
    look(&project, server.at("/stall")).exits(1).prints("ran out of time");
    look(&project, with(server.at("/stall"), "timeout_ms", 50)).exits(1).prints("HttpResponseTimeout");
}

#[test]
fn a_broken_connection_is_explained() {
    let origin = raw_server(vec!["not HTTP\r\n\r\n".to_owned()]);
    let cause = format!("plugin `courier` got no response from {origin}: invalid HTTP version");
    look(&granting(&origin), json!({ "url": origin })).exits(1).says(&cause).prints(&cause);
    for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"] {
        let origin = raw_server(vec![sent.to_owned()]);
        let run = look(&granting(&origin), json!({ "url": origin }));
        run.exits(1).says("closed before the response was complete").prints("ConnectionTerminated");
    }
}

#[test]
fn the_proxy_carries_granted_requests_only() {
    let proxy = Server::start();
    let local = Server::start();
    // With `private`, the name is left to the proxy and never looked up here.
    let grant =
        format!("grant: {{ http: [{{ origin: 'http://api.invalid', private: true }}, '{}'] }}", local.origin);
    let project = project(&grant).with_env("http_proxy", &proxy.origin.replace("//", "//u:p@"));
    look(&project, json!({ "url": "http://api.invalid/a" })).ok().prints("hello");
    assert_eq!(proxy.header("proxy-authorization"), ["Basic dTpw"]);
    look(&project, json!({ "url": "http://other.invalid/b" })).exits(1).says("may not");
    look(&project, local.at("/c")).ok();
    assert_eq!(proxy.lines(), ["GET http://api.invalid/a"]);
    assert_eq!(local.lines(), ["GET /c"]);
}

#[test]
fn a_secret_goes_only_to_its_origin() {
    let own = Server::start();
    let other = Server::start();
    let project = keyed(&[&own.origin, &other.origin]).with_env("COURIER_TOKEN", &format!("{SECRET}\r\n"));
    let headers = json!({ "Authorization": "mine", "Accept-Encoding": "gzip", "Range": "bytes=0-3" });
    let sent = |server: &Server| {
        look(&project, with(server.at("/"), "headers", headers.clone())).ok();
        ["authorization", "accept-encoding", "range"].map(|name| server.header(name).join(","))
    };
    assert_eq!(sent(&own), [&format!("Bearer {SECRET}"), "identity", ""]);
    assert_eq!(sent(&other), ["mine", "gzip", "bytes=0-3"]);
}

#[test]
fn an_echoed_secret_never_reaches_the_guest() {
    let server = Server::start();
    let split = chunked(&[&SECRET[..7], &SECRET[7..]]);
    let project = keyed(&[&server.origin, &split]).with_env("COURIER_TOKEN", SECRET);
    let reply = look(&project, server.at("/echo")).ok().json();
    assert_eq!(reply["headers"]["x-got"], "Bearer [redacted]");
    assert_eq!(reply["body"], "Bearer [redacted] [redacted] [redacted] [redacted]== QmVhcmVyIH[redacted]=");
    assert_eq!(reply["headers"]["content-length"], reply["bytes"].to_string());
    assert_eq!(look(&project, json!({ "url": split })).ok().json()["body"], "[redacted]");
    look(&project, server.at("/packed")).exits(1).says("compressed its response");
}

#[test]
fn a_secret_reaches_no_model_log_or_session() {
    let server = Server::start();
    let project =
        keyed(&[&server.origin]).with_env("COURIER_TOKEN", SECRET).with_env("REIGNER_DEBUG", "plugins");
    let model = ScriptedModel::start([call("look", json!({ "request": server.at("/echo") })), say("Done.")]);
    project.use_model(&model);
    let run = project.chat("Look.").ok().says("/echo gave 200");
    let mut texts = vec![run.stdout, run.stderr, json!(model.requests()).to_string()];
    let mut paths = vec![project.path(".reigner")];
    while let Some(path) = paths.pop() {
        match path.read_dir() {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => texts.push(String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()),
        }
    }
    assert!(texts.iter().filter(|text| text.contains("Bearer [redacted]")).count() >= 3, "{texts:#?}");
    assert!(!texts.iter().any(|text| text.contains("7w=Lm")), "{texts:#?}");
}

#[test]
fn an_unset_secret_is_named() {
    let server = Server::start();
    let project = keyed(&[&server.origin]);
    look(&project, server.at("/")).exits(1).says("COURIER_TOKEN is not set").prints("COURIER_TOKEN");
    assert!(server.seen().is_empty());
    project.write(".env", "COURIER_TOKEN=from-the-file\n");
    look(&project, server.at("/")).ok();
    assert_eq!(server.header("authorization"), ["Bearer from-the-file"]);
}

#[test]
fn a_secret_needs_both_the_request_and_the_grant() {
    let server = Server::start();
    let asking = |project: Project, secrets: &str| {
        let manifest =
            format!("name = 'courier'\nversion = '1'\n[requests]\nhttp = '*'\nsecrets = [{secrets}]");
        project.write("courier.wasm", with_manifest(component("courier"), &manifest));
        look(&project.with_env("COURIER_TOKEN", SECRET), server.at("/login")).ok()
    };
    asking(granting(&server.origin), "'COURIER_TOKEN'").says("may not").says("env: COURIER_TOKEN");
    asking(keyed(&[&server.origin]), "");
    asking(keyed(&[&server.origin]), "'COURIER_TOKEN'");
    let carried: Vec<_> =
        server.seen().iter().map(|seen| seen.headers.contains_key("authorization")).collect();
    assert_eq!(carried, [false, false, true]);
}

#[test]
fn a_grant_that_misuses_a_secret_is_refused_at_start_up() {
    let server = Server::start();
    let secret = format!("env: COURIER_TOKEN, origin: '{}'", server.origin);
    for (grant, expected) in [
        (format!("secrets: [{{ {secret} }}], env: [COURIER_TOKEN]"), "under both `secrets` and `env`"),
        (format!("secrets: [{{ {secret}, header: Host }}]"), "cannot carry a secret"),
        (format!("secrets: [{{ {secret} }}, {{ {secret} }}]"), "two secrets in the header"),
    ] {
        look(&project(&format!("grant: {{ {grant} }}")), server.at("/")).exits(2).says(expected);
    }
}

#[test]
fn use_and_denial_are_recorded() {
    let own = Server::start();
    let other = Server::start();
    let project = keyed(&[&own.origin]).with_env("COURIER_TOKEN", SECRET);
    look(&project, with(own.at("/"), "times", 2)).ok();
    look(&project, other.at("/")).exits(1);
    let summary = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        json!([line["outcome"], line["target"], line["count"]])
    };
    let record: Value = project.read(".reigner/plugin-use.jsonl").lines().map(summary).collect();
    assert_eq!(
        record,
        json!([["used", own.origin, 2], ["used", "COURIER_TOKEN", 2], ["denied", other.origin, 1]])
    );
}
