//! Joins this machine's source folder to the raw files of a shared store.
//!
//! The store has the true source folder, and an ingest reads all of that, whatever this machine lacks. This machine's
//! folder only proposes changes to it: a file that is new or was edited here is uploaded, and one that this copy of the
//! project had, and has deleted, is removed.

mod apply;
mod seen;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use reigner_core::files::sha256;
use reigner_library::store::{MAX_KEY_BYTES, RawInfo, RawStatus, SharedStore, raw_key};
use reigner_library::{Error, Library};

pub use self::apply::{RawTransfer, note_raw_files, push_raw_files};
use self::seen::{Seen, Sighting};
use crate::cache;
use crate::error::PlanError;
use crate::input::{Input, Version};
use crate::raw::{Location, MAX_FILE_BYTES};
use crate::report::{PassedOver, PassedOverReason};
use crate::sources::{Absence, IGNORE_FILE, Listing, RawFile, Sources, absence, is_ignored, is_key};

/// How the store's raw files must change, and what they will then be. Making this changes nothing.
#[derive(Default)]
pub(crate) struct Sharing {
    uploads: Vec<Upload>,
    removals: Vec<RawInfo>,
    /// How many files are the same here and there.
    unchanged: usize,
    /// The hash that each file in the sources will have in the store, by its key. `None` if it will not be there.
    versions: HashMap<String, Option<String>>,
    /// The files in the sources that are [`RawStatus::Waiting`].
    pub waiting: Vec<RawInfo>,
    /// The files here that have given way to what the store has, and why.
    pub set_aside: Vec<(String, &'static str)>,
    /// How many files have vanished from here together, and stay in the store.
    pub vanished: usize,
    /// As it will be once the removals are done, but for the uploads.
    seen: Seen,
}

struct Upload {
    key: String,
    path: PathBuf,
    modified: SystemTime,
    sighting: Sighting,
    /// The hash of the stored file that it takes the place of.
    replaces: Option<String>,
}

/// Holds what is needed only while a [`Sharing`] is made.
struct Merge<'a> {
    library: Arc<Library>,
    sources: &'a Sources,
    listed_at: SystemTime,
    /// The stored files in the sources that no file here has been paired with yet, by key.
    stored: BTreeMap<String, RawInfo>,
    sharing: Sharing,
    inputs: Vec<Input>,
    /// The files that this machine lacks, or has an earlier version of. They are read from the store.
    remote: Vec<RawInfo>,
}

