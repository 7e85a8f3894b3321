//! Gives any bytes to each parser that we wrote. A target panics if its parser does, or breaks a promise.
//!
//! `inputs/TARGET` holds the seeds and what the fuzzer has found. `cargo test` runs each of them.

use std::sync::Arc;

use futures::executor::block_on;
use reigner_checker::Ledger;
use reigner_checker::figure::{Spacing, figures};
use reigner_core::config::Provider;
use reigner_core::document::Block;
use reigner_core::event::EventKind;
use reigner_core::evidence::{Content, Evidence, Exhibit, Original};
use reigner_core::manifest::Manifest;
use reigner_core::model::Request;
use reigner_core::source_map::SourceMap;
use reigner_core::tool::ToolSpec;
use reigner_knowledge::entry::{Document, OCCURRENCES, without_comments};
use reigner_knowledge::sanitise;
use reigner_sandbox::Outline;
use serde_json::{Value, json};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 5] = [
    ("calculate", calculate),
    ("citations", citations),
    ("knowledge", knowledge),
    ("manifest", manifest),
    ("sse", sse),
];

/// A letter for the provider, then the body of its reply.
fn sse(data: &[u8]) {
    let Some((letter, body)) = data.split_first() else { return };
    let provider = match letter {
        b'a' => Provider::Anthropic,
        b'g' => Provider::Gemini,
        b'o' => Provider::OpenAi,
        _ => Provider::OpenAiCompatible,
    };
    let tools = [ToolSpec::read_only("fuzz", "look", "Looks.", json!({ "type": "object" }))];
    let request = Request { tools: &tools, ..Request::default() };
    let response = http::Response::new(body.to_vec()).into();
    let Ok(reply) = block_on(reigner_models::fuzz::read_reply(provider, &request, response)) else { return };
    for (at, call) in reply.turn.calls.iter().enumerate() {
        assert!(!call.id.is_empty() && reply.turn.calls[..at].iter().all(|other| other.id != call.id));
    }
}

/// A value, a quote, an answer and then a document's pages, with `@` between them.
fn citations(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    for spacing in [Spacing::Tight, Spacing::Loose] {
        for figure in figures(&text, spacing) {
            assert!(text.get(figure.span).is_some() && text.get(figure.numeral.span).is_some());
        }
    }
    let mut parts = text.split('@');
    let [value, quote, answer] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let page =
        |(number, text): (u32, &str)| Block { text: text.to_owned(), page: Some(number), ..Block::default() };
    let (words, map) = SourceMap::compose(&(1..).zip(parts).map(page).collect::<Vec<_>>());
    let original = Original { file: "report.pdf".to_owned(), sha256: String::new(), text: words, map };
    let path = "report".to_owned();
    let exhibit =
        Exhibit { document_path: path.clone(), path, content: Content::Original(Arc::new(original)) };

    let mut ledger = Ledger::default();
    let value = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value));
    let args = json!({ "source": "report", "locator": { "page": 1 }, "value": value, "quote": quote });
    if let Ok(checked) = ledger.check_citation(&args, Some(&exhibit)) {
        ledger.observe(&EventKind::Citation(checked.into_parts().0), |_| false);
    }
    assert!(
        ledger.check_answer(answer, &Only(exhibit)).findings.iter().all(|finding| !finding.text.is_empty())
    );
}

struct Only(Exhibit);

impl Evidence for Only {
    fn exhibit(&self, _: &str) -> Result<Option<Exhibit>, reigner_core::Failure> {
        Ok(Some(self.0.clone()))
    }
}

fn calculate(data: &[u8]) {
    if let Ok(result) = Ledger::default().calculate(&json!({ "expression": String::from_utf8_lossy(data) })) {
        assert!(result["value"].is_number(), "{result}");
    }
}

fn knowledge(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let mut document = Document::parse(&text);
    assert_eq!(document.to_string(), text);
    assert!(Document::plain_starts(&text).is_none_or(|starts| starts == Document::starts(&text)));
    sanitise::filter(&without_comments(&text));
    for entry in &mut document.parts {
        assert!((0.0..=1.0).contains(&entry.score(entry.last_seen().unwrap_or_default())));
        entry.set(OCCURRENCES, "7 runs");
        assert_eq!(entry.occurrences(), 7);
    }
}

/// A component, or else the text of its manifest section.
fn manifest(data: &[u8]) {
    let section = Outline::read(data).ok().and_then(|outline| outline.manifest);
    if let Ok(manifest) =
        Manifest::parse(&section.unwrap_or_else(|| String::from_utf8_lossy(data).into_owned()))
    {
        assert_eq!(serde_json::from_value(json!(manifest)).ok(), Some(manifest));
    }
}

#[test]
fn every_kept_input_passes() -> std::io::Result<()> {
    for (name, target) in TARGETS {
        for input in std::fs::read_dir(format!("{}/inputs/{name}", env!("CARGO_MANIFEST_DIR")))? {
            let path = input?.path();
            let data = std::fs::read(&path)?;
            assert!(std::panic::catch_unwind(|| target(&data)).is_ok(), "{}", path.display());
        }
    }
    Ok(())
}
