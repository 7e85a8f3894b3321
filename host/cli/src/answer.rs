//! Asks one question, and shows the answer with its sources.

use console::Style;
use reigner::{
    AnswerMetadata, Calculation, Citation, Control, Grounding, Outcome, Position, Session, Update,
};
use serde_json::Value;

use crate::output::{self, Exit, inert, one_line, short_path};
use crate::trace::{Trace, clarification_check};

/// How a one-shot answer is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Every event, one to a line.
    Events,
    /// The answer and its sources, on stdout.
    WithSources,
    /// The answer alone on stdout, for scripts, and its sources on stderr.
    SourcesAside,
}

pub async fn one_shot(session: &mut Session, question: &str, format: Format) -> anyhow::Result<Exit> {
    let outcome = ask(session, question, format, false).await?;
    conclude(session, &outcome, format)
}

/// Runs one question until it ends or Ctrl+C is pressed. If `verbose`, tool calls are listed on stderr.
pub async fn ask(
    session: &mut Session,
    question: &str,
    format: Format,
    verbose: bool,
) -> anyhow::Result<Outcome> {
    let control = Control::ignoring_text();
    let interrupt = tokio::spawn(cancel_on_interrupt(control.clone()));
    let mut written = Ok(());
    let mut trace = Trace::default();
    let observer = |update: Update<'_>| {
        let Update::Event(event) = update else { return };
        if verbose && let Some(line) = trace.observe(event) {
            output::status(line);
        }
        if format == Format::Events && written.is_ok() {
            written = output::json_text(&event.to_json()).inspect_err(|_| control.cancel());
        }
    };
    let outcome = session.run_with(question, &control, observer).await;
    interrupt.abort();
    written?;
    Ok(outcome?)
}

/// Shows the last outcome of a command, and how to reply if it is a question.
pub fn conclude(session: &Session, outcome: &Outcome, format: Format) -> anyhow::Result<Exit> {
    let exit = show(session, outcome, format)?;
    if matches!(outcome, Outcome::Clarification { .. }) && format != Format::Events {
        output::status(&format!("Reply with: reigner chat --session {} --print \"…\"", session.id()));
    }
    Ok(exit)
}

/// Shows how the last round of `session` ended.
pub fn show(session: &Session, outcome: &Outcome, format: Format) -> anyhow::Result<Exit> {
    match outcome {
        Outcome::Error { message } => output::error(message),
        _ if format == Format::Events => {}
        Outcome::Answer { text, metadata } => {
            output::line(inert(text.trim_end()))?;
            show_check(metadata, format)?;
        }
        Outcome::Clarification { question, candidates } => {
            output::line(inert(question))?;
            candidates
                .iter()
                .try_for_each(|candidate| output::line(format_args!("  - {}", one_line(candidate))))?;
            show_check(&clarification_check(session.events().last()), format)?;
        }
    }
    Ok(match outcome {
        Outcome::Answer { metadata, .. } if metadata.withheld || metadata.no_progress => Exit::Failed,
        Outcome::Answer { .. } => Exit::Done,
        Outcome::Clarification { .. } => Exit::Usage,
        Outcome::Error { .. } => Exit::Failed,
    })
}

fn show_check(metadata: &AnswerMetadata, format: Format) -> anyhow::Result<()> {
    if format == Format::WithSources {
        sources(metadata, &Style::new()).iter().try_for_each(output::line)?;
        caution(metadata).iter().for_each(|caution| output::warning(caution));
    } else {
        show_check_aside(metadata);
    }
    Ok(())
}

/// Shows the sources and any caution on stderr.
pub fn show_check_aside(metadata: &AnswerMetadata) {
    sources(metadata, &Style::new().for_stderr()).iter().for_each(output::aside);
    caution(metadata).iter().for_each(|caution| output::warning(caution));
}

async fn cancel_on_interrupt(control: Control) {
    if tokio::signal::ctrl_c().await.is_ok() {
        control.cancel();
    }
}

/// The lines of the Sources block, led by a blank one. There are none if nothing was cited or calculated.
pub fn sources(metadata: &AnswerMetadata, base: &Style) -> Vec<String> {
    if metadata.sources.is_empty() && metadata.calculations.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![String::new(), base.clone().bold().apply_to("Sources").to_string()];
    for citation in &metadata.sources {
        let marker = base.clone().yellow().apply_to(format!("[{}]", citation.number));
        lines.push(format!("  {marker} {}", describe(citation)));
        lines.push(format!(
            "      {}",
            base.clone().dim().apply_to(format!("“{}”", one_line(&citation.quote)))
        ));
    }
    lines.extend(metadata.calculations.iter().map(|calculation| format!("  {}", formula(calculation))));
    lines
}

pub fn formula(calculation: &Calculation) -> String {
    format!("calculated: {} = {}", one_line(&calculation.expression), calculation.value)
}

/// What the reader must be told about an answer: what failed its check, and what could not be searched.
pub fn caution(metadata: &AnswerMetadata) -> Option<String> {
    let failed = match metadata.unsupported.as_slice() {
        [] if metadata.no_progress => Some("the model gave no answer".to_owned()),
        [] => None,
        unsupported => Some(format!("unsupported by any citation: {}", unsupported.join(", "))),
    };
    failed
        .into_iter()
        .chain(metadata.unread.map(|unread| unread.to_string()))
        .reduce(|a, b| format!("{a}; {b}"))
}

/// Where a citation points, and what the host found there.
pub fn describe(citation: &Citation) -> String {
    let place = match &citation.origin {
        Some(origin) => place(&origin.file, &origin.position),
        None => one_line(&citation.source),
    };
    let finding = match citation.grounding {
        Some(Grounding::Source) => "quote found",
        Some(Grounding::Artifact) => "quote found only in extracted text",
        Some(Grounding::Tool) => "quote found in the tool's result",
        _ => "not checked",
    };
    format!("{place} ({finding})")
}

/// `report.pdf, page 4`, as a person would cite it.
fn place(file: &str, position: &Position) -> String {
    let mut parts = vec![short_path(file)];
    parts.extend(position.page.map(|page| format!("page {page}")));
    for key in ["sheet", "row"] {
        parts.extend(position.locator.get(key).map(|value| match value {
            Value::String(name) => format!("{key} {}", one_line(name)),
            other => format!("{key} {other}"),
        }));
    }
    parts.extend(position.line.map(|line| format!("line {line}")));
    if parts.len() == 1 {
        parts.extend(position.headings.last().map(|heading| format!("under “{}”", one_line(heading))));
    }
    parts.join(", ")
}
