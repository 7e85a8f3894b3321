//! Sessions in a folder: `ID.jsonl`, `ID.private` and `ID.meta.json` for each, all for their owner only.

use std::fmt;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use reigner_core::files::{rename, write_privately};

use super::{Part, SessionLog, SessionWriter};

/// Where a new meta file is written before it takes the place of the old.
const NEW_META: &str = "meta.new";
/// Carries the lock on Windows, where a lock on the private file would keep readers out.
const LOCK: &str = "lock";

#[derive(Debug)]
pub(super) struct FileLog {
    folder: PathBuf,
    restricted: Once,
}

impl FileLog {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, restricted: Once::new() }
    }

    fn path(&self, id: &str, part: Part) -> PathBuf {
        self.folder.join(id).with_extension(extension(part))
    }
}

fn extension(part: Part) -> &'static str {
    match part {
        Part::Events => "jsonl",
        Part::Private => "private",
        Part::Meta => "meta.json",
    }
}

/// Every file that a session may have, in the order of their deletion.
fn extensions() -> [&'static str; 5] {
    [NEW_META, extension(Part::Meta), extension(Part::Events), extension(Part::Private), LOCK]
}

impl fmt::Display for FileLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder.display().fmt(f)
    }
}

impl SessionLog for FileLog {
    fn ids(&self) -> io::Result<Vec<String>> {
        let mut ids = Vec::new();
        for entry in unless_missing(fs::read_dir(&self.folder))?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name();
            let is_file = || entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file();
            let id = name.to_str().and_then(|name| name.strip_suffix(".jsonl"));
            ids.extend(id.filter(|_| is_file()).map(str::to_owned));
        }
        Ok(ids)
    }

    fn length(&self, id: &str) -> io::Result<Option<u64>> {
        let found = unless_missing(fs::metadata(self.path(id, Part::Events)))?;
        Ok(found.filter(fs::Metadata::is_file).map(|file| file.len()))
    }

    fn read(&self, id: &str, part: Part) -> io::Result<Vec<u8>> {
        fs::read(self.path(id, part))
    }

    fn lock(&self, id: &str) -> io::Result<Box<dyn SessionWriter>> {
        fs::create_dir_all(&self.folder)?;
        self.restricted.call_once(|| restrict_folder(&self.folder));
        let stem = self.folder.join(id);
        let private = open(&self.path(id, Part::Private))?;
        let lock = if cfg!(windows) { open(&stem.with_extension(LOCK))? } else { private.try_clone()? };
        lock.try_lock()?;
        Ok(Box::new(FileWriter { stem, events: None, private, lock }))
    }

    fn describe(&self, id: &str, part: Part) -> String {
        self.path(id, part).display().to_string()
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }
}

#[derive(Debug)]
struct FileWriter {
    /// The path of its files, without an extension.
    stem: PathBuf,
    /// Opened for the first line that is added.
    events: Option<File>,
    private: File,
    lock: File,
}

impl SessionWriter for FileWriter {
    fn append(&mut self, part: Part, line: &[u8]) -> io::Result<()> {
        let file = match (part, &mut self.events) {
            (Part::Private, _) => &mut self.private,
            (Part::Meta, _) => return Err(ErrorKind::Unsupported.into()),
            (Part::Events, Some(file)) => file,
            (Part::Events, closed) => closed.insert(open(&self.stem.with_extension(extension(part)))?),
        };
        let end = file.seek(SeekFrom::End(0))?;
        // A full disk must not leave half a line for later ones to follow.
        file.write_all(line).inspect_err(|_| _ = file.set_len(end))
    }

    fn replace(&mut self, part: Part, content: &[u8]) -> io::Result<()> {
        let path = self.stem.with_extension(extension(part));
        match part {
            Part::Events => {
                self.events = None;
                write_privately(&path, content)
            }
            // In place, because a new file would not carry the lock.
            Part::Private => {
                self.private.set_len(0)?;
                self.append(part, content)
            }
            // It is written as a round starts and ends, so the events are flushed here. It can be worked out from them.
            Part::Meta => {
                self.events.iter().try_for_each(File::sync_data)?;
                let new = self.stem.with_extension(NEW_META);
                let mut file = open(&new)?;
                file.set_len(0)?;
                file.write_all(content)?;
                drop(file);
                rename(&new, &path)
            }
        }
    }

    fn delete(mut self: Box<Self>) -> io::Result<()> {
        // The private file carries the lock, so it goes last. It is emptied first, in case that never comes.
        self.private.set_len(0)?;
        self.events = None;
        for extension in extensions() {
            unless_missing(fs::remove_file(self.stem.with_extension(extension)))?;
        }
        Ok(())
    }
}

impl Drop for FileWriter {
    /// Closing is not enough: a process that another thread is starting shares the file until it has begun.
    fn drop(&mut self) {
        _ = self.lock.unlock();
    }
}

/// Opens or makes a file for its owner only. Not in append mode, in which Windows cannot truncate.
fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(false).open(path)?;
    restrict(path);
    Ok(file)
}

/// Closes the sessions that others could read, as release 1.0 left them. The folder itself is closed only if it holds
/// nothing else, since `sessions.store_path` may name one that has other uses.
fn restrict_folder(folder: &Path) {
    if owner_only(folder).is_none() {
        return;
    }
    let mut holds_others = false;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        match name.to_string_lossy().split_once('.') {
            Some((_, extension)) if extensions().contains(&extension) => restrict(&entry.path()),
            // Such as `.DS_Store`.
            Some(("", _)) => {}
            _ => holds_others = true,
        }
    }
    if !holds_others {
        restrict(folder);
    }
}

/// Some file systems have no permissions, and only an owner may change them, so a failure is let pass.
fn restrict(path: &Path) {
    if let Some(permissions) = owner_only(path) {
        _ = fs::set_permissions(path, permissions);
    }
}

/// The permissions that would keep others out of `path`, unless it has them.
#[cfg(unix)]
fn owner_only(path: &Path) -> Option<fs::Permissions> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path).ok()?.permissions().mode();
    (mode & 0o077 != 0).then(|| fs::Permissions::from_mode(mode & 0o700))
}

/// On Windows a file takes the access list of its folder.
#[cfg(not(unix))]
fn owner_only(_: &Path) -> Option<fs::Permissions> {
    None
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
