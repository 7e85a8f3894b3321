//! Sessions after kills and damage, and while another process writes them.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::*;

#[test]
fn a_kill_at_any_moment_leaves_a_session_that_lists_and_continues() {
    let (turn_began, turns) = mpsc::channel();
    let model = ScriptedModel::with(move |body| {
        if body["messages"].as_array().unwrap().last().unwrap()["content"] == "Finish?" {
            return say("Done.");
        }
        turn_began.send(()).unwrap();
        Step::Call((0..8).map(|n| ("save_note".to_owned(), json!({ "text": format!("note {n}") }))).collect())
    });
    let project = bare(&model);
    let mut seed = 41_u64;
    for _ in 0..12 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let id = converse(&project, &["Finish?"]);
        turns.try_iter().for_each(drop);
        let mut command = project.command(&["session", "resume", &id, "--print", "Go on?"]);
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        (0..=(seed >> 62)).for_each(|_| turns.recv_timeout(Duration::from_secs(120)).unwrap());
        std::thread::sleep(Duration::from_micros((seed >> 32) % 6_000));
        run.kill().unwrap();
        run.wait().unwrap();

        let listed = data(&project, &["list"]);
        let meta = listed.as_array().unwrap().iter().find(|meta| id_of(meta) == id).unwrap();
        assert_eq!(meta["round_count"], 2);
        resume(&project, &id, "Finish?").ok();
        assert_eq!(questions(&project, &id), ["Finish?", "Go on?", "Finish?"]);
    }
}

/// Through the crate: there are too many offsets to start a process for each.
#[test]
fn a_log_or_private_file_cut_at_any_offset_lists_and_continues() {
    let model = ScriptedModel::with(|body| match body["messages"].as_array().unwrap().last().unwrap() {
        last if last["content"] == "First?" => call("save_note", json!({ "text": "café" })),
        _ => say("Done."),
    });
    let project = bare(&model);
    let id = converse(&project, &["First?"]);
    let whole = contents(&project.path(STORE));
    let store = reigner::SessionStore::new(project.path(STORE));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let harness = runtime.block_on(reigner::Harness::from_config(project.path(""))).unwrap();
    for extension in ["jsonl", "private"] {
        let cut = file(&project, &id, extension);
        // Around each line break and inside each character, and a sample of the other places.
        let is_odd = |at: usize| whole[&cut].get(at).is_none_or(|byte| *byte == b'\n' || !byte.is_ascii());
        let is_tried = |at: &usize| at.is_multiple_of(16) || (at.saturating_sub(2)..at + 2).any(is_odd);
        for offset in (0..=whole[&cut].len()).filter(is_tried) {
            for (path, bytes) in &whole {
                fs::write(path, if *path == cut { &bytes[..offset] } else { bytes }).unwrap();
            }
            let log = fs::read_to_string(file(&project, &id, "jsonl")).unwrap();
            let kept = log.lines().filter(|line| serde_json::from_str::<Value>(line).is_ok()).count();
            assert_eq!(store.list().unwrap()[0].event_count, kept, "{extension} at {offset}");

            let outcome = runtime.block_on(harness.resume(&id).unwrap().run("Second?")).unwrap();
            assert!(
                matches!(outcome, reigner::Outcome::Answer { .. }),
                "{extension} at {offset}: {outcome:?}"
            );
            let saved = store.read(&id).unwrap();
            assert!(saved.events().iter().zip(0..).all(|(event, seq)| event.seq == seq));
            assert_eq!(store.list().unwrap(), [saved.meta().clone()]);
        }
    }
}

#[test]
fn a_missing_stale_or_damaged_meta_is_rebuilt() {
    let model = talker();
    let project = bare(&model);
    let id = id_of(&data(&project, &["fork", &converse(&project, &["First?"])]));
    let path = file(&project, &id, "meta.json");
    let stale = fs::read(&path).unwrap();
    resume(&project, &id, "Second?").ok();
    let listed = data(&project, &["list"]);
    for meta in [&stale[..], b"", b"{}", b"[1]", b"\xff\xfe\xfd", &stale[..40]] {
        fs::write(&path, meta).unwrap();
        assert_eq!(data(&project, &["list"]), listed);
        assert_eq!(fs::read(&path).unwrap(), meta);
    }
    fs::remove_file(&path).unwrap();
    assert_eq!(data(&project, &["list"]), listed);
    resume(&project, &id, "Third?").ok();
    let meta: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert_eq!((&meta["round_count"], &meta["inherited"]["round_count"]), (&json!(3), &json!(1)));
}

#[test]
fn one_damaged_session_does_not_break_the_list() {
    let model = talker();
    let project = bare(&model);
    for (id, tail) in [("bad", "nonsense\n"), ("future", ""), ("good", ""), ("older", "")] {
        project.write(&format!("{STORE}/{id}.jsonl"), log_of(id, &[asked("First?")]) + tail);
    }
    project.write(&format!("{STORE}/future.meta.json"), r#"{"schema_version":3}"#);
    project.write(&format!("{STORE}/older.meta.json"), r#"{"schema_version":1}"#);
    fs::create_dir(file(&project, "folder", "jsonl")).unwrap();
    let listed = session(&project, &["list", "--json"]).ok().says("bad.jsonl").says("format 3").json();
    assert_eq!(column(&listed, "session_id"), ["bad", "good", "older"]);
    session(&project, &["show", "bad"]).exits(1).says("bad.jsonl:2");
    resume(&project, "bad", "Second?").exits(1).says("bad.jsonl:2");
    assert!(project.read(&format!("{STORE}/bad.jsonl")).ends_with("nonsense\n"));
    resume(&project, "older", "Second?").exits(1).says("format 1");
}

#[test]
fn a_running_session_can_be_read_and_forked_but_not_written() {
    let ((arrived, arrival), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let model = ScriptedModel::with(move |_| {
        arrived.send(()).unwrap();
        released.recv_timeout(Duration::from_secs(120)).ok();
        say("Done.")
    });
    let project = bare(&model);
    let mut first = project.command(&["chat", "--print", "First?"]).stdout(Stdio::null()).spawn().unwrap();
    arrival.recv_timeout(Duration::from_secs(120)).unwrap();

    let before = contents(&project.path(STORE));
    let id = id_of(&data(&project, &["list"])[0]);
    session(&project, &["show", &id]).ok().prints("still running");
    session(&project, &["export", &id, "--to", "out.jsonl"]).ok();
    resume(&project, &id, "Second?").exits(1).says("in use");
    assert_eq!(contents(&project.path(STORE)), before);
    let child = id_of(&data(&project, &["fork", &id]));

    drop(release);
    assert!(first.wait().unwrap().success());
    assert_eq!(questions(&project, &id), ["First?"]);
    resume(&project, &child, "Second?").ok();
}
