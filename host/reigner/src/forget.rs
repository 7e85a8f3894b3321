//! Removes documents' words from everything that reigner keeps: libraries, caches, dead letters and sessions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use reigner_agent::{ForgottenDocument, SavedSession, SessionStore};
use reigner_core::env::home_dir;
use reigner_core::event::Event;
use reigner_core::files::{read_text, sha256, write_privately};
use reigner_core::protected::real_path;
use reigner_core::schema::SOURCE_FILE;
use reigner_ingest::{Naming, StoredDocument, recorded_url, stored_documents};
use reigner_library::Library;
use reigner_library::store::{RawInfo, raw_key};
use reigner_sandbox::clear_map_cache;
use serde::Serialize;
use serde_json::Value;

use crate::ask_cache::{self, CachedProject};
use crate::ingest::RAW_FOLDER;
use crate::{Error, Project, forget_log};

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

/// One of the paths that the user gave.
struct Target {
    given: String,
    /// Its URL as the library records it, or its full path with and without links resolved.
    spellings: Vec<PathBuf>,
    /// Of its bytes, if it is a file.
    sha256: Option<String>,
}

/// What the named documents hold, by which they are recognised under the names that they had before.
#[derive(Default)]
struct Content {
    hashes: HashSet<String>,
    lines: HashSet<String>,
}

/// A project that may hold some of the words.
struct Holder {
    project: Project,
    is_cache: bool,
    library: Library,
    /// Those to forget.
    documents: Vec<StoredDocument>,
    others: Vec<StoredDocument>,
    copies: Vec<String>,
    /// The raw files of its store, by key, if that is shared.
    raw_files: Option<BTreeMap<String, RawInfo>>,
}

impl Forget {
    /// Each of `paths` is a file, a folder or a URL. It need not exist any more. With no `project`, only what
    /// [`crate::ask`] keeps is looked at.
    pub fn plan(project: Option<Project>, paths: &[String]) -> Result<Self, Error> {
        let mut stored = Vec::new();
        let held = ask_cache::all()?;
        let cached = held.iter().map(|cached| Ok((Project::open(&cached.folder)?, true)));
        let on_files = project.as_ref().filter(|it| it.config.storage.is_some()).map(Project::on_files);
        let own = project.into_iter().chain(on_files).map(|project| Ok::<_, Error>((project, false)));
        for opened in own.chain(cached) {
            let (project, is_cache) = opened?;
            let library = project.library()?;
            let documents = stored_documents(&library)?;
            let raw_files = library.shared().map(|store| store.raw_files("")).transpose()?;
            stored.push(Holder {
                raw_files: raw_files
                    .map(|all| all.into_iter().map(|info| (info.file.clone(), info)).collect()),
                project,
                is_cache,
                library,
                documents,
                others: Vec::new(),
                copies: Vec::new(),
            });
        }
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
        for holder in self.holders.iter().filter(|holder| holder.raw_files.is_some()) {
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
            documents.extend_from_slice(&all);
            let is_held = |path: &str| !matches!(holder.library.raw_digest(path), Ok(None));
            let typed = forget_sessions(&holder.project.sessions(), &documents, &is_held, &mut report)?;
            rewrite_history(&holder.project.history_file(), &typed)?;
        }
        forget_sessions(&SessionStore::new(home_dir()?.join("sessions")), &all, &|_| false, &mut report)?;
        outage.map_or(Ok(()), Err)?;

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
        // A session does not say which path it was rewritten for.
        if report.sessions.is_empty() && report.busy_sessions.is_empty() {
            report.unknown =
                self.targets.iter().filter(|it| !is_known(it)).map(|it| it.given.clone()).collect();
        }
        for files in [&mut report.documents, &mut report.cached, &mut report.copies] {
            let mut listed = HashSet::new();
            files.retain(|file| listed.insert(file.clone()));
        }
        report.cached.sort();
        // A cached project that is held cannot be evicted.
        drop(self);
        ask_cache::trim()?;
        Ok(report)
    }

    /// The targets as sessions name them, for documents that no library has any more.
    fn by_path(&self, holder: Option<&Holder>) -> ForgottenDocument {
        let full = || self.targets.iter().flat_map(|target| &target.spellings);
        let relative = holder.into_iter().flat_map(|holder| full().flat_map(|path| holder.short_names(path)));
        let names = full().map(|path| path.display().to_string()).chain(relative);
        ForgottenDocument { names: names.collect(), text: String::new() }
    }
}

