//! Runs an ingested project's eval cases: `eval PROJECT`.

use std::process::ExitCode;

use reigner::eval::Suite;
use reigner::{Harness, ModelSpec, Project};

#[tokio::main]
#[allow(clippy::print_stdout, reason = "it is a program")]
async fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: eval PROJECT")?;
    let project = Project::open(folder)?.with_model(ModelSpec::offline());
    let suite = Suite::of(&project)?;

    let harness = Harness::new(&project).await?;
    let results = suite.run(&harness, |case| println!("{}: {}", case.id, case.spend)).await;
    println!("\n{}", results.scorecard());
    Ok(if results.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
