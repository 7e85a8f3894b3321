//! Adds files to the source folder and removes them, for callers who are not trusted with the rest of the disk.
//!
//! Every step is taken from an open handle of that folder, and no link is followed.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use unicode_normalization::UnicodeNormalization;

use super::UploadError;

/// Where a file is, or would be.
pub(super) struct Place {
    /// Its full path, as the disk spells it.
    pub path: PathBuf,
    pub exists: bool,
    /// The deepest folder on the way that exists.
    folder: Dir,
    /// The rest of the way from there.
    rest: PathBuf,
}

/// A file that has a hidden name until it is whole, and is deleted if it never is.
pub(super) struct Staged {
    pub place: Place,
    temporary: String,
}

impl Place {
    /// `name` is a path below the source folder `root`, which must exist.
    pub fn find(root: &Path, name: &str) -> Result<Self, UploadError> {
        let mut folder = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
        let mut path = root.to_owned();
        let mut parts = name.split('/').peekable();
        while let Some(part) = parts.next() {
            let spelled = spelling(&folder, part)?;
            let kind = match folder.symlink_metadata(&spelled) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                found => Some(found?.file_type()),
            };
            let is_last = parts.peek().is_none();
            let fault = match kind {
                Some(kind) if kind.is_dir() && !is_last => {
                    folder = folder.open_dir(&spelled)?;
                    path.push(spelled);
                    continue;
                }
                Some(kind) if kind.is_symlink() => "is a link, which is not followed",
                Some(_) if !is_last => "is not a folder",
                Some(kind) if !kind.is_file() => "is not a file",
                _ => {
                    let rest: PathBuf = [spelled.as_str()].into_iter().chain(parts).collect();
                    return Ok(Self { path: path.join(&rest), folder, rest, exists: kind.is_some() });
                }
            };
            return Err(UploadError::Conflict(format!("`{part}` {fault}")));
        }
        unreachable!("the last part of a name ends the loop")
    }

    pub fn stage(self) -> io::Result<(Staged, File)> {
        let temporary = format!(".upload-{}", uuid::Uuid::new_v4().simple());
        let file = self.folder.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
        Ok((Staged { place: self, temporary }, file.into_std()))
    }

    pub fn remove(&self) -> io::Result<()> {
        self.folder.remove_file(&self.rest)
    }
}

impl Staged {
    /// Gives the file its name. Returns whether another was there; if so, and that may not be replaced, it stays.
    pub fn publish(&self, may_replace: bool) -> io::Result<bool> {
        let Place { folder, rest, .. } = &self.place;
        rest.parent().map_or(Ok(()), |parent| folder.create_dir_all(parent))?;
        // Claiming the name is one step, so of two uploads at once only one can find it free.
        let was_there = match folder.open_with(rest, OpenOptions::new().write(true).create_new(true)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => true,
            claimed => claimed.map(|_| false)?,
        };
        if may_replace || !was_there {
            folder.rename(&self.temporary, folder, rest)?;
        }
        Ok(was_there)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.place.folder.remove_file(&self.temporary).ok();
    }
}

/// The entry of `folder` that the library calls `name`. A file from macOS may have its accents spelled otherwise.
fn spelling(folder: &Dir, name: &str) -> io::Result<String> {
    if name.is_ascii() || folder.symlink_metadata(name).is_ok() {
        return Ok(name.to_owned());
    }
    let mut entries = folder.entries()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    Ok(entries.find(|entry| entry.nfc().eq(name.chars())).unwrap_or_else(|| name.to_owned()))
}
