//! Keeps what OCR read, so that no page is read twice.
//!
//! Each raw file has a folder that is named by its hash, so a new name or a new loader finds the same pages. A page is
//! stored as soon as it is read, so a kill loses only those in hand.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use reigner_core::files::{sha256, write_atomically};

use super::reading::Reading;

/// In each folder: the raw files that have had these bytes, one to a line. It is how `forget` finds the pages of a
/// file that never became an entity, or that has changed since.
const FILES: &str = "files";

pub(crate) struct PageStore {
    root: PathBuf,
}

/// The pages of one raw file, as one engine read them.
pub(super) struct StoredPages {
    folder: PathBuf,
    /// What the names of this engine's files end in.
    suffix: String,
}

impl PageStore {
    pub fn of_project(project: &Path) -> Self {
        Self { root: project.join(".reigner/ocr/v1") }
    }

    pub(super) fn pages(&self, hash: &str, engine: &str) -> StoredPages {
        // A hash from a manifest is text that anyone may have edited.
        let name: String = hash.chars().filter(char::is_ascii_hexdigit).collect();
        StoredPages {
            folder: self.root.join(name),
            suffix: format!("-{}.json", &sha256(engine.as_bytes())[..16]),
        }
    }

    /// Deletes the pages of the raw files that `is_unwanted`, given their hash and their names. Returns those names.
    pub fn delete_where(&self, is_unwanted: impl Fn(&str, &[&str]) -> bool) -> io::Result<Vec<String>> {
        let mut deleted = Vec::new();
        for folder in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let files = fs::read_to_string(folder.path().join(FILES)).unwrap_or_default();
            let files: Vec<&str> = files.lines().collect();
            if is_unwanted(&folder.file_name().to_string_lossy(), &files) {
                fs::remove_dir_all(folder.path())?;
                deleted.extend(files.into_iter().map(str::to_owned));
            }
        }
        Ok(deleted)
    }
}

impl StoredPages {
    /// Notes that these are the pages of `file`. This comes before any is stored.
    pub fn claim(&self, file: &str) -> io::Result<()> {
        let path = self.folder.join(FILES);
        let files = fs::read_to_string(&path).unwrap_or_default();
        if files.lines().any(|known| known == file) {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        write_atomically(&path, format!("{files}{file}\n").as_bytes())
    }

    pub fn get(&self, number: u32) -> Option<Reading> {
        read(&self.path(number))
    }

    pub fn put(&self, reading: &Reading) -> io::Result<()> {
        write_atomically(&self.path(reading.number), &serde_json::to_vec(reading)?)
    }

    /// All of them, by the digest of their pixels.
    pub fn by_pixels(&self) -> HashMap<String, Reading> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let own = files.filter(|file| file.file_name().to_string_lossy().ends_with(&self.suffix));
        own.filter_map(|file| read(&file.path())).map(|reading| (reading.pixels.clone(), reading)).collect()
    }

    fn path(&self, number: u32) -> PathBuf {
        self.folder.join(format!("{number}{}", self.suffix))
    }
}

fn read(path: &Path) -> Option<Reading> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
