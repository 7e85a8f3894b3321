//! The `access` rules, and sessions that belong to their users.

mod property;
mod rules;
mod sessions;

use super::*;
use crate::guests::component;

/// One user of a server.
struct User<'a> {
    server: &'a Served,
    token: String,
}

/// Adds a user, in place of any of that name, and returns their token.
fn add_user(project: &Project, name: &str, groups: &[&str]) -> String {
    project.run(&["user", "remove", name]);
    let flags: Vec<&str> = groups.iter().flat_map(|group| ["--group", group]).collect();
    let added = project.run(&[&["user", "add", name, "--json"], &flags[..]].concat()).ok().json();
    added["token"].as_str().unwrap().to_owned()
}

/// Gives the project the tools `act` and `look`, which use a plugin's `library` and `state`.
fn add_plugin(project: &Project) {
    project.write("errand.wasm", component("errand"));
    let plugin = "{ use: ./errand.wasm, grant: { library: true, state: true } }";
    project.configure(&format!("tools: {{ artifacts: {{}}, search: {{}}, custom: [{plugin}] }}"));
}

/// A model that takes each question for a JSON list of calls, makes them, and answers with all that it has been told.
fn parrot(project: &Project) -> ScriptedModel {
    let model = ScriptedModel::with(|request| {
        let messages = request["messages"].as_array().unwrap();
        let last = messages.last().unwrap();
        match serde_json::from_str(last["content"].as_str().unwrap_or_default()) {
            Ok(calls) if last["role"] == "user" => Step::Call(calls),
            _ => {
                let results = messages.iter().filter(|message| message["role"] == "tool");
                say(&results.map(|result| result["content"].as_str().unwrap()).collect::<String>())
            }
        }
    });
    project.use_model(&model);
    project.configure("settings: { citations: 'off' }");
    model
}

/// A mail with one attachment, `fees.md`.
fn mail(body: &str, attached: &str) -> String {
    format!(
        "From: a@example.com\nSubject: Berths\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=cut\n\n\
         --cut\nContent-Type: text/plain\n\n{body}\n--cut\nContent-Type: text/markdown\n\
         Content-Disposition: attachment; filename=fees.md\n\n{attached}\n--cut--\n"
    )
}

/// The lines of the record that have this `action`.
fn recorded(project: &Project, action: &str) -> Vec<Value> {
    project.run(&["record"]).ok().events().into_iter().filter(|line| line["action"] == action).collect()
}

impl Served {
    fn user(&self, token: &str) -> User<'_> {
        User { server: self, token: token.to_owned() }
    }
}

impl<'a> User<'a> {
    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.server.request(method, path).bearer_auth(&self.token)
    }

    #[track_caller]
    fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        self.server.send(self.request(method, path).json(&body))
    }

    #[track_caller]
    fn get(&self, path: &str) -> Reply {
        self.server.send(self.request("GET", path))
    }

    fn names(&self) -> Vec<String> {
        let documents = self.get("/documents").is(200)["documents"].take();
        documents.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    fn run(&self, body: Value) -> Stream<'a> {
        let response = self.request("POST", "/run").json(&body).send().unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.text());
        Stream { server: self.server, reader: BufReader::new(response) }
    }

    /// Has the [`parrot`] make `calls`, in a new session or this one.
    #[track_caller]
    fn ask(&self, calls: Value, session_id: Option<&str>) -> Vec<Value> {
        self.run(json!({ "query": calls.to_string(), "session_id": session_id })).collect()
    }

    /// The data of each frame of a stream.
    fn frames(&self, request: RequestBuilder) -> Vec<Value> {
        let text = request.send().unwrap().error_for_status().unwrap().text().unwrap();
        text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok()).collect()
    }

    fn mcp_request(&self, method: &str, params: Value) -> RequestBuilder {
        self.mcp_message(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    }

    fn mcp_message(&self, message: &Value) -> RequestBuilder {
        self.request("POST", "/mcp").header("accept", "application/json, text/event-stream").json(message)
    }

    /// Begins an MCP session, and returns its id.
    fn mcp_session(&self) -> String {
        let about = json!({ "name": "test", "version": "1" });
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about });
        let reply = self.mcp_request("initialize", hello).send().unwrap();
        let id = reply.headers()["mcp-session-id"].to_str().unwrap().to_owned();
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.mcp_message(&ready).header("mcp-session-id", &id).send().unwrap();
        id
    }

    fn mcp_call(&self, session: &str, name: &str, arguments: &Value) -> Value {
        let request = self.mcp_request("tools/call", json!({ "name": name, "arguments": arguments }));
        self.frames(request.header("mcp-session-id", session)).pop().unwrap()
    }
}
