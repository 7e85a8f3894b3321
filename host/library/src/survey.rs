//! Telling that nothing in the library has changed, from the sizes and times of its files alone.

use std::fs::{self, DirEntry, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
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
    let content = match is_folder(entry) {
        true => survey(&entry.path()),
        false => {
            entry.metadata().map_or(0, |file| FxBuildHasher.hash_one((file.len(), file.modified().ok())))
        }
    };
    summand((entry.file_name(), content))
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}

/// Stamps are summed, so they must not be linear in their parts.
fn summand(parts: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(parts)
}

/// All that was in the library at one moment.
///
/// Checking it lists only the top folder, which takes half the time: any other's own time tells if it has gained a name.
pub struct Survey {
    /// A path a line. One that does not fit a line is never found again, so the library seems changed.
    pub(crate) paths: String,
    pub(crate) stamp: u64,
}

impl Survey {
    pub(crate) fn of(root: &Path) -> Self {
        let top = children(root);
        let parts = parallel::map(&top, |entry| {
            let mut part = Self { paths: String::new(), stamp: 0 };
            part.add("", entry);
            part
        });
        let stamp = parts.iter().map(|part| part.stamp).fold(top.len() as u64, u64::wrapping_add);
        Self { paths: parts.into_iter().map(|part| part.paths).collect(), stamp }
    }

    fn add(&mut self, folder: &str, entry: &DirEntry) {
        let path = format!("{folder}{}", entry.file_name().display());
        self.stamp = self.stamp.wrapping_add(path_stamp(&entry.path(), &path));
        self.paths.extend([&path, "\n"]);
        if is_folder(entry) {
            children(&entry.path()).iter().for_each(|child| self.add(&format!("{path}/"), child));
        }
    }

    /// What the stamp of a survey that found `paths` would be now.
    pub(crate) fn restamp(root: &Path, paths: &str) -> u64 {
        let paths: Vec<&str> = paths.lines().collect();
        let stamps = parallel::map(&paths, |path| path_stamp(&root.join(path), path));
        stamps.into_iter().fold(children(root).len() as u64, u64::wrapping_add)
    }
}

fn path_stamp(full: &Path, relative: &str) -> u64 {
    summand((relative, full.symlink_metadata().map_or(0, |file| file_stamp(&file))))
}
