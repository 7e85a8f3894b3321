//! Moves raw files between a project's folder and its shared store.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use reigner_core::files::{sha256, sync_folder};
use reigner_core::protected::{Protected, Use};
pub use reigner_ingest::RawTransfer;
use reigner_ingest::{Sources, note_raw_files, push_raw_files, recorded_url, stored_documents};
use reigner_library::store::{RawInfo, SharedStore};

use crate::ingest::RAW_FOLDER;
use crate::{Error, Project};

impl Project {
    /// Copies the source folder to the shared store, with the files elsewhere that its library on files was made from.
    /// What an ingest passes over, such as a secret, stays here.
    pub(crate) fn push_raw_files(&self) -> Result<RawTransfer, Error> {
        let library = self.library()?;
        let raw = self.path(RAW_FOLDER);
        let mut transfer = push_raw_files(&library, self.raw_sources()?)?;

        let documents = stored_documents(&self.on_files().library()?)?;
        let files = documents.iter().filter(|it| !it.is_withdrawn && recorded_url(&it.on_disk).is_none());
        let paths = files.map(|it| self.root.join(&it.on_disk));
        let elsewhere: BTreeSet<PathBuf> =
            paths.filter(|path| !path.starts_with(&raw) && path.is_file()).collect();
        if !elsewhere.is_empty() {
            let others =
                push_raw_files(&library, self.sources(Vec::from_iter(elsewhere), self.root.clone()))?;
            transfer.copied += others.copied;
            transfer.unchanged += others.unchanged;
            transfer.left.extend(others.left);
        }
        Ok(transfer)
    }

    /// Copies the shared store's raw files to where they came from, if that is inside the project. A file here that has
    /// other bytes is kept, unless `may_replace`.
    pub(crate) fn pull_raw_files(&self, may_replace: bool) -> Result<RawTransfer, Error> {
        let library = self.library()?;
        let mut transfer = RawTransfer::default();
        let Some(store) = library.shared() else { return Ok(transfer) };
        let protected = self.protected()?;
        for info in store.raw_files("")?.into_iter().filter(|info| !info.is_removed()) {
            let path = self.root.join(&info.file);
            if path.is_file() && fs::read(&path).is_ok_and(|bytes| sha256(&bytes) == info.sha256) {
                transfer.unchanged += 1;
            } else if !self.may_hold_document(&info.file, &protected) {
                transfer
                    .left
                    .push((info.file, "it is not in a folder of this project's documents".to_owned()));
            } else if path.symlink_metadata().is_ok() && !may_replace {
                transfer.left.push((info.file, "a file with other bytes is here already".to_owned()));
            } else {
                transfer.copied += usize::from(download(store, &info, &path)?);
            }
        }
        note_raw_files(&library, self.raw_sources()?)?;
        Ok(transfer)
    }

    /// The name comes from a database, and must not lead to the project's own files or out of its folder.
    fn may_hold_document(&self, file: &str, protected: &Protected) -> bool {
        let path = Path::new(file);
        let is_plain = |part: Component<'_>| matches!(part, Component::Normal(_));
        let is_hidden = |part: &str| part.starts_with('.') && part != ".reignerignore";
        path.components().all(is_plain)
            && !file.split('/').any(is_hidden)
            && (path.starts_with(RAW_FOLDER)
                || protected.conflict(&self.root.join(path), Use::Write).is_none())
    }

    fn raw_sources(&self) -> Result<Sources, Error> {
        let raw = self.path(RAW_FOLDER);
        let mut sources = self.sources(vec![raw.clone()], raw);
        let (_, pipeline) = self.written_pipeline(None)?;
        sources.excluded.push(self.path(&pipeline.dead_letter_path));
        Ok(sources)
    }
}

/// The file appears whole or not at all. Returns false if it has left the store meanwhile.
fn download(store: &dyn SharedStore, info: &RawInfo, path: &Path) -> Result<bool, Error> {
    let failed = |cause| Error::io(path, cause);
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(failed)?;
    // Not the mode of a temporary file, since colleagues may share the project.
    let temporary = tempfile::Builder::new().prefix(".pull-").make_in(folder, |path| File::create_new(path));
    let mut temporary = temporary.map_err(failed)?;
    if !store.read_raw(&info.file, temporary.as_file_mut())? {
        return Ok(false);
    }
    temporary.as_file().set_modified(info.modified).map_err(failed)?;
    temporary.as_file().sync_all().map_err(failed)?;
    temporary.persist(path).map_err(|error| failed(error.error))?;
    sync_folder(folder);
    Ok(true)
}
