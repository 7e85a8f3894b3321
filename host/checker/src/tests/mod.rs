//! A few sources and a session to check against, shared by the checker's tests.

mod answers;
mod calculations;
mod cells;
mod masks;
mod properties;
mod registration;

use std::sync::Arc;

use reigner_core::Failure;
use reigner_core::document::Block;
use reigner_core::event::{Citation, EventKind};
use reigner_core::evidence::{Content, Evidence, Exhibit, Original};
use reigner_core::files::sha256;
use reigner_core::source_map::SourceMap;
use reigner_core::tool::CITE_TOOL;
use serde_json::{Value, json};

use crate::{Ledger, Refusal, Verdict};

/// A document of these pages. Page `n` starts on line `100 × n` of its raw file.
fn original(pages: &[&str]) -> Arc<Original> {
    let block = |(page, text): (u32, &&str)| Block {
        text: (*text).to_owned(),
        page: Some(page),
        locator: [("line".to_owned(), json!(100 * page))].into_iter().collect(),
        ..Block::default()
    };
    let (text, map) = SourceMap::compose(&(1..).zip(pages).map(block).collect::<Vec<_>>());
    Arc::new(Original { file: "raw/7K_report.pdf".to_owned(), sha256: sha256(text.as_bytes()), text, map })
}

struct Session {
    ledger: Ledger,
    exhibits: Vec<Exhibit>,
}

impl Session {
    fn over(exhibits: impl IntoIterator<Item = (&'static str, Content)>) -> Self {
        let exhibits = exhibits.into_iter().map(|(path, content)| Exhibit {
            path: path.to_owned(),
            document_path: "doc".to_owned(),
            content,
        });
        Self { ledger: Ledger::default(), exhibits: exhibits.collect() }
    }

    /// A session that has cited each value, from `[1]`.
    fn citing(values: &[&str]) -> Self {
        let mut session = Self::over([("doc", Content::Original(original(values)))]);
        for (page, value) in (1..).zip(values) {
            session.cite(json!({"source": "doc", "locator": {"page": page}, "value": value})).unwrap();
        }
        session
    }

    fn observe(&mut self, event: EventKind) {
        self.ledger.observe(&event, |name| name == "orders");
    }

    fn ask(&mut self, question: &str) {
        self.observe(EventKind::UserQuery { query: question.to_owned() });
    }

    fn cite(&mut self, args: Value) -> Result<Citation, Refusal> {
        let exhibit = self.exhibits.iter().find(|exhibit| args["source"] == exhibit.path);
        let (citation, _) = self.ledger.check_citation(&args, exhibit)?.into_parts();
        self.observe(EventKind::ToolCall { name: CITE_TOOL.to_owned(), args, call_id: "cite".to_owned() });
        self.observe(EventKind::Citation(citation.clone()));
        Ok(citation)
    }

    fn still_holds(&self, citation: &Citation) -> bool {
        let exhibit = self.exhibits.iter().find(|exhibit| exhibit.path == citation.source).unwrap();
        crate::recheck(citation, None, exhibit).is_ok()
    }

    fn tool(&mut self, name: &str, args: Value, result: Value) {
        let call_id = "call".to_owned();
        self.observe(EventKind::ToolCall { name: name.to_owned(), args, call_id: call_id.clone() });
        self.observe(EventKind::ToolResult { call_id, result, truncated: false, cached: false });
    }

    fn calculate(&mut self, expression: &str) -> Value {
        let args = json!({ "expression": expression });
        let result = self.ledger.calculate(&args).unwrap();
        self.tool("calculate", args, result.clone());
        result
    }

    fn verdict(&self, answer: &str) -> Verdict {
        self.ledger.check_answer(answer, self)
    }

    fn unsupported(&self, answer: &str) -> Vec<String> {
        self.verdict(answer).unsupported()
    }
}

impl Evidence for Session {
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure> {
        Ok(self.exhibits.iter().find(|exhibit| exhibit.path == source).cloned())
    }

    fn documents(&self) -> Vec<String> {
        self.exhibits.iter().map(|exhibit| exhibit.path.clone()).collect()
    }
}

/// Fails with every case that went wrong, and not only the first.
#[track_caller]
fn assert_none(failures: impl IntoIterator<Item = String>) {
    let failures: Vec<String> = failures.into_iter().collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
