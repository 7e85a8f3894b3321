//! The entity folders, as readers see them. No path read through here can leave the library's root.

mod entity;
mod escapes;
mod paths;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use reigner_core::schema::{Identifiers, MAP_FILE, SOURCE_FILE, Schema};
use reigner_core::suggest::nearest;

use self::escapes::spell_out;
pub use self::paths::{clean, join, listing, suffix};
use crate::Error;

/// The writer holds an exclusive OS lock on this file, and lengthens it between any two moves of a folder.
pub const LOCK: &str = ".lock";
/// A writer gives this new content before its first change. The index records the content that it matches.
pub const GENERATION: &str = ".generation";
/// Folders that are being built or deleted. Nothing here is ever needed again.
pub const STAGING: &str = ".staging";
/// Where an entity waits, under its own id, between leaving its place and its successor's arrival.
pub const REPLACED: &str = ".trash/replaced";

#[derive(Clone)]
pub struct Store {
    pub root: PathBuf,
    pub schema: Arc<Schema>,
}

impl Store {
    pub fn new(root: PathBuf, schema: Arc<Schema>) -> Self {
        Self { root, schema }
    }

    /// Opens the root for one operation, so that a long-lived reader follows a root that was made anew.
    pub fn open(&self) -> Result<Shelf<'_>, Error> {
        let dir = match Dir::open_ambient_dir(&self.root, cap_std::ambient_authority()) {
            Ok(dir) => Some(dir),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io("open the library", &self.root)(error)),
        };
        let shelf = Shelf { store: self, dir };
        if self.root.join(REPLACED).exists()
            && let Ok(_no_writer) = self.exclude_writer()
            && let Err(error) = shelf.restore_replaced()
        {
            // Reading falls back on the waiting copy, so a read-only library still works.
            tracing::debug!(target: "library", "{error}");
        }
        Ok(shelf)
    }

    pub fn generation(&self) -> String {
        fs::read_to_string(self.root.join(GENERATION)).unwrap_or_default()
    }

    pub fn is_being_written(&self) -> bool {
        matches!(self.exclude_writer(), Err(TryLockError::WouldBlock))
    }

    /// Keeps a writer from starting while the result lives, which must be only a moment.
    fn exclude_writer(&self) -> Result<File, TryLockError> {
        let file = File::open(self.root.join(LOCK)).map_err(TryLockError::Error)?;
        file.try_lock_shared()?;
        Ok(file)
    }

    pub fn identifiers(&self, id: &str) -> Identifiers {
        self.schema.entity_path.identifiers(id).unwrap_or_default()
    }

    /// An entity's id as hits show it, after the Python original: its values in the order of their keys' names.
    pub fn hit_id(&self, id: &str) -> String {
        self.identifiers(id).into_values().collect::<Vec<_>>().join("/")
    }

    /// Parts `path` into an entity's id and the name of a file in it.
    pub fn split<'a>(&self, path: &'a str) -> Option<(&'a str, &'a str)> {
        let (at, _) = path.match_indices('/').nth(self.depth() - 1)?;
        Some((&path[..at], &path[at + 1..]))
    }

    pub fn depth(&self) -> usize {
        self.schema.entity_path.keys().len()
    }

    /// Whether an entity's file `name` describes the entity, and is no part of its content.
    pub fn is_bookkeeping(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(MAP_FILE) || name.eq_ignore_ascii_case(&self.schema.extraction_meta)
    }

    /// A section is text whatever its name ends in: `sections/1.2` has no suffix to speak of.
    pub fn is_text(&self, path: &str) -> bool {
        let Some(suffix) = suffix(path) else { return true };
        let declared = |name: &str| {
            name == SOURCE_FILE
                || self.is_bookkeeping(name)
                || self.schema.section(name).is_some()
                || self.schema.json_artifacts.iter().any(|artifact| artifact.name == name)
        };
        self.schema.text_extensions.iter().any(|known| known.eq_ignore_ascii_case(suffix))
            || self.split(path).is_some_and(|(_, name)| declared(name))
    }

    /// Whether an entity's file `name` holds fields and not prose.
    pub fn is_json(name: &str) -> bool {
        suffix(name).is_some_and(|suffix| suffix.eq_ignore_ascii_case(".json"))
    }
}

