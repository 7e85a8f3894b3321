//! Changes a [`FolderStore`] by moving whole folders, so that a kill or a power cut leaves each entity old or new.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use reigner_core::files::{self, write_atomically};
use uuid::Uuid;

use super::folder::{FolderStore, GENERATION, LOCK, REPLACED, STAGING, UNREAD, WITHDRAWN, folder_state};
use super::{StoreWriter, StoredFile, UnreadFile};
use crate::Error;
use crate::failpoint::step;

pub(super) struct FolderWriter {
    store: FolderStore,
    /// Whether this writer has renewed the revision. Held while folders are moved.
    has_begun: Mutex<bool>,
    staged: Mutex<Vec<Staged>>,
    lock: File,
}

/// An entity that is written, and waits for a commit.
struct Staged {
    id: String,
    folder: PathBuf,
    files: Vec<PathBuf>,
}

impl FolderWriter {
    pub fn new(store: FolderStore) -> Result<Self, Error> {
        let root = &store.root;
        fs::create_dir_all(root).map_err(Error::io("create the library", root))?;
        [LOCK, REPLACED].into_iter().try_for_each(|own| refuse_links(root, own))?;
        let lock = lock(root)?;
        // A map counts bytes, so git must not change line endings.
        create_once(&root.join(".gitattributes"), "* -text\n");
        store.restore_replaced()?;
        let writer = Self { store, has_begun: Mutex::new(false), staged: Mutex::default(), lock };
        writer.tidy();
        writer.discard(&writer.store.root.join(REPLACED))?;
        writer.tidy();
        Ok(writer)
    }

    /// Renews the revision before the first change, so that no kill can leave an index looking current.
    fn begin(&self) -> Result<MutexGuard<'_, bool>, Error> {
        let mut has_begun = self.has_begun.lock().unwrap_or_else(PoisonError::into_inner);
        if !*has_begun {
            let path = self.store.root.join(GENERATION);
            step()
                .and_then(|()| write_atomically(&path, format!("{}\n", Uuid::new_v4()).as_bytes()))
                .map_err(Error::io("write", &path))?;
            *has_begun = true;
        }
        Ok(has_begun)
    }

    /// No portable call exchanges two folders, so the old one waits where readers and recovery look for it.
    fn swap(&self, staged: &Staged) -> Result<(), Error> {
        let _moving = self.begin()?;
        let root = &self.store.root;
        let live = root.join(&staged.id);
        if !live.exists() {
            return rename(&staged.folder, &live).map_err(Error::io("write", &live));
        }
        make_stamp_differ(staged, &live).map_err(Error::io("replace", &live))?;
        self.shift(&live, &root.join(REPLACED).join(&staged.id)).map_err(Error::io("replace", &live))?;
        if let Err(error) = self.shift(&staged.folder, &live) {
            self.store.restore_replaced()?;
            return Err(Error::io("replace", &live)(error));
        }
        self.discard(&root.join(REPLACED))
    }

    /// Moves a folder that readers may be looking for. Lengthening the lock file tells them to look again, and
    /// works even on a full disk.
    fn shift(&self, from: &Path, to: &Path) -> io::Result<()> {
        let signal = || self.lock.set_len(self.lock.metadata()?.len() + 1);
        signal()?;
        rename(from, to)?;
        signal()
    }

    /// Takes `folder` out of sight in one step, with any folders above it that are then empty, and deletes it.
    fn discard(&self, folder: &Path) -> Result<(), Error> {
        if !folder.exists() {
            return Ok(());
        }
        let doomed = self.scratch();
        self.shift(folder, &doomed).map_err(Error::io("remove", folder))?;
        for parent in folder.ancestors().skip(1).take_while(|parent| *parent != self.store.root) {
            // This fails on a folder that is not empty.
            let _ = fs::remove_dir(parent);
        }
        if let Err(error) = step().and_then(|()| fs::remove_dir_all(&doomed)) {
            tracing::warn!("cannot delete {} ({error}). The next ingest tries again.", doomed.display());
        }
        Ok(())
    }

    fn staged(&self) -> MutexGuard<'_, Vec<Staged>> {
        self.staged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A path in the staging folder that nothing has yet.
    fn scratch(&self) -> PathBuf {
        self.store.root.join(STAGING).join(Uuid::new_v4().simple().to_string())
    }

    /// Deletes what writers leave behind. Whatever resists is harmless, and the next writer tries again.
    fn tidy(&self) {
        let root = &self.store.root;
        let _ = fs::remove_dir_all(root.join(STAGING));
        let _ = Path::new(REPLACED).parent().map(|trash| fs::remove_dir(root.join(trash)));
    }
}

impl StoreWriter for FolderWriter {
    fn put(&self, id: &str, files: &[StoredFile]) -> Result<(), Error> {
        let mut names = files.iter().map(|file| file.name.as_str()).chain([id]);
        if let Some(name) = names.find(|name| cfg!(windows) && name.split('/').any(is_special_on_windows)) {
            return Err(Error::Name(format!("Windows cannot have a file named `{name}`; rename it")));
        }
        refuse_links(&self.store.root, id)?;
        let mut staged = Staged { id: id.to_owned(), folder: self.scratch(), files: Vec::new() };
        // Under the lock, so that a commit does not remove the staging folder meanwhile.
        let guard = self.staged();
        fs::create_dir_all(&staged.folder).map_err(Error::io("create", &staged.folder))?;
        drop(guard);
        for file in files {
            let path = staged.folder.join(&file.name);
            let written =
                step().and_then(|()| create_parent(&path)).and_then(|()| fs::write(&path, &file.content));
            if let Err(error) = written {
                let _ = fs::remove_dir_all(&staged.folder);
                return Err(Error::io("write", &self.store.root.join(id).join(&file.name))(error));
            }
            staged.files.push(path);
        }
        self.staged().push(staged);
        Ok(())
    }

