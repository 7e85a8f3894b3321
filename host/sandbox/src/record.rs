//! What one call used and was denied.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reigner_core::Failure;
use reigner_core::schema::Violation;

use crate::audit::{self, Outcome};
use crate::bindings::common;
use crate::call::{Access, Call};
use crate::entry::Entry;
use crate::need::Need;

/// A guest chooses what it is denied, so these bound the lines that it can cause.
const MAX_TARGETS: usize = 64;
const MAX_WARNINGS: usize = 10;
const MAX_NOTES: usize = 5;

/// Clones write to the same record.
#[derive(Clone)]
pub struct Record(Arc<Shared>);

struct Shared {
    entry: Arc<Entry>,
    access: Access,
    session: Option<String>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<(Outcome, &'static str, Option<String>), u64>,
    /// To be added to the call's failure.
    notes: Vec<String>,
    /// Requested folders and variables that were not granted. They count as denied only if the call fails.
    withheld: Vec<Need>,
    /// How the last reply that the model service refused broke its schema. The guest is told only in words.
    violations: Vec<Violation>,
}

/// The denials that the user has been shown for one entry.
#[derive(Default)]
pub struct Warned(Mutex<HashSet<Need>>);

/// Adds a record to the project's file when dropped, so a cancelled call is recorded too.
pub struct AuditOnDrop(Record);

impl Record {
    pub fn new(entry: &Arc<Entry>, call: &Call) -> Self {
        let session = call.context.as_ref().map(|context| context.session_id.clone());
        Self(Arc::new(Shared {
            entry: Arc::clone(entry),
            access: call.access,
            session: session.filter(|id| !id.is_empty()),
            tally: Mutex::default(),
        }))
    }

    pub fn used(&self, need: Need) {
        self.count(Outcome::Used, &need);
    }

    /// Records the denial, warns of it once for each entry, and returns it as the guest's error.
    pub fn denied(&self, need: Need) -> common::Failure {
        let message = self.remember(&need);
        let mut warned = self.0.entry.warned.0.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.len() < MAX_WARNINGS && warned.insert(need) {
            tracing::warn!("{message}");
        }
        common::Failure::Denied(message)
    }

    /// For folders and variables that are missing from a list which the guest read. The host cannot see whether
    /// it wanted them, so they count as denied only if the call fails.
    pub fn withheld(&self, needs: impl Iterator<Item = Need>) {
        let mut tally = self.tally();
        for need in needs {
            if tally.withheld.len() < MAX_NOTES && !tally.withheld.contains(&need) {
                tracing::debug!(target: "plugins", "{}: lacks {}", self.0.entry.id.name, describe(&need));
                tally.withheld.push(need);
            }
        }
    }

    /// Advice to give if the call fails.
    pub fn note(&self, note: String) {
        let notes = &mut self.tally().notes;
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The cause to give if the call fails.
    pub fn bad_reply(&self, violations: Vec<Violation>) {
        self.tally().violations = violations;
    }

    /// Adds the fix for each denial in this call, since WASI tells a guest only that something went wrong.
    pub fn explain(&self, mut failure: Failure) -> Failure {
        let withheld = std::mem::take(&mut self.tally().withheld);
        for need in &withheld {
            self.remember(need);
        }
        let (Failure::InvalidInput(message)
        | Failure::Wrong(_, message)
        | Failure::Denied(message)
        | Failure::Transient(message)
        | Failure::Failed(message)
        | Failure::BadReply(_, message)) = &mut failure;
        for note in &self.tally().notes {
            if !message.contains(note) {
                *message += &format!("\n{note}");
            }
        }
        let violations = std::mem::take(&mut self.tally().violations);
        match failure {
            Failure::Failed(message) if !violations.is_empty() => Failure::BadReply(violations, message),
            other => other,
        }
    }

    pub fn audit_on_drop(&self) -> AuditOnDrop {
        AuditOnDrop(self.clone())
    }

    fn remember(&self, need: &Need) -> String {
        self.count(Outcome::Denied, need);
        let message = need.denial(&self.0.entry, self.0.access);
        self.note(message.clone());
        message
    }

    fn count(&self, outcome: Outcome, need: &Need) {
        let (capability, target) = need.label();
        let counts = &mut self.tally().counts;
        let mut key = (outcome, capability, target);
        if !counts.contains_key(&key) {
            // Counted apart, so that a flood of denials cannot hide a use.
            if counts.keys().filter(|(other, ..)| *other == outcome).count() < MAX_TARGETS {
                tracing::debug!(target: "plugins", "{}: {outcome} {}", self.0.entry.id.name, describe(need));
            } else {
                key.2 = None;
            }
        }
        *counts.entry(key).or_default() += 1;
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn describe(need: &Need) -> String {
    match need.label() {
        (capability, Some(target)) => format!("{capability} {target}"),
        (capability, None) => capability.to_owned(),
    }
}

impl Drop for AuditOnDrop {
    fn drop(&mut self) {
        let Self(record) = self;
        let counts = std::mem::take(&mut record.tally().counts);
        let Shared { entry, session, .. } = &*record.0;
        let uses = counts.into_iter().map(|((outcome, capability, target), count)| audit::Use {
            capability: capability.to_owned(),
            target,
            outcome,
            count,
        });
        audit::append(&entry.services.root, &entry.id, session.as_deref(), uses.collect());
    }
}
