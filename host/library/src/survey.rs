//! Telling that nothing in the library has changed, from the sizes and times of its files alone.

use std::fs::{self, DirEntry, Metadata};
use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::FxBuildHasher;

use crate::parallel;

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

/// As [`survey`], on every core.
pub(crate) fn survey_wide(folder: &Path) -> u64 {
    parallel::map(&children(folder), stamp).into_iter().fold(0, u64::wrapping_add)
}
