//! Compiles a project's documents, then searches them: `ingest PROJECT QUERY`.

use reigner::{IngestOptions, ModelSpec, Progress, Project};

#[tokio::main]
#[allow(clippy::print_stdout, reason = "it is a program")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, query] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: ingest PROJECT QUERY".into());
    };
    let project = Project::open(folder)?.with_model(ModelSpec::offline());

    let plan = project.plan_ingest(&IngestOptions::default()).await?;
    let show_failure = |progress: Progress<'_>| {
        if let Progress::Failed(failure) = progress {
            println!("{}: {}", failure.source, failure.message);
        }
    };
    let report = plan.run(show_failure).await?;
    println!("{} compiled, {} unchanged, {} failed", report.succeeded, report.skipped, report.failed);

    for hit in project.searcher()?.search(query, 3)?.hits {
        println!("{:.2} {}", hit.score, hit.path);
    }
    Ok(())
}
