//! `serve --mcp` on the wire. `tests/interop/test_mcp.py` has the official client, and HTTP.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::model::{ScriptedModel, call, say};
use crate::project::Project;

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    id: u64,
}

impl Client {
    fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = project.command(&[&["serve", "--mcp"], args].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server, id: 0 };
        let about = json!({ "name": "test", "version": "1" });
        let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": about });
        assert_eq!(client.request("initialize", hello)["result"]["protocolVersion"], "2024-11-05");
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// The next line of stdout must be the reply.
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.id, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line}"));
        assert_eq!(reply["id"], self.id);
        reply
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": name, "arguments": arguments }))
    }

    fn tools(&mut self) -> Vec<String> {
        let listed = self.request("tools/list", json!({}));
        let tools = listed["result"]["tools"].as_array().unwrap();
        tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    fn finds(&mut self, query: &str) -> bool {
        let found = self.call("bm25_search", json!({ "query": query }));
        !found["result"]["structuredContent"]["hits"].as_array().unwrap().is_empty()
    }

    fn leave(mut self) {
        assert!(self.server.wait().unwrap().success());
        assert_eq!(self.replies.lines().count(), 0);
    }
}

#[test]
fn loose_files_need_no_project_and_are_followed_as_they_change() {
    let folder = Project::empty();
    folder.write("docs/pond.md", "The pond is 140 cm deep.\n");
    let mut client = Client::start(&folder, &["docs"]);
    assert!(client.finds("pond"));
    let answer = client.call("ask", json!({ "question": "How deep is the pond?" }));
    assert!(answer["result"]["structuredContent"]["answer"].as_str().unwrap().contains("140 cm"), "{answer}");

    folder.write("docs/shed.md", "The shed holds 12 rakes.\n");
    let start = Instant::now();
    while !client.finds("rakes") {
        assert!(start.elapsed() < Duration::from_secs(120), "the new file was never indexed");
        std::thread::sleep(Duration::from_millis(100));
    }
    client.leave();
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    folder.run(&["serve", "--mcp", "missing"]).exits(2).says("missing");
}

#[test]
fn the_handshake_and_the_list_of_tools_do_not_wait_for_the_index() {
    let folder = Project::empty().with_own_cache();
    folder.write("docs/pond.md", "The pond is 140 cm deep.\n");
    folder.run(&["ask", "How deep is the pond?", "docs"]).ok();
    let cached = std::fs::read_dir(folder.home().join("cache/reigner/ask")).unwrap().next().unwrap().unwrap();
    let indexing = std::fs::File::create(cached.path().join("refresh.lock")).unwrap();
    indexing.lock().unwrap();

    let mut client = Client::start(&folder, &["docs"]);
    assert!(client.tools().contains(&"bm25_search".to_owned()));
    drop(indexing);
    assert!(client.finds("pond"));
    client.leave();
}

#[test]
fn nothing_that_writes_is_listed_or_callable_even_through_ask() {
    let project = Project::new();
    project.write("repo/notes.txt", "kept\n");
    project.configure("tools: { fs: { root: repo, write_enabled: true } }");
    project.configure("role: { file: REIGNER.md }");
    let write = json!({ "path": "notes.txt", "content": "lost" });
    let model = ScriptedModel::start([call("fs_write", write.clone()), say("I could not.")]);
    project.use_model(&model);

    let mut client = Client::start(&project, &[]);
    let tools = client.tools();
    assert!(tools.contains(&"fs_read".to_owned()));
    for hidden in ["fs_write", "stop", "save_note", "request_clarification"] {
        assert!(!tools.contains(&hidden.to_owned()));
        assert_eq!(client.call(hidden, write.clone())["error"]["code"], -32602);
    }
    let answer = client.call("ask", json!({ "question": "Overwrite the notes." }));
    assert_eq!(answer["result"]["structuredContent"]["answer"], "I could not.");
    assert_eq!(project.read("repo/notes.txt"), "kept\n");
    client.leave();
}

#[test]
fn ask_says_what_is_unread_and_what_a_question_back_rests_on() {
    let project = Project::with_documents(&[("pond.md", "The pond is 140 cm deep.\n")]);
    project.write("library/raw/broken.pdf", "no PDF");
    project.run(&["ingest"]).exits(1);
    let ask_back =
        || call("request_clarification", json!({ "question": "The 140 cm one [1], or the $4,250 one?" }));
    let cite = call("register_citation", json!({ "source": "pond/v1/source.md", "value": "140" }));
    let model = ScriptedModel::start([say("Not found."), cite, ask_back(), ask_back()]);
    project.use_model(&model);
    let mut client = Client::start(&project, &[]);
    let mut ask = |expected: &str| {
        let mut reply = client.call("ask", json!({ "question": "Which pond?" }));
        assert!(reply["result"]["content"][0]["text"].as_str().unwrap().contains(expected), "{reply}");
        reply["result"]["structuredContent"].take()
    };
    assert_eq!(ask("1 file could not be read")["unread"], json!({ "files": 1, "pages": 0 }));
    let asked = ask("Unsupported by any citation: $4,250");
    assert_eq!(asked["unsupported"], json!(["$4,250"]));
    assert_eq!(asked["sources"][0]["value"], "140");
    client.leave();
}

#[test]
fn only_ask_needs_a_key() {
    let project = Project::with_documents(&[("pond.md", "The pond is 140 cm deep.\n")]);
    project.configure("model: { provider: openai, name: gpt-5.5 }");
    let mut client = Client::start(&project, &[]);
    assert!(client.finds("pond"));
    let refused = client.call("ask", json!({ "question": "How deep?" }));
    assert_eq!(refused["result"]["isError"], true);
    assert!(refused["result"]["content"][0]["text"].as_str().unwrap().contains("OPENAI_API_KEY"));
    client.leave();
}

#[test]
fn a_project_that_cannot_be_wired_says_why_and_works_once_mended() {
    let project = Project::new();
    project.configure("role: { file: REIGNER.md, skills: [./late.md] }");
    let mut client = Client::start(&project, &[]);
    assert!(
        client.request("tools/list", json!({}))["error"]["message"].as_str().unwrap().contains("late.md")
    );
    project.write("late.md", "---\nname: late\ndescription: Comes late.\n---\nWait.\n");
    assert_eq!(client.request("prompts/list", json!({}))["result"]["prompts"][0]["name"], "late");
    client.leave();
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let project = Project::new();
    project.run(&["serve", "--mcp", "--port", "9000"]).exits(2).says("add --http");
    project.run(&["serve", "--mcp", "--users-only"]).exits(2).says("add --http");
    project.run(&["serve", "--mcp", "-c", "reigner.yaml", "library"]).exits(2).says("either a project");
}
