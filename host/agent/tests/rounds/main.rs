//! The loop's side of core's traits: overlap, cancellation, hooks and signed turns, which a command cannot show.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod rig;

use reigner_agent::{Agent, ForgottenDocument, Session, SessionError, SessionStore};
use reigner_core::Failure;
use reigner_core::config::CitationMode;
use reigner_core::hook::Point;
use reigner_core::model::{Message, Turn};
use reigner_core::tool::Profile;
use serde_json::{Value, json};

use crate::rig::{Rig, Script, calls, say};

fn read(n: u32) -> (&'static str, Value) {
    ("read", json!({ "n": n }))
}

fn redact(value: &Value) -> Result<Option<Value>, Failure> {
    Ok(serde_json::from_str(&value.to_string().replace("SECRET", "xxx")).ok())
}

fn broken(_: &Value) -> Result<Option<Value>, Failure> {
    Err(Failure::Failed("it broke".to_owned()))
}

#[tokio::test]
async fn reads_overlap_unless_that_is_off_or_one_call_writes() {
    for (parallel, second, trace) in [
        (true, read(2), "+read +read -read -read"),
        (false, read(2), "+read -read +read -read"),
        (true, ("write", json!({})), "+read -read +write -write"),
        (true, read(1), "+read -read"),
    ] {
        let mut rig = Rig::new([calls(&[read(1), second]), say("Done.")]);
        rig.settings.parallel_reads = parallel;
        rig.run().await;
        assert_eq!(rig.trace(), trace);
    }
}

#[tokio::test]
async fn a_write_clears_the_cache() {
    let rig = Rig::new([calls(&[read(1)]), calls(&[read(1), ("write", json!({})), read(1)]), say("Done.")]);
    assert_eq!(rig.run().await.field("tool_result", "cached"), json!([false, true, false, false]));
}

#[tokio::test]
async fn the_cache_lasts_the_open_session_and_no_other() {
    let rig = Rig::new((0..3).flat_map(|_| [calls(&[read(1)]), say("Done.")]));
    let mut session = Session::unsaved();
    assert_eq!(rig.run_in(&mut session).await.field("tool_result", "cached"), json!([false]));
    assert_eq!(rig.run_in(&mut session).await.field("tool_result", "cached"), json!([true]));
    assert_eq!(rig.run().await.field("tool_result", "cached"), json!([false]));
}

#[tokio::test]
async fn signed_reasoning_is_not_replayed_under_other_tools() {
    let mut rig = Rig::new((0..3).map(|_| say("Done.")));
    let mut session = Session::unsaved();
    for profile in [Profile::Full, Profile::Full, Profile::ReadOnly] {
        rig.profile = profile;
        rig.run_in(&mut session).await;
    }
    let signed: Vec<_> =
        rig.prompts().iter().map(|prompt| format!("{prompt:?}").contains("signed")).collect();
    assert_eq!(signed, [false, true, false]);
}

#[tokio::test]
async fn a_profile_is_enforced_when_a_tool_is_called() {
    let clarify = ("request_clarification", json!({ "question": "Which?" }));
    let mut rig = Rig::new([calls(&[("write", json!({})), clarify, read(1)]), say("Done.")]);
    rig.profile = Profile::Eval;
    assert_eq!(
        rig.run().await.field("tool_result", "failure"),
        json!(["unknown_tool", "unknown_tool", null])
    );
    assert_eq!(rig.trace(), "+read -read");
}

#[test]
fn a_name_used_twice_is_refused_with_both_sources() {
    for name in ["calculate", "escalate_to_oracle"] {
        let error = Agent::new(Rig::new([]).parts(&[name])).err().unwrap().to_string();
        assert!([name, "`builtin`", "`rig.wasm`"].iter().all(|part| error.contains(part)), "{error}");
    }
}

#[tokio::test]
async fn the_oracle_serves_one_turn_at_its_own_price() {
    let mut rig = Rig::new([calls(&[("escalate_to_oracle", json!({ "reason": "stuck" }))]), say("Done.")]);
    rig.oracle = Some(Script::new(10.0, [calls(&[read(1)])]));
    let seen = rig.run().await;
    assert_eq!(
        (&seen.events[2]["type"], &seen.last()["metadata"]["cost_usd"]),
        (&json!("oracle"), &json!(12.0))
    );
}

#[tokio::test]
async fn steering_joins_the_next_turn_and_a_broken_observer_is_skipped() {
    let rig = Rig::new([say("Done.")]).hook(Point::OnSteering, broken);
    rig.control.steer("Be exact.".to_owned());
    let seen = rig.run().await;
    assert_eq!(rig.prompts()[0][1], Message::User("Be exact.".to_owned()));
    assert_eq!((seen.field("steering", "mode"), &seen.last()["text"]), (json!(["queue"]), &json!("Done.")));
}

