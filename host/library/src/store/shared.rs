//! What a store keeps beside its entities when several machines use it, and none of them need have the source folder.

use std::io::{Read, Write};
use std::path::Path;
use std::time::SystemTime;

use unicode_normalization::UnicodeNormalization;

use crate::Error;

/// The longest name of a raw file or a note in a [`SharedStore`]. A database cannot index much longer ones.
pub const MAX_KEY_BYTES: usize = 2000;

/// What a [`SharedStore`] calls a raw file. macOS spells accents differently, and that must not make it another file.
pub fn raw_key(file: &str) -> String {
    if file.is_ascii() { file.to_owned() } else { file.nfc().collect() }
}

/// What is known of a raw file in a [`SharedStore`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawInfo {
    /// The [`raw_key`] of its path as the library records it, such as `library/raw/faq.md`.
    pub file: String,
    pub sha256: String,
    pub size: u64,
    /// When it was last written, on the machine that it came from, or else when it was removed.
    pub modified: SystemTime,
    pub status: RawStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawStatus {
    Stored,
    /// It was uploaded to a server, and no ingest has finished with it yet.
    Waiting,
    /// Its bytes are deleted. This record stays, so that a machine that still has the file does not bring it back.
    Removed,
}

impl RawInfo {
    pub fn is_removed(&self) -> bool {
        self.status == RawStatus::Removed
    }
}

/// A raw file on its way into a [`SharedStore`].
pub struct NewRawFile<'a> {
    pub file: &'a str,
    pub content: &'a mut dyn Read,
    pub modified: SystemTime,
    /// See [`RawStatus::Waiting`].
    pub is_waiting: bool,
    /// Whether it may take the place of a file that is there.
    pub may_replace: bool,
}

/// Raw files, and ingest's notes on them. Each change is whole and durable when its call returns, and needs no lock.
pub trait SharedStore: Send + Sync {
    /// A folder in this machine's cache that belongs to this store.
    fn local_folder(&self) -> &Path;

    /// The raw files at or below `path`, or all of them if it is empty, in order. Removed ones are included.
    fn raw_files(&self, path: &str) -> Result<Vec<RawInfo>, Error>;

    fn raw_file(&self, file: &str) -> Result<Option<RawInfo>, Error>;

    /// Those that are [`RawStatus::Waiting`]. Its cost does not grow with the library.
    fn waiting(&self) -> Result<Vec<RawInfo>, Error>;

    /// Writes one version of a file to `sink`, a piece at a time. Returns false if there is no such file.
    fn read_raw(&self, file: &str, sink: &mut dyn Write) -> Result<bool, Error>;

    /// Returns whether a file was there already. If so, and it may not be replaced, nothing has changed.
    fn put_raw(&self, new: NewRawFile<'_>) -> Result<bool, Error>;

    /// Ends a file's wait, unless it has been replaced since `info`.
    fn end_wait(&self, info: &RawInfo) -> Result<(), Error>;

    /// Leaves the file [`RawStatus::Removed`], if it is known at all.
    fn remove_raw(&self, file: &str) -> Result<(), Error>;

    /// Leaves no record of the file.
    fn erase_raw(&self, file: &str) -> Result<(), Error>;

    /// Every note, with its key. Ingest and `forget` keep them.
    fn notes(&self) -> Result<Vec<(String, Vec<u8>)>, Error>;

    fn note(&self, key: &str) -> Result<Option<Vec<u8>>, Error>;

    /// Writes these notes, and deletes those that are `None`. One whose key is over [`MAX_KEY_BYTES`] is not kept.
    fn set_notes(&self, notes: &[(String, Option<Vec<u8>>)]) -> Result<(), Error>;
}
