//! How long `session list` takes over 10,000 sessions of three rounds each.
//!
//! Run `cargo bench --bench sessions`.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod timing;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::timing::{median, reigner};

const SESSIONS: usize = 10_000;

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path();
    reigner(root, &["init", ".", "--recipe", "document_qa", "--model", "offline"])?;
    fs::write(root.join("library/raw/pears.md"), "A crate of pears costs $1,275.\n")?;
    reigner(root, &["ingest"])?;
    let question = "What does a crate of pears cost?";
    reigner(root, &["chat", "--print", question])?;
    let listed: Value = serde_json::from_str(&reigner(root, &["session", "list", "--json"])?)?;
    let id = listed[0]["session_id"].as_str().context("no session was saved")?;
    for _ in 0..2 {
        reigner(root, &["session", "resume", id, "--print", question])?;
    }

    let store = root.join(".reigner/sessions");
    let copies: Vec<_> = (1..SESSIONS).map(|_| uuid::Uuid::new_v4().simple().to_string()).collect();
    for extension in ["jsonl", "meta.json", "private"] {
        let text = fs::read_to_string(store.join(format!("{id}.{extension}")))?;
        for copy in &copies {
            fs::write(store.join(format!("{copy}.{extension}")), text.replace(id, copy))?;
        }
    }
    println!(
        "{SESSIONS} sessions, each log {} bytes",
        fs::metadata(store.join(format!("{id}.jsonl")))?.len()
    );
    time(root, "list", &["session", "list"])?;
    time(root, "list --json", &["session", "list", "--json"])?;
    for copy in &copies {
        fs::remove_file(store.join(format!("{copy}.meta.json")))?;
    }
    time(root, "list, reading every log", &["session", "list"])
}

fn time(root: &Path, name: &str, args: &[&str]) -> Result<()> {
    let taken = median(5, || {
        let listed = reigner(root, args)?.matches("crate of pears").count();
        ensure!(listed == SESSIONS, "{listed} sessions were listed");
        Ok(())
    })?;
    println!("{name}: {} ms", taken.as_millis());
    Ok(())
}
