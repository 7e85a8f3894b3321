//! A session's summary, for listing it without reading its log.

use chrono::{DateTime, SubsecRound, Utc};
use reigner_core::event::timestamp;
use reigner_core::model::Usage;
use serde::{Deserialize, Serialize};

use super::lines;
use crate::cut::clip;

/// Of the log and the meta file. Added fields do not change it.
pub(super) const VERSION: u64 = 2;
const TITLE_CHARS: usize = 80;

/// A session's summary, as in its meta file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct SessionMeta {
    /// Its id.
    pub session_id: String,
    /// The session that it was forked from, which may be gone.
    pub parent_id: Option<String>,
    /// The id of the shared server's user who began it. One from the command line, or an imported one, has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Its first question, shortened, unless the meta file gives another.
    pub title: Option<String>,
    /// When it began, or was forked.
    #[serde(serialize_with = "timestamp")]
    pub created: DateTime<Utc>,
    /// The time of its latest event.
    #[serde(serialize_with = "timestamp")]
    pub last_updated: DateTime<Utc>,
    /// How many events it has.
    pub event_count: usize,
    /// The version of its format.
    pub schema_version: u64,
    /// How many questions it has.
    pub round_count: usize,
    /// Of the latest round.
    pub model: Option<String>,
    /// The globs that the latest round was limited to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<String>,
    /// Of every round, the inherited ones too.
    pub usage: Usage,
    /// Of every round, the inherited ones too. `None` if any tokens had no known price.
    pub cost_usd: Option<f64>,
    /// The part of the totals that a fork took over from its parent, and did not spend again.
    pub inherited: Option<Inherited>,
    /// How many of its first events were imported, and so were not seen to happen here.
    pub imported_events: usize,
    /// What is wrong with its log. The totals then leave out the lines that cannot be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub damaged: Option<String>,
    /// The length of the log that this sums up. Any other length means that it is stale.
    pub(super) log_bytes: u64,
}

/// What a fork began with.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Inherited {
    /// The rounds that it took over.
    pub round_count: usize,
    /// Their tokens.
    pub usage: Usage,
    /// `None` if any tokens had no known price.
    pub cost_usd: Option<f64>,
}

/// The part of a meta file that the log cannot give back. The Python original's meta files have this much.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Identity {
    pub session_id: Option<String>,
    pub schema_version: Option<u64>,
    pub parent_id: Option<String>,
    pub title: Option<String>,
    pub created: Option<DateTime<Utc>>,
    pub last_updated: Option<DateTime<Utc>>,
    pub inherited: Option<Inherited>,
    pub imported_events: usize,
}

/// What a summary needs of an event. Skipping the rest makes a log many times quicker to read.
#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    ts: DateTime<Utc>,
    query: Option<String>,
    setup: Option<Setup>,
    metadata: Option<Totals>,
    usage: Option<Usage>,
    cost_usd: Option<f64>,
}

#[derive(Deserialize)]
struct Setup {
    model: String,
    #[serde(default)]
    provenance: Provenance,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Provenance {
    scope: Vec<String>,
    user: Option<String>,
}

#[derive(Deserialize)]
struct Totals {
    usage: Option<Usage>,
    cost_usd: Option<f64>,
}

impl SessionMeta {
    /// Sums up a log, whatever state it is in.
    pub(super) fn of(id: &str, identity: &Identity, log: &[u8]) -> Self {
        let mut entries = lines::parse::<Entry>(log).filter(|line| !line.torn).peekable();
        let first = entries.peek().and_then(|line| Some(line.value.as_ref().ok()?.ts));
        let created = identity.created.or(first).unwrap_or_else(|| Utc::now().trunc_subsecs(6));
        let mut meta = Self {
            session_id: id.to_owned(),
            parent_id: identity.parent_id.clone(),
            owner: None,
            title: identity.title.clone(),
            created,
            last_updated: identity.last_updated.unwrap_or(created),
            event_count: 0,
            schema_version: identity.schema_version.unwrap_or(VERSION),
            round_count: 0,
            model: None,
            scope: Vec::new(),
            usage: Usage::default(),
            cost_usd: Some(0.0),
            inherited: identity.inherited,
            imported_events: identity.imported_events,
            damaged: None,
            log_bytes: log.len() as u64,
        };
        for line in entries {
            match line.value {
                Ok(entry) => meta.add(entry),
                Err(error) => {
                    meta.damaged
                        .get_or_insert_with(|| format!("line {}: {}", line.number, lines::cause(&error)));
                }
            }
        }
        meta
    }

    /// Takes in a line that was just appended.
    pub(super) fn follow(&mut self, line: &str) {
        if let Ok(entry) = serde_json::from_str(line) {
            self.add(entry);
            self.log_bytes += line.len() as u64;
        }
    }

    fn add(&mut self, entry: Entry) {
        self.event_count += 1;
        self.last_updated = self.last_updated.max(entry.ts);
        if entry.kind == "user_query" {
            self.round_count += 1;
            self.title = self.title.take().or_else(|| Some(clip(&entry.query?, TITLE_CHARS)));
        }
        if let Some(setup) = entry.setup {
            if self.event_count == 1 && self.imported_events == 0 {
                self.owner = setup.provenance.user;
            }
            self.model = Some(setup.model);
            self.scope = setup.provenance.scope;
        }
        let spent = entry.metadata.unwrap_or(Totals { usage: entry.usage, cost_usd: entry.cost_usd });
        if let Some(usage) = spent.usage.filter(|usage| usage.total > 0) {
            self.usage += usage;
            let sum = self.cost_usd.zip(spent.cost_usd).map(|(sum, cost)| sum + cost);
            self.cost_usd = sum.filter(|sum| sum.is_finite());
        }
    }

    pub(super) fn identity(&self) -> Identity {
        Identity {
            session_id: Some(self.session_id.clone()),
            schema_version: Some(self.schema_version),
            parent_id: self.parent_id.clone(),
            title: self.title.clone(),
            created: Some(self.created),
            last_updated: Some(self.last_updated),
            inherited: self.inherited,
            imported_events: self.imported_events,
        }
    }

    pub(super) fn to_file(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}
