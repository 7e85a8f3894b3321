//! The projects that `ask` keeps in the user's cache, one for each set of paths, and the limits on them.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use reigner_core::config::{CONFIG_FILE, Sessions};
use reigner_core::env::cache_dir;
use reigner_core::files::{sha256, write_atomically};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The role and schema are the `document_qa` recipe's. With no pipeline file, extraction needs no model.
const FILES: [(&str, &str); 3] = [
    (
        CONFIG_FILE,
        "name: ask\nmodel: { provider: offline, name: offline }\ntools: { artifacts: {}, search: {} }\n",
    ),
    ("REIGNER.md", include_str!("../../../../recipes/document_qa/REIGNER.md")),
    ("schema.yaml", include_str!("../../../../recipes/document_qa/schema.yaml")),
];
/// Each process that uses a project holds a shared lock on this file. Its time is that of the last use.
const IN_USE: &str = "use.lock";
const FOOTPRINT: &str = "usage.json";

const MAX_PROJECTS: usize = 20;
const MAX_BYTES: u64 = 1 << 30;
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Deserialize, Serialize)]
struct Footprint {
    /// What the project indexes.
    paths: Vec<PathBuf>,
    bytes: u64,
}

/// A cached project, which is not evicted while this lives.
pub(crate) struct CachedProject {
    pub folder: PathBuf,
    _in_use: File,
}

impl CachedProject {
    /// The project for `paths`, which is made if need be.
    pub fn open(paths: &[PathBuf]) -> Result<Self, Error> {
        let key = paths.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&0);
        let folder = root()?.join(&sha256(&key)[..16]);
        let in_use = create(&folder).map_err(|error| Error::io(&folder, error))?;
        Ok(Self { folder, _in_use: in_use })
    }

    /// Records the project's size, which is measured only if it `has_changed` or is not known.
    pub fn note_size(&self, paths: &[PathBuf], has_changed: bool) {
        if has_changed || footprint(&self.folder).is_none() {
            let footprint = Footprint { paths: paths.to_vec(), bytes: size(&self.folder) };
            // A project whose footprint is not recorded is evicted after this run, which loses nothing.
            if let Ok(json) = serde_json::to_vec(&footprint) {
                _ = write_atomically(&self.folder.join(FOOTPRINT), &json);
            }
        }
    }
}

fn root() -> Result<PathBuf, Error> {
    Ok(cache_dir()?.join("ask"))
}

fn open_lock(folder: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).read(true).write(true).open(folder.join(IN_USE))
}

/// Returns the lock on [`IN_USE`].
fn create(folder: &Path) -> io::Result<File> {
    let lock = folder.join(IN_USE);
    let in_use = loop {
        fs::create_dir_all(folder)?;
        let file = open_lock(folder)?;
        file.lock_shared()?;
        // Another process may have evicted the project while this one waited.
        if lock.exists() {
            break file;
        }
    };
    in_use.set_modified(SystemTime::now())?;
    // It holds the words of files that only their owner may be able to read.
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    // The config comes last, since it is what makes the folder a project.
    for (name, text) in FILES.into_iter().rev() {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            write_atomically(&path, text.as_bytes())?;
        }
    }
    Ok(in_use)
}

/// Every cached project. Holding one does not count as using it.
pub(crate) fn all() -> Result<Vec<CachedProject>, Error> {
    let hold = |folder: PathBuf| {
        let in_use = open_lock(&folder).ok().filter(|file| file.lock_shared().is_ok())?;
        folder.join(CONFIG_FILE).is_file().then_some(CachedProject { folder, _in_use: in_use })
    };
    Ok(folders()?.into_iter().filter_map(hold).collect())
}

fn folders() -> Result<Vec<PathBuf>, Error> {
    Ok(children(&root()?).filter(|folder| folder.join(CONFIG_FILE).is_file()).collect())
}

/// Evicts the projects whose files are gone, and the least recently used ones beyond the limits.
pub(crate) fn trim() -> Result<(), Error> {
    let last_use = |folder: &Path| folder.join(IN_USE).metadata().and_then(|lock| lock.modified()).ok();
    let mut projects: Vec<_> = folders()?.into_iter().map(|folder| (last_use(&folder), folder)).collect();
    projects.sort_by_key(|(used, _)| Reverse(*used));
    let mut kept = 0;
    let mut bytes = 0;
    for (used, folder) in projects {
        let is_recent = used.is_some_and(|used| used.elapsed().unwrap_or_default() < MAX_IDLE);
        let is_wanted = |footprint: &Footprint| is_recent && footprint.paths.iter().all(|path| path.exists());
        match footprint(&folder).filter(is_wanted) {
            // The latest stays whatever its size.
            Some(footprint) if kept == 0 || (kept < MAX_PROJECTS && bytes + footprint.bytes <= MAX_BYTES) => {
                kept += 1;
                bytes += footprint.bytes;
            }
            _ => {
                evict(&folder).unwrap_or_else(|error| tracing::debug!("{} stays: {error}", folder.display()))
            }
        }
    }
    Ok(())
}

/// Fails if the project is in use.
fn evict(folder: &Path) -> io::Result<()> {
    let lock = open_lock(folder)?;
    lock.try_lock()?;
    // A server's sessions cannot be made again, so they stay, with the config that finds them.
    let sessions = folder.join(Sessions::default().store_path);
    if !sessions.exists() {
        return fs::remove_dir_all(folder);
    }
    _ = fs::remove_file(folder.join(FOOTPRINT));
    children(folder)
        .filter(|path| path.is_dir() && !sessions.starts_with(path))
        .try_for_each(fs::remove_dir_all)
}

fn footprint(folder: &Path) -> Option<Footprint> {
    serde_json::from_slice(&fs::read(folder.join(FOOTPRINT)).ok()?).ok()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => children(path).map(|child| size(&child)).sum(),
        found => found.map_or(0, |file| file.len()),
    }
}
