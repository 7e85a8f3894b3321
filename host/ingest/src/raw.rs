//! A raw file's bytes: where they are read from, how many there may be, and their hashes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::Object;
use reigner_core::document::{Loader, Source};
use reigner_core::files::sha256;
use reigner_library::Library;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::blocking;

/// A file is copied into a guest's 32-bit memory, with room left to work in.
const MAX_FILE_MIB: u64 = 256;
pub(crate) const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

/// Where a raw file that is inside no other is read from.
#[derive(Clone)]
pub(crate) enum Location {
    Disk(PathBuf),
    /// The shared store of this library, under this name.
    Shared(Arc<Library>, String),
}

impl Location {
    pub async fn read(&self) -> Result<Vec<u8>, FetchError> {
        let (library, file) = match self {
            Self::Disk(path) => return read(path).await,
            Self::Shared(library, file) => (library.clone(), file.clone()),
        };
        let bytes = blocking(move || {
            let mut bytes = Vec::new();
            let is_there = library.shared().map_or(Ok(false), |store| store.read_raw(&file, &mut bytes));
            is_there.map(|is_there| is_there.then_some(bytes))
        });
        let bytes = bytes.await?.ok_or_else(|| "it has been removed from the shared library".to_owned())?;
        check_size(bytes.len() as u64)?;
        Ok(bytes)
    }
}

pub(crate) struct Raw {
    pub bytes: Arc<Vec<u8>>,
    pub hashes: RawHashes,
    pub loader: Arc<dyn Loader>,
    pub source: Source,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
    /// The file could not be got this time, and may not have changed.
    #[error("{0}")]
    Unreachable(String),
    /// The file is now empty, too large, or gone from its server.
    #[error("{0}")]
    Unusable(String),
    /// The shared store that has it has failed, which says nothing of the file.
    #[error(transparent)]
    Store(#[from] reigner_library::Error),
}

impl From<String> for FetchError {
    fn from(cause: String) -> Self {
        Self::Unreachable(cause)
    }
}

/// The SHA-256 of a raw file as it is, and as it would be with either kind of line ending.
#[derive(Clone)]
pub(crate) struct RawHashes {
    pub exact: String,
    pub lf: String,
    crlf: String,
}

impl RawHashes {
    pub fn of(bytes: &[u8]) -> Self {
        let exact = sha256(bytes);
        // As for git, a file that holds a NUL is binary, and has no line endings.
        let is_binary = bytes.contains(&0);
        let with_ending = |ending: &[u8]| {
            if is_binary {
                return exact.clone();
            }
            let mut hasher = Sha256::new();
            for line in bytes.split_inclusive(|byte| *byte == b'\n') {
                let words = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"));
                hasher.update(words.unwrap_or(line));
                hasher.update(if words.is_some() { ending } else { b"" });
            }
            hex::encode(hasher.finalize())
        };
        let lf = if bytes.contains(&b'\r') { with_ending(b"\n") } else { exact.clone() };
        Self { crlf: with_ending(b"\r\n"), lf, exact }
    }

    pub fn all(&self) -> [&str; 3] {
        [&self.exact, &self.lf, &self.crlf]
    }
}

async fn read(path: &Path) -> Result<Vec<u8>, FetchError> {
    let unreadable = |error| FetchError::Unreachable(format!("cannot be read: {error}"));
    check_size(tokio::fs::metadata(path).await.map_err(unreadable)?.len())?;
    tokio::fs::read(path).await.map_err(unreadable)
}

pub(crate) fn check_size(bytes: u64) -> Result<(), FetchError> {
    match bytes {
        0 => Err(FetchError::Unusable("the file is empty".to_owned())),
        size if size > MAX_FILE_BYTES => Err(FetchError::Unusable(format!(
            "it is {} MiB, over the limit of {MAX_FILE_MIB} MiB; split it",
            size.div_ceil(1 << 20)
        ))),
        _ => Ok(()),
    }
}

/// What plugins are told of a file.
pub(crate) fn describe(name: &str, bytes: u64) -> Object {
    Object::from_iter([
        ("filename".to_owned(), json!(name.rsplit('/').next())),
        ("size_bytes".to_owned(), json!(bytes)),
        ("content_type".to_owned(), json!(mime_guess::from_path(name).first_or_octet_stream().essence_str())),
    ])
}
