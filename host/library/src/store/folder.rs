//! A [`Store`] in which each entity is a folder. No path that is read through here can leave the library's root.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use rayon::prelude::*;

use super::paths::split;
use super::{EntityState, Stamp, Store, StoreWriter, UnreadFile, join};
use crate::Error;

/// The writer holds an exclusive OS lock on this file, and lengthens it before and after each move of a folder.
pub(super) const LOCK: &str = ".lock";
/// A writer gives this file new content before its first change.
pub(super) const GENERATION: &str = ".generation";
/// Folders that are being built or deleted. Nothing here is needed after a kill.
pub(super) const STAGING: &str = ".staging";
/// Where an entity waits, under its own id, between leaving its place and its successor's arrival.
pub(super) const REPLACED: &str = ".trash/replaced";
/// An empty file in the folder of a withdrawn entity.
pub const WITHDRAWN: &str = ".withdrawn";
/// A folder in that of an entity.
const CACHE: &str = ".cache";
pub(super) const UNREAD: &str = ".unread.json";

#[derive(Clone)]
pub struct FolderStore {
    pub(super) root: PathBuf,
    /// How many folders deep an entity is.
    depth: usize,
}

impl FolderStore {
    /// Touches nothing on disk.
    pub fn new(root: PathBuf, depth: usize) -> Self {
        Self { root, depth }
    }

    /// Keeps a writer from starting while the result lives, which must be only a moment.
    fn exclude_writer(&self) -> Result<File, TryLockError> {
        let file = File::open(self.root.join(LOCK)).map_err(TryLockError::Error)?;
        file.try_lock_shared()?;
        Ok(file)
    }

    /// Repeats `look`, which must be brief, until the lock file is the same before and after it. The writer has then
    /// moved at most one folder meanwhile.
    fn steady<T>(&self, look: impl Fn() -> T) -> T {
        let lock = self.root.join(LOCK);
        let moves = || lock.metadata().ok().map(|lock| (lock.len(), lock.modified().ok()));
        loop {
            let before = moves();
            let seen = look();
            if moves() == before {
                return seen;
            }
        }
    }

