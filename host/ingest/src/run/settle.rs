//! The end of a run: orphans, the list of what is unread, and the caches.

use std::collections::{BTreeMap, HashSet};

use reigner_library::Error;
use reigner_library::store::{Claim, UnreadFile, UnreadStatus};

use super::Run;
use crate::cache::{Cache, Entry};
use crate::fetch::Planned;
use crate::plan::{Cause, Orphan, Plan};
use crate::report::Discarded;

impl Run<'_> {
    /// What is known of `document`, if it is up to date.
    fn entry<'b>(&'b self, document: &'b Planned) -> Option<&'b Entry> {
        document.unchanged.as_ref().or_else(|| self.done.get(&*document.file))
    }

    /// Withdraws or prunes the orphans. Returns whether this copy of the project came without its raw files.
    pub fn settle_orphans(&mut self, cache: &Cache) -> Result<bool, Error> {
        let plan = self.plan.clone();
        if plan.orphans.is_empty() {
            return Ok(false);
        }
        let current: Vec<(&str, Entry)> =
            plan.documents.iter().filter_map(|it| Some((&*it.file, self.entry(it)?.clone()))).collect();
        let current_files: HashSet<&str> = current.iter().map(|(file, _)| *file).collect();
        let hashes: HashSet<&str> = current.iter().map(|(_, entry)| &*entry.sha256).collect();
        let paid_hashes = current.iter().filter(|(_, it)| it.is_paid).map(|(_, it)| &*it.sha256).collect();
        let failed_hashes = self.failed_hashes.clone();
        let failed_hashes = failed_hashes.iter().map(String::as_str).collect();

        let is_foreign = |orphan: &Orphan| orphan.was_never_here(cache) && !orphan.is_among(&hashes);
        // A shared store knows which files were deleted, so nothing need be guessed.
        let must_guess = plan.sharing.is_none();
        let lacks_raw_files = must_guess && self.seems_to_lack_raw_files(cache, is_foreign);
        let is_unmounted = must_guess && self.seems_unmounted();
        let is_out_of_reach = |orphan: &Orphan| {
            orphan.cause == Cause::Offline
                || (is_unmounted && orphan.cause == Cause::Gone)
                || (lacks_raw_files && is_foreign(orphan))
        };
        // A document that was not reached may be an orphan under a new name.
        let may_prune = self.pipeline.prune && self.report.not_reached == 0 && !self.report.aborted;

        let mut spared = 0;
        for orphan in &plan.orphans {
            let entity = &orphan.record.entity;
            let is_waiting =
                matches!(&orphan.cause, Cause::Superseded(file) if !current_files.contains(&**file));
            if is_waiting || !self.writer.try_claim(Claim::Entity(entity))? {
                continue;
            }
            // Since the plan was made, another ingest may have given the entity to another file, or its file be back.
            let is_unchanged = self.writer.state(entity).is_some()
                && !self.is_renewed(entity)
                && self.is_as_planned(orphan.record.on_disk().unwrap_or_default())?;
            if !is_unchanged {
                self.writer.release(Claim::Entity(entity))?;
                continue;
            } else if is_out_of_reach(orphan) {
                spared += usize::from(self.is_visible(entity));
            } else if orphan.cause == Cause::Broken {
                self.withdraw(entity)?;
            } else if may_prune && !(orphan.record.is_paid() && orphan.is_among(&failed_hashes)) {
                self.writer.remove(entity)?;
                self.report.pruned.push(entity.clone());
                if orphan.record.is_paid() && !orphan.is_among(&paid_hashes) {
                    self.report.discarded += Discarded::one(orphan.record.bill.cost_usd);
                }
            } else {
                self.withdraw(entity)?;
                self.report.orphans.push(entity.clone());
            }
            self.writer.release(Claim::Entity(entity))?;
        }
        if spared > 0 {
            let message = format!(
                "it lacks the raw files of {spared} of the library's documents, as a clone without them or an \
                 unmounted share would, so those stay as they are. `reigner forget` removes a document"
            );
            self.warn(&plan.sources.shown(&plan.sources.paths[0]), message);
        }
        Ok(lacks_raw_files)
    }

    /// Whether this copy of the project seems to be a clone that came with entities but without their files.
    fn seems_to_lack_raw_files(&self, cache: &Cache, is_foreign: impl Fn(&Orphan) -> bool) -> bool {
        let Plan { documents, catalog, .. } = &*self.plan;
        // If any entity that is new to this copy came with its file, then the missing files were deleted.
        let came_with_file =
            |it: &Planned| catalog.states.contains_key(&it.entity) && !cache.files.contains_key(&it.file);
        !self.pipeline.prune
            && self.visible_orphans().any(is_foreign)
            && (cache.lacks_raw_files || !documents.iter().any(came_with_file))
    }

    /// Whether several files have vanished and none is left. A single file was probably deleted.
    fn seems_unmounted(&self) -> bool {
        let gone = self.visible_orphans().filter(|it| it.cause == Cause::Gone).map(|it| it.record.on_disk());
        self.plan.is_empty() && gone.collect::<HashSet<_>>().len() > 1
    }

    fn visible_orphans(&self) -> impl Iterator<Item = &Orphan> {
        self.plan.orphans.iter().filter(|it| self.is_visible(&it.record.entity))
    }

    /// Stores which files and pages the library lacks. What this ingest could not look at stays as it was listed.
    pub fn list_unread(&mut self) -> Result<(), Error> {
        let Plan { documents, unsupported, listing, sources, url_list, sharing, .. } = &*self.plan;
        let mut all = BTreeMap::new();
        let mut add = |file: &str, status, reason: &str, pages: &[u32]| {
            let name = if url_list.is_some() { file.to_owned() } else { sources.name(&sources.locate(file)) };
            let unread = UnreadFile {
                file: file.to_owned(),
                name,
                status,
                reason: reason.to_owned(),
                pages: pages.to_vec(),
                url_list: url_list.clone(),
            };
            all.insert(file.to_owned(), unread);
        };
        unsupported.iter().for_each(|file| add(file, UnreadStatus::Unsupported, "no loader takes it", &[]));
        for file in &self.plan.awaiting_ocr {
            let obstacle = self.pipeline.scanner.obstacle().unwrap_or_default();
            add(file, UnreadStatus::Unsupported, &format!("it needs OCR, but {obstacle}"), &[]);
        }
        self.plan.failures().for_each(|it| add(&it.source, UnreadStatus::Failed, &it.message, &[]));
        let failures: BTreeMap<_, _> =
            self.report.failures.iter().map(|it| (&it.source, &*it.message)).collect();
        let mut as_before = HashSet::new();
        for document in documents {
            match self.entry(document) {
                Some(it) if it.unread_pages.is_empty() && document.unpack_failure.is_none() => {}
                Some(it) => {
                    let reasons =
                        Vec::from_iter(it.warnings.iter().cloned().chain(document.unpack_warning()));
                    add(&document.file, UnreadStatus::Partial, &reasons.join("; "), &it.unread_pages)
                }
                None if self.is_visible(&document.entity) || self.deferred.contains(&*document.file) => {
                    _ = as_before.insert(&document.file)
                }
                None => {
                    let reason = failures.get(&document.file).unwrap_or(&"the ingest stopped before it");
                    add(&document.file, UnreadStatus::Failed, reason, &[]);
                }
            }
        }
        as_before.extend(self.visible_orphans().filter_map(|it| it.record.file.as_ref()));
        let is_unseen = listing.unseen();
        for old in self.pipeline.library.unread()? {
            let was_listed =
                || sources.covers(&old.file) && sharing.as_ref().is_none_or(|it| it.has_listed(&old.file));
            let is_covered = old.url_list == *url_list && (url_list.is_some() || was_listed());
            let is_out_of_sight = is_unseen(&old.file) && !sources.are_loose();
            if !is_covered || as_before.contains(&old.file) || is_out_of_sight {
                all.entry(old.file.clone()).or_insert(old);
            }
        }
        self.writer.set_unread(&Vec::from_iter(all.into_values()))
    }

    pub fn update_cache(&mut self, mut cache: Cache, lacks_raw_files: bool) {
        let Plan { sources, containers, listing, sharing, .. } = &*self.plan;
        let before = (cache.files.len(), cache.containers.len(), cache.lacks_raw_files);
        let mut has_changed = !self.done.is_empty();
        for (file, listed) in containers {
            if cache.containers.get(file).is_none_or(|old| old.stamp != listed.stamp) {
                cache.containers.insert(file.clone(), listed.clone());
                has_changed = true;
            }
        }
        let is_unseen = listing.unseen();
        let is_out_of_sight = |file: &str| !sources.covers(file) || is_unseen(file);
        cache.containers.retain(|file, _| containers.contains_key(file) || is_out_of_sight(file));
        for failure in &self.report.failures {
            has_changed |=
                cache.files.get_mut(&failure.source).and_then(|entry| entry.stamp.take()).is_some();
        }
        for (file, mut entry) in std::mem::take(&mut self.done) {
            // In a shared store the stamp was taken under the entity's claim, and another ingest may have written since.
            if sharing.is_none() {
                entry.entity_stamp = self.writer.state(&entry.entity).unwrap_or_default().strict_stamp;
            }
            cache.files.insert(file.to_owned(), entry);
        }
        let passed_over: HashSet<_> = self.report.passed_over.iter().map(|it| &it.source).collect();
        cache.files.retain(|file, entry| {
            let is_still_wordless =
                entry.is_wordless() && (passed_over.contains(file) || is_out_of_sight(file));
            is_still_wordless || self.writer.state(&entry.entity).is_some()
        });
        cache.lacks_raw_files |= lacks_raw_files;
        if has_changed || before != (cache.files.len(), cache.containers.len(), cache.lacks_raw_files) {
            if let Err(error) = cache.save(&self.pipeline.library) {
                tracing::debug!(target: "library", "the next ingest will read every file: {error}");
            }
            self.sweep_scans(&cache);
        } else if sharing.is_some() {
            // Another machine may have removed a document whose pages were read here.
            self.sweep_scans(&cache);
        }
    }

    /// Deletes what OCR read in files that have since changed or been pruned.
    fn sweep_scans(&self, cache: &Cache) {
        // A document that was not reached may have those pages.
        if self.report.not_reached > 0 {
            return;
        }
        let Plan { sources, orphans, listing, .. } = &*self.plan;
        let kept = orphans.iter().filter(|it| self.writer.state(&it.record.entity).is_some());
        let mut wanted: HashSet<&str> = kept.flat_map(|it| it.record.hashes()).collect();
        wanted.extend(cache.files.values().map(|entry| &*entry.sha256));
        wanted.extend(self.failed_hashes.iter().map(String::as_str));
        let failed: HashSet<&str> = self.report.failures.iter().map(|it| &*it.source).collect();
        let is_unseen = listing.unseen();
        let was_seen = |file: &&str| sources.covers(file) && !failed.contains(file) && !is_unseen(file);
        let is_unwanted = |hash: &str, files: &[&str]| !wanted.contains(hash) && files.iter().all(was_seen);
        if let Err(error) = self.pipeline.scanner.store.delete_where(is_unwanted) {
            tracing::warn!("what OCR read in files that are gone could not be deleted: {error}");
        }
    }
}
