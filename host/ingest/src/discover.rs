//! Finds the files to ingest.

use std::path::{Component, Path, PathBuf};

use reigner_core::config::ConfigError;
use unicode_normalization::UnicodeNormalization;

use crate::DocumentFailure;

/// Where the raw files are. Every path is absolute.
#[derive(Clone, Debug)]
pub struct Sources {
    /// Files and folders.
    pub paths: Vec<PathBuf>,
    /// A folder above them all. A file's name, and so its entity's, is its path below this.
    pub base: PathBuf,
    /// Files below this folder are recorded relative to it, so that the project can move.
    pub project: Option<PathBuf>,
    /// Folders that reigner writes, which are never read as documents.
    pub excluded: Vec<PathBuf>,
    /// Whether a lone path may be a list of URLs to fetch.
    pub may_fetch: bool,
}

pub(crate) struct Found {
    pub path: PathBuf,
    pub name: String,
    pub file: String,
    pub metadata: Option<std::fs::Metadata>,
}

impl Sources {
    /// Every file, in order of name, and whatever could not be looked at.
    pub(crate) fn discover(&self) -> Result<(Vec<Found>, Vec<DocumentFailure>), ConfigError> {
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for root in &self.paths {
            root.metadata().map_err(|error| ConfigError::in_file(Path::new(&self.shown(root)), error))?;
            let excluded = self.excluded.clone();
            let mut walk = ignore::WalkBuilder::new(root);
            walk.standard_filters(false).hidden(true).follow_links(true).filter_entry(move |entry| {
                // `~$` marks the lock file that Office keeps beside an open document.
                !entry.file_name().as_encoded_bytes().starts_with(b"~$")
                    && !excluded.iter().any(|e| e == entry.path())
            });
            for entry in walk.build() {
                match entry {
                    Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                        let path = entry.into_path();
                        // macOS spells accents differently, and a name must not depend on the machine.
                        let name = slashed(path.strip_prefix(&self.base).unwrap_or(&path));
                        let name = if name.is_ascii() { name } else { name.nfc().collect() };
                        found.push(Found {
                            name,
                            file: self.shown(&path),
                            metadata: path.metadata().ok(),
                            path,
                        });
                    }
                    Ok(_) => {}
                    Err(error) => failures.extend(self.unreadable(root, error)),
                }
            }
        }
        found.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
        found.dedup_by(|a, b| a.path == b.path);
        Ok((found, failures))
    }

    fn unreadable(&self, path: &Path, error: ignore::Error) -> Option<DocumentFailure> {
        match error {
            // A link back to a folder above leads only to files that are found anyway.
            ignore::Error::Loop { .. } => None,
            ignore::Error::WithDepth { err, .. } => self.unreadable(path, *err),
            ignore::Error::WithPath { path, err } => self.unreadable(&path, *err),
            other => Some(DocumentFailure::new(self.shown(path), "read", format!("cannot be read: {other}"))),
        }
    }

    /// A path as the library records it.
    pub(crate) fn shown(&self, path: &Path) -> String {
        match self.project.as_ref().and_then(|project| path.strip_prefix(project).ok()) {
            Some(relative) => slashed(relative),
            None => path.display().to_string(),
        }
    }

    /// Where a file that the library recorded would be now.
    pub(crate) fn locate(&self, file: &str) -> PathBuf {
        self.project.as_ref().map_or_else(|| file.into(), |project| project.join(file))
    }
}

fn slashed(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
