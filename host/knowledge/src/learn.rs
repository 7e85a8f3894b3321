//! Updates the failures and patterns from telemetry, then prunes them.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::entry::{AGENT, Document, Entry, LAST_SEEN, OCCURRENCES, SUCCESS_RATE, runs};
use crate::folder::{FAILURES, PATTERNS};
use crate::lesson::{self, Marker, is_untouched};
use crate::mistake::Mistake;
use crate::run::{AGENT_COMPLETE, TASK_ERROR};
use crate::telemetry::{Count, Telemetry};
use crate::{Error, Filter, Folder, Knowledge, Run, days_ago};

/// How many new failures one run may write.
const TOP: usize = 3;
/// How many new entries `analyze` writes unless told otherwise.
const TOP_BY_HAND: usize = 5;
/// Fewer runs say nothing about a rate.
pub(crate) const LEAST_RUNS: u64 = 3;
/// A pattern under this rate does not outlive `pattern_ttl_days`.
pub(crate) const LASTING_RATE: f64 = 70.0;
/// How many of a failure's latest runs say what fixes it.
const SAMPLE: u32 = 50;

/// What an update did to a file.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Changes {
    pub added: usize,
    pub updated: usize,
    pub pruned: usize,
}

#[derive(Clone, Copy)]
enum Kind {
    Failures,
    Patterns { min_rate: f64 },
}

struct Learner<'a> {
    knowledge: &'a Knowledge,
    telemetry: &'a Telemetry,
    since: i64,
    kind: Kind,
    /// The run that has just been recorded, if this follows one.
    run: Option<&'a Run>,
}

impl Knowledge {
    /// Updates both files after `run`. It looks at this run's subjects and the commonest of the latest runs, so the work does not grow with the database.
    pub(crate) fn learn_from(&self, run: &Run, folder: &Folder, telemetry: &Telemetry) -> Result<(), Error> {
        let since = days_ago(self.config.lookback_days).timestamp_millis();
        let learner = |kind| Learner { knowledge: self, telemetry, since, kind, run: Some(run) };
        let failures = run.mistakes.iter().map(Mistake::subject).collect();
        let failures = learner(Kind::Failures).update(folder, failures, TOP);
        let patterns = Kind::Patterns { min_rate: self.config.min_success_rate };
        let patterns = learner(patterns).update(folder, run.sequence_subject().into_iter().collect(), TOP)?;
        let failures = failures?;
        tracing::debug!(target: "knowledge", "after the run, failures: {failures:?}; patterns: {patterns:?}");
        Ok(())
    }

    /// Writes the commonest failures of the project's runs that `filter` takes.
    pub fn learn_failures(&self, filter: &Filter, most: Option<usize>) -> Result<Changes, Error> {
        let groups = self.failures(filter)?.groups.into_iter();
        self.learn(filter, Kind::Failures, groups.map(|group| group.subject).collect(), most)
    }

    /// Writes the sequences of tools that worked in at least `min_rate` percent of those runs.
    pub fn learn_patterns(&self, filter: &Filter, min_rate: f64) -> Result<Changes, Error> {
        let subjects = self.sequences(filter)?.into_iter().map(|sequence| sequence.subject).collect();
        self.learn(filter, Kind::Patterns { min_rate }, subjects, None)
    }

    fn learn(
        &self,
        filter: &Filter,
        kind: Kind,
        subjects: Vec<String>,
        most: Option<usize>,
    ) -> Result<Changes, Error> {
        let folder = self.folder()?;
        let Some(telemetry) = self.telemetry(filter)? else { return Ok(Changes::default()) };
        folder.prepare()?;
        let since = days_ago(filter.days).timestamp_millis();
        Learner { knowledge: self, telemetry: &telemetry, since, kind, run: None }.update(
            &folder,
            subjects,
            most.unwrap_or(TOP_BY_HAND),
        )
    }
}

