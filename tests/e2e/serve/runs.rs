//! A run's stream, and each way in which it can end.

use super::*;

#[test]
fn the_stream_is_the_session_log_and_an_ingest_is_seen() {
    let project = Project::with_documents(&[("fees.md", "# Fees\n\nThe late fee is $2 a day.\n")]);
    let server = Served::start(&project, &[]);
    let stream = server.run(json!({ "query": "What is the late fee?\n\nevent: error\u{2028}" }));
    let headers = stream.reader.get_ref().headers();
    assert_eq!(headers["content-type"], "text/event-stream; charset=utf-8");
    assert_eq!([&headers["cache-control"], &headers["x-accel-buffering"]], ["no-cache", "no"]);
    let first: Vec<_> = stream.collect();
    let id = id_of(&first[0]);

    project.write("library/raw/keys.md", "# Keys\n\nThe locker deposit is $35.\n");
    project.run(&["ingest"]).ok();
    let second = server.ask(json!({ "query": "What is the locker deposit?", "session_id": id }));
    assert!(second.last().unwrap()["text"].as_str().unwrap().contains("$35"), "{second:#?}");
    let log = project.read(&format!(".reigner/sessions/{id}.jsonl"));
    let saved: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([first, second].concat(), saved);
}

#[test]
fn a_models_failure_is_a_frame_and_so_is_a_session_that_cannot_be_saved() {
    let project = Project::new();
    let model = ScriptedModel::start([]);
    project.use_model(&model);
    let server = Served::start(&project, &[]);
    assert_eq!(server.get("/health").is(200)["model"], "openai_compatible/scripted");
    let events = server.ask(json!({ "query": "Hi" }));
    assert_eq!(types(&events), ["user_query", "error"]);
    assert!(events[1]["error"].as_str().unwrap().starts_with("adapter: "));

    std::fs::remove_dir_all(project.path(".reigner/sessions")).unwrap();
    project.write(".reigner/sessions", "a file in the folder's place");
    let events = server.ask(json!({ "query": "Hi" }));
    assert_eq!((types(&events), &events[0]["seq"]), (vec!["error"], &json!(-1)));
    server.get("/sessions").refuses(500, "its log says why");
}

#[test]
fn a_running_session_is_busy_can_be_steered_and_is_free_with_its_answer() {
    let project = Project::new();
    let model = HeldModel::of(&project);
    let server = Served::start(&project, &["--max-runs", "2"]);
    let mut stream = server.run(json!({ "query": "Hi" }));
    let id = id_of(&stream.next().unwrap());
    let again = json!({ "query": "Again", "session_id": id });
    let steer = format!("/sessions/{id}/steer");
    model.called();
    server.post("/run", again.clone()).refuses(409, "in use");
    server.post(&steer, json!({ "message": " " })).is(422);
    server.post(&steer, json!({ "message": "x".repeat(70_000) })).is(413);
    server.post(&steer, json!({ "message": "Be brief." })).is(202);
    model.replies(call("save_note", json!({ "text": "A note." })));
    assert!(model.called()["messages"].to_string().contains("Be brief."));
    server.post(&steer, json!({ "message": "Too late." })).is(202);
    model.replies(say("Brief."));
    let events: Vec<_> = stream.by_ref().take(5).collect();
    assert_eq!(types(&events), ["tool_call", "tool_result", "steering", "unread_steering", "final_answer"]);
    assert_eq!((&events[3]["message"], &events[3]["seq"]), (&json!("Too late."), &json!(-1)));

    server.post(&steer, json!({ "message": "More." })).refuses(409, "not running");
    server.post("/sessions/nobody/steer", json!({ "message": "More." })).is(404);
    model.replies(say("Again."));
    assert_eq!(types(&server.ask(again)), ["user_query", "final_answer"]);
}

#[test]
fn leaving_or_cancelling_stops_a_run_inside_a_model_call_and_frees_its_place() {
    let project = Project::new();
    let model = HeldModel::of(&project);
    let server = Served::start(&project, &["--max-runs", "1"]);
    let mut stream = server.run(json!({ "query": "Hi" }));
    let id = id_of(&stream.next().unwrap());
    model.called();
    server.post("/run", json!({ "query": "Me too" })).refuses(429, "--max-runs 1");
    drop(stream);
    let cancel = format!("/sessions/{id}/cancel");
    eventually(|| server.post(&format!("/sessions/{id}/steer"), json!({ "message": "Well?" })).status == 409);
    let last = server.get(&format!("/sessions/{id}/events?limit=1")).is(200);
    assert!(last["events"][0]["error"].as_str().unwrap().starts_with("cancelled"), "{last}");

    let stream = server.run(json!({ "query": "Again", "session_id": id }));
    server.post(&cancel, json!({})).is(202);
    assert!(stream.last().unwrap()["error"].as_str().unwrap().starts_with("cancelled"));
    server.post(&cancel, json!({})).is(409);
}

#[test]
fn a_quiet_stream_is_kept_alive_past_the_client_timeout() {
    let project = Project::new();
    let model = HeldModel::of(&project);
    let server = Served::start(&project, &["--client-timeout", "1"]);
    let mut stream = server.run(json!({ "query": "Hi" }));
    stream.next();
    for _ in 0..4 {
        assert_eq!(stream.frame().unwrap(), ": keep-alive");
    }
    model.replies(say("Here."));
    assert_eq!(stream.last().unwrap()["text"], "Here.");
}

#[test]
fn a_client_that_does_not_read_is_dropped_and_its_run_is_saved() {
    let project = Project::new();
    let model = ScriptedModel::start([say(&"word".repeat(2 << 20))]);
    project.configure("settings: { citations: off }");
    project.use_model(&model);
    let server = Served::start(&project, &["--client-timeout", "1"]);
    let (mut deaf, body) = (server.connect(), r#"{"query":"Hi"}"#);
    write!(deaf, "POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    eventually(|| server.get("/sessions").is(200)["sessions"][0]["event_count"] == 2);
    eventually(|| deaf.write_all(b"\r\n").is_err());
    let mut received = Vec::new();
    deaf.read_to_end(&mut received).ok();
    assert!(received.len() < 8 << 20, "the socket's buffers took the whole answer");
}

#[cfg(unix)]
#[test]
fn a_signal_lets_runs_finish_until_the_grace_is_over_or_another_comes() {
    for (signals, grace, ending) in [
        (&["-TERM"][..], "600", "final_answer"),
        (&["-TERM"], "0", "error"),
        (&["-INT", "-INT"], "600", "error"),
    ] {
        let project = Project::new();
        let model = HeldModel::of(&project);
        let mut server = Served::start(&project, &["--grace", grace]);
        let _idle = server.connect();
        let stream = server.run(json!({ "query": "Hi" }));
        model.called();
        for signal in signals {
            let kill = format!("kill {signal} {}", server.process.id());
            assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            eventually(|| TcpStream::connect(server.url.trim_start_matches("http://")).is_err());
        }
        if ending == "final_answer" {
            model.replies(say("In time."));
        }
        let events: Vec<_> = stream.collect();
        assert_eq!(types(&events), ["user_query", ending]);
        assert_eq!(events[1]["seq"], 1, "the ending was saved");
        assert!(server.process.wait().unwrap().success());
    }
}
