//! Asks one question, and shows the answer with its sources.

use console::Style;
use reigner::{
    AnswerMetadata, Calculation, Citation, Control, Grounding, Outcome, Position, Session, Update,
};
use reigner_core::finding::{Finding, FindingKind};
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

/// Shows how the last round of `session` ended.
pub fn show(session: &Session, outcome: &Outcome, format: Format) -> anyhow::Result<Exit> {
    match outcome {
        Outcome::Error { message } => output::error(message),
        _ if format == Format::Events => {}
        Outcome::Answer { text, metadata } => {
            output::line(inert(text.trim_end()))?;
            show_check(text, metadata, format)?;
        }
        Outcome::Clarification { question, candidates } => {
            output::line(inert(question))?;
            candidates
                .iter()
                .try_for_each(|candidate| output::line(format_args!("  - {}", one_line(candidate))))?;
            show_check(question, &clarification_check(session.events().last()), format)?;
        }
    }
    Ok(exit_for(outcome))
}

pub fn exit_for(outcome: &Outcome) -> Exit {
    match outcome {
        Outcome::Answer { metadata, .. } if metadata.withheld || metadata.no_progress => Exit::Failed,
        Outcome::Answer { .. } => Exit::Done,
        Outcome::Clarification { .. } => Exit::Usage,
        Outcome::Error { .. } => Exit::Failed,
    }
}

fn show_check(text: &str, metadata: &AnswerMetadata, format: Format) -> anyhow::Result<()> {
    if format == Format::WithSources {
        sources(metadata, &Style::new()).iter().try_for_each(output::line)?;
        caution(text, metadata).iter().for_each(|caution| output::warning(caution));
    } else {
        show_check_aside(text, metadata);
    }
    Ok(())
}

/// Shows the sources and any caution on stderr.
pub fn show_check_aside(text: &str, metadata: &AnswerMetadata) {
    sources(metadata, &Style::new().for_stderr()).iter().for_each(output::aside);
    caution(text, metadata).iter().for_each(|caution| output::warning(caution));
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
        lines.extend(cell(citation).map(|cell| format!("      {cell}")));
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

/// What the reader must be told about the answer `text`: what failed its check, and what could not be searched.
pub fn caution(text: &str, metadata: &AnswerMetadata) -> Option<String> {
    let mut lines =
        findings(Some(text).filter(|_| !metadata.withheld), &metadata.unsupported, &metadata.findings);
    lines.extend(metadata.no_progress.then(|| "the model gave no answer".to_owned()));
    lines.extend(metadata.unread.map(|unread| unread.to_string()));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A line that lists what is unsupported, then one for each finding, with its place in `text`.
pub fn findings(text: Option<&str>, unsupported: &[String], findings: &[Finding]) -> Vec<String> {
    let is_opinion =
        |words: &str| findings.iter().any(|it| it.kind == FindingKind::Review && it.text == words);
    let listed: Vec<&str> =
        unsupported.iter().map(String::as_str).filter(|words| !is_opinion(words)).collect();
    let summary = (!listed.is_empty())
        .then(|| format!("unsupported by any citation: {}", one_line(&listed.join(", "))));
    let line = |finding: &Finding| {
        let Some(before) = text.and_then(|text| Some(&text[..finding.place(text)?.start])) else {
            return one_line(&finding.to_string());
        };
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        format!(
            "line {}, column {column}: {}",
            before.matches('\n').count() + 1,
            one_line(&finding.to_string())
        )
    };
    summary.into_iter().chain(findings.iter().map(line)).collect()
}

/// "Purchases · 2018 · millions: (1,577)", if the citation is of a table.
pub fn cell(citation: &Citation) -> Option<String> {
    citation.cell.as_ref().map(|cell| one_line(&cell.with_text()))
}

/// Where a citation points, and what the host found there.
pub fn describe(citation: &Citation) -> String {
    let place = match &citation.origin {
        Some(origin) => place(&origin.file, &origin.position),
        None => one_line(&citation.source),
    };
    if let Some(query) = &citation.query {
        return format!("{place} (found in the result of a query {})", one_line(&query.to_string()));
    }
    let finding = match citation.grounding {
        Some(Grounding::Source) => "quote found",
        Some(Grounding::Artifact) => "quote found only in extracted text",
        Some(Grounding::Tool) => "quote found in the tool's result",
        _ => "not checked",
    };
    format!("{place} ({})", [vec![finding.to_owned()], citation.caveats()].concat().join("; "))
}

/// `report.pdf, page 4`, as a person would cite it.
fn place(file: &str, position: &Position) -> String {
    let mut parts = vec![short_path(file)];
    parts.extend(position.page_in_words().map(|page| one_line(&page)));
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