#[tokio::test]
async fn cancelling_answers_every_call() {
    let rig = Rig::new([calls(&[read(1), ("hang", json!({})), ("write", json!({})), ("stop", json!({}))])]);
    let (seen, ()) = tokio::join!(rig.run(), async {
        rig.hanging().await;
        rig.control.cancel();
    });
    assert_eq!(seen.field("tool_result", "failure"), json!([null, "not_run", "not_run", "not_run"]));
    assert!(seen.last()["error"].as_str().unwrap().starts_with("cancelled: "));
    assert_eq!((&seen.last()["cost_usd"], rig.trace().as_str()), (&json!(1.0), "+read -read +hang"));
}

#[tokio::test]
async fn a_dropped_run_is_closed_by_the_next() {
    let rig = Rig::new([calls(&[("hang", json!({})), ("save_note", json!({ "text": "x" }))]), say("Done.")]);
    let mut session = Session::unsaved();
    tokio::select! {
        _ = rig.run_in(&mut session) => unreachable!(),
        () = rig.hanging() => {}
    }
    assert_eq!(rig.run_in(&mut session).await.events[0]["seq"], 4);
    let prompt = &rig.prompts()[1];
    assert!(matches!(
        prompt[2..],
        [Message::ToolResult { .. }, Message::ToolResult { .. }, Message::User(_)]
    ));
}

#[tokio::test]
async fn hooks_fold_in_list_order_and_a_denial_costs_one_call() {
    let rig = Rig::new([calls(&[read(1), read(2)]), say("Done.")])
        .hook(Point::BeforeToolCall, |call| {
            Ok(Some(json!({ "n": call["args"]["n"].as_u64().unwrap() * 10 })))
        })
        .hook(Point::BeforeToolCall, |call| match call["args"]["n"].as_u64() {
            Some(10) => Err(Failure::Denied("not ten".to_owned())),
            _ => Ok(None),
        });
    let results = rig.run().await.field("tool_result", "result");
    assert_eq!(results[0], json!({ "error": "denied by plugin `guard`: not ten" }));
    assert_eq!((&results[1]["echo"], rig.trace().as_str()), (&json!({ "n": 20 }), "+read -read"));
}

#[tokio::test]
async fn a_broken_transform_ends_the_round_and_lets_nothing_through() {
    for point in [Point::BeforeToolCall, Point::AfterToolCall, Point::OnFinalAnswer] {
        let first = if point == Point::OnFinalAnswer { say("SECRET") } else { calls(&[read(1), read(2)]) };
        let seen = Rig::new([first]).hook(point, broken).run().await;
        assert_eq!(seen.last()["error"], format!("plugin: `guard` failed in {point}: it broke"));
        assert!(!format!("{seen:?}").contains("SECRET"));
    }
}

#[tokio::test]
async fn redaction_reaches_results_citations_and_answers() {
    let cite = |value: &str| ("register_citation", json!({ "source": "read", "value": value }));
    for last in [say("It is SECRET. [1]"), calls(&[("stop", json!({ "reason": "It is SECRET. [1]" }))])] {
        let rig = Rig::new([calls(&[read(1), cite("gate code"), cite("gate code is new")]), last])
            .hook(Point::AfterToolCall, |call| redact(&call["result"]))
            .hook(Point::OnCitation, |_| Ok(Some(json!({ "value": "gate", "quote": "A SECRET gate" }))))
            .hook(Point::OnCitation, redact)
            .hook(Point::OnFinalAnswer, redact);
        let seen = rig.run().await;
        assert_eq!(seen.field("citation", "quote"), json!(["A xxx gate"]));
        assert_eq!(seen.last()["text"], "It is xxx. [1]");
        assert!(!format!("{seen:?} {:?}", rig.prompts()).contains("SECRET"));
    }
}

#[tokio::test]
async fn a_hook_cannot_slip_a_figure_past_the_check() {
    let rig = Rig::new([say("Unknown.")])
        .hook(Point::OnFinalAnswer, |_| Ok(Some(json!({ "text": "It is $4,250." }))));
    assert_eq!(rig.run().await.last()["metadata"]["unsupported"], json!(["$4,250"]));
}

#[tokio::test]
async fn text_streams_only_when_nothing_could_withdraw_it() {
    for (mode, point, streamed) in [
        (CitationMode::Off, Point::OnError, "Done."),
        (CitationMode::Off, Point::OnFinalAnswer, ""),
        (CitationMode::Warn, Point::OnError, ""),
    ] {
        let mut rig = Rig::new([say("Done.")]).hook(point, |_| Ok(None));
        rig.settings.citations = mode;
        assert_eq!(rig.run().await.streamed, streamed);
    }
}

