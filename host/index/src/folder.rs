//! The index's folder on disk. Files there that the index did not make are left alone.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tantivy::directory::MmapDirectory;
use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::{Index, IndexSettings, Result, TantivyError};

use crate::errors::lacks;
use crate::schema::FIELDS;

/// Tantivy's record of the last commit.
const META: &str = "meta.json";
/// Tantivy's list of the files that its garbage collection may delete.
const MANAGED: &str = ".managed.json";
/// Release 1.0 kept a list of the library's files here, beside its index.
const RECEIPT: &str = ".receipt";

#[derive(Clone)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn meta(&self) -> Option<Vec<u8>> {
        fs::read(self.0.join(META)).ok()
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// Waits until no other process is writing segments or vectors. The lock lasts as long as the file is open.
    pub fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(&self.0)?;
        let file = File::options().create(true).write(true).truncate(false).open(self.0.join(".lock"))?;
        file.lock()?;
        Ok(file)
    }

    pub fn open(&self) -> Result<Index> {
        Index::open_in_dir(&self.0)
    }

    /// Opens the index, unless there is a sign that something else has written to it.
    pub fn open_checked(&self) -> Result<Index> {
        let index = self.open()?;
        let meta = index.load_metas()?;
        let managed = index.directory().list_managed_files();
        if !meta
            .segments
            .iter()
            .all(|segment| managed.contains(&segment.relative_path(SegmentComponent::Store)))
        {
            return Err(lacks("the list of its files"));
        }
        // Checksums cost a read of everything, so they wait for a file that changed after the last commit.
        let committed = self.modified(Path::new(META));
        if meta.list_segment_files().iter().any(|file| self.modified(file) > committed)
            && let Some(file) = index.validate_checksum()?.iter().next()
        {
            return Err(TantivyError::InternalError(format!("{} is damaged", file.display())));
        }
        Ok(index)
    }

    /// Replaces whatever index is there with an empty one.
    pub fn create(&self) -> Result<()> {
        // The list that garbage collection goes by may be what was lost. A file that resists, as a mapped one does on
        // Windows, is in nobody's way, because no segment's name is used twice.
        let is_segment =
            |name: &str| name.split('.').next().is_some_and(|id| SegmentId::from_uuid_string(id).is_ok());
        self.delete_where(|name| is_segment(name) || name == RECEIPT);
        let create =
            || Index::create(MmapDirectory::open(&self.0)?, FIELDS.schema.clone(), IndexSettings::default());
        if create().is_err() {
            self.delete_where(|name| name == MANAGED);
            create()?;
        }
        Ok(())
    }

    /// Deletes the files that the last commit does not use, and returns those that must wait for another time.
    pub fn collect_garbage(&self) -> Result<Vec<PathBuf>> {
        // A kill can leave the temporary file through which another is replaced.
        self.delete_where(|name| name.starts_with(".tmp") && name.len() == 10);
        let mut index = self.open()?;
        let mut used = index.load_metas()?.list_segment_files();
        used.insert(META.into());
        Ok(index.directory_mut().garbage_collect(|| used)?.failed_to_delete_files)
    }

    pub fn delete_where(&self, is_unwanted: impl Fn(&str) -> bool) {
        for file in self.files() {
            if file.file_name().and_then(|name| name.to_str()).is_some_and(&is_unwanted) {
                let _ = fs::remove_file(file);
            }
        }
    }

    fn modified(&self, file: &Path) -> Option<SystemTime> {
        fs::metadata(self.0.join(file)).and_then(|file| file.modified()).ok()
    }
}