impl Learner<'_> {
    fn update(&self, folder: &Folder, mut subjects: Vec<String>, most: usize) -> Result<Changes, Error> {
        let file = if matches!(self.kind, Kind::Failures) { FAILURES } else { PATTERNS };
        folder.update(file, |document| {
            let unwritten = self.unwritten(document, &subjects)?;
            subjects.extend(unwritten);
            let count =
                |subject: String| Ok((self.telemetry.count(&subject, self.since..=i64::MAX)?, subject));
            let mut counted = subjects.into_iter().map(count).collect::<Result<Vec<_>, Error>>()?;
            counted.sort_by_key(|(window, _)| Reverse(window.runs));
            let mut changes = Changes::default();
            for (window, subject) in counted {
                let Some(fresh) = self.fresh_entry(&subject, window.runs)? else { continue };
                match find(document, &subject, &fresh) {
                    Some(at) => {
                        changes.updated +=
                            usize::from(self.revise(&mut document.parts[at], &subject, window)?)
                    }
                    None if changes.added < most && self.is_worth_writing(window) => {
                        let mut entry = fresh;
                        let marker = Marker {
                            subject,
                            counted: (window.first, window.last),
                            digest: lesson::digest(&entry),
                        };
                        self.set_counters(&mut entry, window.runs, window, &marker);
                        document.push(entry);
                        changes.added += 1;
                    }
                    None => {}
                }
            }
            Ok(Changes { pruned: self.prune(document), ..changes })
        })
    }

    fn cap(&self) -> usize {
        let config = &self.knowledge.config;
        if matches!(self.kind, Kind::Failures) { config.max_failures } else { config.max_patterns }
    }

    /// After a run: those of the latest runs' commonest subjects that the file lacks and has room for.
    fn unwritten(&self, document: &Document, known: &[String]) -> Result<Vec<String>, Error> {
        let written: Vec<_> =
            document.parts.iter().filter_map(Marker::of).map(|marker| marker.subject).collect();
        if self.run.is_none() || written.len() >= self.cap() {
            return Ok(Vec::new());
        }
        let event = if matches!(self.kind, Kind::Failures) { TASK_ERROR } else { AGENT_COMPLETE };
        let mut commonest = self.telemetry.commonest(event, self.since, TOP)?;
        commonest.retain(|subject| !written.contains(subject) && !known.contains(subject));
        Ok(commonest)
    }

    /// The entry that the host would write for `subject` today, with empty counters.
    fn fresh_entry(&self, subject: &str, occurrences: u64) -> Result<Option<Entry>, Error> {
        let Kind::Failures = self.kind else { return Ok(lesson::pattern(subject)) };
        let latest = self.telemetry.latest(subject, SAMPLE.min(occurrences.try_into().unwrap_or(SAMPLE)))?;
        Ok(lesson::failure(&latest.into_iter().map(|row| row.data).collect::<Vec<_>>(), occurrences))
    }

    fn is_worth_writing(&self, window: Count) -> bool {
        match self.kind {
            Kind::Failures => window.runs > 0,
            Kind::Patterns { min_rate } => {
                window.runs >= LEAST_RUNS && window.successes > 0 && rate(window) >= min_rate
            }
        }
    }

    /// Adds to `entry` the runs that it has not counted yet. Returns whether there were any.
    fn revise(&self, entry: &mut Entry, subject: &str, window: Count) -> Result<bool, Error> {
        // If a person removed the marker, the counted runs are unknown, so only the run that just ended is added.
        let had_it = |run: &Run| {
            run.sequence_subject()
                .into_iter()
                .chain(run.mistakes.iter().map(Mistake::subject))
                .any(|own| own == subject)
        };
        let counted = (0, window.last - i64::from(self.run.is_some_and(had_it)));
        let adopted = || Marker { subject: subject.to_owned(), counted, digest: "-".to_owned() };
        let mut marker = Marker::of(entry).unwrap_or_else(adopted);
        let (first, last) = marker.counted;
        let earlier = self.telemetry.count(subject, self.since..=first.saturating_sub(1))?;
        let later = self.telemetry.count(subject, last.saturating_add(1)..=i64::MAX)?;
        if earlier.runs + later.runs == 0 {
            return Ok(false);
        }
        let occurrences = entry.occurrences().saturating_add(earlier.runs + later.runs);
        if is_untouched(entry)
            && let Some(fresh) = self.fresh_entry(subject, occurrences)?
        {
            marker.digest = lesson::digest(&fresh);
            *entry = fresh;
        }
        marker.counted = (first.min(window.first), last.max(later.last));
        self.set_counters(entry, occurrences, window, &marker);
        Ok(true)
    }

    fn set_counters(&self, entry: &mut Entry, occurrences: u64, window: Count, marker: &Marker) {
        let seen = DateTime::from_timestamp_millis(marker.counted.1).unwrap_or_default().date_naive();
        let mut counters = vec![(OCCURRENCES, runs(occurrences)), (LAST_SEEN, seen.to_string())];
        if let Kind::Patterns { .. } = self.kind {
            counters.push((SUCCESS_RATE, format!("{:.0}%", rate(window))));
        }
        counters.iter().for_each(|(name, value)| entry.set(name, value));
        marker.write(entry);
    }

    /// Removes stale entries, then the lowest-scored past the cap. Entries that a person wrote or edited are exempt.
    fn prune(&self, document: &mut Document) -> usize {
        let config = &self.knowledge.config;
        let today = Utc::now().date_naive();
        let before = document.parts.len();
        let is_stale = |entry: &Entry| match self.kind {
            Kind::Failures => entry.age(today) > config.failure_ttl_days.into(),
            Kind::Patterns { .. } => {
                entry.age(today) > config.pattern_ttl_days.into()
                    && entry.success_rate().unwrap_or(0.0) < LASTING_RATE
            }
        };
        document.parts.retain(|entry| !(is_stale(entry) && is_untouched(entry)));
        let excess = if document.parts.len() > self.cap() {
            document.parts.iter().filter(|entry| is_untouched(entry)).count().saturating_sub(self.cap())
        } else {
            0
        };
        for _ in 0..excess {
            let learned = document.parts.iter().enumerate().filter(|(_, entry)| is_untouched(entry));
            let Some((at, _)) = learned.min_by(|a, b| a.1.score(today).total_cmp(&b.1.score(today))) else {
                break;
            };
            document.parts.remove(at);
        }
        before - document.parts.len()
    }
}

/// Finds the entry for `subject` by its marker or, if a person removed that, by its title and agent.
fn find(document: &Document, subject: &str, fresh: &Entry) -> Option<usize> {
    let title = fresh.normal_title(" ");
    let is_alike = |entry: &Entry| {
        Marker::of(entry).is_none()
            && entry.normal_title(" ") == title
            && entry.is_for(fresh.field(AGENT).unwrap_or_default())
    };
    let is_marked = |entry: &Entry| Marker::of(entry).is_some_and(|marker| marker.subject == subject);
    document.parts.iter().position(is_marked).or_else(|| document.parts.iter().position(is_alike))
}

fn rate(count: Count) -> f64 {
    100.0 * count.successes as f64 / count.runs.max(1) as f64
}
