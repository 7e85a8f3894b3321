//! Finds the documents to forget in one project, and clears them from all that it stores but its sessions.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use reigner_agent::ForgottenDocument;
use reigner_core::schema::SOURCE_FILE;
use reigner_ingest::{Naming, StoredDocument, recorded_url, stored_documents};
use reigner_library::Library;
use reigner_library::store::{RawInfo, raw_key};
use reigner_sandbox::clear_map_cache;

use super::target::{Target, is_named, spellings_of};
use super::{Forgotten, notes};
use crate::ask::cache::CachedProject;
use crate::ingest::RAW_FOLDER;
use crate::{Error, Project};

/// What the named documents hold, by which they are recognised under the names that they had before.
#[derive(Default)]
pub(super) struct Content {
    hashes: HashSet<String>,
    lines: HashSet<String>,
}

/// A project that may hold some of the words.
pub(super) struct Holder {
    pub project: Project,
    /// Whether it is one that `ask` keeps, and not the user's own.
    pub is_cache: bool,
    pub library: Library,
    /// Those to forget. Until [`Self::narrow`] is called, that is all of them.
    pub documents: Vec<StoredDocument>,
    /// Those that stay.
    others: Vec<StoredDocument>,
    /// The raw files of those that stay, and have the same bytes as one that goes.
    copies: Vec<String>,
    /// The raw files of its store, by key, if that is shared.
    raw_files: Option<BTreeMap<String, RawInfo>>,
}

impl Content {
    pub fn of(targets: &[Target], holders: &[Holder]) -> Self {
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
    /// The user's own project.
    pub fn of(project: Project) -> Result<Self, Error> {
        let library = project.library()?;
        let documents = stored_documents(&library)?;
        let raw_files = library.shared().map(|store| store.raw_files("")).transpose()?;
        Ok(Self {
            raw_files: raw_files.map(|all| all.into_iter().map(|info| (info.file.clone(), info)).collect()),
            project,
            is_cache: false,
            library,
            documents,
            others: Vec::new(),
            copies: Vec::new(),
        })
    }

    pub fn of_cache(cached: &CachedProject) -> Result<Self, Error> {
        Ok(Self { is_cache: true, ..Self::of(Project::open(&cached.folder)?)? })
    }

    /// Keeps the documents that `targets` name.
    pub fn narrow(mut self, targets: &[Target]) -> Self {
        let is_wanted = |document: &StoredDocument| {
            let is_entity = |target: &Target| !self.is_cache && target.given == document.entity;
            targets.iter().any(is_entity) || is_named(targets, &self.project, &document.file)
        };
        let (documents, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.documents).into_iter().partition(is_wanted);
        Self { documents, others, ..self }
    }

    /// Adds what the named documents were before they were renamed, and perhaps edited too.
    pub fn add_renamed(&mut self, content: &Content) {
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
    pub fn files(&self) -> impl Iterator<Item = &String> {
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
            resumed.extend(notes::is_unfinished(store, given)?.then(|| given.clone()));
        }
        let unread = self.library.unread()?;
        let others = self.files().chain(unread.iter().map(|it| &it.file));
        let named = others.filter(|file| is_named(targets, &self.project, file));
        let files = self.documents.iter().map(|it| &it.file).chain(named).filter(|file| !file.is_empty());
        let files: Vec<&str> = files.map(String::as_str).collect();
        let paths = Vec::from_iter(files.iter().flat_map(|file| spellings_of(&self.project, file)));
        let known =
            targets.iter().filter(|it| it.covers(&paths) || self.documents.iter().any(|doc| it.is_of(doc)));
        notes::begin(store, &Vec::from_iter(known.map(|it| &*it.given)), &files)?;
        Ok(resumed)
    }

    fn text(&self, document: &StoredDocument) -> String {
        let path = format!("{}/{SOURCE_FILE}", document.entity);
        self.library.reader.with_withdrawn().read(&path).unwrap_or_default()
    }

    /// What a session may call the raw file at `path`: its path from the project, or the entity that it would have had.
    pub fn short_names(&self, path: &Path) -> Vec<String> {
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

    pub fn read_documents(&self) -> Result<Vec<ForgottenDocument>, Error> {
        let reader = self.library.reader.with_withdrawn();
        let read = |StoredDocument { entity, file, on_disk, .. }: &StoredDocument| {
            let mut texts = Vec::new();
            for name in reader.contents(entity)? {
                texts.extend(reigner_library::Error::or_none(reader.read(&format!("{entity}/{name}")))?);
            }
            let names = vec![entity.clone(), file.clone()];
            let mut secret_names = Vec::new();
            // The name of a file inside another is among that one's words.
            if file != on_disk {
                secret_names.extend_from_slice(&names);
                secret_names.push(self.project.root.join(file).display().to_string());
                secret_names.extend(reader.source(entity)?.map(|source| source.name));
            }
            Ok(ForgottenDocument { names, text: texts.join("\n"), secret_names })
        };
        self.documents.iter().map(read).collect()
    }

    /// Everything but the sessions.
    pub fn forget_stored(&self, targets: &[Target], report: &mut Forgotten) -> Result<(), Error> {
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
            targets.iter().try_for_each(|target| notes::finish(store, &target.given))?;
        }
        project.catch_up_with_forget(library)
    }
}
