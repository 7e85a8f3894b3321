//! Listing, reading and forking.

use super::*;

#[test]
fn sessions_are_listed_read_and_forked_by_their_whole_ids() {
    let project = Project::new();
    let model = ScriptedModel::with(|_| say("Yes."));
    project.use_model(&model);
    let server = Served::start(&project, &[]);
    let mut events = server.ask(json!({ "query": "One?" }));
    let id = id_of(&events[0]);
    events.extend(server.ask(json!({ "query": "Two?", "session_id": id })));
    assert_eq!(
        server.get("/sessions").is(200)["sessions"],
        project.run(&["session", "list", "--json"]).json()
    );

    let read = |query: &str| server.get(&format!("/sessions/{id}/events{query}"));
    assert_eq!(
        read("").is(200),
        json!({ "session_id": id, "total": 4, "truncated": false, "events": events })
    );
    assert_eq!(read("?limit=4").is(200), read("").is(200));
    let tail = json!({ "session_id": id, "total": 4, "truncated": true, "events": events[3..] });
    assert_eq!(read("?limit=1").is(200), tail);
    for limit in ["0", "-1", "many"] {
        read(&format!("?limit={limit}")).refuses(422, "limit");
    }
    for other in [&id[..8], "..%2F..%2Freigner", "%ff"] {
        server.get(&format!("/sessions/{other}/events")).is(404);
    }

    let fork = format!("/sessions/{id}/fork");
    let child = server.post(&fork, json!({ "at_turn": 1 })).is(200);
    assert_eq!((&child["parent_id"], &child["round_count"]), (&json!(id), &json!(1)));
    assert_eq!(server.ask(json!({ "query": "Three?", "session_id": id_of(&child) }))[0]["seq"], 2);
    assert_eq!(server.send(server.request("POST", &fork)).is(200)["round_count"], 2);
    server.post(&fork, json!({ "at_turn": 3 })).refuses(422, "from 1 to 2");
    assert_eq!(server.post(&fork, json!({ "at_turn": -1 })).is(200)["round_count"], 2);
    for round in [0, -2, 1_i64 << 32] {
        server.post(&fork, json!({ "at_turn": round })).refuses(422, "or -1 for all");
    }

    project.edit(&format!(".reigner/sessions/{id}.jsonl"), "\n", "\nnot json\n");
    let detail = read("").is(422)["detail"].to_string();
    assert!(detail.contains("line 2") && !detail.contains(".reigner"), "{detail}");
    server.post("/run", json!({ "query": "Four?", "session_id": id })).is(422);
}

#[test]
fn serving_a_folder_does_not_list_what_was_asked_of_others() {
    let project = Project::empty();
    project.write("private/pay.md", "The bonus is $900.");
    project.write("public/hours.md", "We open at dawn.");
    project.write(".env/pyvenv.cfg", "");
    project.run(&["ask", "What is the bonus?", "private"]).ok().prints("$900");
    let server = Served::start(&project, &["--mcp", "public"]);
    assert_eq!(server.get("/sessions").is(200)["sessions"], json!([]));
}

#[test]
fn a_session_is_found_by_anything_said_in_it_renamed_and_deleted() {
    let project = Project::new();
    let model = ScriptedModel::with(|_| say("Ask in the Küche."));
    project.use_model(&model);
    let server = Served::start(&project, &[]);
    let id = id_of(&server.ask(json!({ "query": "One?" }))[0]);
    let route = format!("/sessions/{id}");
    let rename = |title: &str| server.send(server.request("PATCH", &route).json(&json!({ "title": title })));
    rename(" ").is(422);
    rename("Tea\nrules").is(200);
    server.ask(json!({ "query": "Where is the kettle?", "session_id": id }));

    let found = |words: &str| server.get(&format!("/sessions?q={words}")).is(200)["sessions"].take();
    assert_eq!(found("tea")[0]["title"], "Tea rules");
    assert_eq!(found("KETTLE KÜCHE tea")[0]["excerpt"], "Where is the kettle?");
    assert_eq!([found("kettle toaster"), found("user_query")], [json!([]), json!([])]);
    server.delete(&route).is(200);
    server.delete(&route).is(404);
    assert_eq!(found(""), json!([]));
}
