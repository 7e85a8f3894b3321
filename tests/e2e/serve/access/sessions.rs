//! Whose a session is, what becomes of it when its user's access changes, and what the record says of it.

use super::*;
use crate::frozen::{files, thaw};

fn project() -> Project {
    let project =
        Project::with_documents(&[("hr/pay.md", "The wage is alder."), ("fees.md", "The toll is birch.")]);
    project.configure("access: [{ path: 'hr/**', groups: [hr] }]");
    project
}

fn search(word: &str) -> Value {
    json!([["bm25_search", { "query": word }]])
}

fn listed(user: &User<'_>, query: &str) -> Vec<String> {
    user.get(&format!("/sessions{query}")).is(200)["sessions"].as_array().unwrap().iter().map(id_of).collect()
}

#[test]
fn a_session_is_its_users_and_an_administrator_only_oversees_it() {
    let project = project();
    let _model = parrot(&project);
    let ownerless = id_of(&project.chat(&search("toll").to_string()).ok().events()[0]);
    let token = add_user(&project, "ada", &["hr"]);
    let server = Served::shared(&project, &token, &[]);
    let ada = server.user(&token);
    let bob = server.user(&add_user(&project, "bob", &["hr"]));
    let admin = server.user(&add_user(&project, "cy", &["admins"]));
    let cite = json!([["register_citation", { "source": "fees.md", "value": "birch" }]]);
    let open = id_of(&ada.ask(cite, None)[0]);
    let private = id_of(&ada.ask(search("wage"), None)[0]);

    let body = |id: &str| json!({ "query": "[]", "session_id": id, "title": "Mine", "message": "Stop." });
    let statuses = |user: &User<'_>, id: &str| {
        let routes = [
            ("GET", "/events"),
            ("GET", "/citations/1"),
            ("POST", "/cancel"),
            ("POST", "/steer"),
            ("POST", "/fork"),
            ("PATCH", ""),
        ];
        routes.map(|(method, end)| user.send(method, &format!("/sessions/{id}{end}"), body(id)).status)
    };
    for (user, id) in
        [(&bob, &*open), (&ada, &open[..8]), (&ada, &ownerless), (&admin, &private), (&admin, &ownerless)]
    {
        assert_eq!(statuses(user, id), [404; 6]);
        user.send("POST", "/run", body(id)).refuses(404, "was not found");
        user.send("DELETE", &format!("/sessions/{id}"), body(id)).refuses(404, "was not found");
    }
    assert_eq!(statuses(&admin, &open), [200, 200, 409, 404, 404, 404]);
    assert_eq!(listed(&admin, "?all=true"), [&*open]);
    assert!(listed(&admin, "").is_empty() && listed(&bob, "?q=birch").is_empty());
    bob.get("/sessions?all=true").is(403);
    assert_eq!(listed(&server.user(&add_user(&project, "di", &["admins", "hr"])), "?all=true").len(), 3);
    assert_eq!(statuses(&ada, &open), [200, 200, 409, 409, 200, 200]);
    assert_eq!(listed(&ada, "").len(), 3, "a fork is its parent's user's");

    let hers = ada.mcp_session();
    let borrowed = bob.mcp_request("tools/list", json!({})).header("mcp-session-id", &hers);
    assert_eq!(borrowed.send().unwrap().status(), 404);
    let refused = bob.mcp_call(&bob.mcp_session(), "ask", &json!({ "question": "And?", "session_id": open }));
    assert!(refused.to_string().contains("was not found"), "{refused}");

    admin.send("DELETE", &format!("/sessions/{open}"), json!({})).is(200);
    let deleted = &recorded(&project, "delete_session")[0];
    assert_eq!(json!([deleted["user"], deleted["session_id"]]), json!(["cy", open]));
}

#[test]
fn only_its_user_steers_a_run_that_is_not_saved() {
    let project = project();
    project.configure("sessions: { auto_save: false }");
    let model = HeldModel::of(&project);
    let token = add_user(&project, "ada", &[]);
    let server = Served::shared(&project, &token, &[]);
    let bob = server.user(&add_user(&project, "bob", &[]));
    let mut run = server.user(&token).run(json!({ "query": "Well?" }));
    let id = id_of(&run.next().unwrap());
    model.called();
    for (user, status) in [(&bob, 404), (&server.user(&token), 202)] {
        for signal in ["steer", "cancel"] {
            user.send("POST", &format!("/sessions/{id}/{signal}"), json!({ "message": "Stop." })).is(status);
        }
    }
}

