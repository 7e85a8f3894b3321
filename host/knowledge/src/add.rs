//! Entries that a person dictates.

use chrono::Utc;
use serde::Serialize;

use crate::entry::{AGENT, Entry, LAST_SEEN, OCCURRENCES, SUCCESS_RATE, runs};
use crate::folder::{FAILURES, PATTERNS};
use crate::sanitise::sanitise;
use crate::{AgentName, Error, Folder};

const LONGEST_TITLE: usize = 300;
/// Titles that are fewer edits apart are one title.
const DISTANCE: usize = 5;

pub struct NewFailure {
    pub issue: String,
    pub solution: String,
    /// `None` is every agent.
    pub agent: Option<AgentName>,
    pub example: Option<String>,
}

pub struct NewPattern {
    pub description: String,
    pub approach: Option<String>,
    /// As a percentage.
    pub success_rate: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Added {
    pub file: String,
    pub title: String,
    pub occurrences: u64,
    /// It joined an entry that was there.
    pub merged: bool,
}

impl Folder {
    pub fn add_failure(&self, failure: NewFailure) -> Result<Added, Error> {
        if failure.solution.trim().is_empty() {
            return Err(Error::Usage("the solution is empty".to_owned()));
        }
        let agent = failure.agent.map_or("all".to_owned(), |agent| agent.to_string());
        let mut paragraphs = vec![format!("**Solution**: {}", as_text(&failure.solution))];
        paragraphs.extend(failure.example.filter(|example| !example.trim().is_empty()).map(|example| {
            let longest = example.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            format!("**Example**:\n{fence}\n{}\n{fence}", example.trim_end())
        }));
        let fields =
            [(OCCURRENCES, runs(1)), (LAST_SEEN, Utc::now().date_naive().to_string()), (AGENT, agent)];
        self.add(FAILURES, &failure.issue, &fields, &paragraphs)
    }

    pub fn add_pattern(&self, pattern: NewPattern) -> Result<Added, Error> {
        let mut fields = vec![(LAST_SEEN, Utc::now().date_naive().to_string())];
        fields.extend(pattern.success_rate.map(|rate| (SUCCESS_RATE, format!("{rate}%"))));
        let approach = pattern.approach.filter(|approach| !approach.trim().is_empty());
        // A shell passes `\n` as two characters.
        let approach =
            approach.map(|steps| format!("**Approach**:\n{}", as_text(&steps.replace("\\n", "\n"))));
        self.add(PATTERNS, &pattern.description, &fields, approach.as_slice())
    }

    fn add(
        &self,
        file: &str,
        title: &str,
        fields: &[(&str, String)],
        paragraphs: &[String],
    ) -> Result<Added, Error> {
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ").replace("<!--", "<\\!--");
        let title = if title.starts_with("# ") { as_text(&title) } else { title };
        if !(1..=LONGEST_TITLE).contains(&title.chars().count()) {
            return Err(Error::Usage(format!("a title has from 1 to {LONGEST_TITLE} characters")));
        }
        let new = Entry::new(&title, fields, &paragraphs.join("\n\n"));
        // The entry is stored unchanged. This call only warns of phrases that will be left out of prompts.
        sanitise(new.text(), &self.locate(file)?);
        self.prepare()?;
        self.update(file, |document| {
            let added = |entry: &Entry, merged| Added {
                file: format!("{file}.md"),
                title: entry.title().to_owned(),
                occurrences: entry.occurrences(),
                merged,
            };
            let Some(known) = document.parts.iter_mut().find(|known| is_same(known, &new)) else {
                document.push(new.clone());
                return Ok(added(&new, false));
            };
            known.set(OCCURRENCES, &runs(known.occurrences().saturating_add(1)));
            let counters = fields.iter().filter(|(name, _)| [LAST_SEEN, SUCCESS_RATE].contains(name));
            counters.for_each(|(name, value)| known.set(name, value));
            for paragraph in paragraphs {
                if !known.text().contains(&format!("{paragraph}\n")) {
                    known.append(paragraph);
                }
            }
            Ok(added(known, true))
        })
    }
}

/// Whether two entries are for one agent and have nearly one title. A short title may differ by fewer edits, and the
/// digits must agree: "Error 404" is not "Error 500".
fn is_same(known: &Entry, new: &Entry) -> bool {
    let [a, b] = [known, new].map(|entry| entry.normal_title(" "));
    let digits = |title: &str| title.matches(char::is_numeric).collect::<String>();
    let distance = strsim::levenshtein(&a, &b);
    let length = b.chars().count();
    let is_for_same = known.is_for(new.field(AGENT).unwrap_or("all"));
    is_for_same && length > 0 && distance < DISTANCE && distance * 4 <= length && digits(&a) == digits(&b)
}

/// `text` with nothing that would start another entry, hide what follows it or pass for a field.
fn as_text(text: &str) -> String {
    let line = |line: &str| {
        let bare = line.trim_start();
        let field = Entry(bare.to_owned());
        let is_field =
            [AGENT, LAST_SEEN, OCCURRENCES, SUCCESS_RATE].iter().any(|name| field.field(name).is_some());
        let is_markup = ["#", "```", "~~~", "<", "---"].iter().any(|start| bare.starts_with(start));
        if is_field {
            line.replacen(':', "\\:", 1)
        } else if is_markup {
            format!("\\{bare}")
        } else {
            line.to_owned()
        }
    };
    text.trim().replace('\r', "").lines().map(line).collect::<Vec<_>>().join("\n").replace("<!--", "<\\!--")
}