    /// Runs `act` on `path`, or on the copy that waits while its entity is being replaced.
    fn at<T>(&self, path: &str, act: impl Fn(&Dir, &Path) -> io::Result<T>) -> io::Result<T> {
        // Opened for each call, so that a long-lived reader follows a root that was made anew.
        let dir = Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())?;
        let live = || {
            let real = dir.canonicalize(if path.is_empty() { "." } else { path })?;
            if real.iter().any(|part| part != "." && part.as_encoded_bytes().starts_with(b".")) {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it leads into a hidden folder"));
            }
            act(&dir, &real)
        };
        let folder = format!("{path}/");
        // The folders above an entity never move.
        let Some((id, _)) = split(&folder, self.depth).filter(|_| !path.is_empty()) else { return live() };
        let waiting =
            |error| if dir.exists(id) { Err(error) } else { act(&dir, &Path::new(REPLACED).join(path)) };
        // At most one move happens meanwhile, so the folder is in at least one of these places when it is looked for.
        self.steady(|| live().or_else(waiting).or_else(|_| live()))
    }

    /// Calls `list` on each folder at or below `prefix` that holds entities, and joins what it returns.
    fn walk<T: Send>(
        &self,
        prefix: &str,
        list: impl Fn(&str) -> io::Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut parents = vec![prefix.to_owned()];
        for _ in prefix.split_terminator('/').count() + 1..self.depth {
            parents = self.gather(&parents, |parent| subfolders(&self.root, parent))?;
        }
        self.gather(&parents, list)
    }

    fn gather<T: Send>(
        &self,
        folders: &[String],
        list: impl Fn(&str) -> io::Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>, Error> {
        let listed = folders
            .par_iter()
            .map(|folder| list(folder).map_err(|cause| Error::io("list", &self.root.join(folder))(cause)));
        Ok(listed.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// The ids of the entities that wait in [`REPLACED`].
    fn replaced(&self) -> Vec<String> {
        let waiting = self.root.join(REPLACED);
        (0..self.depth).fold(vec![String::new()], |parents, _| {
            parents.iter().flat_map(|parent| subfolders(&waiting, parent).unwrap_or_default()).collect()
        })
    }

    /// Puts back each entity whose successor never arrived. No other writer may be at work.
    pub(super) fn restore_replaced(&self) -> Result<(), Error> {
        for id in self.replaced().into_iter().filter(|id| !self.root.join(id).exists()) {
            let parent = id.rsplit_once('/').map_or(".", |(parent, _)| parent);
            let restore = |dir: Dir| {
                dir.create_dir_all(parent)?;
                dir.rename(Path::new(REPLACED).join(&id), &dir, &id)
            };
            Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())
                .and_then(restore)
                .map_err(Error::io("restore", &self.root.join(&id)))?;
        }
        Ok(())
    }

    fn steady_state(&self, id: &str) -> Option<EntityState> {
        let live = self.root.join(id);
        let places = [&live, &self.root.join(REPLACED).join(id), &live];
        self.steady(|| places.iter().find_map(|folder| folder_state(folder).ok()))
    }

    /// Finishes for a writer that was killed. If that fails, as in a read-only library, the waiting copies are read.
    fn recover(&self) {
        if self.root.join(REPLACED).exists()
            && let Ok(_no_writer) = self.exclude_writer()
            && let Err(error) = self.restore_replaced()
        {
            tracing::debug!(target: "library", "{error}");
        }
    }
}

impl Store for FolderStore {
    /// Other programs do not renew [`GENERATION`], so three times count too. The root's shows a folder that was added or
    /// deleted, that of [`STAGING`] shows an entity that was built there, and git rewrites its index with any file.
    fn revision(&self) -> Result<String, Error> {
        self.recover();
        let generation = fs::read_to_string(self.root.join(GENERATION)).unwrap_or_default();
        let others = [Some(self.root.clone()), Some(self.root.join(STAGING)), git_index(&self.root)];
        let others = others.map(|path| path?.metadata().ok().map(|file| (file.len(), file.modified().ok())));
        Ok(format!("{} {:x}", generation.trim(), stamp_of(others)))
    }

    fn is_being_written(&self) -> Result<bool, Error> {
        Ok(matches!(self.exclude_writer(), Err(TryLockError::WouldBlock)))
    }

    fn ids(&self, prefix: &str) -> Result<Vec<String>, Error> {
        self.recover();
        let depth = prefix.split_terminator('/').count();
        let is_folder = || self.at(prefix, |dir, path| dir.metadata(path)).is_ok_and(|found| found.is_dir());
        if depth > self.depth || (depth > 0 && !is_folder()) {
            return Ok(Vec::new());
        } else if depth == self.depth {
            return Ok(vec![prefix.to_owned()]);
        }
        let list = |parent: &str| Ok([subfolders(&self.root, parent)?, self.replaced()].concat());
        let mut ids = BTreeSet::from_iter(self.walk(prefix, |parent| self.steady(|| list(parent)))?);
        ids.retain(|id| Path::new(id).starts_with(prefix));
        Ok(Vec::from_iter(ids))
    }

    /// A writer that starts meanwhile can make this miss an entity, but it also changes the revision.
    fn states(&self) -> Result<BTreeMap<String, EntityState>, Error> {
        self.recover();
        let with_state = |id: String| {
            let state = folder_state(&self.root.join(&id)).ok().or_else(|| self.steady_state(&id))?;
            Some((id, state))
        };
        let list =
            |parent: &str| Ok(subfolders(&self.root, parent)?.into_iter().filter_map(with_state).collect());
        let live = self.walk("", list)?;
        Ok(live.into_iter().chain(self.replaced().into_iter().filter_map(with_state)).collect())
    }

    fn state(&self, id: &str) -> Result<Option<EntityState>, Error> {
        Ok(self.steady_state(id))
    }

    fn withdrawn(&self, ids: &[String]) -> Result<Vec<String>, Error> {
        Ok(ids.iter().filter(|id| self.root.join(id).join(WITHDRAWN).exists()).cloned().collect())
    }

    fn files(&self, id: &str) -> Result<Vec<String>, Error> {
        let mut files = Vec::new();
        let mut pending = vec![String::new()];
        while let Some(folder) = pending.pop() {
            let listed = self.at(&join(id, &folder), |dir, path| {
                let entries = dir.read_dir(path)?;
                entries.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?)))).collect()
            });
            let listed: Vec<_> = listed.unwrap_or_default();
            for (name, kind) in listed {
                match name.to_str().filter(|name| !name.starts_with('.')) {
                    Some(name) if kind.is_dir() => pending.push(join(&folder, name)),
                    Some(name) if kind.is_file() => files.push(join(&folder, name)),
                    _ => {}
                }
            }
        }
        files.sort();
        Ok(files)
    }

    fn is_file(&self, path: &str) -> Result<bool, Error> {
        Ok(self.at(path, |dir, path| dir.metadata(path)).is_ok_and(|found| found.is_file()))
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        // Opening a pipe would wait for its writer.
        let open = |dir: &Dir, path: &Path| {
            if dir.metadata(path)?.is_file() { dir.open(path) } else { Err(ErrorKind::IsADirectory.into()) }
        };
        let mut bytes = Vec::new();
        let absent = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::IsADirectory];
        match self.at(path, open).and_then(|file| file.into_std().read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(bytes)),
            Err(error) if absent.contains(&error.kind()) => Ok(None),
            Err(error) => Err(Error::io("read", Path::new(path))(error)),
        }
    }

    fn cache_folder(&self, id: &str) -> Option<PathBuf> {
        // No parent is made, so an entity that has just been removed does not come back.
        _ = self.at(id, |dir, entity| {
            dir.create_dir(entity.join(CACHE))?;
            dir.write(entity.join(CACHE).join(".gitignore"), "*\n")
        });
        let folder = self.root.join(id).join(CACHE);
        let has_link = folder.ancestors().take_while(|above| *above != self.root).any(Path::is_symlink);
        (folder.is_dir() && !has_link).then_some(folder)
    }

    fn unread(&self) -> Result<Vec<UnreadFile>, Error> {
        Ok(UnreadFile::parse_list(&fs::read(self.root.join(UNREAD)).unwrap_or_default()))
    }

    fn lock(&self) -> Result<Box<dyn StoreWriter>, Error> {
        Ok(Box::new(super::folder_writer::FolderWriter::new(self.clone())?))
    }
}

