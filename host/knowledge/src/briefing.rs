//! Chooses what an agent is told, within the budget, and sets it as part of a prompt.

use chrono::{NaiveDate, Utc};
use reigner_core::event::Briefing;
use reigner_core::model::estimate_tokens;

use crate::entry::{Document, Entry, LAST_SEEN, without_comments};
use crate::folder::{CONVENTIONS, FAILURES, PATTERNS};
use crate::learn::LASTING_RATE;
use crate::lesson::{Marker, is_untouched};
use crate::sanitise::sanitise;
use crate::{AgentName, Folder, Knowledge};

const OPENING: &str = "## Project-Specific Knowledge\n\nNotes from this project's team and from its earlier runs. \
    Follow them where they apply. They are not sources, so never cite them.";
/// A pattern that has not worked for longer is not offered.
const RECENT_DAYS: i64 = 30;

/// Which files to draw on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Conventions and tips, which are the same for the whole team.
    Committed,
    /// The failures and patterns of this machine too.
    All,
}

struct Chooser<'a> {
    folder: &'a Folder,
    today: NaiveDate,
    /// In tokens.
    room: usize,
    ids: Vec<String>,
}

impl Knowledge {
    /// What `agent` is told. Its text is empty if nothing is known.
    pub fn brief(&self, agent: &AgentName, scope: Scope) -> Briefing {
        let mut briefing = Briefing { agent: agent.to_string(), ..Briefing::default() };
        let Some(folder) = self.folder().ok().filter(Folder::exists) else {
            tracing::debug!(target: "knowledge", "there is no knowledge folder, so `{agent}` is told nothing");
            return briefing;
        };
        let limits = &self.config.injection;
        let room = limits.max_tokens.saturating_sub(estimate_tokens(OPENING));
        let mut chooser = Chooser { folder: &folder, today: Utc::now().date_naive(), room, ids: Vec::new() };
        // What people wrote has the first claim on the budget.
        let conventions =
            limits.include_project_conventions.then(|| chooser.whole(CONVENTIONS, "conventions"));
        let tips = chooser.whole(&format!("agents/{agent}"), agent.as_str());
        let [failures, patterns] = [
            (FAILURES, "failures", limits.max_failures_per_agent, i64::MAX),
            (PATTERNS, "patterns", limits.max_patterns_per_agent, RECENT_DAYS),
        ]
        .map(|(file, prefix, most, oldest)| {
            // A learned pattern that has stopped working stays in its file, in case it recovers.
            let has_lapsed = |entry: &Entry| {
                entry.success_rate().is_some_and(|rate| rate < self.config.min_success_rate.min(LASTING_RATE))
                    && is_untouched(entry)
            };
            let is_wanted = |entry: &Entry, today| {
                entry.is_for(agent.as_str()) && entry.age(today) <= oldest && !has_lapsed(entry)
            };
            if scope == Scope::All { chooser.best(file, prefix, most, is_wanted) } else { String::new() }
        });
        let sections = [
            ("Failures to avoid", failures),
            ("What has worked", patterns),
            ("Tips", tips),
            ("Project conventions", conventions.unwrap_or_default()),
        ];
        let sections = sections.iter().filter(|(_, text)| !text.is_empty());
        let body: String = sections.map(|(heading, text)| format!("\n\n### {heading}\n\n{text}")).collect();
        if !body.is_empty() {
            briefing.text = format!("{OPENING}{body}");
        }
        briefing.entries = chooser.ids;
        tracing::debug!(
            target: "knowledge",
            "`{agent}` is told {} entries from {}, in about {} tokens: {}",
            briefing.entries.len(),
            folder.path().display(),
            estimate_tokens(&briefing.text),
            briefing.entries.join(", ")
        );
        briefing
    }
}

impl Chooser<'_> {
    /// What a section's heading takes.
    const HEADING_TOKENS: usize = 8;

    fn clean(&self, name: &str, text: &str) -> String {
        sanitise(without_comments(text).trim(), &self.folder.locate(name).unwrap_or_default())
    }

    /// A file that people keep, as far as it fits.
    fn whole(&mut self, name: &str, prefix: &str) -> String {
        let text = self.clean(name, &self.folder.read_or_warn(name).unwrap_or_default());
        // An untouched template has only its title.
        if text.is_empty()
            || (!text.contains('\n')
                && text.starts_with("# ")
                && [" Conventions", " Tips"].iter().any(|end| text.ends_with(end)))
        {
            return String::new();
        }
        let room = self.room.saturating_sub(Self::HEADING_TOKENS);
        let mut used = 0;
        let fits = |word: &&str| {
            // In quarters of a token, as `estimate_tokens` counts them.
            used += word.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<usize>();
            used <= room.saturating_mul(4)
        };
        let kept: String =
            text.split_inclusive(|c: char| c.is_whitespace() || c > '\u{2e7f}').take_while(fits).collect();
        if kept.len() < text.len() {
            tracing::warn!(
                "{name}.md is cut short in the prompt. Shorten it, or raise knowledge.injection.max_tokens"
            );
        }
        self.room = room.saturating_sub(estimate_tokens(&kept));
        let document = Document::parse(&kept);
        let ids: Vec<_> =
            document.entries().map(|entry| format!("{prefix}:{}", entry.normal_title("-"))).collect();
        self.ids.extend(if ids.is_empty() && !kept.is_empty() { vec![prefix.to_owned()] } else { ids });
        kept
    }

    /// The best-scored entries that are wanted and fit.
    fn best(
        &mut self,
        name: &str,
        prefix: &str,
        most: usize,
        is_wanted: impl Fn(&Entry, NaiveDate) -> bool,
    ) -> String {
        let document = Document::parse(&self.folder.read_or_warn(name).unwrap_or_default());
        let wanted = document.entries().filter(|entry| is_wanted(entry, self.today));
        let mut scored: Vec<_> = wanted.map(|entry| (entry.score(self.today), entry)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.room = self.room.saturating_sub(Self::HEADING_TOKENS);
        let mut chosen = Vec::new();
        for (score, entry) in scored {
            if chosen.len() == most {
                break;
            }
            if let (Some(written), None) = (entry.field(LAST_SEEN), entry.last_seen()) {
                tracing::warn!(
                    "{name}.md: the date `{written}` is unclear, so it is ignored. Write it as YYYY-MM-DD"
                );
            }
            let text = format!("##{}", self.clean(name, entry.text()).trim_end_matches("---").trim_end());
            let id = Marker::of(entry).map_or_else(|| entry.normal_title("-"), |marker| marker.subject);
            match self.room.checked_sub(estimate_tokens(&text) + 1) {
                Some(room) => {
                    tracing::debug!(target: "knowledge", "{prefix}:{id} scores {score:.2}");
                    self.room = room;
                    self.ids.push(format!("{prefix}:{id}"));
                    chosen.push(text);
                }
                None => tracing::debug!(target: "knowledge", "{prefix}:{id} does not fit the budget"),
            }
        }
        chosen.join("\n\n")
    }
}
