//! Works out which raw files the paths that the user gave stand for.

use std::path::{Component, Path, PathBuf};

use reigner_core::files::sha256;
use reigner_core::protected::real_path;
use reigner_ingest::{StoredDocument, recorded_url};

use crate::ingest::RAW_FOLDER;
use crate::{Error, Project};

/// One of the paths that the user gave.
pub(super) struct Target {
    pub given: String,
    /// Its URL as the library records it, or its full path with and without links resolved.
    pub spellings: Vec<PathBuf>,
    /// Of its bytes, if it is a file.
    pub sha256: Option<String>,
}

impl Target {
    /// A path from the current folder. If nothing is known there, it may start at the project or at its source folder.
    /// `own` is the user's project, and the spellings of all its raw files.
    pub fn find(given: &str, own: Option<(&Project, &[PathBuf])>) -> Result<Self, Error> {
        if given.trim().is_empty() {
            return Err(Error::Usage("an empty path names no document".to_owned()));
        }
        if let Some(url) = recorded_url(given) {
            return Ok(Self { given: given.to_owned(), spellings: vec![url.into()], sha256: None });
        }
        let at = |path: PathBuf| {
            let bytes = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
            Self { given: given.to_owned(), spellings: spellings(&path), sha256: bytes.map(|it| sha256(&it)) }
        };
        let here = at(std::path::absolute(given).map_err(|error| Error::io(Path::new(given), error))?);
        let Some((project, stored)) = own.filter(|_| !Path::new(given).exists()) else {
            return Ok(here);
        };
        let is_stored = |target: &Self| target.covers(stored);
        if is_stored(&here) {
            return Ok(here);
        }
        let others = [project.path(given), project.path(RAW_FOLDER).join(given)].map(at);
        let mut anywhere = here;
        for target in others {
            if is_stored(&target) || target.spellings[0].exists() {
                return Ok(target);
            }
            anywhere.spellings.extend(target.spellings);
        }
        // The file has left the library, but sessions may still name it by any of these paths.
        Ok(anywhere)
    }

    /// Whether this is the document's entity, or a file with its bytes.
    pub fn is_of(&self, document: &StoredDocument) -> bool {
        document.entity == self.given || self.sha256.as_ref().is_some_and(|it| document.hashes.contains(it))
    }

    /// Whether a file with these spellings is this path or lies below it.
    pub fn covers(&self, spellings: &[PathBuf]) -> bool {
        spellings.iter().any(|path| self.spellings.iter().any(|own| path.starts_with(own)))
    }
}

/// A full path without `..`, and the same with links resolved.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    vec![plain, real_path(path)]
}

/// The spellings of a raw file, as the library of `project` records it. There are none if it is not known.
pub(super) fn spellings_of(project: &Project, file: &str) -> Vec<PathBuf> {
    match file {
        "" => Vec::new(),
        url if recorded_url(url).is_some() => vec![url.into()],
        path => spellings(&project.root.join(path)),
    }
}

/// Whether a raw file is one of `targets` or lies below one. Its path is resolved once for them all.
pub(super) fn is_named(targets: &[Target], project: &Project, file: &str) -> bool {
    let paths = spellings_of(project, file);
    targets.iter().any(|target| target.covers(&paths))
}
