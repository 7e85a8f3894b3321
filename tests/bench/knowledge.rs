//! What knowledge adds to a run, with 100,000 events in each database and both lesson files at their caps.
//!
//! Run `cargo bench --bench knowledge`. Each sample is a new process, so that nothing is cached or compiled already.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use reigner_core::event::Event;
use reigner_core::tool::ToolSpec;
use reigner_knowledge::{AgentName, Folder, Knowledge, Run, Scope, Stage};
use serde_json::{Value, json};

const EVENTS: i64 = 100_000;
const SAMPLES: usize = 101;
/// Runs with this many different tools fill both files.
const KINDS: usize = 50;

fn main() -> Result<()> {
    if let [_, flag, root] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--sample"
    {
        let knowledge = knowledge(root.as_ref());
        let (events, tools) = round(0)?;
        let started = Instant::now();
        let briefing = knowledge.brief(&AgentName::chat(), Scope::All);
        let mut run = Run::of_round(Stage::Chat, AgentName::chat(), &events, &tools);
        run.consulted = briefing.entries;
        knowledge.record(&run);
        println!("{}", started.elapsed().as_micros());
        return Ok(());
    }

    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let knowledge = knowledge(scratch.path());
    let folder = Folder::of(scratch.path());
    for number in 0..3 * KINDS {
        let (events, tools) = round(number % KINDS)?;
        knowledge.record(&Run::of_round(Stage::Chat, AgentName::chat(), &events, &tools));
    }
    std::fs::write(
        folder.locate("project-conventions")?,
        "## Tables\nShow each figure with its unit.\n".repeat(20),
    )?;
    for path in knowledge.project_database().into_iter().chain([knowledge.user_database()]) {
        let database = rusqlite::Connection::open(path)?;
        // Each copy is a little older than its original, so all stay inside the week that an update looks at.
        let copy = "INSERT INTO events SELECT hex(randomblob(20)), run_id || ?1, timestamp - ?1, category, event, \
            min_level, data, subject, ok FROM events LIMIT ?2";
        loop {
            let count: i64 = database.query_row("SELECT count(*) FROM events", [], |row| row.get(0))?;
            if database.execute(copy, [count * 1000, EVENTS - count])? == 0 {
                break;
            }
        }
    }
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let output = Command::new(std::env::current_exe()?).arg("--sample").arg(scratch.path()).output()?;
        times.push(Duration::from_micros(String::from_utf8(output.stdout)?.trim().parse()?));
    }
    times.sort();
    let entries: usize = folder.list().iter().filter_map(|file| file.entries).sum();
    let median = times[SAMPLES / 2];
    let high = times[SAMPLES * 9 / 10];
    println!(
        "{EVENTS} events, {entries} entries: a run gains {median:.1?} at the median, {high:.1?} at the 90th percentile"
    );
    Ok(())
}

fn knowledge(root: &Path) -> Knowledge {
    Knowledge { root: Some(root.to_owned()), home: root.join("home"), config: Default::default() }
}

/// A round in which a tool fails, then works after a search.
fn round(kind: usize) -> Result<(Vec<Event>, Vec<ToolSpec>)> {
    let tool = format!("lookup_{kind}");
    let mut events = vec![json!({ "type": "user_query", "query": "?", "turn": 0 })];
    for (turn, (name, failure)) in
        [(&*tool, json!("failed")), ("search", Value::Null), (&tool, Value::Null)].into_iter().enumerate()
    {
        events.push(json!({ "type": "tool_call", "name": name, "args": { "id": turn }, "call_id": "a", "turn": turn }));
        events.push(json!({
            "type": "tool_result", "call_id": "a", "result": {}, "truncated": false, "cached": false,
            "failure": failure, "turn": turn,
        }));
    }
    events.push(json!({ "type": "final_answer", "text": "", "metadata": {}, "turn": 3 }));
    let envelop = |mut event: Value| {
        event["seq"] = json!(0);
        event["session_id"] = json!("s");
        event["ts"] = json!("2026-01-01T00:00:00Z");
        serde_json::from_value(event)
    };
    let tools = [&tool, "search"].map(|name| ToolSpec::read_only("bench", name, "", json!({})));
    Ok((events.into_iter().map(envelop).collect::<Result<_, _>>()?, tools.into()))
}
