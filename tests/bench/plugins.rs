//! What the sandbox costs: a call against a new Python process, and twenty plugins against none at start-up.
//!
//! Run `cargo bench --bench plugins`, with `componentize-py` and `python3` on PATH.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod timing;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use reigner::Harness;
use serde_json::json;

use crate::timing::{median, reigner, succeed};

/// The `working_days` template's job, as a program.
const SCRIPT: &str = "
import json, sys
from datetime import date, timedelta
args = json.loads(sys.argv[1])
start, end = date.fromisoformat(args['start']), date.fromisoformat(args['end'])
print(json.dumps({'days': sum((start + timedelta(n)).weekday() < 5 for n in range((end - start).days + 1))}))
";

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path();
    reigner(root, &["init", ".", "--blank", "--model", "offline"])?;
    for (folder, language, kind) in
        [("rust", "rust", "tool"), ("python", "python", "tool"), ("hook", "rust", "hook")]
    {
        reigner(root, &["plugin", "new", folder, "--lang", language, "--kind", kind])?;
        reigner(root, &["plugin", "build", folder])?;
    }
    calls(root)?;
    start_up(root)
}

fn configure(root: &Path, rest: &str) -> Result<()> {
    Ok(fs::write(
        root.join("reigner.yaml"),
        format!("name: bench\nmodel: {{ provider: offline }}\n{rest}\n"),
    )?)
}

fn calls(root: &Path) -> Result<()> {
    let args = json!({ "start": "2026-01-01", "end": "2026-01-31" });
    // A version manager's `python3` is a shell script, which would flatter the sandbox.
    let python = succeed(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))?;
    let process = median(100, || {
        let printed = succeed(Command::new(python.trim()).args(["-c", SCRIPT, &args.to_string()]))?;
        ensure!(printed.contains("22"), "{printed}");
        Ok(())
    })?;
    println!("new Python process and call: {process:.2?}");

    let runtime = tokio::runtime::Runtime::new()?;
    for (language, times) in [("rust", 5000), ("python", 500)] {
        configure(root, &format!("tools: {{ custom: [{language}/plugin.wasm] }}"))?;
        let harness = runtime.block_on(Harness::from_config(root))?;
        let call = median(times, || {
            let result = runtime.block_on(harness.call_tool("working_days", args.clone()));
            ensure!(result == Ok(json!({ "days": 22 })), "{result:?}");
            Ok(())
        })?;
        println!(
            "fresh sandbox and call, {language}: {call:.2?}, {:.0} times faster",
            process.div_duration_f64(call)
        );
    }
    Ok(())
}

/// One Python tool and nineteen Rust hooks, each a component with a digest of its own.
fn start_up(root: &Path) -> Result<()> {
    let hooks: Vec<_> = (0..19).map(|number| format!("hook{number}.wasm")).collect();
    for (number, file) in hooks.iter().enumerate() {
        fs::write(root.join("other.toml"), format!("name = \"hook{number}\"\nversion = \"1.0.0\"\n"))?;
        reigner(root, &["plugin", "pack", "hook/plugin.wasm", "--manifest", "other.toml", "-o", file])?;
    }
    let start = || reigner(root, &["tool", "call", "calculate", r#"{"expression": "1 + 1"}"#]).map(drop);
    configure(root, "")?;
    let bare = median(100, start)?;
    configure(root, &format!("tools: {{ custom: [python/plugin.wasm] }}\nplugins: [{}]", hooks.join(", ")))?;
    let loaded = median(100, start)?;
    println!(
        "warm start: {bare:.2?} with no plugins, {loaded:.2?} with twenty, {:.2?} more",
        loaded.saturating_sub(bare)
    );
    Ok(())
}
