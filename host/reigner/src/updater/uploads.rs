//! Takes uploads and removals, into the source folder or a shared store.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use reigner_core::secrets;
use reigner_ingest::{Naming, is_key, stored_documents};
use reigner_library::store::{NewRawFile, SharedStore, raw_key};
use tokio::io::AsyncWriteExt;

use super::folder::{Place, Staged};
use super::{Updater, lock};
use crate::Error;
use crate::ingest::RAW_FOLDER;

const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 1024;

/// What an upload does if its path is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// It fails with [`UploadError::Exists`].
    Refuse,
    /// It takes the other file's place.
    Replace,
}

/// Why a file was not added or removed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UploadError {
    /// No document can have this path.
    #[error("{0}")]
    Name(String),
    /// A file has this path, and may not be replaced.
    #[error("`{0}` is already there")]
    Exists(String),
    /// Something else is in the way.
    #[error("{0}")]
    Conflict(String),
    /// There is nothing at this path to remove.
    #[error("there is no document `{0}`")]
    NotFound(String),
    /// The project or its storage is at fault, and not the request.
    #[error(transparent)]
    Failed(#[from] Error),
}

impl From<io::Error> for UploadError {
    fn from(error: io::Error) -> Self {
        Self::Failed(Error::io(Path::new(RAW_FOLDER), error))
    }
}

impl From<reigner_library::Error> for UploadError {
    fn from(error: reigner_library::Error) -> Self {
        match error {
            reigner_library::Error::Locked(_) => {
                Self::Conflict("the library is being updated. Try again shortly".to_owned())
            }
            other => Self::Failed(other.into()),
        }
    }
}

/// A file that is arriving. Nothing sees it until it is finished, and it is deleted if it never is.
pub struct Upload<'a> {
    updater: &'a Updater,
    /// Its path below the source folder, as the library spells it.
    name: String,
    may_replace: bool,
    file: tokio::fs::File,
    destination: Destination<'a>,
}

enum Destination<'a> {
    Folder(Staged),
    Shared(&'a dyn SharedStore),
}

impl Updater {
    /// Starts a file at the path `name` below the source folder.
    pub fn upload(&self, name: &str, if_exists: IfExists) -> Result<Upload<'_>, UploadError> {
        let may_replace = if_exists == IfExists::Replace;
        let name = checked(name)?;
        let check = |exists: bool| {
            if exists && !may_replace {
                return Err(UploadError::Exists(name.clone()));
            }
            // One file that the pipeline cannot name would stop every ingest.
            let (_, pipeline) = self.project.written_pipeline(None).map_err(Error::from)?;
            let naming = Naming::new(&self.library.reader.schema.entity_path, pipeline.identifiers.as_ref());
            naming.map_err(Error::Usage)?.identify(&name).map(drop).map_err(UploadError::Name)
        };
        let (destination, file) = match self.library.shared() {
            Some(store) => {
                check(is_stored(store, &name)?)?;
                (Destination::Shared(store), tempfile::tempfile_in(store.local_folder())?)
            }
            None => {
                let root = self.project.path(RAW_FOLDER);
                std::fs::create_dir_all(&root)?;
                let place = Place::find(&root, &name)?;
                check(place.exists)?;
                let (staged, file) = place.stage()?;
                (Destination::Folder(staged), file)
            }
        };
        Ok(Upload { updater: self, name, may_replace, file: file.into(), destination })
    }

    /// Deletes a raw file, and takes it and the files inside it out of the library. It waits for an update to end.
    pub async fn remove(&self, name: &str) -> Result<(), UploadError> {
        let Self { project, library, .. } = self;
        let _only_writer = self.spent.lock().await;
        let name = checked(name)?;
        let recorded = recorded(&name);
        let root = project.path(RAW_FOLDER);
        let on_disk =
            root.exists().then(|| Place::find(&root, &name)).transpose()?.filter(|place| place.exists);
        let in_store = match library.shared() {
            Some(store) if is_stored(store, &name)? => Some(store),
            _ => None,
        };
        let exists = on_disk.is_some() || in_store.is_some();
        let is_named = |file: &str| {
            let file = raw_key(file);
            file == recorded || (exists && Path::new(&file).starts_with(&recorded))
        };
        // Another server may be reading the file, so the lock comes before the look at what was made of it.
        let mut writer = in_store.map(|_| library.writer()).transpose()?;
        let stored = stored_documents(library)?;
        let entities: HashSet<&str> =
            stored.iter().filter(|it| is_named(&it.file)).map(|it| &*it.entity).collect();
        if writer.is_none() && (!entities.is_empty() || library.unread()?.iter().any(|it| is_named(&it.file)))
        {
            writer = Some(library.writer()?);
        }
        if let Some(writer) = &writer {
            in_store.map_or(Ok(()), |store| store.remove_raw(&recorded))?;
            let (_, pipeline) = project.written_pipeline(None).map_err(Error::from)?;
            reigner_ingest::forget(
                library,
                writer,
                &entities,
                &project.path(&pipeline.dead_letter_path),
                is_named,
            )?;
        } else if !exists {
            return Err(UploadError::NotFound(name));
        }
        reigner_ingest::forget_scans(&project.root, &HashSet::new(), is_named)?;
        on_disk.iter().try_for_each(Place::remove)?;
        let mut activity = lock(&self.activity);
        activity.waiting.remove(&name);
        activity.passed_over.remove(&name);
        // This file may be what kept the others from being read.
        if !activity.waiting.is_empty() {
            self.changes.request();
        }
        Ok(())
    }
}

