//! What a user may be shown of saved sessions, raw files and the library's changes. Every call here blocks.

use std::sync::{Arc, Mutex};

use reigner_core::config::PluginEntry;
use reigner_core::event::{DrewOn, Event, EventKind};
use reigner_core::files::sha256;
use reigner_library::{Library, ListingCache};
use serde_json::{Value, json};

use super::{Clearance, Tracer, USER_KEY, folded};
use crate::{Error, Harness, lock};

/// What a harness knows of its user.
pub(crate) struct View {
    pub user_id: String,
    pub clearance: Clearance,
    pub tracer: Arc<Tracer>,
    /// The entries of `tools.custom` with a folder that may hold any document's text.
    pub sharing_folders: Vec<PluginEntry>,
    listing: Arc<ListingCache>,
    /// The library's revision, and a digest of what the user's list of documents was then.
    listed: Mutex<Option<(Option<String>, String)>>,
}

impl View {
    pub fn new(
        user_id: &str,
        clearance: Clearance,
        tracer: Arc<Tracer>,
        sharing_folders: Vec<PluginEntry>,
        listing: Arc<ListingCache>,
    ) -> Self {
        Self {
            user_id: user_id.to_owned(),
            clearance,
            tracer,
            sharing_folders,
            listing,
            listed: Mutex::default(),
        }
    }
}

/// What the user of one harness may be shown. If it has no user, that is everything.
#[derive(Clone, Copy)]
pub struct Visibility<'a> {
    library: &'a Library,
    view: Option<&'a View>,
}

impl<'a> Visibility<'a> {
    /// Making it reads nothing.
    pub fn of(harness: &'a Harness) -> Self {
        Self { library: &harness.wiring.library, view: harness.wiring.view.as_deref() }
    }

    /// Whether its user may read a file with this path below the source folder, if there is one.
    pub fn admits(&self, name: &str) -> bool {
        self.library.reader.admits(name)
    }

    /// Whether some rule keeps its user out.
    pub fn is_restricted(&self) -> bool {
        self.restriction().is_some()
    }

    fn restriction(&self) -> Option<&View> {
        self.view.filter(|view| view.clearance.is_restricted())
    }

    /// Where in `events` the first round starts that may have drawn on a document which its user may not read today.
    /// The model had that round before it in every later one, so any of those may repeat the document too.
    pub fn first_withheld(&self, events: &[Event]) -> Result<Option<usize>, Error> {
        let Some(view) = self.restriction() else { return Ok(None) };
        let is_untraced = |(at, event): (usize, &Event)| {
            // Only a user's rounds say what they drew on. A setup holds until the next one.
            let has_user = event.details.setup.as_ref().map(|setup| setup.provenance.contains_key(USER_KEY));
            let any_under = event.details.drew_on.any_under.as_ref();
            !has_user.unwrap_or(at > 0) || any_under.is_some_and(|digest| *digest != view.clearance.digest)
        };
        let untraced = events.iter().enumerate().position(is_untraced);
        let drawn = events.iter().map(|event| &event.details.drew_on);
        let outside = self.library.first_outside(&view.listing, drawn)?;
        let is_question = |event: &Event| matches!(event.kind, EventKind::UserQuery { .. });
        let first = untraced.into_iter().chain(outside).min();
        Ok(first.map(|at| events[..=at].iter().rposition(is_question).unwrap_or(0)))
    }

    /// Records that its user is about to be shown these saved events, or what one of them cites.
    pub fn record_reading(&self, events: &[Event]) -> Result<(), Error> {
        let (Some(view), Some(first)) = (self.view, events.first()) else { return Ok(()) };
        let mut drew_on = DrewOn::default();
        for event in events {
            let noted = &event.details.drew_on;
            drew_on.merge(if noted.is_empty() { self.cited_by(event)? } else { noted.clone() });
        }
        let recorded = view.tracer.record(Some(&first.session_id), drew_on.shown.into_keys().collect());
        recorded.map_err(|error| Error::Failed(format!("cannot write to the record: {error}")))
    }

    /// Whether the file with this path below the source folder holds another that its user may not read. If a rule
    /// names something inside it, the answer is yes whether or not that exists, and so gives nothing away.
    pub fn hides_part_of(&self, name: &str) -> Result<bool, Error> {
        let Some(view) = self.restriction() else { return Ok(false) };
        Ok(view.clearance.holders.contains(&folded(name))
            || self.library.hides_part_of(&view.listing, name)?)
    }

    /// The same, for the file that a `citation` event is in.
    pub fn hides_part_of_cited(&self, event: &Event) -> Result<bool, Error> {
        let cited = if self.is_restricted() { self.cited_by(event)?.shown.pop_first() } else { None };
        cited.map_or(Ok(false), |(name, _)| self.hides_part_of(&name))
    }

    /// Changes with each ingest that changes what its user may read. It may be `None` while one is at work.
    pub fn revision(&self) -> Result<Option<String>, Error> {
        let revision = self.library.revision()?;
        let Some(view) = self.restriction() else { return Ok(revision) };
        let mut listed = lock(&view.listed);
        if listed.as_ref().is_none_or(|(then, _)| revision.is_some() && *then != revision) {
            let documents = json!(self.library.listing(&view.listing)?).to_string();
            *listed = Some((revision, sha256(documents.as_bytes())));
        }
        Ok(listed.as_ref().map(|(_, digest)| digest.clone()))
    }

    fn cited_by(&self, event: &Event) -> Result<DrewOn, Error> {
        match &event.kind {
            EventKind::Citation(citation) if citation.origin.is_some() => {
                Ok(self.library.drew_on_source(&citation.source, &Value::Null)?)
            }
            _ => Ok(DrewOn::default()),
        }
    }
}
