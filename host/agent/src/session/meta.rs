//! A session's summary, for listing it without reading its log.

use chrono::{DateTime, Utc};
use reigner_core::event::{Event, EventKind, timestamp};
use reigner_core::model::Usage;
use serde::{Deserialize, Serialize};

use crate::cut::clip;

/// Of the log and the meta file. Added fields do not change it.
pub(super) const VERSION: u64 = 2;
const TITLE_CHARS: usize = 80;

/// The part of a meta file that the log cannot give back.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Identity {
    pub schema_version: Option<u64>,
    parent_id: Option<String>,
    title: Option<String>,
    created: Option<DateTime<Utc>>,
}

#[derive(Serialize)]
pub(super) struct Meta<'a> {
    session_id: &'a str,
    parent_id: Option<&'a str>,
    title: Option<String>,
    #[serde(serialize_with = "timestamp")]
    created: DateTime<Utc>,
    #[serde(serialize_with = "timestamp")]
    last_updated: DateTime<Utc>,
    event_count: usize,
    schema_version: u64,
    round_count: usize,
    model: Option<&'a str>,
    usage: Usage,
    /// `None` if any tokens had no known price.
    cost_usd: Option<f64>,
}

impl<'a> Meta<'a> {
    pub fn new(id: &'a str, identity: &'a Identity, events: &'a [Event]) -> Self {
        let (mut usage, mut cost_usd) = (Usage::default(), Some(0.0));
        for event in events {
            let (used, cost) = match &event.kind {
                EventKind::FinalAnswer { metadata, .. } => (metadata.usage, metadata.cost_usd),
                _ => (event.details.usage.unwrap_or_default(), event.details.cost_usd),
            };
            if used.total > 0 {
                usage += used;
                cost_usd = cost_usd.zip(cost).map(|(sum, cost)| sum + cost);
            }
        }
        let first_question = events.iter().find_map(|event| match &event.kind {
            EventKind::UserQuery { query } => Some(clip(query, TITLE_CHARS)),
            _ => None,
        });
        let time = |event: Option<&Event>| event.map_or_else(Utc::now, |event| event.ts);
        Self {
            session_id: id,
            parent_id: identity.parent_id.as_deref(),
            title: identity.title.clone().or(first_question),
            created: identity.created.unwrap_or(time(events.first())),
            last_updated: time(events.last()),
            event_count: events.len(),
            schema_version: VERSION,
            round_count: super::rounds(events),
            model: super::setup(events).map(|setup| setup.model.as_str()),
            usage,
            cost_usd,
        }
    }
}
