//! Asks an ingested project a question, and shows the run as it happens: `ask PROJECT QUESTION`.

use futures::TryStreamExt;
use reigner::{EventKind, Harness, ModelSpec, Project};

#[tokio::main]
#[allow(clippy::print_stdout, reason = "it is a program")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, question] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: ask PROJECT QUESTION".into());
    };
    // Without `with_model`, the model in reigner.yaml answers.
    let project = Project::open(folder)?.with_model(ModelSpec::offline());
    let mut session = Harness::new(&project).await?.session()?;

    let mut events = session.stream(question);
    while let Some(event) = events.try_next().await? {
        match event.kind {
            EventKind::ToolCall { name, .. } => println!("calling {name}"),
            EventKind::Citation(citation) => println!("[{}] {}", citation.number, citation.source),
            EventKind::FinalAnswer { text, metadata } => {
                println!("\n{text}");
                metadata.unsupported.iter().for_each(|figure| println!("nothing backs {figure}"));
            }
            EventKind::Clarification { question, .. } => println!("\n{question}"),
            EventKind::Error { error, .. } => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}
