//! The OpenAI, Anthropic and Gemini providers, against servers that enforce pairing, signatures and a stable prefix.

mod dotenv;
mod embeddings;
mod failures;
mod formats;
mod ollama;
mod server;

use serde_json::{Value, json};

use self::formats::{Calls, Vendor};
use self::server::{KEY, Server, Step};
use crate::guests::component;
use crate::model::ScriptedModel;
use crate::project::{Project, Run};

fn say(text: &'static str) -> Step {
    Step::Turn(text, Vec::new())
}

fn sum() -> Calls {
    vec![("calculate", json!({"expression": "2 + 2"}))]
}

fn block(vendor: Vendor, url: &str, more: &str) -> String {
    let provider = vendor.provider();
    let name = vendor.model();
    format!("model: {{ provider: {provider}, name: {name}, base_url: '{url}', {more} }}")
}

fn project(vendor: Vendor, server: &Server) -> Project {
    let project =
        Vendor::ALL.iter().fold(Project::new(), |project, each| project.with_env(each.key_variable(), KEY));
    project.configure(&block(vendor, &server.url, ""));
    project
}

fn last(run: &Run) -> Value {
    run.events().pop().unwrap()
}

fn resume(project: &Project, earlier: &Run) -> Run {
    project.run(&[
        "chat",
        "--print",
        "And then?",
        "--json",
        "--session",
        last(earlier)["session_id"].as_str().unwrap(),
    ])
}

/// Of one turn, in millionths of a dollar.
fn price(vendor: Vendor) -> f64 {
    vendor.pick(500.0 + 20.0 + 300.0, 200.0 + 8.0 + 100.0, 150.0 + 6.0 + 90.0)
}

#[track_caller]
fn assert_cost(run: &Run, millionths: f64) {
    let cost = last(run)["metadata"]["cost_usd"].as_f64().unwrap();
    assert!((cost * 1e6 - millionths).abs() < 0.5, "{cost} is not {millionths} millionths");
}

#[test]
fn a_round_with_parallel_calls_is_counted_priced_and_resumed() {
    for vendor in Vendor::ALL {
        let both = [sum(), vec![("calculate", json!({"expression": "("}))]].concat();
        let steps = [Step::Turn("Let me see.", both), Step::Turn("", sum()), say("All done.")];
        let server = Server::start(vendor, steps);
        let project = project(vendor, &server);
        let run = project.chat("Add them.").ok();
        assert_eq!((run.events_of("tool_result").len(), &last(&run)["text"]), (3, &json!("All done.")));
        let usage = json!({"prompt": 300, "completion": 30, "cached": 120, "cache_read": 120, "cache_write": 0, "total": 450});
        assert_eq!(last(&run)["metadata"]["usage"], usage);
        assert_cost(&run, 3.0 * price(vendor));
        assert!(!run.stdout.contains("c2ln") && !run.stdout.contains("Hmm."), "{}", run.stdout);

        let second = server.requests()[1].to_string();
        let flag = vendor.pick(r#""output":"{\"error\""#, r#""is_error":true"#, r#""response":{"error""#);
        assert_eq!(second.matches(flag).count(), 1, "{second}");

        server.then([Step::Turn("", sum()), say("Still here.")]);
        resume(&project, &run).ok().prints("Still here.");
    }
}

#[test]
fn effort_is_clamped_caching_is_asked_for_and_the_last_turn_forbids_tools() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [Step::Turn("", sum()), say("Done.")]);
        let project = project(vendor, &server);
        project.configure(&block(vendor, &server.url, "effort: max, temperature: 0.3"));
        project.configure("settings: { max_iterations: 1 }");
        project.chat("Add them.").ok();
        let requests = server.requests();
        let (effort, level) = vendor.pick(
            ("/reasoning/effort", "xhigh"),
            ("/output_config/effort", "max"),
            ("/generationConfig/thinkingConfig/thinkingLevel", "HIGH"),
        );
        assert_eq!(requests[0].pointer(effort), Some(&json!(level)));
        assert!(!requests[0].to_string().contains("\"temperature\""));
        assert_eq!(requests[0]["prompt_cache_key"].is_string(), vendor == Vendor::OpenAi);
        assert_eq!(requests[0]["cache_control"].is_object(), vendor == Vendor::Anthropic);
        let (choice, none) = vendor.pick(
            ("/tool_choice", "none"),
            ("/tool_choice/type", "none"),
            ("/toolConfig/functionCallingConfig/mode", "NONE"),
        );
        assert_eq!([requests[0].pointer(choice), requests[1].pointer(choice)], [None, Some(&json!(none))]);
    }
}