impl Target {
    /// A path from the current folder. If nothing is known there, it may start at the project or at its source folder.
    /// `own` is the user's project, and the spellings of all its raw files.
    fn find(given: &str, own: Option<(&Project, &[PathBuf])>) -> Result<Self, Error> {
        if given.trim().is_empty() {
            return Err(Error::Usage("an empty path names no document".to_owned()));
        }
        if let Some(url) = recorded_url(given) {
            return Ok(Self { given: given.to_owned(), spellings: vec![url.into()], sha256: None });
        }
        let at = |path: PathBuf| {
            let bytes = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
            Self { given: given.to_owned(), spellings: spellings(&path), sha256: bytes.map(|it| sha256(&it)) }
        };
        let here = at(std::path::absolute(given).map_err(|error| Error::io(Path::new(given), error))?);
        let Some((project, stored)) = own.filter(|_| !Path::new(given).exists()) else {
            return Ok(here);
        };
        let is_stored = |target: &Self| target.covers(stored);
        if is_stored(&here) {
            return Ok(here);
        }
        let others = [project.path(given), project.path(RAW_FOLDER).join(given)].map(at);
        let mut anywhere = here;
        for target in others {
            if is_stored(&target) || target.spellings[0].exists() {
                return Ok(target);
            }
            anywhere.spellings.extend(target.spellings);
        }
        // The file has left the library, but sessions may still name it by any of these paths.
        Ok(anywhere)
    }

    /// Whether this is the document's entity, or a file with its bytes.
    fn is_of(&self, document: &StoredDocument) -> bool {
        document.entity == self.given || self.sha256.as_ref().is_some_and(|it| document.hashes.contains(it))
    }

    /// Whether a file with these spellings is this path or lies below it.
    fn covers(&self, spellings: &[PathBuf]) -> bool {
        spellings.iter().any(|path| self.spellings.iter().any(|own| path.starts_with(own)))
    }
}

impl Content {
    fn of(targets: &[Target], holders: &[Holder]) -> Self {
        let mut content = Self::default();
        content.hashes.extend(targets.iter().filter_map(|target| target.sha256.clone()));
        for holder in holders {
            for document in &holder.documents {
                content.hashes.extend(document.hashes.iter().cloned());
                content.lines.extend(holder.text(document).lines().map(str::to_owned));
            }
        }
        content
    }

    fn has_most_of(&self, text: &str) -> bool {
        let shared: usize = text.lines().filter(|line| self.lines.contains(*line)).map(str::len).sum();
        shared * 2 > text.len()
    }
}

impl Holder {
    /// Keeps the documents that `targets` name.
    fn narrow(mut self, targets: &[Target]) -> Self {
        let is_wanted = |document: &StoredDocument| {
            let is_entity = |target: &Target| !self.is_cache && target.given == document.entity;
            targets.iter().any(is_entity) || is_named(targets, &self.project, &document.file)
        };
        let (documents, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.documents).into_iter().partition(is_wanted);
        Self { documents, others, ..self }
    }

    /// Adds what the named documents were before they were renamed, and perhaps edited too.
    fn add_renamed(&mut self, content: &Content) {
        for document in std::mem::take(&mut self.others) {
            let is_same = document.hashes.iter().any(|hash| content.hashes.contains(hash));
            let is_gone = self.is_gone(&document);
            // A library may be in use without its raw files, so likeness alone must not cost it a document.
            let is_abandoned = is_gone && (document.is_withdrawn || self.is_cache);
            if (is_same && (is_gone || document.is_withdrawn))
                || (is_abandoned && content.has_most_of(&self.text(&document)))
            {
                self.documents.push(document);
            } else {
                self.copies.extend(is_same.then(|| document.file.clone()));
                self.others.push(document);
            }
        }
    }

    fn is_gone(&self, document: &StoredDocument) -> bool {
        let exists = match &self.raw_files {
            Some(stored) => stored.get(&raw_key(&document.on_disk)).is_some_and(|info| !info.is_removed()),
            None => self.project.root.join(&document.on_disk).exists(),
        };
        recorded_url(&document.file).is_none() && !exists
    }

    /// The raw files that it has, or has entities of.
    fn files(&self) -> impl Iterator<Item = &String> {
        self.documents.iter().map(|it| &it.file).chain(self.raw_files.iter().flat_map(BTreeMap::keys))
    }