    fn commit(&self) -> Result<Vec<String>, Error> {
        let root = &self.store.root;
        let batch = std::mem::take(&mut *self.staged());
        let written = batch.iter().flat_map(|staged| staged.files.iter().cloned());
        sync(root, written.collect()).map_err(Error::io("write to", root))?;
        batch.iter().try_for_each(|staged| self.swap(staged))?;
        sync(root, batch.iter().map(|staged| root.join(&staged.id)).collect())
            .map_err(Error::io("write to", root))?;
        let _guard = self.staged();
        // This fails while an entity is being prepared there.
        let _ = fs::remove_dir(root.join(STAGING));
        Ok(batch.into_iter().map(|staged| staged.id).collect())
    }

    fn set_withdrawn(&self, id: &str, is_withdrawn: bool) -> Result<(), Error> {
        refuse_links(&self.store.root, &format!("{id}/{WITHDRAWN}"))?;
        let marker = self.store.root.join(id).join(WITHDRAWN);
        let _moving = self.begin()?;
        step()
            .and_then(|()| if is_withdrawn { fs::write(&marker, "") } else { fs::remove_file(&marker) })
            .map_err(Error::io("write", &marker))
    }

    fn remove(&self, id: &str) -> Result<(), Error> {
        refuse_links(&self.store.root, id)?;
        let _moving = self.begin()?;
        self.discard(&self.store.root.join(id))
    }

    fn set_unread(&self, unread: &[UnreadFile]) -> Result<(), Error> {
        let path = self.store.root.join(UNREAD);
        let _begun = self.begin()?;
        if unread.is_empty() {
            return fs::remove_file(&path).map_err(Error::io("remove", &path));
        }
        // A project's own .gitignore leaves out the hidden files here, but a clone needs this one.
        create_once(&self.store.root.join(".gitignore"), &format!("!.gitignore\n!{UNREAD}\n"));
        step()
            .and_then(|()| write_atomically(&path, UnreadFile::render_list(unread).as_bytes()))
            .map_err(Error::io("write", &path))
    }
}

impl Drop for FolderWriter {
    fn drop(&mut self) {
        self.tidy();
        let _ = self.lock.set_len(0);
    }
}

/// Puts `paths`, and the folders between them and `root`, on the disk.
fn sync(root: &Path, paths: Vec<PathBuf>) -> io::Result<()> {
    // Past a few entities, one flush of the whole file system is far quicker than one for each file.
    #[cfg(target_os = "linux")]
    if paths.len() > 200 {
        return Ok(rustix::fs::syncfs(File::open(root)?)?);
    }
    let ancestors = paths.iter().flat_map(|path| path.ancestors().take_while(|above| *above != root));
    let all: BTreeSet<&Path> = ancestors.collect();
    // Some file systems cannot flush a folder.
    all.par_iter()
        .try_for_each(|path| flush(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) }))?;
    if !paths.is_empty() {
        files::sync_folder(root);
    }
    Ok(())
}

/// On macOS the standard call also empties the drive's cache, which is slow. [`sync`] has that done once, at its end.
#[cfg(unix)]
fn flush(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::fsync(File::open(path)?)?)
}

#[cfg(not(unix))]
fn flush(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()
}

/// Where times are kept to the second or two, a new version could have the sizes and times of the old one.
fn make_stamp_differ(staged: &Staged, live: &Path) -> io::Result<()> {
    match staged.files.first() {
        Some(file) if folder_state(&staged.folder)?.stamp == folder_state(live)?.stamp => {
            File::options().write(true).open(file)?.set_modified(SystemTime::now() + Duration::from_secs(2))
        }
        _ => Ok(()),
    }
}

/// A file that is there already is someone's choice, and is left as it is.
fn create_once(path: &Path, content: &str) {
    let _ = File::create_new(path).and_then(|mut file| file.write_all(content.as_bytes()));
}

/// A library may come from someone else, and a link in it could lead a write anywhere.
fn refuse_links(root: &Path, below: &str) -> Result<(), Error> {
    let parts = Path::new(below).ancestors().filter(|part| !part.as_os_str().is_empty());
    match parts.map(|part| root.join(part)).find(|path| path.is_symlink()) {
        Some(link) => Err(Error::io("write to", &link)(io::Error::other("it is a link. Remove it"))),
        None => Ok(()),
    }
}

fn lock(root: &Path) -> Result<File, Error> {
    let path = root.join(LOCK);
    let file = File::options().create(true).write(true).truncate(false).open(&path);
    let file = file.map_err(Error::io("create", &path))?;
    // A reader holds the lock for an instant to learn whether anyone is writing.
    for _ in 0..25 {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", &path)(error)),
        }
    }
    Err(Error::Locked(root.display().to_string()))
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    create_parent(to)?;
    step()?;
    files::rename(from, to)
}

/// Whether Windows takes `part` for a device, or for another name. Elsewhere it is an ordinary name.
fn is_special_on_windows(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or(part).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    part.ends_with(['.', ' '])
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|port| port.chars().count() == 1 && port.chars().all(char::is_numeric))
}

#[test]
fn windows_device_names_are_known() {
    let names = ["CON", "nul.txt", "Com1", "lpt².md", "aux .md", "x.", "x ", "console", "com10", "a.con"];
    let ordinary: Vec<_> = names.into_iter().filter(|name| !is_special_on_windows(name)).collect();
    assert_eq!(ordinary, ["console", "com10", "a.con"]);
}
