//! Runs the checker on the cases that `claims.py` writes: a line of JSON in for each, and a line of JSON out.
//!
//! It makes the calls that the agent's loop makes, with no model, session or library between.
#![allow(clippy::print_stdout, reason = "the verdicts are the output")]

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use reigner_checker::{CALCULATE_TOOL, Ledger, renumbered};
use reigner_core::Failure;
use reigner_core::document::Block;
use reigner_core::event::EventKind;
use reigner_core::evidence::{Content, Evidence, Exhibit, Original};
use reigner_core::source_map::SourceMap;
use reigner_core::tool::CITE_TOOL;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Document { name: String, blocks: Vec<Block> },
    Case { question: String, citations: Vec<Value>, calculations: Vec<String>, answer: String },
}

#[derive(Default)]
struct Documents(BTreeMap<String, Arc<Original>>);

impl Evidence for Documents {
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure> {
        Ok(self.0.get(source).map(|original| Exhibit {
            path: source.to_owned(),
            document_path: source.to_owned(),
            content: Content::Original(Arc::clone(original)),
        }))
    }

    fn documents(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut documents = Documents::default();
    for line in std::io::stdin().lines() {
        match serde_json::from_str(&line?)? {
            Line::Document { name, blocks } => {
                let (text, map) = SourceMap::compose(&blocks);
                documents.0.insert(
                    name.clone(),
                    Arc::new(Original { file: name, sha256: String::new(), text, map }),
                );
            }
            Line::Case { question, citations, calculations, answer } => {
                println!("{}", judge(&documents, question, &citations, &calculations, &answer)?);
            }
        }
    }
    Ok(())
}

fn judge(
    documents: &Documents,
    query: String,
    citations: &[Value],
    formulas: &[String],
    answer: &str,
) -> Result<Value, Failure> {
    let mut ledger = Ledger::default();
    ledger.observe(&EventKind::UserQuery { query }, |_| false);
    let mut refusals = Vec::new();
    let mut numbers = Vec::new();
    for (written, args) in (1..).zip(citations) {
        let exhibit = documents.exhibit(args["source"].as_str().unwrap_or_default())?;
        let call =
            EventKind::ToolCall { name: CITE_TOOL.to_owned(), args: args.clone(), call_id: String::new() };
        ledger.observe(&call, |_| false);
        match ledger.check_citation(args, exhibit.as_ref()) {
            Ok(checked) => {
                let (mut citation, _) = checked.into_parts();
                if !ledger.has_number(citation.number) {
                    citation.number = written;
                }
                numbers.push(citation.number);
                ledger.observe(&EventKind::Citation(citation), |_| false);
            }
            Err(refusal) => {
                numbers.push(written);
                refusals.push(refusal.error);
            }
        }
    }
    for formula in formulas {
        let call_id = String::new();
        let args = json!({ "expression": formula });
        let result = ledger.calculate(&args).unwrap_or_else(|error| json!({ "error": error.to_string() }));
        ledger.observe(
            &EventKind::ToolCall { name: CALCULATE_TOOL.to_owned(), args, call_id: call_id.clone() },
            |_| false,
        );
        ledger
            .observe(&EventKind::ToolResult { call_id, result, truncated: false, cached: false }, |_| false);
    }
    let given = |written: u32| numbers.get((written as usize).wrapping_sub(1)).copied().unwrap_or(written);
    let verdict = ledger.check_answer(&renumbered(answer, given), documents);
    let cells: Vec<_> = verdict.sources.iter().map(|source| &source.cell).collect();
    Ok(json!({ "findings": verdict.findings, "refusals": refusals, "cells": cells }))
}
