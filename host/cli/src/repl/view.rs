//! What the conversation looks like, as rows that fit a width.

use std::time::Duration;

use console::{Alignment, Style, measure_text_width as width_of, pad_str, style};
use reigner::{AnswerMetadata, Outcome};
use reigner_core::event::ErrorCause;
use reigner_core::finding::Finding;

use super::markdown;
use super::text::Text;
use crate::answer;
use crate::output::{count, one_line};
use crate::trace::Trace;

pub const PROMPT: &str = "› ";
const INDENT: &str = "  ";
/// Longer rows are hard to read.
const WIDEST_PANEL: usize = 100;

#[derive(Clone, Copy)]
pub struct View {
    pub width: usize,
}

impl View {
    pub fn question(self, text: &str) -> Vec<String> {
        Text::new(text, &Style::new().bold()).hang(&style(PROMPT).cyan().to_string(), self.width)
    }

    pub fn note(self, text: &str) -> Vec<String> {
        Text::new(text, &Style::new().dim()).hang(INDENT, self.width)
    }

    pub fn error(self, message: &str) -> Vec<String> {
        Text::new("error: ", &Style::new().red().bold()).and(message, &Style::new()).hang(INDENT, self.width)
    }

    /// One of [`Trace::lines`], wrapped beside its mark.
    pub fn tool_line(self, line: &str) -> Vec<String> {
        let (mark, rest) = line.split_once(' ').unwrap_or(("·", line));
        let mark = if mark == "✗" { style(mark).red() } else { style(mark).dim() };
        Text::new(rest, &Style::new().dim()).hang(&format!("{INDENT}{INDENT}{mark} "), self.width)
    }

    pub fn expanded(self, trace: &Trace) -> Vec<String> {
        if trace.lines.is_empty() {
            return self.note("There are no tool calls to show.");
        }
        trace.lines.iter().flat_map(|line| self.tool_line(line)).collect()
    }

    pub fn help(self, entries: &[(&str, &str)]) -> Vec<String> {
        let entry = |(name, effect): &(&str, &str)| {
            Text::plain(effect).hang(&format!("{INDENT}{}", style(format!("{name:11}")).bold()), self.width)
        };
        entries.iter().flat_map(entry).collect()
    }

    /// All that follows a run: its recap, then the answer, the question back or the error.
    pub fn outcome(self, outcome: &Outcome, trace: &Trace, elapsed: Duration) -> Vec<String> {
        let retrieved = || self.recap(&style("✓ Retrieved").green().to_string(), trace, elapsed);
        let blocks = match outcome {
            Outcome::Answer { text, metadata } => vec![
                retrieved(),
                self.sources(metadata),
                self.panel("Answer", &Style::new().dim(), |width| {
                    markdown::render(text, flagged(metadata), width)
                }),
                self.caution(text, metadata),
            ],
            Outcome::Clarification { question, candidates } => vec![
                retrieved(),
                self.sources(&trace.clarification),
                self.panel("Question", &Style::new().cyan(), |width| {
                    let mut rows = markdown::render(question, &trace.clarification.findings, width);
                    rows.extend(candidates.first().map(|_| String::new()));
                    for (number, candidate) in (1..).zip(candidates) {
                        rows.extend(Text::plain(candidate).hang(&format!("{number}. "), width));
                    }
                    rows
                }),
                self.caution(question, &trace.clarification),
            ],
            Outcome::Error { message } if ErrorCause::of(message) == Some(ErrorCause::Cancelled) => {
                vec![self.recap(&style("✗ Cancelled").yellow().to_string(), trace, elapsed)]
            }
            Outcome::Error { message } => {
                vec![self.recap(&style("✗ Failed").red().to_string(), trace, elapsed), self.error(message)]
            }
        };
        let blocks = blocks.into_iter().filter(|block| !block.is_empty());
        blocks.flat_map(|block| block.into_iter().chain([String::new()])).collect()
    }

