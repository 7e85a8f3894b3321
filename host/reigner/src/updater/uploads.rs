//! Adds files to the source folder and removes them, for callers who are not trusted with the rest of the disk.
//!
//! Every step is taken from an open handle of that folder, and no link is followed.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use reigner_core::secrets;
use reigner_ingest::{Naming, stored_documents};
use tokio::io::AsyncWriteExt;
use unicode_normalization::UnicodeNormalization;

use super::{Updater, lock};
use crate::Error;
use crate::ingest::RAW_FOLDER;

const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    /// No document can have this path.
    #[error("{0}")]
    Name(String),
    #[error("`{0}` is already there")]
    Exists(String),
    /// Something else is in the way.
    #[error("{0}")]
    Conflict(String),
    #[error("there is no document `{0}`")]
    NotFound(String),
    #[error(transparent)]
    Failed(#[from] Error),
}

impl From<io::Error> for UploadError {
    fn from(error: io::Error) -> Self {
        Self::Failed(Error::io(Path::new(RAW_FOLDER), error))
    }
}

/// A file that is arriving. It has a hidden name until it is finished, and is deleted if it never is.
pub struct Upload<'a> {
    updater: &'a Updater,
    place: Place,
    may_replace: bool,
    temporary: String,
    file: tokio::fs::File,
}

/// Where a file is, or would be.
struct Place {
    /// Its path below the source folder, as the library spells it.
    name: String,
    /// The same, as the disk spells it.
    path: PathBuf,
    /// The deepest folder on the way that exists.
    folder: Dir,
    /// The rest of the way from there.
    rest: PathBuf,
    exists: bool,
}

impl Updater {
    /// Starts a file at the path `name` below the source folder.
    pub fn upload(&self, name: &str, may_replace: bool) -> Result<Upload<'_>, UploadError> {
        let place = self.locate(name)?;
        if place.exists && !may_replace {
            return Err(UploadError::Exists(place.name));
        }
        // One file that the pipeline cannot name would stop every ingest.
        let (_, pipeline) = self.project.written_pipeline(None).map_err(Error::from)?;
        let naming = Naming::new(&self.library.reader.schema.entity_path, pipeline.identifiers.as_ref());
        naming.map_err(Error::Usage)?.identify(&place.name).map_err(UploadError::Name)?;

        let temporary = format!(".upload-{}", uuid::Uuid::new_v4().simple());
        let file = place.folder.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
        Ok(Upload { updater: self, place, may_replace, temporary, file: file.into_std().into() })
    }

    /// Deletes a raw file, and takes it and the files inside it out of the library. It waits for an update to end.
    pub async fn remove(&self, name: &str) -> Result<(), UploadError> {
        let Self { project, library, .. } = self;
        let _only_writer = self.spent.lock().await;
        let place = self.locate(name)?;
        let recorded = Path::new(RAW_FOLDER).join(&place.name);
        let is_named = |file: &str| {
            let file = PathBuf::from(file.nfc().collect::<String>());
            file == recorded || (place.exists && file.starts_with(&recorded))
        };
        let stored = stored_documents(library).map_err(Error::from)?;
        let entities: HashSet<&str> =
            stored.iter().filter(|it| is_named(&it.file)).map(|it| &*it.entity).collect();
        if !entities.is_empty()
            || library.unread().map_err(Error::from)?.iter().any(|unread| is_named(&unread.file))
        {
            let (_, pipeline) = project.written_pipeline(None).map_err(Error::from)?;
            let dead_letters = project.path(&pipeline.dead_letter_path);
            reigner_ingest::forget(library, &entities, &dead_letters, is_named).map_err(
                |error| match error {
                    reigner_library::Error::Locked(_) => {
                        UploadError::Conflict("the library is being updated. Try again shortly".to_owned())
                    }
                    other => Error::from(other).into(),
                },
            )?;
        } else if !place.exists {
            return Err(UploadError::NotFound(place.name));
        }
        reigner_ingest::forget_scans(&project.root, &HashSet::new(), is_named).map_err(Error::from)?;
        if place.exists {
            place.folder.remove_file(&place.rest)?;
        }
        let mut activity = lock(&self.activity);
        activity.waiting.remove(&place.name);
        activity.passed_over.remove(&place.name);
        // This file may be what kept the others from being read.
        if !activity.waiting.is_empty() {
            self.changes.request();
        }
        Ok(())
    }

    fn locate(&self, name: &str) -> Result<Place, UploadError> {
        let name: String = name.nfc().collect();
        check_name(&name).map_err(|cause| UploadError::Name(cause.to_owned()))?;
        let root = self.project.path(RAW_FOLDER);
        std::fs::create_dir_all(&root)?;
        let mut folder = Dir::open_ambient_dir(&root, cap_std::ambient_authority())?;
        let mut path = PathBuf::new();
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
                    return Ok(Place { path: path.join(&rest), folder, rest, exists: kind.is_some(), name });
                }
            };
            return Err(UploadError::Conflict(format!("`{part}` {fault}")));
        }
        unreachable!("the last part of a name ends the loop")
    }
}

impl Upload<'_> {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), UploadError> {
        Ok(self.file.write_all(bytes).await?)
    }

    /// Gives the file its name, and has it read. Returns that name, and whether it replaced another file.
    pub async fn finish(mut self) -> Result<(String, bool), UploadError> {
        self.file.flush().await?;
        self.file.sync_all().await?;
        let Place { name, path, folder, rest, .. } = &self.place;
        rest.parent().map_or(Ok(()), |parent| folder.create_dir_all(parent))?;
        // Claiming the name is one step, so of two uploads at once only one can find it free.
        let is_replacement = match folder.open_with(rest, OpenOptions::new().write(true).create_new(true)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => true,
            claimed => claimed.map(|_| false)?,
        };
        if is_replacement && !self.may_replace {
            return Err(UploadError::Exists(name.clone()));
        }
        folder.rename(&self.temporary, folder, rest)?;
        lock(&self.updater.activity).waiting.insert(name.clone());
        self.updater.changes.note_upload(self.updater.project.path(RAW_FOLDER).join(path));
        Ok((name.clone(), is_replacement))
    }
}

impl Drop for Upload<'_> {
    fn drop(&mut self) {
        self.place.folder.remove_file(&self.temporary).ok();
    }
}

/// Refuses a path that some system would take for another, and one that ingest would pass over.
fn check_name(name: &str) -> Result<(), &'static str> {
    let any = |test: fn(&str) -> bool| name.split('/').any(test);
    if name.len() > MAX_PATH_BYTES || any(|part| part.len() > MAX_NAME_BYTES) {
        Err("the name is too long")
    } else if any(|part| ["", ".", ".."].contains(&part)) {
        Err("the path must lead down from the source folder, with no `..` and no empty part")
    } else if name.contains(|c: char| c.is_control() || c == '\\' || (cfg!(windows) && c == ':')) {
        Err("a name cannot have a backslash or a control character, nor on Windows a colon")
    } else if any(|part| part.ends_with(['.', ' '])) {
        Err("a name cannot end in a dot or a space")
    } else if any(|part| part.starts_with('.') || part.starts_with("~$")) {
        Err("a hidden file is never read, so a name cannot start with `.` or `~$`")
    } else if any(secrets::is_named) {
        Err("a file with such a name holds keys or passwords, and is never read")
    } else {
        Ok(())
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
