//! What each tier keeps.

use reigner_core::event::Details;
use reigner_core::model::{RawTurn, ToolCall, Turn};
use serde_json::{Value, json};

use super::*;
use crate::Session;
use crate::history::PrivateEvent;

const QUESTION: &str = "How deep is the harbour?";

fn log(session: &mut Session, turn: u32, event: Value) {
    let event = session.stamp(turn, serde_json::from_value(event).unwrap(), Details::default());
    session.append(event).unwrap();
}

/// One signed turn of the model, with each call's result.
fn turn(session: &mut Session, number: u32, calls: &[(&str, Value, Value)]) {
    let call = |(index, (name, args, _)): (usize, &(&str, Value, Value))| ToolCall {
        id: format!("{number}-{index}"),
        name: (*name).to_owned(),
        args: args.clone(),
    };
    let raw = Some(RawTurn { model: "m".to_owned(), payload: json!("signed") });
    let reply = Turn { text: String::new(), calls: calls.iter().enumerate().map(call).collect(), raw };
    session.append_private(PrivateEvent::reply(number, &reply)).unwrap();
    for (ToolCall { id, name, args }, (.., result)) in reply.calls.iter().zip(calls) {
        log(session, number, json!({ "type": "tool_call", "call_id": id, "name": name, "args": args }));
        let event = json!({ "type": "tool_result", "call_id": id, "result": result, "truncated": false, "cached": false });
        log(session, number, event);
    }
}

/// A question, a note, a citation, steering, and then `turns` turns of two long reads each.
fn session(turns: u32) -> Session {
    let mut session = Session::unsaved();
    log(&mut session, 0, json!({ "type": "user_query", "query": QUESTION }));
    turn(
        &mut session,
        0,
        &[("save_note", json!({ "text": "use the spring survey" }), json!({ "ok": true }))],
    );
    log(
        &mut session,
        0,
        json!({ "type": "citation", "source": "survey.md", "locator": {}, "value": "14 m", "number": 1 }),
    );
    log(&mut session, 1, json!({ "type": "steering", "message": "in metres", "mode": "queue" }));
    let read = ("read", json!({}), json!({ "content": "word ".repeat(800), "offset": 0 }));
    (1..=turns).for_each(|number| turn(&mut session, number, &[read.clone(), read.clone()]));
    session
}

/// Compacts at `pressure`, checks what every tier promises, and gives the level and whether each result is whole.
#[track_caller]
fn check(session: &Session, pressure: f64) -> Option<(u8, Vec<bool>)> {
    let history = session.history();
    let budget = (history.tokens() as f64 / pressure) as usize;
    let settings = Settings::default();
    let plan = Prompt { history, events: session.events(), fixed_tokens: 0, budget, settings: &settings }
        .compaction_due()?;
    let after = history.compacted(&plan.kept);
    assert_eq!(after.tokens() + plan.tokens_freed, history.tokens());
    assert!(after.tokens() < budget);

    let [Message::Notice(summary), Message::User(question), Message::User(steering), rest @ ..] =
        after.messages()
    else {
        panic!("{:?}", after.messages())
    };
    assert_eq!((question.as_str(), steering.as_str()), (QUESTION, "in metres"));
    assert!(
        summary.contains("use the spring survey") && summary.contains("[1] \"14 m\" in survey.md"),
        "{summary}"
    );
    let mut whole = Vec::new();
    for step in rest.chunks(3) {
        let [Message::Assistant(Turn { calls, raw: None, .. }), results @ ..] = step else {
            panic!("{step:?}")
        };
        assert_eq!(calls.len(), results.len());
        for (call, result) in calls.iter().zip(results) {
            let Message::ToolResult { call_id, result, .. } = result else { panic!("{result:?}") };
            assert_eq!(*call_id, call.id);
            assert!(result["content"].as_str().unwrap().starts_with("word word"));
            whole.push(result.get("_truncated").is_none());
        }
    }
    Some((plan.level, whole))
}

#[test]
fn each_tier_keeps_less() {
    let session = session(8);
    assert_eq!(check(&session, 0.79), None);
    assert_eq!(check(&session, 0.81), Some((1, vec![true; 6])));
    assert_eq!(check(&session, 0.91), Some((2, vec![false, false, false, false, true, true])));
    assert_eq!(check(&session, 0.96), Some((3, vec![true, true])));
}

#[test]
fn unread_results_are_cut_only_when_nothing_else_will_do() {
    assert_eq!(check(&session(8), 12.0), Some((3, vec![false, false])));
}

#[test]
fn a_compaction_that_frees_nothing_does_not_happen() {
    assert_eq!(check(&session(2), 0.81), None);
}

#[test]
fn only_the_newest_notes_are_kept() {
    let mut session = session(0);
    for (number, text) in [(1, "second"), (2, "third")] {
        turn(&mut session, number, &[("save_note", json!({ "text": text }), json!({ "ok": true }))]);
    }
    let settings = Settings { max_session_notes: 2, ..Settings::default() };
    let prompt = Prompt {
        history: session.history(),
        events: session.events(),
        fixed_tokens: 0,
        budget: settings.context_budget_tokens,
        settings: &settings,
    };
    assert!(prompt.summary(1000).contains("Your notes:\n- second\n- third\n\n"));
}
