//! How ingests that share a store share its documents.
//!
//! Each goes through its own plan, and claims a document's entity before it works on it. It passes over what another
//! has claimed, and comes back to that at the end: by then the document is done, or its claim has died with its holder.

use reigner_library::Error;
use reigner_library::store::Claim;

use super::Run;
use crate::blocking;
use crate::cache::{Cache, Entry};
use crate::compile::Change;
use crate::fetch::{Origin, Planned};
use crate::raw::Location;

const CHANGED: &str = "it changed while this ingest ran, and is left for the next";

pub(super) enum Turn {
    /// This ingest works on the document, and then calls [`Run::end_turn`].
    Ours,
    /// Another ingest is working on it.
    Theirs,
    /// It needs nothing more from this ingest.
    Over,
}

impl<'a> Run<'a> {
    /// Brings the store's raw files up to date with this machine's.
    pub async fn share_raw_files(&mut self) -> Result<(), Error> {
        let plan = self.plan.clone();
        let Some(sharing) = &plan.sharing else { return Ok(()) };
        sharing.set_aside.iter().for_each(|(file, why)| self.warn(file, (*why).to_owned()));
        if sharing.vanished > 0 {
            let message = format!(
                "it has lost all of its files at once, so those {} stay in the shared library. `reigner forget` \
                 removes a document",
                sharing.vanished
            );
            self.warn(&plan.sources.shown(&plan.sources.paths[0]), message);
        }
        let pipeline = self.pipeline.clone();
        let writer = self.writer.clone();
        let plan = plan.clone();
        blocking(move || match plan.sharing.as_ref().zip(pipeline.library.shared()) {
            Some((sharing, store)) => sharing.apply(store, &writer).map(drop),
            None => Ok(()),
        })
        .await
    }

    pub fn begin_turn(&mut self, document: &'a Planned) -> Result<Turn, Error> {
        if let Origin::File { location: Location::Disk(path), .. } = &document.origin
            && self.plan.sources.deferral.applies_to(path)
        {
            self.deferred.insert(&document.file);
            return Ok(Turn::Over);
        }
        let claim = Claim::Entity(&document.entity);
        if !self.writer.try_claim(claim)? {
            return Ok(Turn::Theirs);
        }
        if !self.is_as_planned(document.on_disk())? {
            self.deferred.insert(&document.file);
            self.warn(&document.file, CHANGED.to_owned());
        } else if let Some(entry) = self.done_by_another(document)? {
            if entry.is_wordless() {
                self.pass_over(document, entry)?;
            } else {
                self.announce(document, Change::None, &entry.warnings);
                self.done.insert(&document.file, entry);
            }
        } else {
            return Ok(Turn::Ours);
        }
        self.writer.release(claim)?;
        Ok(Turn::Over)
    }

    /// Tells the other ingests what became of the document. Its entity has been committed.
    pub fn end_turn(&mut self, document: &Planned) -> Result<(), Error> {
        let Some((sharing, store)) = self.plan.sharing.as_ref().zip(self.pipeline.library.shared()) else {
            return Ok(());
        };
        if let Some(entry) = self.done.get_mut(&*document.file) {
            entry.entity_stamp = self.writer.state(&entry.entity).unwrap_or_default().strict_stamp;
            // A file here may have been written again since its hash was taken.
            if sharing.version(&document.file).is_some_and(|planned| planned != entry.sha256) {
                entry.stamp = None;
            }
            Cache::share_entry(store, &document.file, entry)?;
        }
        self.writer.release(Claim::Entity(&document.entity))
    }

    /// Waits until the ingest that is working on `document` has finished with it, or has died.
    pub async fn wait_for(&mut self, document: &Planned) -> Result<(), Error> {
        let writer = self.writer.clone();
        let entity = document.entity.clone();
        blocking(move || {
            writer.claim(Claim::Entity(&entity))?;
            writer.release(Claim::Entity(&entity))
        })
        .await
    }

    /// Whether another ingest has given `entity` a new version since the plan was made.
    pub fn is_renewed(&self, entity: &str) -> bool {
        let planned = self.plan.catalog.states.get(entity).map(|state| state.stamp);
        self.writer.state(entity).is_some_and(|state| Some(state.stamp) != planned)
    }

    /// Whether the raw file `file` is in a shared store as the plan has it.
    pub fn is_as_planned(&self, file: &str) -> Result<bool, Error> {
        let shared = self.plan.sharing.as_ref().zip(self.pipeline.library.shared());
        shared.map_or(Ok(true), |(sharing, store)| sharing.is_as_planned(store, file))
    }

    fn done_by_another(&self, document: &Planned) -> Result<Option<Entry>, Error> {
        let Some(store) = self.pipeline.library.shared() else { return Ok(None) };
        Ok(Cache::shared_entry(store, &document.file)?.filter(|entry| {
            let is_new =
                if entry.is_wordless() { !self.pipeline.force } else { self.is_renewed(&document.entity) };
            is_new
                && entry.holds(document.stamp, self.writer.state(&document.entity))
                && self.pipeline.scanner.is_settled(entry.ocr.as_deref())
        }))
    }

    /// Takes the uploads that this run has dealt with off the servers' queue, and drops what it has saved at last.
    pub fn clear_backlog(&self) -> Result<(), Error> {
        let library = &self.pipeline.library;
        let Some((sharing, store)) = self.plan.sharing.as_ref().zip(library.shared()) else { return Ok(()) };
        if self.report.not_reached > 0 || self.report.aborted {
            return Ok(());
        }
        sharing.waiting.iter().try_for_each(|info| store.end_wait(info))?;
        for record in &self.plan.unsaved {
            if self.plan.covers(record)
                && !record.hashes().any(|hash| self.failed_hashes.iter().any(|failed| failed == hash))
            {
                library.unsaved().iter().try_for_each(|unsaved| unsaved.remove(&record.entity))?;
            }
        }
        Ok(())
    }
}
