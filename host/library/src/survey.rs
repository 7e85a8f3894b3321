//! Telling that nothing in the library has changed, from the sizes and times of its files alone.

use std::fs::{self, DirEntry, Metadata};
use std::hash::BuildHasher;
use std::path::Path;

use reigner_core::files::write_atomically;
use rustc_hash::FxBuildHasher;

use crate::{Library, parallel};

/// In the index's folder: what the last ingest left, for the next to compare with.
const RECEIPT: &str = ".receipt";

/// A number that changes when a file is written, even if its time of modification is then put back.
pub fn file_stamp(file: &Metadata) -> u64 {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (file.ctime(), file.ctime_nsec(), file.ino())
    };
    #[cfg(not(unix))]
    let changed = file.created().ok();
    FxBuildHasher.hash_one((file.len(), file.modified().ok(), changed))
}

/// A number that changes whenever a file below `folder` does. Hidden names are passed over, and links not followed.
pub(crate) fn survey(folder: &Path) -> u64 {
    children(folder).iter().map(stamp).fold(0, u64::wrapping_add)
}

fn children(folder: &Path) -> Vec<DirEntry> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")).collect()
}

fn stamp(entry: &DirEntry) -> u64 {
    let content = match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true => survey(&entry.path()),
        false => {
            entry.metadata().map_or(0, |file| FxBuildHasher.hash_one((file.len(), file.modified().ok())))
        }
    };
    // Stamps are summed, so they must not be linear in their parts.
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default()
        .hash_one((entry.file_name(), content))
}

impl Library {
    /// Keeps `text`, to be given back for the same `key` for as long as no file of the library or its index changes.
    pub fn leave_receipt(&self, key: &str, text: &str) {
        let receipt = format!("{key}\n{}\n{text}", self.state());
        if let Err(error) = write_atomically(&self.index.folder().join(RECEIPT), receipt.as_bytes()) {
            tracing::debug!(target: "library", "no receipt is left: {error}");
        }
    }

    pub fn receipt(&self, key: &str) -> Option<String> {
        let receipt = fs::read_to_string(self.index.folder().join(RECEIPT)).ok()?;
        let (state, text) = receipt.strip_prefix(key)?.strip_prefix('\n')?.split_once('\n')?;
        (!self.store.is_being_written() && state == self.state()).then(|| text.to_owned())
    }

    fn state(&self) -> String {
        let entities =
            parallel::map(&children(&self.store.root), stamp).into_iter().fold(0, u64::wrapping_add);
        let model = self.embedder.as_ref().map(|embedder| embedder.id());
        format!("{entities} {} {:?} {model:?}", survey(self.index.folder()), self.index.basis())
    }
}
