//! The bundled `mcp` plugin, against a scripted loopback server. `tests/interop` runs it against the Python SDK's.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::model::{ScriptedModel, call, say, serve};
use crate::project::Project;

#[derive(Default)]
struct State {
    /// The sessions that are open, and how many there have been.
    open: Vec<String>,
    opened: usize,
    /// Given in place of any other reply: a status, a content type and a body.
    broken: Option<(u16, &'static str, &'static str)>,
    pages_forever: bool,
}

struct Server {
    origin: String,
    state: Arc<Mutex<State>>,
    runtime: tokio::runtime::Runtime,
}

impl Server {
    fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let handler = move |method: Method, headers: HeaderMap, body: String| {
            std::future::ready(answer(&mut shared.lock().unwrap(), &method, &headers, &body))
        };
        let (origin, runtime) = serve(Router::new().fallback(handler));
        Self { origin, state, runtime }
    }

    fn project(&self) -> Project {
        let project = Project::new();
        let origin = &self.origin;
        set(&project, &format!("config: {{ url: '{origin}/mcp' }}, grant: {{ http: ['{origin}'] }}"));
        project
    }
}

fn set(project: &Project, settings: &str) {
    project.configure(&format!("tools: {{ custom: [{{ use: mcp, {settings} }}] }}"));
}

/// `whoami` gives the session. `restart` forgets them all. `relay` returns its arguments as its whole result.
fn answer(state: &mut State, method: &Method, headers: &HeaderMap, body: &str) -> Response {
    if let Some((status, content_type, body)) = state.broken {
        return (StatusCode::from_u16(status).unwrap(), [("content-type", content_type)], body)
            .into_response();
    }
    let request: Value = serde_json::from_str(body).unwrap_or_default();
    let mut session = headers.get("mcp-session-id").map_or("", |id| id.to_str().unwrap()).to_owned();
    let result = match (request["method"].as_str(), request["params"]["name"].as_str()) {
        (Some("initialize"), _) => {
            state.opened += 1;
            session = format!("session-{}", state.opened);
            state.open.push(session.clone());
            json!({ "protocolVersion": "2025-03-26" })
        }
        _ if !state.open.contains(&session) => return StatusCode::NOT_FOUND.into_response(),
        _ if method == Method::DELETE => {
            state.open.retain(|open| *open != session);
            return StatusCode::OK.into_response();
        }
        (Some("tools/list"), _) => {
            let tools = ["whoami", "restart", "relay", "9lives"].map(|name| json!({ "name": name }));
            json!({ "tools": tools, "nextCursor": state.pages_forever.then_some("again") })
        }
        (_, Some("whoami")) => json!({ "structuredContent": { "session": session } }),
        (_, Some("restart")) => {
            state.open.clear();
            json!({ "content": [] })
        }
        (_, Some(_)) => request["params"]["arguments"].clone(),
        (_, None) => return StatusCode::ACCEPTED.into_response(),
    };
    // With a comment, a notification, another request's reply, CRLF, and data on two lines.
    let stream = format!(
        ": hello\r\n\r\ndata: {{\"method\": \"notifications/message\"}}\r\n\r\n\
         data: {{\"id\": \"other\", \"result\": {{}}}}\r\n\r\n\
         event: message\r\ndata: {{\"id\": {},\r\ndata: \"result\": {result}}}\r\n\r\n",
        request["id"]
    );
    ([("content-type", "text/event-stream"), ("mcp-session-id", session.as_str())], stream).into_response()
}

#[test]
fn a_conversation_keeps_one_session_renews_a_lost_one_and_closes_it() {
    let server = Server::start();
    let project = server.project();
    let steps = ["whoami", "whoami", "restart", "whoami"].map(|tool| call(tool, json!({})));
    let model = ScriptedModel::start(steps.into_iter().chain([say("Done.")]));
    project.use_model(&model);
    let run = project.chat("Who am I?").ok().says("`9lives`").says("That tool is left out");
    let results = run.events_of("tool_result");
    let sessions: Value = results.iter().map(|event| event["result"]["session"].clone()).collect();
    // The first session listed the tools.
    assert_eq!(sessions, json!(["session-2", "session-2", null, "session-3"]));
    assert_eq!(server.state.lock().unwrap().open, [""; 0]);
}