    /// A narrow terminal breaks it between figures, never inside one.
    fn recap(self, title: &str, trace: &Trace, elapsed: Duration) -> Vec<String> {
        let mut parts = vec![("  ", style(count(trace.calls, "call")).dim())];
        if trace.truncated > 0 {
            parts.push((" · ", style(format!("{} truncated", trace.truncated)).dim()));
        }
        // With no tokens, either no model replied or it does not count them, so `$0` could be wrong.
        if trace.tokens > 0 {
            parts.push((" · ", style(format!("{} tok", tokens(trace.tokens))).dim()));
            parts.extend(trace.cost_usd.map(|cost| (" · ", style(dollars(cost)).yellow())));
        }
        parts.push((" · ", style(format!("{:.1}s", elapsed.as_secs_f64())).dim()));
        parts.extend(trace.lines.first().map(|_| ("   ", style("/expand".to_owned()).dim())));

        let mut rows = Vec::new();
        let mut row = format!("{INDENT}{title}");
        for (separator, part) in parts {
            let longer = format!("{row}{}{part}", style(separator).dim());
            if width_of(&longer) <= self.width {
                row = longer;
            } else {
                rows.push(std::mem::replace(&mut row, format!("{INDENT}{INDENT}{part}")));
            }
        }
        rows.push(row);
        rows
    }

    fn caution(self, text: &str, metadata: &AnswerMetadata) -> Vec<String> {
        let Some(caution) = answer::caution(text, metadata) else { return Vec::new() };
        let lead = format!("{INDENT}{} ", style("!").red().bold());
        Text::new(&caution, &Style::new().red()).hang(&lead, self.width)
    }

    fn sources(self, metadata: &AnswerMetadata) -> Vec<String> {
        if metadata.sources.is_empty() && metadata.calculations.is_empty() {
            return Vec::new();
        }
        let mut rows = vec![format!("{INDENT}{}", style("Sources").bold())];
        for citation in &metadata.sources {
            let mut text = Text::plain(&answer::describe(citation));
            answer::cell(citation).iter().for_each(|cell| text.push(&format!("\n{cell}"), &Style::new()));
            text.push(&format!("\n“{}”", one_line(&citation.quote)), &Style::new().dim());
            let marker = style(format!("[{}]", citation.number)).yellow();
            rows.extend(text.hang(&format!("{INDENT}{INDENT}{marker} "), self.width));
        }
        for formula in &metadata.calculations {
            rows.extend(Text::plain(&answer::formula(formula)).hang(&INDENT.repeat(2), self.width));
        }
        rows
    }

    /// `content` is given the width inside the box.
    fn panel(self, title: &str, edge: &Style, content: impl FnOnce(usize) -> Vec<String>) -> Vec<String> {
        let padding = if self.width < 60 { " " } else { "  " };
        let between = self.width.min(WIDEST_PANEL).saturating_sub(INDENT.len() + 2);
        let inside = between.saturating_sub(2 * padding.len());
        let Some(rule) = between.checked_sub(title.len() + 3) else { return content(self.width) };

        let side = edge.apply_to("│");
        let corner = edge.apply_to("╭─");
        let rule = edge.apply_to(format!("{}╮", "─".repeat(rule)));
        let mut rows = vec![format!("{INDENT}{corner} {} {rule}", style(title).bold())];
        for row in [vec![String::new()], content(inside), vec![String::new()]].concat() {
            let row = pad_str(&row, inside, Alignment::Left, None);
            rows.push(format!("{INDENT}{side}{padding}{row}{padding}{side}"));
        }
        rows.push(format!("{INDENT}{}", edge.apply_to(format!("╰{}╯", "─".repeat(between)))));
        rows
    }
}

/// The findings that have a place in the text that is shown.
fn flagged(metadata: &AnswerMetadata) -> &[Finding] {
    if metadata.withheld { &[] } else { &metadata.findings }
}

fn tokens(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

fn dollars(cost: f64) -> String {
    match cost {
        ..=0.0 => "$0".to_owned(),
        ..0.0001 => "<$0.0001".to_owned(),
        ..0.001 => format!("${cost:.4}"),
        ..1.0 => format!("${cost:.3}"),
        _ => format!("${cost:.2}"),
    }
}