impl Sharing {
    /// Lists `sources`, here and in `store`, and gives `sources` the ignore files that only the store has.
    pub fn plan(
        library: &Library,
        store: &dyn SharedStore,
        sources: &mut Sources,
    ) -> Result<(Self, Listing, Vec<Input>), PlanError> {
        let listed_at = SystemTime::now();
        // Before the store is asked, so that it never tells of an upload that the store's answer lacks.
        let seen = Seen::load(store, sources.project.as_deref().unwrap_or(&sources.base));
        let mut stored = store.raw_files(&sources.shown(&sources.base))?;
        let mut rules = HashMap::new();
        for info in stored.iter().filter(|it| is_ignore_file(&it.file) && !it.is_removed()) {
            let mut bytes = Vec::new();
            store.read_raw(&info.file, &mut bytes)?;
            rules.insert(info.file.clone(), encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        }
        let rules_without = |sources: &Sources, is_left_out: &dyn Fn(&str) -> bool| {
            let kept = rules.iter().filter(|(file, _)| !is_left_out(file));
            kept.map(|(file, text)| (sources.locate(file), text.clone())).collect()
        };
        // An ignore file that this copy has deleted no longer binds it.
        sources.shared_rules = rules_without(sources, &|file| seen.sha256(file).is_some());
        let is_there = sources.paths.iter().all(|path| path.exists());
        let mut listing = if is_there { sources.list()? } else { Listing::default() };

        stored.retain(|info| sources.covers(&info.file));
        let waiting = stored.iter().filter(|info| info.status == RawStatus::Waiting).cloned().collect();
        let mut merge = Merge {
            library: Arc::new(library.clone()),
            sources,
            listed_at,
            stored: stored.into_iter().map(|info| (info.file.clone(), info)).collect(),
            sharing: Self { seen, waiting, ..Self::default() },
            inputs: Vec::new(),
            remote: Vec::new(),
        };
        let here = Vec::from_iter(listing.files.drain(..).chain(listing.ignore_files.drain(..)));
        let keys: HashSet<String> = here.iter().map(|raw| raw_key(&raw.file)).collect();
        // Whether the folder still has anything that it had before.
        let has_kept_any = keys.iter().any(|key| merge.sharing.seen.sha256(key).is_some());
        here.into_iter().for_each(|raw| merge.add_local(raw));
        merge.add_absent(&listing, &keys, is_there, has_kept_any);

        let Merge { library, sharing, mut inputs, remote, .. } = merge;
        sources.shared_rules = rules_without(sources, &|file| sharing.is_gone(file));
        inputs.extend(stored_inputs(&library, remote, sources, &mut listing)?);
        inputs.retain(|input| !is_ignore_file(&input.file));
        inputs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok((sharing, listing, inputs))
    }

    /// Whether it is known that `file` has been deleted, and not merely that it is missing.
    pub fn is_gone(&self, file: &str) -> bool {
        self.versions.get(&raw_key(file)) == Some(&None)
    }

    /// Whether this ingest can speak for `file`: it, or the file that it is inside, was among those listed.
    pub fn has_listed(&self, file: &str) -> bool {
        let key = raw_key(file);
        Path::new(&key).ancestors().filter_map(Path::to_str).any(|path| self.versions.contains_key(path))
    }

    /// The hash that `file` was planned with, if it is shared.
    pub fn version(&self, file: &str) -> Option<&str> {
        self.versions.get(&raw_key(file))?.as_deref()
    }

    /// Whether nobody has replaced, added or removed `file` since this was made.
    pub fn is_as_planned(&self, store: &dyn SharedStore, file: &str) -> Result<bool, Error> {
        Ok(stored_hash(store, file)?.as_deref() == self.version(file))
    }
}

impl Merge<'_> {
    fn add_local(&mut self, raw: RawFile) {
        let key = raw_key(&raw.file);
        let stored = self.stored.remove(&key);
        let stored_hash = stored.as_ref().filter(|it| !it.is_removed()).map(|it| it.sha256.clone());
        let before = self.sharing.seen.files.get(&key).cloned();
        let Some(now) = self.look_at(&raw, before.as_ref()) else {
            // It cannot be read, and will fail with the cause.
            self.sharing.versions.insert(key, stored_hash);
            return self.inputs.push(Input::on_disk(raw));
        };
        let modified = raw.metadata.modified().unwrap_or(self.listed_at);
        let is_named = self.sources.paths.contains(&raw.path);
        let prevails = |stored: &RawInfo| is_named || prevails(&now, before.as_ref(), modified, stored);

        let is_same = now.sha256.is_some() && now.sha256 == stored_hash;
        if let Some(stored) = stored.clone().filter(|stored| !is_same && !prevails(stored)) {
            let why = if stored.is_removed() {
                "it has been removed from the shared library, so it is not read. To bring it back, name it with --source"
            } else {
                "the shared library has a later version, which is used. To replace that, name this file with --source"
            };
            self.sharing.set_aside.push((raw.file, why));
            self.sharing.versions.insert(key.clone(), stored_hash);
            self.sharing.seen.files.insert(key, now);
            return self.remote.extend((!stored.is_removed()).then_some(stored));
        }

        self.sharing.versions.insert(key.clone(), now.sha256.clone());
        let Some(sha256) = now.sha256.clone() else {
            self.sharing.removals.extend(stored.filter(|stored| !stored.is_removed()));
            self.sharing.seen.files.insert(key, now);
            return self.inputs.push(Input::on_disk(raw));
        };
        if is_same {
            self.sharing.unchanged += 1;
            self.sharing.seen.files.insert(key, now);
        } else {
            let path = raw.path.clone();
            self.sharing.uploads.push(Upload { key, path, modified, sighting: now, replaces: stored_hash });
        }
        self.inputs.push(Input { version: Version::Bytes(sha256), ..Input::on_disk(raw) });
    }

    /// `None` if the file cannot be read. One that is too large, or holds a key, gets no hash and never leaves here.
    fn look_at(&self, raw: &RawFile, before: Option<&Sighting>) -> Option<Sighting> {
        let stamp = cache::stamp("", &raw.file, &raw.metadata, self.listed_at);
        if let Some(before) = before.filter(|before| stamp.is_some() && before.stamp == stamp) {
            return Some(before.clone());
        } else if raw.metadata.len() > MAX_FILE_BYTES || raw.file.len() > MAX_KEY_BYTES {
            return Some(Sighting { stamp, sha256: None });
        }
        let bytes = std::fs::read(&raw.path).ok()?;
        let is_secret = is_key(&bytes) || reigner_core::secrets::is_named(raw.name.rsplit('/').next()?);
        Some(Sighting { stamp, sha256: (!is_secret).then(|| sha256(&bytes)) })
    }