#[test]
fn servers_are_added_with_their_origins_and_removed_one_at_a_time() {
    let project = Project::new();
    let add = |url: &str, tool: &str| {
        project.run(&["plugin", "add", "mcp", "--set", &format!("url={url}/mcp"), "--tools", tool, "--yes"])
    };
    let servers = [Server::start(), Server::start()];
    add(&servers[0].origin, "whoami").ok().prints("with the tools whoami");
    add(&servers[1].origin, "relay").ok().prints("with the tools relay");
    add(&servers[1].origin, "restart").exits(2).says("already has this MCP server");
    add("example", "restart").exits(2).says("must be an http or https URL");
    project.tool("whoami", json!({})).ok().prints("session-");

    let [first, second] = servers.each_ref().map(|server| format!("{}/mcp", server.origin));
    project.run(&["plugin", "list"]).ok().prints(&first).prints(&second);
    project.run(&["plugin", "remove", "mcp"]).exits(2).says(&first).says(&second);
    project.run(&["plugin", "remove", &second]).ok();
    let config = project.read("reigner.yaml");
    assert!(config.contains(&first) && !config.contains(&second), "{config}");
    let again = ["plugin", "add", "mcp", "--set", &format!("url={second}"), "--prefix", "b_", "--yes"];
    project.run(&again).ok().prints("with the tools b_whoami");
    project.run(&["plugin", "remove", &first]).ok();
    project.run(&["plugin", "remove", "mcp"]).ok().prints(&second);
}

#[test]
fn a_result_is_its_structured_content_and_any_other_text() {
    let server = Server::start();
    let project = server.project();
    let text = |text: &str| json!({ "type": "text", "text": text });
    let picture = json!({ "type": "image", "mimeType": "image/png", "data": "AAAA" });
    let file = json!({ "type": "resource", "resource": { "uri": "file:///a", "text": "b" } });
    for (content, structured, expected) in [
        (
            json!([text("a"), picture, file]),
            Value::Null,
            json!({ "text": "a\n[not shown: image, image/png]\nb" }),
        ),
        (json!([text("{\"n\": 1}")]), json!({ "n": 1 }), json!({ "n": 1 })),
        (json!([text("1"), text("a")]), json!({ "result": [1, "a"] }), json!({ "result": [1, "a"] })),
        (json!([text("Estimated.")]), json!({ "n": 1 }), json!({ "n": 1, "text": "Estimated." })),
        (json!([text("a")]), json!({ "text": "b" }), json!({ "value": { "text": "b" }, "text": "a" })),
    ] {
        let result = json!({ "content": content, "structuredContent": structured });
        assert_eq!(project.tool("relay", result).ok().json(), expected);
    }
    project
        .tool("relay", json!({ "isError": true, "content": [text("No berth.")] }))
        .exits(1)
        .prints("No berth.");
}

#[test]
fn a_server_that_cannot_be_used_is_explained() {
    let server = Server::start();
    let project = server.project();
    let start = || project.run(&["inspect", "tools"]);
    let rpc_error = r#"{"id": null, "error": {"code": -32603, "message": "Out of ink"}}"#;
    for (reply, expected) in [
        ((401, "text/plain", "No entry."), "HTTP 401: No entry. Check the token"),
        ((404, "text/html", "<html>"), "HTTP 404. Check that `url`"),
        ((200, "text/html", "<html>"), "did not reply in JSON-RPC"),
        ((200, "text/event-stream", ": bye\n\n"), "ended its stream without a reply"),
        ((200, "application/json", rpc_error), "error -32603: Out of ink"),
    ] {
        server.state.lock().unwrap().broken = Some(reply);
        start().exits(2).says(&format!("{}/mcp", server.origin)).says(expected);
    }
    *server.state.lock().unwrap() = State { pages_forever: true, ..State::default() };
    start().exits(2).says("repeats a page");

    // Once it has listed its tools, its being down costs only their calls.
    *server.state.lock().unwrap() = State::default();
    start().ok();
    drop(server.runtime);
    project.tool("calculate", json!({ "expression": "1 + 1" })).ok().says("last listed");
    project.tool("whoami", json!({})).exits(1).prints("the connection was refused");

    let origin = server.origin;
    for (settings, expected) in [
        (format!("config: {{ url: '{origin}/mcp' }}"), format!("http: [{origin}]")),
        (String::new(), "missing field `url`".to_owned()),
        ("config: { url: /mcp }".to_owned(), "not an http or https URL".to_owned()),
    ] {
        set(&project, &settings);
        start().exits(2).says(&expected);
    }
}
