//! The public API from end to end, as an application would use it, with the offline model.

use std::fs;
use std::path::Path;

use futures::TryStreamExt;
use reigner::eval::{self, Check, Suite};
use reigner::{Event, EventKind, Harness, IngestOptions, Outcome, Project, Session};

type Fallible = Result<(), Box<dyn std::error::Error + Send + Sync>>;

const FILES: [(&str, &str); 6] = [
    (
        "reigner.yaml",
        "name: ferry\nmodel: { provider: offline, name: offline }\ntools: { artifacts: {}, search: {} }",
    ),
    ("REIGNER.md", "Answer questions about the ferry."),
    ("schema.yaml", "preset: generic"),
    ("extractors/pipeline.yaml", "extractor: { use: outline }"),
    ("library/raw/ferry.md", "# Ferry\n\nA ticket costs $14.\n\nThe crossing takes 35 minutes.\n"),
    (
        "eval/cases.yaml",
        "- { id: fare, query: What does a ticket cost, expected_answer: [14] }\n\
         - { id: stale, query: How long does the crossing take, expected_answer: [50] }",
    ),
];

#[test]
fn an_application_ingests_asks_forks_replays_and_evaluates() -> Fallible {
    let scratch = tempfile::tempdir()?;
    #[allow(unsafe_code, reason = "this binary has one test, and it has started no thread")]
    unsafe {
        std::env::set_var("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        std::env::set_var("REIGNER_HOME", scratch.path().join("home"));
    }
    let root = scratch.path().join("project");
    for (path, text) in FILES.map(|(name, text)| (root.join(name), text)) {
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)?;
    }
    // Spawned, so that a future that stops being `Send` breaks this build and not an application's.
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(runtime.spawn(drive(Project::open(root)?)))?
}

async fn drive(project: Project) -> Fallible {
    let report = project.plan_ingest(&IngestOptions::default()).await?.run(|_| {}).await?;
    assert_eq!((report.succeeded, report.failed), (1, 0));
    assert_eq!(project.searcher()?.search("ticket", 1)?.hits[0].source, "library/raw/ferry.md");

    let harness = Harness::new(&project).await?;
    let mut session = harness.session()?;
    let streamed: Vec<Event> = session.stream("What does a ticket cost?").try_collect().await?;
    assert_eq!(streamed, session.events());
    assert!(quote(session.run("How long does the crossing take?").await?).contains("35 minutes"));

    let mut fork = session.fork(Some(1))?;
    fork.run("What is the crossing?").await?;
    assert_eq!(questions(&fork), ["What does a ticket cost?", "What is the crossing?"]);
    let (replay, outcome) = session.replay(Some(1)).await?;
    assert_eq!(questions(&replay), ["What does a ticket cost?"]);
    assert!(quote(outcome).contains("$14"));
    let id = session.id().to_owned();
    drop(session);
    assert_eq!(questions(&harness.resume(&id)?).len(), 2);

    let suite = Suite::of(&project)?.with_checks(&[Check::Faithfulness]);
    let results = suite.run(&harness, |_| {}).await;
    assert_eq!(results.cases.iter().map(|case| case.passed).collect::<Vec<_>>(), [true, false]);
    let saved = project.root().join("before.json");
    fs::write(&saved, serde_json::to_string(&results)?)?;
    let again = suite.with_cases(&["fare"])?.run(&harness, |_| {}).await.against(&eval::baseline(saved)?);
    assert!(
        again.passed && again.scorecard().contains("0 better · 0 worse · 1 unchanged\n\n- not run: stale")
    );
    Ok(())
}

fn quote(outcome: Outcome) -> String {
    let Outcome::Answer { metadata, .. } = outcome else { panic!("no answer: {outcome:?}") };
    metadata.sources.into_iter().map(|citation| citation.quote).collect()
}

fn questions(session: &Session) -> Vec<String> {
    let asked = session.events().iter().filter_map(|event| match &event.kind {
        EventKind::UserQuery { query } => Some(query.clone()),
        _ => None,
    });
    asked.collect()
}
