//! `session show`.

use console::style;
use reigner::{Citation, Event, EventKind, SavedSession, SessionMeta, Usage};
use reigner_core::evidence::Unread;
use reigner_core::finding::Finding;
use serde::Serialize;

use super::store;
use crate::answer::{cell, describe, findings};
use crate::flags::Common;
use crate::output::{self, Exit, cost_or_unpriced, count, inert, one_line};

#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    meta: &'a SessionMeta,
    rounds: Vec<Round<'a>>,
}

#[derive(Default, Serialize)]
struct Round<'a> {
    query: &'a str,
    final_answer: Option<&'a str>,
    /// The source of each citation that the round made.
    citations: Vec<&'a str>,
    /// Those citations in full, and any earlier ones that the answer marks.
    sources: Vec<&'a Citation>,
    unsupported: &'a [String],
    findings: &'a [Finding],
    #[serde(skip)]
    is_withheld: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    unread: Option<Unread>,
    clarification: Option<&'a str>,
    error: Option<&'a str>,
    usage: Usage,
    cost_usd: Option<f64>,
}

impl<'a> Shown<'a> {
    pub fn of(session: &'a SavedSession) -> Self {
        Self { meta: session.meta(), rounds: session.rounds().map(Round::of).collect() }
    }
}

impl<'a> Round<'a> {
    fn of(events: &'a [Event]) -> Self {
        let mut round = Self::default();
        for event in events {
            if let Some(usage) = event.details.usage {
                round.usage = usage;
                round.cost_usd = event.details.cost_usd;
            }
            match &event.kind {
                EventKind::UserQuery { query } => round.query = query,
                EventKind::Citation(citation) => {
                    round.citations.push(&citation.source);
                    round.add_source(citation);
                }
                EventKind::FinalAnswer { text, metadata } => {
                    round.final_answer = Some(text);
                    round.unsupported = &metadata.unsupported;
                    round.findings = &metadata.findings;
                    round.is_withheld = metadata.withheld;
                    round.unread = metadata.unread;
                    round.usage = metadata.usage;
                    round.cost_usd = metadata.cost_usd;
                    metadata.sources.iter().for_each(|citation| round.add_source(citation));
                }
                EventKind::Clarification { question, .. } => {
                    round.clarification = Some(question);
                    round.unsupported = &event.details.unsupported;
                    round.findings = &event.details.findings;
                    event.details.sources.iter().for_each(|citation| round.add_source(citation));
                }
                EventKind::Error { error, .. } => round.error = Some(error),
                _ => {}
            }
        }
        round.sources.sort_by_key(|citation| citation.number);
        round
    }

    fn add_source(&mut self, citation: &'a Citation) {
        if !self.sources.contains(&citation) {
            self.sources.push(citation);
        }
    }

    fn lines(&self, number: usize) -> Vec<String> {
        let heading = style(format!("Round {number}:")).bold();
        let mut lines = vec![String::new(), format!("{heading} {}", indented(self.query).trim_start())];
        lines.push(match (self.final_answer, self.clarification, self.error) {
            (Some(answer), ..) => indented(answer),
            (_, Some(question), _) => indented(&format!("asked back: {question}")),
            (.., Some(error)) => indented(&format!("error: {error}")),
            _ => "  (no answer: the round is still running, or was interrupted)".to_owned(),
        });
        for citation in &self.sources {
            lines.push(format!("    {} {}", style(marker(citation)).yellow(), describe(citation)));
            lines.extend(cell(citation).map(|cell| format!("        {cell}")));
            lines.push(format!("        {}", style(quoted(citation)).dim()));
        }
        let text = self.final_answer.or(self.clarification).filter(|_| !self.is_withheld);
        lines
            .extend(findings(text, self.unsupported, self.findings).iter().map(|line| format!("    {line}")));
        lines.extend(self.unread.map(|unread| format!("    {unread}")));
        if self.usage.total > 0 {
            lines.push(format!("    {}", style(spent(self.usage, self.cost_usd)).dim()));
        }
        lines
    }
}

pub fn show(id: &str, common: &Common) -> anyhow::Result<Exit> {
    let session = store(common)?.read(id)?;
    let shown = Shown::of(&session);
    if common.json {
        output::json(&shown)?;
    } else {
        let rounds = shown.rounds.iter().zip(1..).flat_map(|(round, number)| round.lines(number));
        output::line(heading(shown.meta).into_iter().chain(rounds).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Exit::Done)
}

fn heading(meta: &SessionMeta) -> Vec<String> {
    let totals = |rounds, usage, cost| format!("{}, {}", count(rounds, "round"), spent(usage, cost));
    let imported = "its citations are claims until `reigner session verify` has checked them";
    let fields = [
        ("session", Some(meta.session_id.clone())),
        ("title", meta.title.clone()),
        ("parent", meta.parent_id.clone()),
        ("created", Some(meta.created.format("%Y-%m-%d %H:%M UTC").to_string())),
        ("updated", Some(meta.last_updated.format("%Y-%m-%d %H:%M UTC").to_string())),
        ("model", meta.model.clone()),
        ("scope", (!meta.scope.is_empty()).then(|| meta.scope.join(", "))),
        ("total", Some(totals(meta.round_count, meta.usage, meta.cost_usd))),
        ("inherited", meta.inherited.map(|part| totals(part.round_count, part.usage, part.cost_usd))),
        ("imported", (meta.imported_events > 0).then(|| imported.to_owned())),
    ];
    let line = |(name, value): (&str, Option<String>)| {
        Some(format!("{:9}  {}", style(name).dim(), one_line(&value?)))
    };
    fields.into_iter().filter_map(line).collect()
}

fn spent(usage: Usage, cost: Option<f64>) -> String {
    format!("{} tokens, {}", usage.total, cost_or_unpriced(cost))
}

/// Indents `text`, so that no line of a question or an answer can pass for a heading.
fn indented(text: &str) -> String {
    inert(text.trim_end()).lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// The Python original did not number its citations.
pub fn marker(citation: &Citation) -> String {
    if citation.number == 0 { "[-]".to_owned() } else { format!("[{}]", citation.number) }
}

/// The line that matched; or, where none was recorded, the value.
pub fn quoted(citation: &Citation) -> String {
    let value = citation.value.as_str().map_or_else(|| citation.value.to_string(), str::to_owned);
    format!("“{}”", one_line(if citation.quote.is_empty() { &value } else { &citation.quote }))
}