    /// A shared store's copy has all of a document's words, and any server's next update would read them again.
    fn erase_raw_files(&self, is_named: impl Fn(&str) -> bool) -> Result<Vec<String>, Error> {
        let Some((store, raw_files)) = self.library.shared().zip(self.raw_files.as_ref()) else {
            return Ok(Vec::new());
        };
        let outermost: HashSet<String> = self.documents.iter().map(|it| raw_key(&it.on_disk)).collect();
        let mut erased = Vec::new();
        for info in raw_files.values().filter(|info| outermost.contains(&info.file) || is_named(&info.file)) {
            store.erase_raw(&info.file)?;
            erased.extend((!info.is_removed()).then(|| info.file.clone()));
        }
        Ok(erased)
    }

    /// Notes in a shared store what is about to go. Returns the targets that a stopped run had begun on.
    fn begin_shared(&self, targets: &[Target]) -> Result<Vec<String>, Error> {
        let Some(store) = self.library.shared() else { return Ok(Vec::new()) };
        let mut resumed = Vec::new();
        for Target { given, .. } in targets {
            resumed.extend(forget_log::is_unfinished(store, given)?.then(|| given.clone()));
        }
        let unread = self.library.unread()?;
        let others = self.files().chain(unread.iter().map(|it| &it.file));
        let named = others.filter(|file| is_named(targets, &self.project, file));
        let files = self.documents.iter().map(|it| &it.file).chain(named).filter(|file| !file.is_empty());
        let files: Vec<&str> = files.map(String::as_str).collect();
        let paths = Vec::from_iter(files.iter().flat_map(|file| spellings_of(&self.project, file)));
        let known =
            targets.iter().filter(|it| it.covers(&paths) || self.documents.iter().any(|doc| it.is_of(doc)));
        forget_log::begin(store, &Vec::from_iter(known.map(|it| &*it.given)), &files)?;
        Ok(resumed)
    }

    fn text(&self, document: &StoredDocument) -> String {
        let path = format!("{}/{SOURCE_FILE}", document.entity);
        self.library.reader.with_withdrawn().read(&path).unwrap_or_default()
    }

    /// What a session may call the raw file at `path`: its path from the project, or the entity that it would have had.
    fn short_names(&self, path: &Path) -> Vec<String> {
        let Self { project, library, .. } = self;
        let below = |folder: &Path| Some(path.strip_prefix(folder).ok()?.to_str()?.replace('\\', "/"));
        let entity = || {
            let entity_path = &library.reader.schema.entity_path;
            let naming =
                Naming::new(entity_path, project.written_pipeline(None).ok()?.1.identifiers.as_ref()).ok()?;
            let name = below(&project.path(RAW_FOLDER)).filter(|_| path.extension().is_some())?;
            entity_path.folder(&naming.identify(&name).ok()?).ok()
        };
        // An entity that stays may be called the same.
        let is_free =
            |name: &String| library.reader.entities_in(name).is_ok_and(|entities| entities.is_empty());
        below(&project.root).into_iter().chain(entity()).filter(is_free).collect()
    }

    fn read_documents(&self) -> Result<Vec<ForgottenDocument>, Error> {
        let reader = self.library.reader.with_withdrawn();
        let read = |StoredDocument { entity, file, .. }: &StoredDocument| {
            let mut texts = Vec::new();
            for name in reader.contents(entity)? {
                texts.extend(reigner_library::Error::or_none(reader.read(&format!("{entity}/{name}")))?);
            }
            Ok(ForgottenDocument { names: vec![entity.clone(), file.clone()], text: texts.join("\n") })
        };
        self.documents.iter().map(read).collect()
    }

