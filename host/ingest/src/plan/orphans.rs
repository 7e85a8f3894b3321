//! Entities that have lost their file, and the cases in which a file only seems to be gone.

use std::collections::{HashMap, HashSet};

use super::Plan;
use crate::cache::Cache;
use crate::record::Record;
use crate::sources::{Absence, absence, at_or_below};

/// An entity that was made from the sources of this ingest, and that none of its documents has.
pub(crate) struct Orphan {
    pub record: Record,
    pub cause: Cause,
}

#[derive(PartialEq)]
pub(crate) enum Cause {
    /// Its file is deleted, or its URL has left the list.
    Gone,
    /// Its file is [`Absence::Offline`], or a shared store has never had it.
    Offline,
    /// Its file is now ignored, or known to be secret.
    PassedOver,
    /// Its file is inside another, and can no longer be unpacked.
    Broken,
    /// This file, which is its own, now has another entity.
    Superseded(String),
}

/// The orphans among `unclaimed`.
pub(crate) fn find(unclaimed: Vec<Record>, plan: &Plan) -> Vec<Orphan> {
    let Plan { documents, listing, sources, broken, .. } = plan;
    if unclaimed.is_empty() {
        return Vec::new();
    }
    // Some file systems ignore case, and there a file seems to exist under its old spelling too.
    let planned: HashMap<String, &str> =
        documents.iter().map(|it| (it.file.to_lowercase(), &*it.file)).collect();
    let is_unseen = listing.unseen();
    let is_passed_over = listing.skipped();
    let is_broken = at_or_below(broken.iter());
    let cause = |record: &Record| {
        let file = record.file.as_deref()?;
        if !plan.covers(record) || (is_unseen(file) && !sources.are_loose()) {
            None
        } else if let Some(file) = planned.get(&file.to_lowercase()) {
            Some(Cause::Superseded((*file).to_owned()))
        } else if is_passed_over(file) {
            Some(Cause::PassedOver)
        } else if record.url_list().is_some() || sources.are_loose() {
            Some(Cause::Gone)
        } else if is_broken(file) {
            Some(Cause::Broken)
        } else if plan.containers.contains_key(file) {
            // It is still there, but now has only children.
            Some(Cause::Gone)
        } else if let Some(sharing) = &plan.sharing {
            // What this machine's disk lacks says nothing of a file.
            let on_disk = record.on_disk()?;
            let is_withdrawn =
                plan.catalog.states.get(&record.entity).is_some_and(|state| state.is_withdrawn);
            let has_left_container =
                plan.containers.contains_key(on_disk) || planned.contains_key(&on_disk.to_lowercase());
            let is_gone = is_withdrawn || has_left_container || sharing.is_gone(on_disk);
            // A file that is still stored but not planned, as when no loader here takes it, keeps its entity.
            let is_stored = sharing.version(file).is_some();
            (!is_stored).then_some(if is_gone { Cause::Gone } else { Cause::Offline })
        } else {
            Some(match absence(&sources.locate(file))? {
                Absence::Deleted => Cause::Gone,
                Absence::Offline => Cause::Offline,
            })
        }
    };
    unclaimed.into_iter().filter_map(|record| Some(Orphan { cause: cause(&record)?, record })).collect()
}

impl Orphan {
    /// Whether a document with one of `hashes` has its bytes.
    pub fn is_among(&self, hashes: &HashSet<&str>) -> bool {
        self.record.hashes().any(|hash| hashes.contains(hash))
    }

    /// Whether its file is missing, and no ingest in this copy of the project has ever seen it.
    pub fn was_never_here(&self, cache: &Cache) -> bool {
        let is_unseen = self.record.file.as_ref().is_some_and(|file| !cache.files.contains_key(file));
        self.cause == Cause::Gone && self.record.url_list().is_none() && is_unseen
    }
}
