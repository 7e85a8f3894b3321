//! What is retried, what is reported, and that the session goes on afterwards.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};

use super::formats::Vendor;
use super::server::{KEY, Server, Step, stream};
use super::{block, last, project, resume, say, sum};

fn events(events: Value) -> Step {
    Step::Raw(200, Vec::new(), stream(events.as_array().unwrap()))
}

fn limited(vendor: Vendor) -> Step {
    let gemini =
        json!({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "1.1s"}]}});
    let error = vendor.error("rate_limit_error", "slow down");
    let headers = vendor.pick(vec![("retry-after-ms", "1100")], vec![("retry-after", "1")], Vec::new());
    Step::Raw(429, headers, vendor.pick(&error, &error, &gemini).to_string())
}

fn spent(vendor: Vendor) -> Step {
    let error = vendor.pick(
        json!({"type": "insufficient_quota"}),
        json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
        json!({"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "0s"}]}),
    );
    Step::Raw(429, Vec::new(), json!({"error": error}).to_string())
}

fn dies_after_200(vendor: Vendor) -> Step {
    events(vendor.pick(
        json!([{"type": "response.failed", "response": {"error": {"code": "server_error", "message": "worker died"}}}]),
        json!([vendor.error("overloaded_error", "worker died")]),
        json!([{"error": {"code": 503, "message": "worker died"}}]),
    ))
}

fn declines(vendor: Vendor) -> Step {
    events(vendor.pick(
        json!([{"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}}]),
        json!([{"type": "message_delta", "delta": {"stop_reason": "refusal"}}, {"type": "message_stop"}]),
        json!([{"promptFeedback": {"blockReason": "SAFETY"}}]),
    ))
}

#[test]
fn a_wait_hint_is_honoured_and_a_passing_failure_is_retried() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [limited(vendor), dies_after_200(vendor), say("At last.")]);
        project(vendor, &server).chat("Hello?").ok().prints("At last.");
        // With no hint, the first pause is half a second at most.
        assert!(server.arrival(1) - server.arrival(0) >= Duration::from_secs(1), "{vendor:?}");
    }
}

#[test]
fn a_rate_limit_inside_a_stream_is_waited_out_for_as_long_as_its_message_says() {
    let message = "Rate limit reached for tokens per min (TPM). Please try again in 1.054s. Visit the site.";
    let limit = events(json!([{"type": "error", "code": "rate_limit_exceeded", "message": message}]));
    let server = Server::start(Vendor::OpenAi, [limit, say("At last.")]);
    project(Vendor::OpenAi, &server).chat("Hello?").ok().prints("At last.");
    assert!(server.arrival(1) - server.arrival(0) >= Duration::from_secs(1));
}

#[test]
fn what_no_retry_would_mend_is_sent_once_and_named() {
    let failed = |code: &str, message: &str| json!([{"type": "response.failed", "response": {"error": {"code": code, "message": message}}}]);
    let details = json!({"type": "refusal", "category": "cyber", "explanation": "It could do harm."});
    let refused =
        json!({"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}});
    let finished = |reason: &str| json!([{"candidates": [{"finishReason": reason}]}]);
    for (vendor, reply, cause) in [
        (
            Vendor::OpenAi,
            failed("rate_limit_exceeded", "Request too large on tokens per min"),
            "does not fit",
        ),
        (Vendor::OpenAi, failed("bio_policy", "No."), "refused to answer"),
        (Vendor::OpenAi, failed("misalignment_policy_violation", "No."), "refused to answer"),
        (Vendor::Anthropic, json!([refused, {"type": "message_stop"}]), "cyber: It could do harm."),
        (Vendor::Gemini, finished("OTHER"), "refused to answer: OTHER"),
        (Vendor::Gemini, finished("PUP_LIMITED_DISABLED"), "PUP_LIMITED_DISABLED"),
    ] {
        let server = Server::start(vendor, [events(reply)]);
        project(vendor, &server).chat("Hello?").exits(1).prints(cause);
        assert_eq!(server.requests().len(), 1, "{cause}");
    }
}

#[test]
fn commentary_is_no_part_of_the_answer() {
    let message = |phase: &str, text: &str| {
        let item =
            json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
        [
            json!({"type": "response.output_item.added", "item": {"type": "message", "phase": phase}}),
            json!({"type": "response.output_text.delta", "delta": text}),
            json!({"type": "response.output_item.done", "item": item}),
        ]
    };
    let mut reply = [message("commentary", "Let me think."), message("final_answer", "Hi.")].concat();
    reply.push(json!({"type": "response.completed", "response": {}}));
    let server = Server::start(Vendor::OpenAi, [events(reply.into())]);
    assert_eq!(last(&project(Vendor::OpenAi, &server).chat("Hello?").ok())["text"], "Hi.");
}

#[test]
fn a_bad_reply_is_named_and_the_session_goes_on() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [Step::Turn("", sum()), say("Done.")]);
        let project = project(vendor, &server);
        let first = project.chat("Add them.").ok();
        for (steps, cause) in [
            (vec![spent(vendor)], "quota is spent"),
            (vec![Step::Raw(200, Vec::new(), "data: {oops}\n\n".to_owned())], "malformed"),
            (vec![Step::Raw(200, Vec::new(), "{}".to_owned())], "malformed"),
            ((0..3).map(|_| Step::Cut("Let me", sum())).collect(), "cut off"),
            (vec![declines(vendor)], "refused to answer"),
            ((0..3).map(|_| dies_after_200(vendor)).collect(), "worker died"),
        ] {
            let expected = server.requests().len() + steps.len();
            server.then(steps);
            let run = resume(&project, &first).exits(1);
            assert!(last(&run)["error"].as_str().unwrap().contains(cause), "{cause}: {run:?}");
            assert_eq!((server.requests().len(), run.events_of("tool_call").len()), (expected, 0), "{cause}");
        }
        server.then([say("Still here.")]);
        resume(&project, &first).ok().prints("Still here.");
    }
}

#[test]
fn a_wrong_key_or_address_is_named_and_the_session_goes_on() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [Step::Turn("", sum()), say("Done."), say("Still here.")]);
        let project = project(vendor, &server).with_env("OLD_KEY", "expired-key").with_env("NEW_KEY", KEY);
        let first = project.chat("Add them.").ok();

        project.configure(&block(vendor, &server.url, "api_key_env: OLD_KEY"));
        resume(&project, &first).exits(1).prints("refused the key").prints("Check OLD_KEY");
        assert_eq!(server.requests().len(), 3);

        let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        project.configure(&block(vendor, &format!("http://{closed}"), ""));
        resume(&project, &first).exits(1).prints(&format!("could not connect to http://{closed}"));

        project.configure(&block(vendor, &server.url, "api_key_env: NEW_KEY"));
        resume(&project, &first).ok().prints("Still here.");
    }
}

