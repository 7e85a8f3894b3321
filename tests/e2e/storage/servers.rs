//! Two servers on one cluster, with no files in common.

use serde_json::{Value, json};

use super::relay::{Link, Relay};
use super::{Backend, OPENSEARCH, POSTGRES, elsewhere, variable};
use crate::model::{call, say};
use crate::serve::{HeldModel, Served, eventually, id_of, types};

fn saved(server: &Served, id: &str) -> Vec<Value> {
    server.get(&format!("/sessions/{id}/events")).is(200)["events"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn any_server_steers_cancels_and_continues_any_session() {
    let project = Backend::Cluster.project();
    let model = HeldModel::of(&project);
    let other = elsewhere(&project);
    let [first, second] = [&project, &other].map(|project| Served::start(project, &[]));
    let mut stream = first.run(json!({ "query": "Hi" }));
    let mut seen = vec![stream.next().unwrap()];
    let id = id_of(&seen[0]);
    let again = json!({ "query": "Again", "session_id": id });
    let steer = format!("/sessions/{id}/steer");
    let cancel = format!("/sessions/{id}/cancel");
    model.called();
    second.post("/run", again.clone()).refuses(409, "in use");
    assert_eq!(second.get("/sessions").is(200)["sessions"][0]["title"], "Hi");
    // Longer than a notification can be.
    let message = "Be brief. \0é".repeat(3000);
    second.post(&steer, json!({ "message": message })).is(202);
    second.post(&steer, json!({ "message": message })).is(413);
    model.replies(call("save_note", json!({ "text": "A note." })));
    model.called();
    second.post(&cancel, json!({})).is(202);
    seen.extend(stream);
    assert_eq!(types(&seen), ["user_query", "tool_call", "tool_result", "steering", "error"]);
    assert_eq!(seen[3]["message"], message);
    second.post(&steer, json!({ "message": "More." })).refuses(409, "not running");
    model.replies(say("Abandoned."));

    let mut stream = second.run(again.clone());
    seen.push(stream.next().unwrap());
    assert!(model.called()["messages"].to_string().contains("A note."));
    drop(stream);
    drop(second);
    model.replies(say("Abandoned."));
    eventually(|| first.post(&cancel, json!({})).status == 409);
    model.replies(say("Here."));
    assert_eq!(first.ask(again).last().unwrap()["text"], "Here.");
    let log = saved(&first, &id);
    assert_eq!(log[..seen.len()], seen);
    assert_eq!(types(&log[seen.len()..]), ["error", "user_query", "final_answer"]);
    assert!([&project, &other].iter().all(|it| !it.path(".reigner/sessions").exists()));
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_database_that_is_down_or_slow_is_named_and_work_resumes() {
    let relay = Relay::to(&variable(POSTGRES));
    let project = Backend::Cluster.project().with_env(POSTGRES, &relay.url);
    project.configure(&format!(
        "storage: {{ postgres_url_env: {POSTGRES}, opensearch_url_env: {OPENSEARCH}, timeout_seconds: 3 }}"
    ));
    let model = HeldModel::of(&project);
    let server = Served::start(&project, &[]);
    for link in [Link::Down, Link::Stalled] {
        let mut stream = server.run(json!({ "query": "Hi" }));
        let first = stream.next().unwrap();
        let id = id_of(&first);
        let again = json!({ "query": "Again", "session_id": id });
        model.called();
        relay.set(link);
        model.replies(say("Never saved."));
        let last = stream.last().unwrap();
        assert!(last["error"].as_str().unwrap().contains("PostgreSQL"), "{last}");
        server.post("/run", again.clone()).refuses(503, "PostgreSQL");
        server.get(&format!("/sessions/{id}/events")).refuses(503, "PostgreSQL");
        let listing = project.run(&["session", "list"]).exits(1).says("PostgreSQL at 127.0.0.1");
        assert!(!listing.stderr.contains(&variable("TEST_PASSWORD")));

        relay.set(Link::Up);
        eventually(|| server.post(&format!("/sessions/{id}/cancel"), json!({})).status == 409);
        model.replies(say("Here."));
        assert_eq!(server.ask(again).last().unwrap()["text"], "Here.");
        model.called();
        let log = saved(&server, &id);
        assert_eq!(log[0], first);
        assert!(log.iter().enumerate().all(|(seq, event)| event["seq"] == seq), "{log:#?}");
    }
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn an_mcp_client_may_reach_another_server_with_each_request() {
    let project = Backend::Cluster.project();
    project.write("library/raw/fees.md", "# Fees\n\nThe late fee is $2 a day.\n");
    project.run(&["ingest"]).ok();
    let other = elsewhere(&project);
    let [first, second] = [&project, &other].map(|project| Served::start(project, &[]));
    let send = |server: &Served, method: &str, params: Value| {
        let request = server.request("POST", "/mcp").header("accept", "application/json, text/event-stream");
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply = request.header("mcp-protocol-version", "2025-06-18").json(&body).send().unwrap();
        assert!(!reply.headers().contains_key("mcp-session-id"), "only this server would know it");
        let text = reply.text().unwrap();
        let data = text.lines().rev().find_map(|line| line.strip_prefix("data: ")).unwrap_or(&text);
        serde_json::from_str::<Value>(data).unwrap_or_else(|_| panic!("{text}"))["result"].clone()
    };
    let client = json!({ "name": "test", "version": "1" });
    send(
        &first,
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
    );
    let ask = |server, arguments| {
        send(server, "tools/call", json!({ "name": "ask", "arguments": arguments }))["structuredContent"]
            .clone()
    };
    let answer = ask(&second, json!({ "question": "What is the late fee?" }));
    assert!(answer["answer"].as_str().unwrap().contains("$2"), "{answer}");
    let next =
        ask(&first, json!({ "question": "What is the late fee a day?", "session_id": answer["session_id"] }));
    assert_eq!(next["session_id"], answer["session_id"]);
    assert_eq!(second.get("/sessions").is(200)["sessions"][0]["round_count"], 2);
}