    /// Everything but the sessions.
    fn forget_stored(&self, targets: &[Target], report: &mut Forgotten) -> Result<(), Error> {
        let Self { project, library, documents, .. } = self;
        let is_named = |file: &str| is_named(targets, project, file);
        let hashes =
            documents.iter().flat_map(|it| &it.hashes).chain(targets.iter().flat_map(|it| &it.sha256));
        let hashes = hashes.map(String::as_str).collect();
        report.scans.extend(reigner_ingest::forget_scans(&project.root, &hashes, is_named)?);
        // `ask` may have read the project's artifacts, which are gone by now.
        let stale = self.others.iter().filter(|document| self.is_cache && self.is_gone(document));
        let entities: HashSet<&str> = documents.iter().chain(stale).map(|it| &*it.entity).collect();
        // The cache drops a document from its index when it goes. A project's index may have an old one still.
        let is_untouched = if self.is_cache {
            entities.is_empty() && !library.unread()?.iter().any(|unread| is_named(&unread.file))
        } else {
            self.raw_files.is_none() && !project.artifacts_path().exists()
        };
        if is_untouched {
            return Ok(());
        }
        let (_, pipeline) = project.written_pipeline(None)?;
        let dead_letters = project.path(&pipeline.dead_letter_path);
        let writer = library.writer()?;
        report.resumed.extend(self.begin_shared(targets)?);
        report.raw_files.extend(self.erase_raw_files(is_named)?);
        report.dead_letters.extend(reigner_ingest::forget(
            library,
            &writer,
            &entities,
            &dead_letters,
            is_named,
        )?);
        let files = documents.iter().map(|it| if it.file.is_empty() { &it.entity } else { &it.file }.clone());
        if self.is_cache { &mut report.cached } else { &mut report.documents }.extend(files);
        report.copies.extend(self.copies.iter().filter(|_| !self.is_cache).cloned());

        // Its results were paid for, so a mistyped path must not cost them.
        let was_here = |target: &Target| target.spellings[0].exists();
        if !documents.is_empty() || !report.dead_letters.is_empty() || targets.iter().any(was_here) {
            let cleared = clear_map_cache(&project.root, &pipeline.extractor.config);
            report.map_cache +=
                cleared.map_err(|cause| Error::Failed(format!("the map cache stays: {cause}")))?;
        }
        if let Some(store) = library.shared() {
            targets.iter().try_for_each(|target| forget_log::finish(store, &target.given))?;
        }
        project.catch_up_with_forget(library)
    }
}

impl Project {
    /// The file that keeps what was typed in `chat`, as one JSON string to a line.
    pub fn history_file(&self) -> PathBuf {
        self.root.join(".reigner").join("history.jsonl")
    }

    /// Deletes a session, and takes its questions out of the chat's history.
    pub fn delete_session(&self, id: &str) -> Result<(), Error> {
        let store = self.session_store();
        // A damaged session can be deleted too.
        let saved = store.read(id).ok();
        store.delete(id)?;
        saved.iter().try_for_each(|saved| self.forget_typed(saved))
    }

    /// Takes a session's questions out of the chat's history.
    pub fn forget_typed(&self, session: &SavedSession) -> Result<(), Error> {
        let typed = session.events().iter().filter_map(Event::typed);
        rewrite_history(&self.history_file(), &typed.map(|text| (text, String::new())).collect())
    }
}

/// `document` under the only name that means the same in every library: its raw file's full path.
fn in_full(document: &ForgottenDocument, root: &Path) -> ForgottenDocument {
    let file = document.names.last().filter(|file| !file.is_empty());
    let names = file.map(|file| root.join(file).display().to_string());
    ForgottenDocument { names: names.into_iter().collect(), text: document.text.clone() }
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

/// Replaces each entry that is a key of `typed`, or drops it if the value is empty.
fn rewrite_history(file: &Path, typed: &HashMap<String, String>) -> Result<(), Error> {
    let Some(old) = read_text(file).ok().filter(|_| !typed.is_empty()) else { return Ok(()) };
    let rewrite = |line: &str| {
        let masked = serde_json::from_str::<String>(line).ok().and_then(|line| typed.get(line.trim()));
        match masked {
            Some(masked) if masked.is_empty() => String::new(),
            Some(masked) => format!("{}\n", Value::from(masked.as_str())),
            None => format!("{line}\n"),
        }
    };
    write_privately(file, old.lines().map(rewrite).collect::<String>().as_bytes())
        .map_err(|cause| Error::io(file, cause))
}

/// A full path without `..`, and the same with links resolved.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    vec![plain, real_path(path)]
}

/// The spellings of a raw file, as the library of `project` records it. There are none if it is not known.
fn spellings_of(project: &Project, file: &str) -> Vec<PathBuf> {
    match file {
        "" => Vec::new(),
        url if recorded_url(url).is_some() => vec![url.into()],
        path => spellings(&project.root.join(path)),
    }
}

/// Whether a raw file is one of `targets` or lies below one. Its path is resolved once for them all.
fn is_named(targets: &[Target], project: &Project, file: &str) -> bool {
    let paths = spellings_of(project, file);
    targets.iter().any(|target| target.covers(&paths))
}