impl Upload<'_> {
    /// Adds `bytes` to the end of the file.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), UploadError> {
        Ok(self.file.write_all(bytes).await?)
    }

    /// Gives the file its name, and has it read. Returns that name, and whether it replaced another file.
    pub async fn finish(self) -> Result<(String, bool), UploadError> {
        let Self { updater, name, may_replace, mut file, destination } = self;
        file.flush().await?;
        let was_there = match &destination {
            Destination::Folder(staged) => {
                file.sync_all().await?;
                staged.publish(may_replace)?
            }
            Destination::Shared(store) => share(*store, &name, file.into_std().await, may_replace)?,
        };
        if was_there && !may_replace {
            return Err(UploadError::Exists(name));
        }
        lock(&updater.activity).waiting.insert(name.clone());
        match &destination {
            Destination::Folder(staged) => updater.changes.note_upload(staged.place.path.clone()),
            Destination::Shared(_) => updater.changes.request(),
        }
        Ok((name, was_there))
    }
}

/// Puts an upload in `store`. Returns whether a file was there already.
fn share(
    store: &dyn SharedStore,
    name: &str,
    mut file: File,
    may_replace: bool,
) -> Result<bool, UploadError> {
    let mut head = Vec::new();
    file.rewind()?;
    (&file).take(secrets::HEAD_BYTES as u64).read_to_end(&mut head)?;
    if is_key(&head) {
        return Err(UploadError::Conflict(format!("`{name}` holds a private key, so it is not stored")));
    }
    let content = &mut head.as_slice().chain(file);
    let modified = SystemTime::now();
    Ok(store.put_raw(NewRawFile {
        file: &recorded(name),
        content,
        modified,
        is_waiting: true,
        may_replace,
    })?)
}

/// Whether `store` has this file. It fails if a folder could not hold both that and what the store has.
fn is_stored(store: &dyn SharedStore, name: &str) -> Result<bool, UploadError> {
    for (at, _) in name.match_indices('/') {
        if store.raw_file(&recorded(&name[..at]))?.is_some_and(|info| !info.is_removed()) {
            return Err(UploadError::Conflict(format!("`{}` is not a folder", &name[..at])));
        }
    }
    let file = recorded(name);
    match store.raw_files(&file)?.iter().find(|info| !info.is_removed()) {
        Some(info) if info.file != file => Err(UploadError::Conflict(format!("`{name}` is not a file"))),
        found => Ok(found.is_some()),
    }
}

/// What the library calls the file with this path below the source folder.
fn recorded(name: &str) -> String {
    format!("{RAW_FOLDER}/{name}")
}

/// `name` as the library spells it.
fn checked(name: &str) -> Result<String, UploadError> {
    let name = raw_key(name);
    check_name(&name).map_err(|cause| UploadError::Name(cause.to_owned()))?;
    Ok(name)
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