#[test]
fn an_administrator_cancels_a_run_only_if_they_may_read_what_it_drew_on() {
    let project = project();
    let model = HeldModel::of(&project);
    let token = add_user(&project, "ada", &["hr"]);
    let server = Served::shared(&project, &token, &[]);
    let mut run = server.user(&token).run(json!({ "query": "Well?" }));
    let cancel = format!("/sessions/{}/cancel", id_of(&run.next().unwrap()));
    model.called();
    model.replies(call("bm25_search", json!({ "query": "wage" })));
    model.called();
    for (groups, status) in [(&["admins"][..], 404), (&["admins", "hr"], 202)] {
        server.user(&add_user(&project, "cy", groups)).send("POST", &cancel, json!({})).is(status);
    }
}

#[test]
fn a_session_withholds_what_its_user_may_no_longer_read() {
    let project = project();
    add_plugin(&project);
    let model = parrot(&project);
    let token = add_user(&project, "ada", &["hr"]);
    let server = Served::shared(&project, &token, &[]);
    let ada = server.user(&token);
    let grep = json!({ "query": "wage" });
    let ways = [
        search("wage"),
        json!([["act", { "verb": "query", "a": "grep_artifact", "b": grep.to_string() }]]),
        json!([["register_citation", { "source": "hr/pay.md", "value": "The wage is" }]]),
        json!([["register_citation", { "source": "hr/pay.md", "value": "The wage is ash" }]]),
        json!([["read_artifact_file", { "path": "none" }]]),
        json!([["list_documents", {}]]),
    ];
    let has_traces = |value: &Value| ["alder", "hr-pay"].iter().any(|word| value.to_string().contains(word));
    let sessions = ways.map(|calls| {
        let id = id_of(&ada.ask(search("toll"), None)[0]);
        assert!(has_traces(&json!(ada.ask(calls, Some(&id)))));
        ada.ask(search("toll"), Some(&id));
        id
    });
    let innocent = id_of(&ada.ask(search("toll"), None)[0]);

    let ada = server.user(&add_user(&project, "ada", &[]));
    let before = model.requests().len();
    let mcp = ada.mcp_session();
    for id in &sessions {
        let fork = id_of(&ada.send("POST", &format!("/sessions/{id}/fork"), json!({})).is(200));
        for id in [id, &fork] {
            let events = ada.get(&format!("/sessions/{id}/events")).is(200);
            assert!(!has_traces(&events) && events.to_string().contains("birch"), "{events}");
            assert_eq!(types(events["events"].as_array().unwrap()).last(), Some(&"error"));
            ada.send("POST", "/run", json!({ "query": "Again?", "session_id": id }))
                .refuses(403, "no longer read");
        }
        ada.get(&format!("/sessions/{id}/citations/1")).is(404);
        let asked = ada.mcp_call(&mcp, "ask", &json!({ "question": "Again?", "session_id": id }));
        assert_eq!(asked["result"]["isError"], true);
    }
    assert!(listed(&ada, "?q=alder").is_empty());
    let early = ada.send("POST", &format!("/sessions/{}/fork", sessions[0]), json!({ "at_turn": 1 })).is(200);
    ada.ask(search("wage"), Some(&id_of(&early)));
    assert!(!has_traces(&json!(model.requests()[before..])));

    // A document that is moved takes on the rules of its new place.
    let mut place = "fees.md";
    for (to, is_shown) in [("tolls.md", true), ("hr/tolls.md", false)] {
        let raw = |name| project.path(&format!("library/raw/{name}"));
        std::fs::rename(raw(place), raw(to)).unwrap();
        place = to;
        project.run(&["ingest"]).ok();
        let events = ada.get(&format!("/sessions/{innocent}/events")).is(200);
        assert_eq!(events.to_string().contains("birch"), is_shown, "{to}");
    }
    let restored = server.user(&add_user(&project, "ada", &["hr"]));
    assert!(has_traces(&restored.get(&format!("/sessions/{}/events", sessions[0])).is(200)));
}

