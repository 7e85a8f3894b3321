//! Compiled code and descriptions, kept between runs.
//!
//! An entry is a checksum of its key and content, then the content. It is replaced in one step, so processes
//! need no lock. Whatever is wrong with an entry or the folder, the only cost is doing the work again.
//! The checksum finds damage, not forgery: against that, only the user may write here.

use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use reigner_core::files::sha256;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Changes whenever an entry's layout or meaning does.
const FORMAT: &str = "1";
const CHECKSUM_BYTES: usize = 32;

pub struct Cache {
    folder: PathBuf,
}

/// An entry's file name.
pub struct Key(String);

impl Key {
    /// For native code. `settings` stands for the engine's version, options and processor.
    pub fn code(digest: &str, settings: u64) -> Self {
        Self::new(&[digest, &settings.to_string()], "code")
    }

    /// For something learned about a component. `inputs` is all that the answer depends on.
    pub fn description(inputs: &[&str]) -> Self {
        Self::new(inputs, "description")
    }

    fn new(inputs: &[&str], extension: &str) -> Self {
        let all = [&[FORMAT, env!("CARGO_PKG_VERSION")], inputs].concat().join("\0");
        Self(format!("{}.{extension}", sha256(all.as_bytes())))
    }

    fn checksum(&self, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
        Sha256::new().chain_update(&self.0).chain_update(content).finalize().into()
    }
}

impl Cache {
    pub fn new(cache_dir: PathBuf) -> Self {
        Self { folder: cache_dir.join("components") }
    }

    /// Exactly the bytes that were `put` under `key`, or nothing.
    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        self.read(key)
            .inspect_err(|error| tracing::debug!(target: "plugins", "cache miss, {}: {error}", key.0))
            .ok()
    }

    pub fn put(&self, key: &Key, content: &[u8]) {
        if let Err(error) = self.write(key, content) {
            tracing::debug!(target: "plugins", "cannot write to {}: {error}", self.folder.display());
        }
    }

    pub fn get_json<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&self.get(key)?).ok()
    }

    pub fn put_json(&self, key: &Key, value: &impl Serialize) {
        if let Ok(content) = serde_json::to_vec(value) {
            self.put(key, &content);
        }
    }

    fn read(&self, key: &Key) -> io::Result<Vec<u8>> {
        let mut file = File::open(self.folder.join(&key.0))?;
        // Unless this is root, an owner-only file that opens is the user's own.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
            return Err(io::Error::other("other users have access to it"));
        }
        let mut checksum = [0; CHECKSUM_BYTES];
        let mut content = Vec::new();
        file.read_exact(&mut checksum)?;
        // Read, not mapped, so that the bytes that are checked are the bytes that run.
        file.read_to_end(&mut content)?;
        if checksum != key.checksum(&content) {
            return Err(io::Error::other("it is damaged"));
        }
        Ok(content)
    }

    fn write(&self, key: &Key, content: &[u8]) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        // A temporary file is owner-only from the start.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&key.checksum(content))?;
        file.write_all(content)?;
        file.persist(self.folder.join(&key.0))?;
        Ok(())
    }
}