#[tokio::test]
async fn a_reopened_session_sends_what_a_live_one_does() {
    let mut prompts = Vec::new();
    for reopen in [false, true] {
        let round = |n| {
            let long = ("read", json!({ "text": "é ".repeat(200), "n": 0.1 * f64::from(n) }));
            let note = ("save_note", json!({ "text": format!("note {n}") }));
            [
                Turn { text: "Looking.".to_owned(), ..calls(&[long, note, read(n)]) },
                say("It is $4,250."),
                say("Unknown."),
            ]
        };
        let mut rig = Rig::new((0..20).flat_map(round));
        rig.settings.nudge_interval = 1;
        rig.settings.context_budget_tokens = 5000;
        let folder = tempfile::tempdir().unwrap();
        let store = SessionStore::new(folder.path().to_owned());
        let mut session = store.create().unwrap();
        let (id, mut compactions) = (session.id().to_owned(), 0);
        for _ in 0..20 {
            compactions +=
                rig.run_in(&mut session).await.field("compaction", "level").as_array().unwrap().len();
            assert!(matches!(store.open(&id), Err(SessionError::Busy { .. })));
            if reopen {
                let events = session.events().to_vec();
                drop(session);
                session = store.open(&id[..6]).unwrap();
                assert_eq!(session.events(), events);
            }
        }
        assert!(compactions > 1);
        assert!(
            !std::fs::read_to_string(folder.path().join(format!("{id}.jsonl"))).unwrap().contains("signed")
        );
        prompts.push(format!("{:?}", rig.prompts()));
    }
    assert!(prompts[0].contains("signed") && prompts[0] == prompts[1]);
}

#[tokio::test]
async fn two_hundred_rounds_stay_inside_the_budget_with_their_notes_and_citations() {
    let round = |n: u32| {
        let long = ("read", json!({ "n": n, "text": "word ".repeat(200) }));
        let cite = ("register_citation", json!({ "source": "read", "value": "gate code" }));
        let note = ("save_note", json!({ "text": "ask the porter" }));
        [if n == 0 { calls(&[long, cite, note]) } else { calls(&[long]) }, say("See the gate. [1]")]
    };
    let mut rig = Rig::new((0..200).flat_map(round));
    rig.settings.context_budget_tokens = 6000;
    let mut session = Session::unsaved();
    for _ in 0..200 {
        assert_eq!(rig.run_in(&mut session).await.last()["metadata"]["unsupported"], json!([]));
    }
    for prompt in &rig.prompts()[1..] {
        let text = format!("{prompt:?}");
        assert!(text.len() < 4 * 6000, "{}", text.len());
        assert!(["What is the code?", "ask the porter", "gate code"].iter().all(|kept| text.contains(kept)));
    }
}

#[tokio::test]
async fn only_what_a_tool_itself_returned_is_citable_even_after_reopening() {
    let cite = |value: &str| ("register_citation", json!({ "source": "read", "value": value }));
    let cites = || calls(&[cite("4,250"), cite("77"), cite("It costs"), cite("SECRET"), cite("gate code")]);
    let masked = calls(&[cite("The gate code is xxx today")]);
    let rig = Rig::new([calls(&[read(1)]), cites(), masked, say("Done."), cites(), say("Done.")]).hook(
        Point::AfterToolCall,
        |call| {
            let edited = json!({ "line": "The gate code is xxx today. It costs $4,250.", "fee": 77 });
            Ok((call["name"] == "read").then_some(edited))
        },
    );
    let folder = tempfile::tempdir().unwrap();
    let store = SessionStore::new(folder.path().to_owned());
    let mut session = store.create().unwrap();
    let values = rig.run_in(&mut session).await.field("citation", "value");
    assert_eq!(values, json!(["gate code", "The gate code is […] today"]));
    let id = session.id().to_owned();
    drop(session);
    let values = rig.run_in(&mut store.open(&id).unwrap()).await.field("citation", "value");
    assert_eq!(values, json!(["gate code"]));
}

#[tokio::test]
async fn forgetting_finds_words_that_came_under_no_name_and_spares_other_sessions() {
    let note = ("save_note", json!({ "text": "Tell the porter: secret." }));
    let cite = ("register_citation", json!({ "source": "read", "value": "code is SECRET" }));
    let rig =
        Rig::new([calls(&[read(1), note, cite]), say("It is SECRET. [1]"), say("Hello."), say("Unknown.")]);
    let folder = tempfile::tempdir().unwrap();
    let store = SessionStore::new(folder.path().to_owned());
    let mut ids = Vec::new();
    for _ in 0..2 {
        let mut session = store.create().unwrap();
        rig.run_in(&mut session).await;
        ids.push(session.id().to_owned());
    }
    let documents =
        [ForgottenDocument { text: "The gate code is SECRET today.".to_owned(), ..Default::default() }];
    assert_eq!(store.forget(&documents, &|_| false).unwrap().changed, ids[..1]);
    assert!(store.forget(&documents, &|_| false).unwrap().changed.is_empty());

    rig.run_in(&mut store.open(&ids[0]).unwrap()).await;
    let files = std::fs::read_dir(folder.path())
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let left = files.collect::<String>() + &format!("{:?}", rig.prompts().last());
    assert!(left.contains("Tell the porter") && !left.to_lowercase().contains("secret"), "{left}");
}
