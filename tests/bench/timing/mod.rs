//! What the benchmarks share.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// The median wall time of `work`, after one run that is not counted.
pub fn median(times: usize, mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    work()?;
    let mut taken = Vec::with_capacity(times);
    for _ in 0..times {
        let started = Instant::now();
        work()?;
        taken.push(started.elapsed());
    }
    taken.sort();
    Ok(taken[times / 2])
}

/// Runs `command`, which must exit 0, and returns its stdout.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn reigner(folder: &Path, args: &[&str]) -> Result<String> {
    succeed(Command::new(env!("CARGO_BIN_EXE_reigner")).current_dir(folder).args(args))
}
