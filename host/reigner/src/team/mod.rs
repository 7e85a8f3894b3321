//! The users of a shared server and the record of what they did, as files that only their owner can read.

mod record;
mod users;

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use reigner_core::files::write_privately;

pub(crate) use self::record::FileRecord;
pub(crate) use self::users::FileUsers;
use crate::Project;

impl Project {
    pub(crate) fn team_folder(&self) -> PathBuf {
        self.path(".reigner/team")
    }
}

/// Makes `folder`, which only its owner can enter and git ignores, and locks it until the file is dropped.
fn lock_folder(folder: &Path) -> io::Result<File> {
    let lock = || {
        let ignore = folder.join(".gitignore");
        if !ignore.try_exists()? {
            fs::create_dir_all(folder)?;
            #[cfg(unix)]
            fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            write_privately(&ignore, b"*\n")?;
        }
        let file = open_to_append(&folder.join(".lock"))?;
        file.lock()?;
        Ok(file)
    };
    lock().map_err(naming(folder))
}

fn open_to_append(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// The files of `folder` that have this extension, in order of name.
fn files_in(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let entries = unless_missing(fs::read_dir(folder)).map_err(naming(folder))?;
    let paths = entries.into_iter().flatten().map(|entry| entry.map(|entry| entry.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>().map_err(naming(folder))?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Puts `path` in an error's message.
fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