    /// Settles what the store has, or this copy once had, and that is not `here` now.
    fn add_absent(&mut self, listing: &Listing, here: &HashSet<String>, is_there: bool, has_kept_any: bool) {
        let Self { sources, sharing, .. } = self;
        let is_passed_over = listing.skipped();
        let is_unseen = listing.unseen();
        let is_deleted = |file: &str| is_there && absence(&sources.locate(file)) == Some(Absence::Deleted);
        let absent = sharing
            .seen
            .files
            .extract_if(.., |key, _| !here.contains(key) && sources.covers(key) && !is_unseen(key));
        let mut had: HashMap<String, Sighting> = absent.collect();
        let new_hashes: HashSet<String> =
            sharing.uploads.iter().filter_map(|it| it.sighting.sha256.clone()).collect();
        // A folder that has lost everything at once was cleared or unmounted. Nobody meant that for the other machines.
        let was_cleared = !has_kept_any && had.values().filter(|it| it.sha256.is_some()).count() > 1;

        for (key, info) in std::mem::take(&mut self.stored) {
            let before = had.remove(&key);
            let was_ours = before.as_ref().is_some_and(|before| before.sha256.as_ref() == Some(&info.sha256));
            let is_meant = !was_cleared || new_hashes.contains(&info.sha256);
            if info.is_removed() || (was_ours && (is_passed_over(&key) || (is_meant && is_deleted(&key)))) {
                // Putting the file back here then counts as a change.
                sharing.seen.files.extend(before.map(|_| (key.clone(), Sighting::default())));
                sharing.versions.insert(key, None);
                sharing.removals.extend((!info.is_removed()).then_some(info));
            } else {
                sharing.vanished += usize::from(was_ours);
                sharing.versions.insert(key, Some(info.sha256.clone()));
                self.remote.extend((!is_unseen(&info.file)).then_some(info));
            }
        }
        let never_shared = had.into_iter().filter(|(_, before)| before.sha256.is_none());
        sharing.versions.extend(never_shared.map(|(key, _)| (key, None)));
    }
}

/// Whether a file here should take the place of a `stored` one that differs from it, or was removed.
fn prevails(now: &Sighting, before: Option<&Sighting>, modified: SystemTime, stored: &RawInfo) -> bool {
    let is_stored = |sighting: &Sighting| sighting.sha256.as_ref() == Some(&stored.sha256);
    match before {
        // Only the store has changed.
        Some(before) if before.sha256 == now.sha256 => now.sha256.is_none() && stored.is_removed(),
        // Only this file has changed.
        Some(before) if is_stored(before) || stored.is_removed() => true,
        None if stored.is_removed() && !is_stored(now) => true,
        // Both have, or it is not known which.
        _ => now.sha256.is_some() && modified > stored.modified,
    }
}

/// The inputs for stored files, but for those that are ignored or must wait, which `listing` is told of.
fn stored_inputs(
    library: &Arc<Library>,
    stored: Vec<RawInfo>,
    sources: &Sources,
    listing: &mut Listing,
) -> Result<Vec<Input>, PlanError> {
    let mut inputs = Vec::new();
    let mut rules_by_folder = HashMap::new();
    let reported: HashSet<PathBuf> = listing.passed_over.iter().map(|it| PathBuf::from(&it.source)).collect();
    for RawInfo { file, sha256, size, modified, .. } in stored {
        let path = sources.locate(&file);
        let folder = path.parent().unwrap_or(&path);
        if !rules_by_folder.contains_key(folder) {
            rules_by_folder.insert(folder.to_owned(), sources.rules_over(&path)?);
        }
        if is_ignored(&rules_by_folder[folder], &path) && !sources.paths.contains(&path) {
            if !Path::new(&file).ancestors().any(|path| reported.contains(path)) {
                listing.passed_over.push(PassedOver { source: file, reason: PassedOverReason::Ignored });
            }
        } else if sources.deferral.applies_to_stored(&path, cache::stamp_of_stored(&sha256, modified)) {
            listing.deferred.push(file);
        } else {
            let location = Location::Shared(library.clone(), file.clone());
            inputs.push(Input {
                name: sources.name(&path),
                path,
                file,
                size,
                location,
                version: Version::Bytes(sha256),
            });
        }
    }
    Ok(inputs)
}

fn is_ignore_file(file: &str) -> bool {
    file.rsplit('/').next() == Some(IGNORE_FILE)
}

/// `None` if the store has no such file.
fn stored_hash(store: &dyn SharedStore, file: &str) -> Result<Option<String>, Error> {
    Ok(store.raw_file(file)?.filter(|info| !info.is_removed()).map(|info| info.sha256))
}
