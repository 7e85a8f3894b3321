//! The one writer: it replaces whole entities, so that a kill at any moment leaves each old or new.

mod layout;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reigner_core::Object;
use reigner_core::document::{Document, Extraction};
use reigner_core::schema::Identifiers;
use uuid::Uuid;

use self::layout::{is_special_on_windows, lay_out};
use crate::failpoint::step;
use crate::store::{GENERATION, LOCK, REPLACED, STAGING, Store};
use crate::{Error, Library};

/// A compiled document, ready to be stored.
#[derive(Clone, Debug, Default)]
pub struct NewEntity {
    pub identifiers: Identifiers,
    /// The raw file's path as shown to people, or its URL.
    pub file: String,
    /// Its path below the ingested folder.
    pub name: String,
    pub sha256: String,
    pub document: Document,
    pub extraction: Extraction,
    /// The manifest's `extractor` block. The extraction's `meta` adds to it, and overrides nothing.
    pub extractor: Object,
    pub traces: Option<crate::Traces>,
}

/// Holds the library's write lock. Dropped without [`Writer::finish`], it leaves the index to the next reader.
pub struct Writer {
    library: Library,
    /// Whether this writer has begun a generation. Held while folders are moved.
    begun: Mutex<bool>,
    lock: File,
}

impl Writer {
    pub(crate) fn new(library: Library) -> Result<Self, Error> {
        let root = &library.store.root;
        fs::create_dir_all(root).map_err(Error::io("create the library", root))?;
        [LOCK, REPLACED].into_iter().try_for_each(|own| refuse_links(root, own))?;
        let lock = lock(root)?;
        // A map counts bytes, so git must not change line endings. A file that is there is someone's choice.
        let _ =
            File::create_new(root.join(".gitattributes")).and_then(|mut file| file.write_all(b"* -text\n"));
        library.store.open()?.restore_replaced()?;
        let writer = Self { library, begun: Mutex::new(false), lock };
        writer.sweep();
        writer.discard(&writer.store().root.join(REPLACED))?;
        Ok(writer)
    }

    /// Stores `entity`, in place of everything that its folder held.
    pub fn put(&self, entity: NewEntity) -> Result<(), Error> {
        let store = self.store();
        let id = store.schema.entity_path.folder(&entity.identifiers).map_err(Error::Name)?;
        let files = lay_out(store, entity)?;
        let mut names = files.iter().map(|file| &file.name).chain([&id]);
        if let Some(name) = names.find(|name| cfg!(windows) && name.split('/').any(is_special_on_windows)) {
            return Err(Error::Name(format!("Windows cannot have a file named `{name}`; rename it")));
        }
        refuse_links(&store.root, &id)?;
        let staged = self.scratch()?;
        let written = files.iter().try_for_each(|file| {
            let path = staged.join(&file.name);
            step()
                .and_then(|()| create_parent(&path))
                .and_then(|()| fs::write(&path, &file.content))
                .map_err(Error::io("write", &store.root.join(&id).join(&file.name)))
        });
        let result = written.and_then(|()| self.swap(&id, &staged));
        if result.is_err() {
            let _ = fs::remove_dir_all(&staged);
        }
        result
    }

    /// Removing an entity that does not exist is not an error.
    pub fn remove(&self, id: &str) -> Result<(), Error> {
        let store = self.store();
        if store.schema.entity_path.folder(&store.identifiers(id)).ok().as_deref() != Some(id) {
            return Err(Error::Name(format!("`{id}` is not an id of the form {}", store.schema.entity_path)));
        }
        refuse_links(&store.root, id)?;
        let _moving = self.begin()?;
        self.discard(&store.root.join(id))
    }

    /// Brings the index level with the entity folders, touching only those that changed.
    pub fn finish(self) -> Result<(), Error> {
        self.library.index.update(self.library.embedder.as_deref())
    }

    fn store(&self) -> &Store {
        &self.library.store
    }

    /// Marks the index stale before the first change, so that no kill can leave it looking current.
    fn begin(&self) -> Result<MutexGuard<'_, bool>, Error> {
        let mut begun = self.begun.lock().unwrap_or_else(PoisonError::into_inner);
        if !*begun {
            let (staged, path) = (self.scratch()?, self.store().root.join(GENERATION));
            step()
                .and_then(|()| fs::write(&staged, format!("{}\n", Uuid::new_v4())))
                .and_then(|()| rename(&staged, &path))
                .map_err(Error::io("write", &path))?;
            *begun = true;
        }
        Ok(begun)
    }

    /// No portable call exchanges two folders, so the old one waits where readers and recovery look for it.
    fn swap(&self, id: &str, staged: &Path) -> Result<(), Error> {
        let _moving = self.begin()?;
        let root = &self.store().root;
        let (live, waiting) = (root.join(id), root.join(REPLACED).join(id));
        if !live.exists() {
            return rename(staged, &live).map_err(Error::io("write", &live));
        }
        self.shift(&live, &waiting).map_err(Error::io("replace", &live))?;
        if let Err(error) = self.shift(staged, &live) {
            self.store().open()?.restore_replaced()?;
            return Err(Error::io("replace", &live)(error));
        }
        self.discard(&root.join(REPLACED))
    }

    /// Moves a folder that readers may be looking for. A new length tells them to look again, and needs no space.
    fn shift(&self, from: &Path, to: &Path) -> io::Result<()> {
        let signal = || self.lock.set_len(self.lock.metadata()?.len() + 1);
        signal()?;
        rename(from, to)?;
        signal()
    }

    /// Takes `folder` out of sight in one step, and then deletes it.
    fn discard(&self, folder: &Path) -> Result<(), Error> {
        if !folder.exists() {
            return Ok(());
        }
        let doomed = self.scratch()?;
        self.shift(folder, &doomed).map_err(Error::io("remove", folder))?;
        let _ = step().and_then(|()| fs::remove_dir_all(doomed));
        Ok(())
    }

    /// A path in the staging folder that nothing has yet.
    fn scratch(&self) -> Result<PathBuf, Error> {
        let staging = self.store().root.join(STAGING);
        fs::create_dir_all(&staging).map_err(Error::io("create", &staging))?;
        Ok(staging.join(Uuid::new_v4().simple().to_string()))
    }

    /// Deletes what writers leave behind. Whatever resists is harmless, and the next writer tries again.
    fn sweep(&self) {
        let root = &self.store().root;
        let _ = fs::remove_dir_all(root.join(STAGING));
        let _ = Path::new(REPLACED).parent().map(|trash| fs::remove_dir(root.join(trash)));
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.sweep();
        remove_empty_folders(&self.store().root, self.store().depth() - 1);
        let _ = self.lock.set_len(0);
    }
}

/// Looks `levels` deep below `folder`.
fn remove_empty_folders(folder: &Path, levels: usize) {
    let Some(below) = levels.checked_sub(1) else { return };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_empty_folders(&entry.path(), below);
            // Only an empty folder can be removed this way, which is the test.
            let _ = fs::remove_dir(entry.path());
        }
    }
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
    Err(Error::Locked(root.to_owned()))
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    create_parent(to)?;
    step()?;
    // Windows moves no folder while a reader or a virus scanner has a file in it open.
    let mut retries = if cfg!(windows) { 100 } else { 0 };
    loop {
        match fs::rename(from, to) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && retries > 0 => retries -= 1,
            done => return done,
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
