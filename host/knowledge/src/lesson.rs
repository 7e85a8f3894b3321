//! The entries that the host writes: their words, and the marker by which it knows them again.

use std::collections::BTreeMap;

use reigner_core::files::sha256;

use crate::entry::{AGENT, Entry, LAST_SEEN, OCCURRENCES, SUCCESS_RATE, runs};
use crate::mistake::{Fix, Mistake, Name};

const OPEN: &str = "<!-- reigner:1 ";
const CLOSE: &str = " -->";

/// The HTML comment by which the host recognises an entry that it wrote.
pub struct Marker {
    pub subject: String,
    /// The runs of this span of time, in milliseconds, are in its count.
    pub counted: (i64, i64),
    /// The [`digest`] of the entry as the host wrote it, which shows whether a person has edited it since.
    pub digest: String,
}

impl Marker {
    pub fn of(entry: &Entry) -> Option<Self> {
        let mut parts = entry.text().split_once(OPEN)?.1.split_once(CLOSE)?.0.split(' ');
        let subject = parts.next()?.to_owned();
        let first = parts.next()?.parse().ok()?;
        let last = parts.next()?.parse().ok()?;
        Some(Self { subject, counted: (first, last), digest: parts.next()?.to_owned() })
    }

    /// Puts it in `entry`, in place of any other.
    pub fn write(&self, entry: &mut Entry) {
        let Self { subject, counted: (first, last), digest } = self;
        let comment = format!("{OPEN}{subject} {first} {last} {digest}{CLOSE}");
        let start = entry.0.find(OPEN);
        match start.zip(start.and_then(|start| entry.0[start..].find(CLOSE))) {
            Some((start, length)) => entry.0.replace_range(start..start + length + CLOSE.len(), &comment),
            None => entry.append(&comment),
        }
    }
}

/// A hash of an entry's words. It ignores the counters, which the host updates, and what editors reformat on saving.
pub fn digest(entry: &Entry) -> String {
    let is_counter = |line: &str| {
        let counters = [OCCURRENCES, LAST_SEEN, SUCCESS_RATE];
        let value = counters.iter().find_map(|name| line.strip_prefix(&format!("**{name}**:")));
        value.is_some_and(|value| {
            !value.trim_end().trim_end_matches("runs").trim_end_matches("run").contains(char::is_alphabetic)
        })
    };
    let is_marker = |line: &str| {
        line.starts_with(OPEN) && line.trim_end().ends_with(CLOSE) && line.matches("-->").count() == 1
    };
    let lines =
        entry.text().lines().filter(|line| !is_counter(line) && !is_marker(line) && line.trim() != "---");
    sha256(lines.flat_map(str::split_whitespace).collect::<String>().as_bytes())[..8].to_owned()
}

/// Whether the host wrote it and nobody has changed it, so that it may be rewritten or removed.
pub fn is_untouched(entry: &Entry) -> bool {
    Marker::of(entry).is_some_and(|marker| marker.digest == digest(entry))
}

/// The entry for a mistake, from its `latest` occurrences. `None` if there is nothing to learn from it.
pub fn failure(latest: &[Mistake], occurrences: u64) -> Option<Entry> {
    let mistake = latest.first().filter(|mistake| mistake.teaches())?;
    let fixed = commonest_fix(latest).map(|(fix, count)| {
        let share = if latest.len() == 1 {
            String::new()
        } else {
            format!(" in {count} of the last {}", latest.len())
        };
        format!("; {} fixed it{share}", fix.words())
    });
    let title = mistake.title();
    let advice = mistake.advice();
    let body =
        format!("**Solution**: {title} in {}{}. {advice}", runs(occurrences), fixed.unwrap_or_default());
    Some(Entry::new(
        &title,
        &[(OCCURRENCES, String::new()), (LAST_SEEN, String::new()), (AGENT, mistake.agent.to_string())],
        &body,
    ))
}

pub fn commonest_fix(mistakes: &[Mistake]) -> Option<(&Fix, usize)> {
    let mut counts = BTreeMap::new();
    mistakes
        .iter()
        .filter_map(|mistake| mistake.fix.as_ref())
        .for_each(|fix| *counts.entry(fix).or_insert(0) += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count)
}

/// `subject` is an agent and its tools, as `chat:bm25_search+register_citation`.
pub fn pattern(subject: &str) -> Option<Entry> {
    let (agent, tools) = subject.split_once(':')?;
    let agent: crate::AgentName = agent.parse().ok()?;
    let tools: Vec<String> = tools
        .split('+')
        .map(|tool| Some(format!("`{}`", Name::new(tool)?.as_str())))
        .collect::<Option<_>>()?;
    let steps: String = (1..).zip(&tools).map(|(number, tool)| format!("{number}. Call {tool}\n")).collect();
    let body = format!(
        "**Pattern**: Runs that took these steps ended in an answer with nothing unsupported.\n\n**Approach**:\n{steps}{}. Answer",
        tools.len() + 1
    );
    let fields = [LAST_SEEN, SUCCESS_RATE, OCCURRENCES].map(|name| (name, String::new()));
    Some(Entry::new(&tools.join(", then "), &[&fields[..], &[(AGENT, agent.to_string())]].concat(), &body))
}
