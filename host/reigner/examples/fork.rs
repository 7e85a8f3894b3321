//! Branches a conversation, and asks a past question again: `fork PROJECT QUESTION FOLLOW_UP`.

use reigner::{Harness, ModelSpec, Outcome, Project};

#[tokio::main]
#[allow(clippy::print_stdout, reason = "it is a program")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, question, follow_up] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: fork PROJECT QUESTION FOLLOW_UP".into());
    };
    let project = Project::open(folder)?.with_model(ModelSpec::offline());
    let mut session = Harness::new(&project).await?.session()?;
    let first = session.run(question).await?;

    // The fork has round 1. What it is asked next does not reach `session`.
    let mut fork = session.fork(Some(1))?;
    let followed = fork.run(follow_up).await?;

    // The replay asks round 1 again, in a third session.
    let (replay, again) = session.replay(Some(1)).await?;

    for (id, outcome) in [(session.id(), first), (fork.id(), followed), (replay.id(), again)] {
        match outcome {
            Outcome::Answer { text, .. } => println!("session {id}\n{text}\n"),
            other => println!("session {id}\n{other:?}\n"),
        }
    }
    Ok(())
}