/// An open library root. Its methods take paths that have been through [`clean`].
pub struct Shelf<'a> {
    pub store: &'a Store,
    /// `None` until the first ingest.
    dir: Option<Dir>,
}

impl Shelf<'_> {
    pub fn exists(&self) -> bool {
        self.dir.is_some()
    }

    /// Repeats `look`, which must be brief, until the writer has moved at most one folder during it.
    fn steady<T>(&self, look: impl Fn() -> T) -> T {
        let moves = || {
            let lock = self.dir.as_ref()?.metadata(LOCK).ok()?;
            Some((lock.len(), lock.modified().ok()))
        };
        loop {
            let (before, seen) = (moves(), look());
            if moves() == before {
                return seen;
            }
        }
    }

    /// Runs `act` on `path`, or on the copy that waits while its entity is being replaced.
    fn at<T>(&self, path: &str, act: impl Fn(&Dir, &Path) -> io::Result<T>) -> io::Result<T> {
        let dir = self.dir.as_ref().ok_or(ErrorKind::NotFound)?;
        let live = || {
            let real = dir.canonicalize(if path.is_empty() { "." } else { path })?;
            if real.iter().any(|part| part != "." && part.as_encoded_bytes().starts_with(b".")) {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it leads into a hidden folder"));
            }
            act(dir, &real)
        };
        let folder = format!("{path}/");
        // The folders above an entity never move.
        let Some((id, _)) = self.store.split(&folder).filter(|_| !path.is_empty()) else { return live() };
        let waiting = |error| match dir.exists(id) {
            true => Err(error),
            false => act(dir, &Path::new(REPLACED).join(path)),
        };
        // One move, in either direction, cannot dodge all three looks.
        self.steady(|| live().or_else(waiting).or_else(|_| live()))
    }

    fn text(&self, path: &str) -> io::Result<String> {
        let open = |dir: &Dir, path: &Path| match dir.metadata(path)?.is_file() {
            true => dir.open(path),
            false => Err(ErrorKind::IsADirectory.into()),
        };
        io::read_to_string(self.at(path, open)?)
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.at(path, |dir, path| dir.metadata(path)).is_ok_and(|found| found.is_file())
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.at(path, |dir, path| dir.metadata(path)).is_ok_and(|found| found.is_dir())
    }

    pub fn read(&self, path: &str) -> Result<String, Error> {
        let readable =
            |text: String| if Store::is_json(path) && text.contains("\\u") { spell_out(&text) } else { text };
        self.text(path).map(readable).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => self.missing(path),
            ErrorKind::InvalidData => Error::Input(format!("`{path}` is not UTF-8 text.")),
            _ => Error::Input(format!("`{path}` cannot be read: {error}.")),
        })
    }

    /// Says that `path` is no file, and what the nearest folder on the way to it does hold.
    pub fn missing(&self, path: &str) -> Error {
        let mut folder = path;
        while !folder.is_empty() && !self.is_folder(folder) {
            folder = folder.rsplit_once('/').map_or("", |(parent, _)| parent);
        }
        let what = if folder == path { "is a folder" } else { "does not exist" };
        let found = match self.store.split(&format!("{folder}/")) {
            Some((id, _)) => self.contents(id).iter().map(|name| join(id, name)).collect(),
            None => self.entities_in(folder).unwrap_or_default(),
        };
        if found.is_empty() && folder.is_empty() {
            return Error::Input(format!(
                "`{path}` {what}: the library is empty. Run `reigner ingest` to fill it."
            ));
        }
        let guess = nearest(path, found.iter().map(String::as_str)).filter(|_| found.len() > 30);
        let guess = guess.map(|name| format!(" The nearest is `{name}`.")).unwrap_or_default();
        Error::Input(format!("`{path}` {what}.{guess} These exist: {}.", listing(&found)))
    }

    /// The names in `folder` that are not hidden, each with whether it is a folder. Links are left out.
    fn children(&self, folder: &str) -> io::Result<Vec<(String, bool)>> {
        let listed = self.at(folder, |dir, path| {
            let mut found = Vec::new();
            for entry in dir.read_dir(path)? {
                let entry = entry?;
                let (Ok(name), kind) = (entry.file_name().into_string(), entry.file_type()?) else {
                    continue;
                };
                if !name.starts_with('.') && (kind.is_dir() || kind.is_file()) {
                    found.push((name, kind.is_dir()));
                }
            }
            Ok(found)
        });
        match listed {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(Vec::new())
            }
            listed => listed,
        }
    }

    pub fn entities(&self) -> Result<Vec<String>, Error> {
        self.entities_in("")
    }

    /// The ids of the entities at or below `folder`, sorted.
    pub fn entities_in(&self, folder: &str) -> Result<Vec<String>, Error> {
        let below = |id: &String| folder.is_empty() || Path::new(id).starts_with(folder);
        // Another reader may put these back at any moment, so they are listed first.
        let mut ids: BTreeSet<String> = self.replaced().into_iter().filter(below).collect();
        let mut level = if self.is_folder(folder) { vec![folder.to_owned()] } else { Vec::new() };
        for depth in folder.split_terminator('/').count()..self.store.depth() {
            let mut next = Vec::new();
            for parent in &level {
                let children = if depth + 1 == self.store.depth() {
                    let (children, waiting) = self.steady(|| (self.children(parent), self.replaced()));
                    ids.extend(waiting.into_iter().filter(below));
                    children
                } else {
                    self.children(parent)
                };
                let children = children.map_err(Error::io("list", &self.store.root.join(parent)))?;
                next.extend(
                    children.iter().filter(|(_, is_folder)| *is_folder).map(|(name, _)| join(parent, name)),
                );
            }
            level = next;
        }
        ids.extend(level);
        Ok(ids.into_iter().collect())
    }

    /// The ids of the entities that wait in [`REPLACED`].
    fn replaced(&self) -> Vec<String> {
        let Some(dir) = &self.dir else { return Vec::new() };
        (0..self.store.depth()).fold(vec![String::new()], |level, _| {
            let children = |parent: &String| {
                let entries = dir.read_dir(Path::new(REPLACED).join(parent)).into_iter().flatten().flatten();
                entries
                    .filter_map(|entry| Some(join(parent, entry.file_name().to_str()?)))
                    .collect::<Vec<_>>()
            };
            level.iter().flat_map(children).collect()
        })
    }

    /// Puts back each entity whose successor never arrived. No other writer may be at work.
    pub fn restore_replaced(&self) -> Result<(), Error> {
        let Some(dir) = &self.dir else { return Ok(()) };
        for id in self.replaced().into_iter().filter(|id| !dir.exists(id)) {
            let parent = id.rsplit_once('/').map_or(".", |(parent, _)| parent);
            dir.create_dir_all(parent)
                .and_then(|()| dir.rename(Path::new(REPLACED).join(&id), dir, &id))
                .map_err(Error::io("restore", &self.store.root.join(&id)))?;
        }
        Ok(())
    }

    /// Every file below `folder`, relative to it, sorted.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let (mut files, mut pending) = (Vec::new(), vec![String::new()]);
        while let Some(below) = pending.pop() {
            for (name, is_folder) in self.children(&join(folder, &below)).unwrap_or_default() {
                if is_folder { &mut pending } else { &mut files }.push(join(&below, &name));
            }
        }
        files.sort();
        files
    }
}
