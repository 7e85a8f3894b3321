//! Recent results of toolchains, kept in the user's cache by the digest of what they were made from.
//!
//! The Python and JavaScript toolchains save an interpreter's memory, with its random seeds, so no two of their builds
//! are alike. Reusing the first makes the same sources give the same bytes.
//!
//! An entry is a checksum, then a component. It is WebAssembly, never native code.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use reigner_core::env::cache_dir;
use reigner_core::files::{sha256, write_privately};

/// The number is the version of an entry's layout.
const FOLDER: &str = "builds-1";
/// SHA-256, in hexadecimal.
const CHECKSUM_BYTES: usize = 64;
const MAX_ENTRIES: usize = 16;

/// Names a result by its inputs and by where its toolchain is installed. A plugin's folder may carry a toolchain of its
/// own that claims any version, and what that one makes must never enter another plugin.
pub(super) struct Key(String);

impl Key {
    pub fn new(toolchain: &Path, inputs: &str) -> Self {
        let toolchain = toolchain.canonicalize().unwrap_or_else(|_| toolchain.to_owned());
        Self(sha256(&[toolchain.as_os_str().as_encoded_bytes(), b"\0", inputs.as_bytes()].concat()))
    }
}

pub(super) fn get(key: &Key) -> Option<Vec<u8>> {
    let path = folder().ok()?.join(&key.0);
    let entry = fs::read(&path).ok()?;
    let (checksum, component) = entry.split_at_checked(CHECKSUM_BYTES)?;
    if checksum != sha256(component).as_bytes() {
        return None;
    }
    // The time only decides which entry is dropped first.
    let _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(component.to_vec())
}

/// A failure only means that the work is done again.
pub(super) fn put(key: &Key, component: &[u8]) {
    if let Err(error) = write(&key.0, component) {
        tracing::debug!(target: "plugins", "cannot keep a build: {error}");
    }
}

fn write(digest: &str, component: &[u8]) -> io::Result<()> {
    let folder = folder()?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder)?;
    write_privately(&folder.join(digest), &[sha256(component).as_bytes(), component].concat())?;

    let mut entries: Vec<_> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    entries.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
    entries.iter().rev().skip(MAX_ENTRIES).try_for_each(|entry| fs::remove_file(entry.path()))
}

fn folder() -> io::Result<PathBuf> {
    Ok(cache_dir().map_err(io::Error::other)?.join(FOLDER))
}
