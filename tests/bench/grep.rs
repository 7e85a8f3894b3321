//! `fs_grep` against ripgrep on the same tree, each as a new process. It fails above 1.5 times ripgrep's time.
//!
//! Run `cargo bench --bench grep [-- FOLDER [RARE_TEXT]]`, with `rg` on PATH. The default tree is cargo's sources.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod timing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::timing::{median, reigner};

const TIMES: usize = 9;
const LIMIT: f64 = 1.5;
/// On a few lines of this workspace's dependencies.
const RARE: &str = "pub struct WalkParallel";

fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let mut args = env::args().skip(1).filter(|arg| arg != "--bench");
    let tree = args.next().map(PathBuf::from).or_else(cargo_sources).context("name a folder to search")?;
    let tree = tree.canonicalize().with_context(|| format!("cannot open {}", tree.display()))?;
    let rare = args.next().unwrap_or_else(|| RARE.to_owned());
    let project = tempfile::tempdir()?;
    let config = json!({
        "name": "bench", "model": { "provider": "offline", "name": "offline" }, "tools": { "fs": { "root": tree } },
    });
    fs::write(project.path().join("reigner.yaml"), config.to_string())?;

    let mut worst: f64 = 0.0;
    for (label, query) in [("no match", uuid::Uuid::new_v4().to_string()), ("few matches", rare)] {
        let args = json!({ "query": query }).to_string();
        let grep = || reigner(project.path(), &["tool", "call", "fs_grep", &args]);
        let result: Value = serde_json::from_str(&grep()?)?;
        ensure!(
            result["truncated"] == false,
            "`{query}` is common, so fs_grep stops early; name a rarer text"
        );
        let place =
            |found: &Value| format!("{}:{}", found["path"].as_str().unwrap_or_default(), found["line_no"]);
        let found: BTreeSet<_> = result["matches"].as_array().into_iter().flatten().map(place).collect();
        let expected = ripgrep(&tree, &query)?;
        ensure!(found == expected, "fs_grep found {found:?}, and rg {expected:?}");
        ensure!(
            found.is_empty() == (label == "no match"),
            "`{query}` is not in the tree; name a text that is"
        );

        let ours = median(TIMES, || grep().map(drop))?;
        let theirs = median(TIMES, || ripgrep(&tree, &query).map(drop))?;
        let ratio = ours.div_duration_f64(theirs);
        println!(
            "{label} ({} lines, {} files): fs_grep {ours:.2?}, rg {theirs:.2?}, {ratio:.2} times",
            found.len(),
            result["total_files_searched"]
        );
        worst = worst.max(ratio);
    }
    ensure!(worst <= LIMIT, "fs_grep took more than {LIMIT} times ripgrep's time");
    Ok(())
}

fn cargo_sources() -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    Some(home?.join("registry/src"))
}

/// Each matching `path:line`, under the ignore rules that `fs_grep` follows.
fn ripgrep(tree: &Path, query: &str) -> Result<BTreeSet<String>> {
    let flags = "--no-config --no-require-git --no-ignore-global --no-ignore-dot --path-separator=/ -Fn -e";
    let output = Command::new("rg").current_dir(tree).args(flags.split(' ')).args([query, "."]).output();
    let output = output.context("cannot run `rg`; install ripgrep")?;
    // 1 means no match.
    ensure!(matches!(output.status.code(), Some(0 | 1)), "rg: {}", String::from_utf8_lossy(&output.stderr));
    let place = |line: &str| line.trim_start_matches("./").split(':').take(2).collect::<Vec<_>>().join(":");
    Ok(String::from_utf8_lossy(&output.stdout).lines().map(place).collect())
}
