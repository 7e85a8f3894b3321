//! Removes documents' words from everything that reigner keeps: libraries, caches, dead letters and sessions.

mod holder;
mod notes;
mod target;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use reigner_agent::{ForgottenDocument, SessionStore};
use reigner_core::env::home_dir;
use serde::Serialize;

use self::holder::{Content, Holder};
use self::target::{Target, spellings_of};
use crate::ask::cache::{self, CachedProject};
use crate::{Error, Project, history};

/// What is about to be forgotten. Nothing has been changed yet.
pub struct Forget {
    targets: Vec<Target>,
    /// The user's project, if there is one, then what it kept in files before it had `storage`, then those of `ask`.
    holders: Vec<Holder>,
    _held: Vec<CachedProject>,
}

/// A document of the project's library that will be deleted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Document<'a> {
    /// Its raw file or URL. It is empty if the library does not record that.
    pub file: &'a str,
    /// Whether a model wrote its extraction, which would have to be paid for again.
    pub is_paid: bool,
}

/// What was touched.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The raw files whose entities were deleted from the project's library.
    pub documents: Vec<String>,
    /// Those whose bytes were deleted from a shared store. A file inside another takes that one with it.
    pub raw_files: Vec<String>,
    /// Those that were deleted from the cache of `ask`.
    pub cached: Vec<String>,
    /// Those whose dead letters were deleted.
    pub dead_letters: Vec<String>,
    /// Those whose pages, as OCR read them, were deleted.
    pub scans: Vec<String>,
    /// How many results were deleted from the map cache.
    pub map_cache: usize,
    /// The ids of the sessions that were rewritten.
    pub sessions: Vec<String>,
    /// The ids of those that still have the words, because a run has them open.
    pub busy_sessions: Vec<String>,
    /// Other raw files in the library that have the very same bytes, and stay.
    pub copies: Vec<String>,
    /// The paths that were given, and that an earlier run had removed from all but a shared index.
    pub resumed: Vec<String>,
    /// The paths that were given, and that nothing was known of.
    pub unknown: Vec<String>,
}

impl Forget {
    /// Each of `paths` is a file, a folder or a URL. It need not exist any more. With no `project`, only what
    /// [`crate::ask`] keeps is looked at.
    pub fn plan(project: Option<Project>, paths: &[String]) -> Result<Self, Error> {
        let held = cache::all()?;
        let on_files = project.as_ref().filter(|it| it.config.storage.is_some()).map(Project::on_files);
        let own = project.into_iter().chain(on_files).map(Holder::of);
        let stored: Vec<Holder> = own.chain(held.iter().map(Holder::of_cache)).collect::<Result<_, _>>()?;
        let own = stored.first().filter(|holder| !holder.is_cache);
        let known = own.iter().flat_map(|own| own.files().flat_map(|file| spellings_of(&own.project, file)));
        let known: Vec<PathBuf> = known.collect();
        let own = own.map(|own| (&own.project, &known[..]));
        let targets: Vec<Target> =
            paths.iter().map(|path| Target::find(path, own)).collect::<Result<_, _>>()?;
        let mut holders: Vec<Holder> = stored.into_iter().map(|holder| holder.narrow(&targets)).collect();
        let content = Content::of(&targets, &holders);
        holders.iter_mut().for_each(|holder| holder.add_renamed(&content));
        Ok(Self { targets, holders, _held: held })
    }