#[test]
fn an_mcp_client_is_told_its_own_mistakes_but_not_the_servers_paths() {
    let project = project();
    let _model = parrot(&project);
    let token = add_user(&project, "ada", &["hr"]);
    let server = Served::shared(&project, &token, &[]);
    let ada = server.user(&token);
    let mcp = ada.mcp_session();
    let told = |arguments: Value| ada.mcp_call(&mcp, "ask", &arguments)["result"].to_string();
    assert!(told(json!({ "question": " " })).contains("the question is empty"));

    let id = id_of(&ada.ask(search("toll"), None)[0]);
    std::fs::remove_dir_all(project.path(".reigner/sessions")).unwrap();
    project.write(".reigner/sessions", "a file in the folder's place");
    for arguments in [json!({ "question": "Hi" }), json!({ "question": "Hi", "session_id": id })] {
        let told = told(arguments);
        assert!(told.contains("its log says why") && !told.contains(".reigner"), "{told}");
    }
}

#[test]
fn every_way_to_ask_is_recorded_and_counts_against_the_budget() {
    let project = project();
    let _model = parrot(&project);
    project.configure("server: { daily_budget: { runs: 4 } }");
    let token = add_user(&project, "ada", &["hr"]);
    let server = Served::shared(&project, &token, &[]);
    let ada = server.user(&token);
    let mcp = ada.mcp_session();
    let question = search("toll").to_string();
    let grid = json!({ "questions": [question] });

    let id = id_of(&ada.ask(search("wage"), None)[0]);
    ada.mcp_call(&mcp, "grep_artifact", &json!({ "query": "birch" }));
    let shown = Vec::from_iter(
        recorded(&project, "shown").iter().map(|it| json!([it["session_id"], it["documents"]])),
    );
    assert_eq!(shown, [json!([id, ["hr/pay.md"]]), json!([null, ["fees.md"]])]);
    ada.mcp_call(&mcp, "ask", &json!({ "question": question }));
    ada.frames(ada.request("POST", "/grid").json(&grid));

    ada.send("POST", "/run", json!({ "query": "More?" })).refuses(429, "daily budget");
    ada.send("POST", "/grid", json!({ "questions": ["More?"] })).refuses(429, "daily budget");
    assert!(ada.mcp_call(&mcp, "ask", &json!({ "question": "More?" })).to_string().contains("daily budget"));
    assert_eq!(["ask", "grid", "tool"].map(|action| recorded(&project, action).len()), [2, 1, 1]);
    let bob = server.user(&add_user(&project, "bob", &["hr"]));
    assert_eq!(bob.frames(bob.request("POST", "/grid").json(&grid))[0]["estimate"]["reused"], 0);
}

#[test]
fn a_hook_that_keeps_state_may_have_drawn_on_anything() {
    let project = project();
    let _model = parrot(&project);
    for (grant, status) in [("", 200), ("state: true", 403)] {
        project.configure(&format!("plugins: [{{ use: metrics, grant: {{ {grant} }} }}]"));
        let token = add_user(&project, "ada", &["hr"]);
        let server = Served::shared(&project, &token, &[]);
        let id = id_of(&server.user(&token).ask(search("toll"), None)[0]);
        let again = json!({ "query": "Again?", "session_id": id });
        let demoted = server.user(&add_user(&project, "ada", &[]));
        assert_eq!(demoted.request("POST", "/run").json(&again).send().unwrap().status(), status);
    }
}

#[test]
fn the_users_the_record_and_a_users_session_of_1_1_open() {
    let project = thaw("1.1/team");
    let stored = files(&project.path(".reigner/team/record")).into_values().next().unwrap();
    assert_eq!(project.run(&["record"]).ok().stdout.as_bytes(), stored);
    project.run(&["ingest"]).ok();
    let token = project.read("token.txt");
    let server = Served::shared(&project, token.trim(), &[]);
    let ada = server.user(token.trim());
    assert_eq!(ada.get("/me").is(200)["user"]["groups"], json!(["admins", "hr"]));
    let events = format!("/sessions/{}/events", listed(&ada, "")[0]);
    assert!(ada.get(&events).is(200).to_string().contains("91,000"));
    let demoted = server.user(&add_user(&project, "ada", &[])).get(&events).is(200).to_string();
    assert!(demoted.contains("$48") && !demoted.contains("91,000"), "{demoted}");
}