#[test]
fn a_call_in_a_turn_that_hit_the_token_limit_is_not_run() {
    for vendor in Vendor::ALL {
        let whole = stream(&vendor.turn(1, "So far", &sum()).1);
        let (from, to) = vendor.pick(
            (
                r#""status":"completed""#,
                r#""status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}"#,
            ),
            (r#""stop_reason":"tool_use""#, r#""stop_reason":"max_tokens""#),
            ("STOP", "MAX_TOKENS"),
        );
        let server = Server::start(vendor, [Step::Raw(200, Vec::new(), whole.replace(from, to))]);
        let run = project(vendor, &server).chat("Add them.").ok().prints("So far");
        assert_eq!(
            (run.events_of("tool_call").len(), &last(&run)["metadata"]["stop_reason"]),
            (0, &json!("max_tokens"))
        );
    }
}

#[test]
fn a_server_may_answer_without_streaming() {
    for vendor in Vendor::ALL {
        let whole = |text, calls| {
            let (pieces, _) = vendor.turn(1, text, &calls);
            let candidates = json!([{"content": {"parts": pieces}}]);
            let body = vendor.pick(
                json!({"output": pieces}),
                json!({"content": pieces}),
                json!({"candidates": candidates}),
            );
            // The server would refuse its signatures, as it did not record this turn.
            Step::Raw(200, Vec::new(), body.to_string().replace("c2ln", "AAAA"))
        };
        let server = Server::start(vendor, [whole("", sum()), whole("All done.", Vec::new())]);
        let run = project(vendor, &server).chat("Add them.").ok();
        assert_eq!((run.events_of("tool_result").len(), &last(&run)["text"]), (1, &json!("All done.")));
    }
}
