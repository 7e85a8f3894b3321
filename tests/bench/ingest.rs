//! How an ingest's time and memory grow with the number of documents.
//!
//! Run `cargo bench --bench ingest`, or add `-- 100 1000` for other sizes. Memory is measured on Linux only.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

#[allow(dead_code, reason = "each benchmark uses a part")]
mod timing;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::timing::reigner;

fn main() -> Result<()> {
    let given: Vec<usize> = std::env::args().filter_map(|arg| arg.parse().ok()).collect();
    // The first ingest on a machine compiles the plugins.
    ingest(project(1)?.path(), &[])?;
    for count in if given.is_empty() { vec![500, 5000] } else { given } {
        let scratch = project(count)?;
        let root = scratch.path();
        println!("{count} documents, new: {}", ingest(root, &[])?);
        let stored = fs::read_dir(root.join("library/artifacts"))?.flatten();
        ensure!(stored.filter(|entry| entry.path().join("v1").is_dir()).count() == count, "some are missing");
        println!("{count} documents, unchanged: {}", ingest(root, &[])?);
        fs::write(root.join("library/raw/note-0.md"), document(count))?;
        println!("{count} documents, one changed: {}", ingest(root, &[])?);
        println!("{count} documents, all replaced: {}", ingest(root, &["--force"])?);
    }
    Ok(())
}

fn project(count: usize) -> Result<tempfile::TempDir> {
    let scratch = tempfile::tempdir()?;
    reigner(scratch.path(), &["init", ".", "--recipe", "document_qa", "--model", "offline"])?;
    let raw = scratch.path().join("library/raw");
    fs::create_dir_all(&raw)?;
    (0..count).try_for_each(|number| fs::write(raw.join(format!("note-{number}.md")), document(number)))?;
    Ok(scratch)
}

/// Five sections of 120 made-up words. As in real text, a few words are common and most are rare.
fn document(number: usize) -> String {
    let mut state = number as u64;
    let mut word = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let rank = (state >> 48) >> ((state >> 40) % 14);
        rank.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect::<String>()
    };
    let section = |part| format!("## Part {part}\n\n{}.\n\n", [(); 120].map(|()| word()).join(" "));
    format!("# Note {number}\n\n{}", (1..=5).map(section).collect::<String>())
}

/// The wall time and peak resident memory of one ingest, in words.
fn ingest(root: &Path, flags: &[&str]) -> Result<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_reigner"));
    command.current_dir(root).arg("ingest").args(flags).stdout(Stdio::null()).stderr(Stdio::null());
    let (started, mut child, mut peak) = (Instant::now(), command.spawn()?, None);
    while child.try_wait()?.is_none() {
        peak = peak.max(peak_kib(child.id()));
        std::thread::sleep(Duration::from_millis(2));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    let memory = peak.map_or("unknown".to_owned(), |kib| format!("{} MiB", kib >> 10));
    Ok(format!("{:.2?}, peak memory {memory}", started.elapsed()))
}

fn peak_kib(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
