//! Decides what to keep when the prompt outgrows its budget. No model is involved.

use std::collections::HashSet;

use reigner_core::config::Settings;
use reigner_core::event::{Event, EventKind, Kept};
use reigner_core::model::{Message, estimate_tokens};

use crate::cut::{clip, size};
use crate::history::History;
use crate::toolbox::LoopTool;

/// A result that the model has already read is cut to this many characters. One that it has not read keeps at least as many.
const STUB_CHARS: usize = 400;
const LINE_CHARS: usize = 240;

pub(crate) struct Compaction {
    pub level: u8,
    pub tokens_freed: usize,
    pub kept: Kept,
}

/// A prompt, and the log that it came from.
pub(crate) struct Prompt<'a> {
    pub history: &'a History,
    pub events: &'a [Event],
    /// The system prompt and the tools, which cannot shrink.
    pub fixed_tokens: usize,
    /// The most tokens that the prompt should have.
    pub budget: usize,
    pub settings: &'a Settings,
}

impl Prompt<'_> {
    /// The highest tier that the prompt's size has reached, if that frees anything.
    pub fn compaction_due(&self) -> Option<Compaction> {
        let [first, second, third] =
            self.settings.compaction_thresholds.map(|share| (share * self.budget as f64) as usize);
        let tokens = self.fixed_tokens + self.history.tokens();
        let level = [third, second, first].into_iter().zip([3, 2, 1]).find(|(limit, _)| tokens >= *limit)?.1;
        self.plan(level, first.saturating_sub(self.fixed_tokens))
    }

    /// For when the provider refuses the prompt, whatever the budget says.
    pub fn halve(&self) -> Option<Compaction> {
        self.plan(3, self.history.tokens() / 2)
    }

    /// `room` is the tokens that the history should fit in afterwards.
    fn plan(&self, level: u8, room: usize) -> Option<Compaction> {
        let turns = if level == 3 { 1 } else { self.settings.history_keep_recent };
        let drops_turns = self.history.start_of_last(turns) > 0;
        let mut kept = Kept {
            summary: if drops_turns { self.summary(room) } else { String::new() },
            turns,
            older_result_chars: (level >= 2).then_some(STUB_CHARS),
            latest_result_chars: None,
        };
        let mut tokens = self.history.compacted(&kept).tokens();
        if level == 3 {
            let mut chars = self.largest_result();
            while tokens > room && chars > STUB_CHARS {
                chars = (chars * 3 / 4).max(STUB_CHARS);
                kept.latest_result_chars = Some(chars);
                tokens = self.history.compacted(&kept).tokens();
            }
        }
        let tokens_freed = self.history.tokens().saturating_sub(tokens);
        (tokens_freed > 0).then_some(Compaction { level, tokens_freed, kept })
    }

    fn largest_result(&self) -> usize {
        let sizes = self.history.messages().iter().map(|message| match message {
            Message::ToolResult { result, .. } => size(result),
            _ => 0,
        });
        sizes.max().unwrap_or(0)
    }

    /// Stands for the turns that are dropped. It is made from the log, so it has no document text that hooks did not see.
    fn summary(&self, room: usize) -> String {
        let (earlier, current) =
            self.events.split_at(self.events.iter().rposition(Event::starts_round).unwrap_or(0));
        let mut seen = HashSet::new();
        let cited_now = citations(current, &mut seen);
        let cited_before = citations(earlier, &mut seen);
        let mut notes = notes(self.events);
        notes.drain(..notes.len().saturating_sub(self.settings.max_session_notes));
        let mut exchanges = exchanges(earlier);
        let opening = exchanges.drain(..exchanges.len().min(1)).collect();

        let mut summary =
            "[reigner:summary] Older turns were dropped to save space. This is what remains of them. \
                           Call a tool again if you need its result."
                .to_owned();
        for (heading, lines) in [
            ("The first question", opening),
            ("Questions since", newest(exchanges, room / 10)),
            ("Your notes", notes),
            ("Citations from earlier questions", newest(cited_before, room / 2)),
            ("Citations for this question", cited_now),
            ("Calls made for this question", newest(calls(current), room / 20)),
        ] {
            if !lines.is_empty() {
                summary += &format!("\n\n{heading}:\n- {}", lines.join("\n- "));
            }
        }
        summary
    }
}

/// The last of `lines` that fit in `tokens`, and a count of the others.
fn newest(mut lines: Vec<String>, tokens: usize) -> Vec<String> {
    let mut used = 0;
    let too_old = lines.iter().rposition(|line| {
        used += estimate_tokens(line) + 1;
        used > tokens
    });
    if let Some(last) = too_old {
        lines.splice(..=last, [format!("({} older ones are not listed)", last + 1)]);
    }
    lines
}

fn notes(events: &[Event]) -> Vec<String> {
    let saved = events.windows(2).filter_map(|pair| match (&pair[0].kind, &pair[1].kind) {
        (EventKind::ToolCall { name, args, .. }, EventKind::ToolResult { .. })
            if name == LoopTool::SaveNote.name() && pair[1].details.failure.is_none() =>
        {
            args["text"].as_str().map(str::to_owned)
        }
        _ => None,
    });
    saved.collect()
}

/// A line for each citation whose number is not in `seen`.
fn citations(events: &[Event], seen: &mut HashSet<u32>) -> Vec<String> {
    let citations = events.iter().filter_map(Event::citation);
    let lines =
        citations.filter(|citation| citation.number > 0 && seen.insert(citation.number)).map(|citation| {
            let value = clip(&citation.value.to_string(), LINE_CHARS);
            format!("[{}] {value} in {}", citation.number, citation.source)
        });
    lines.collect()
}

fn calls(events: &[Event]) -> Vec<String> {
    let lines = events.iter().filter_map(|event| match &event.kind {
        EventKind::ToolCall { name, args, .. } if LoopTool::named(name).is_none() => {
            Some(clip(&format!("{name} {args}"), LINE_CHARS))
        }
        _ => None,
    });
    lines.collect()
}

/// A line for each question, with the start of its reply.
fn exchanges(events: &[Event]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for event in events {
        match (&event.kind, lines.last_mut()) {
            (EventKind::UserQuery { query }, _) => {
                lines.push(format!("User: {}", clip(query, 2 * LINE_CHARS)))
            }
            (
                EventKind::FinalAnswer { text, .. } | EventKind::Clarification { question: text, .. },
                Some(line),
            ) => {
                *line += &format!(" You: {}", clip(text, LINE_CHARS));
            }
            _ => {}
        }
    }
    lines
}

#[cfg(test)]
mod tests;