    /// The documents of the project's library that will be deleted.
    pub fn documents(&self) -> impl Iterator<Item = Document<'_>> {
        let own = self.holders.iter().find(|holder| !holder.is_cache);
        let documents = own.into_iter().flat_map(|holder| &holder.documents);
        documents.map(|document| Document { file: &document.file, is_paid: document.is_paid })
    }

    /// Running it again finishes a run that was stopped.
    pub fn run(self) -> Result<Forgotten, Error> {
        let mut report = Forgotten::default();
        // Once the entities are gone, their words can no longer be looked for in sessions. So nothing is begun unless
        // the index's server answers too.
        for holder in self.holders.iter().filter(|holder| holder.library.shared().is_some()) {
            holder.library.documents()?;
        }
        let by_holder = self.holders.iter().map(Holder::read_documents).collect::<Result<Vec<_>, _>>()?;
        // A session may have the words of a document that only some other library still knows.
        let mut all = vec![self.by_path(None)];
        for (holder, documents) in self.holders.iter().zip(&by_holder) {
            all.extend(documents.iter().map(|document| in_full(document, &holder.project.root)));
        }
        let mut outage = None;
        for (holder, mut documents) in self.holders.iter().zip(by_holder) {
            match holder.forget_stored(&self.targets, &mut report) {
                // The entities may be gone by now, and a second run could not look for their words in sessions.
                Err(Error::Unavailable(cause)) => {
                    outage = Some(Error::Unavailable(format!("{cause}\n  Run this again to finish it.")));
                }
                stored => stored?,
            }
            documents.push(self.by_path(Some(holder)));
            documents.extend(all.iter().map(with_full_secret_names));
            let is_held = |path: &str| !matches!(holder.library.raw_digest(path), Ok(None));
            let typed = forget_sessions(&holder.project.sessions(), &documents, &is_held, &mut report)?;
            history::rewrite(&holder.project.history_file(), &typed)?;
        }
        forget_sessions(&SessionStore::new(home_dir()?.join("sessions")), &all, &|_| false, &mut report)?;
        outage.map_or(Ok(()), Err)?;

        // A session does not say which path it was rewritten for, so if one was, no path is called unknown.
        if report.sessions.is_empty() && report.busy_sessions.is_empty() {
            report.unknown = self.unknown(&report);
        }
        for files in [&mut report.documents, &mut report.cached, &mut report.copies] {
            let mut listed = HashSet::new();
            files.retain(|file| listed.insert(file.clone()));
        }
        report.cached.sort();
        // A cached project that is held cannot be evicted.
        drop(self);
        cache::trim()?;
        Ok(report)
    }

    /// The paths that were given, and that match nothing in `report` and no document.
    fn unknown(&self, report: &Forgotten) -> Vec<String> {
        let mut touched = Vec::new();
        for Holder { project, documents, .. } in &self.holders {
            let others = [&report.raw_files, &report.dead_letters, &report.scans];
            let files = documents.iter().map(|it| &it.file).chain(others.into_iter().flatten());
            touched.extend(files.flat_map(|file| spellings_of(project, file)));
        }
        let is_known = |target: &&Target| {
            target.covers(&touched)
                || report.resumed.contains(&target.given)
                || self.holders.iter().flat_map(|holder| &holder.documents).any(|it| target.is_of(it))
        };
        self.targets.iter().filter(|it| !is_known(it)).map(|it| it.given.clone()).collect()
    }

    /// The targets as sessions name them, for documents that no library has any more.
    fn by_path(&self, holder: Option<&Holder>) -> ForgottenDocument {
        let full = || self.targets.iter().flat_map(|target| &target.spellings);
        let relative = holder.into_iter().flat_map(|holder| full().flat_map(|path| holder.short_names(path)));
        let names = full().map(|path| path.display().to_string()).chain(relative);
        ForgottenDocument { names: names.collect(), ..ForgottenDocument::default() }
    }
}

/// `document` under the only name that means the same in every library: its raw file's full path.
fn in_full(document: &ForgottenDocument, root: &Path) -> ForgottenDocument {
    let file = document.names.last().filter(|file| !file.is_empty());
    let names = file.map(|file| root.join(file).display().to_string());
    ForgottenDocument { names: names.into_iter().collect(), ..document.clone() }
}

/// `document` without its relative secret names, which in another project may be those of a document that stays.
fn with_full_secret_names(document: &ForgottenDocument) -> ForgottenDocument {
    let mut document = document.clone();
    document.secret_names.retain(|name| Path::new(name).is_absolute());
    document
}

/// Returns what users typed that had some of the words, and what it now reads.
fn forget_sessions(
    store: &SessionStore,
    documents: &[ForgottenDocument],
    is_held: &dyn Fn(&str) -> bool,
    report: &mut Forgotten,
) -> Result<HashMap<String, String>, Error> {
    let done = store.forget(documents, is_held)?;
    report.sessions.extend(done.changed);
    report.busy_sessions.extend(done.busy);
    Ok(done.typed)
}