/// The paths below `root` of the folders in `parent`. Hidden names and links are left out.
fn subfolders(root: &Path, parent: &str) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(root.join(parent)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut found = Vec::new();
    for entry in entries {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_str().filter(|name| !name.starts_with('.'))
            && entry.file_type()?.is_dir()
        {
            found.push(join(parent, name));
        }
    }
    Ok(found)
}

/// Sums over the files, so that the order in which they are listed does not matter.
pub(super) fn folder_state(folder: &Path) -> io::Result<EntityState> {
    let mut state = EntityState::default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(b".") {
            state.is_withdrawn |= name == WITHDRAWN;
            continue;
        }
        let (stamp, strict_stamp) = if entry.file_type()?.is_dir() {
            let inner = folder_state(&entry.path()).unwrap_or_default();
            (inner.stamp, inner.strict_stamp)
        } else {
            let stamps = |file: Metadata| (stamp_of((file.len(), file.modified().ok())), file_stamp(&file));
            entry.metadata().map(stamps).unwrap_or_default()
        };
        state.stamp = state.stamp.wrapping_add(stamp_of((&name, stamp)));
        state.strict_stamp = state.strict_stamp.wrapping_add(stamp_of((&name, strict_stamp)));
    }
    Ok(state)
}

/// A number that changes when a file is written, even if its time of modification is then put back.
pub fn file_stamp(file: &Metadata) -> Stamp {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (file.ctime(), file.ctime_nsec(), file.ino())
    };
    #[cfg(not(unix))]
    let changed = file.created().ok();
    stamp_of((file.len(), file.modified().ok(), changed))
}

/// A number that changes with `parts`.
pub fn stamp_of(parts: impl Hash) -> Stamp {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(parts)
}

/// The index file of the git repository that holds `root`.
fn git_index(root: &Path) -> Option<PathBuf> {
    let root = root.canonicalize().ok()?;
    let folder = root.ancestors().find(|folder| folder.join(".git").exists())?;
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    let pointer = fs::read_to_string(folder.join(".git")).unwrap_or_default();
    Some(folder.join(pointer.strip_prefix("gitdir:").map_or(".git", str::trim)).join("index"))
}