#[test]
fn an_oracle_of_another_vendor_reads_a_rebuilt_history_at_its_own_price() {
    for (vendor, other) in Vendor::ALL.into_iter().zip(Vendor::ALL.into_iter().cycle().skip(1)) {
        let escalate = vec![("escalate_to_oracle", json!({"reason": "hard"}))];
        let server = Server::start(vendor, [Step::Turn("Stuck.", escalate), say("Done.")]);
        let oracle = Server::start(other, [Step::Turn("Try a sum.", sum())]);
        let project = project(vendor, &server);
        project.configure(
            &block(other, &oracle.url, "").replace("model:", "oracle:").replace("name:", "model:"),
        );
        assert_cost(&project.chat("Add them.").ok(), 2.0 * price(vendor) + price(other));
        assert!(oracle.requests()[0].to_string().contains("Stuck."));
        assert!(server.requests()[1].to_string().contains("Try a sum."));
    }
}

#[test]
fn thinking_is_left_out_once_the_role_has_changed() {
    let server = Server::start(
        Vendor::Anthropic,
        [Step::Turn("", sum()), say("Done."), Step::Turn("", sum()), say("Aye.")],
    );
    let project = project(Vendor::Anthropic, &server);
    let run = project.chat("Add them.").ok();
    project.write("REIGNER.md", "Answer as a sailor would.");
    server.expect_new_prefix();
    resume(&project, &run).ok().prints("Aye.");
}

#[test]
fn an_overflow_is_compacted_and_sent_again_unsigned() {
    for vendor in Vendor::ALL {
        let read = || Step::Turn("", vec![("bm25_search", json!({"query": "buoy"}))]);
        let server = Server::start(vendor, [read(), read(), read(), Step::Overflow, read(), say("Sound.")]);
        let project = project(vendor, &server);
        project.write("library/raw/log.md", "The buoy was inspected and found sound.\n\n".repeat(200));
        project.run(&["ingest", "--model", "offline"]).ok();
        let run = project.chat("How are the buoys?").ok().prints("Sound.");
        assert_eq!(run.events_of("compaction").len(), 1);
        let [refused, retried] = [3, 4].map(|index| server.requests()[index].to_string());
        assert!(retried.len() < refused.len() && retried.contains("How are the buoys?"));
    }
}

#[test]
fn an_extractor_gets_structured_output() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [say(r#"{"n": 2}"#)]);
        let project = project(vendor, &server);
        let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
        let extractor = json!({"use": "./asker.wasm", "config": {"complete": {"output_schema": schema}}});
        project.write("asker.wasm", component("asker"));
        project.write("extractors/pipeline.yaml", format!("extractor: {extractor}\n"));
        project.write("library/raw/doc.md", "Ash.");
        project.run(&["ingest"]).ok();
        let sent = vendor.pick(
            "/text/format/schema",
            "/output_config/format/schema",
            "/generationConfig/responseJsonSchema",
        );
        let requests = server.requests();
        assert_eq!(
            (requests.len(), &requests[0].pointer(sent).unwrap()["properties"]),
            (1, &schema["properties"])
        );
    }
}

#[test]
fn ask_takes_the_vendor_whose_key_is_set() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [say("Hello there.")]);
        let base = vendor.pick("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL");
        let project = Project::empty().with_env(vendor.key_variable(), KEY).with_env(base, &server.url);
        project.write("note.md", "The pond is shallow.");
        project.run(&["ask", "Hello?", "note.md"]).ok().says(vendor.model()).prints("Hello there.");
    }
}

#[test]
fn ask_sends_no_key_to_a_compatible_server() {
    let wants_no_key = async |headers: axum::http::HeaderMap| {
        let content = if headers.contains_key("authorization") { "A key came." } else { "No key came." };
        axum::Json(json!({"choices": [{"message": {"content": content}}]}))
    };
    let (origin, _server) = crate::model::serve(axum::Router::new().fallback(wants_no_key));
    let project = Project::empty().with_env("OPENAI_API_KEY", KEY).with_env("OPENAI_BASE_URL", &origin);
    project.write("note.md", "The pond is shallow.");
    project.run(&["ask", "Hello?", "note.md", "--model", "openai_compatible:m"]).ok().prints("No key came.");
}

#[test]
fn a_local_models_session_continues_at_each_vendor() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [say("Carried on.")]);
        let project = project(vendor, &server);
        let local =
            ScriptedModel::start([crate::model::call("no.such tool", json!({})), crate::model::say("Done.")]);
        project.use_model(&local);
        let run = project.chat("Add them.").ok();
        project.configure(&block(vendor, &server.url, ""));
        resume(&project, &run).ok().prints("Carried on.");
    }
}
