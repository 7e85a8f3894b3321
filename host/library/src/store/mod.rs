//! Where entities are kept: the trait [`Store`], the folders behind it, and the [`Reader`] that makes sense of its bytes.

mod folder;
mod folder_writer;
mod paths;
mod reader;
mod unread;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

pub use self::folder::{FolderStore, WITHDRAWN, file_stamp};
pub use self::paths::{clean, is_json, join, listing, suffix};
pub use self::reader::Reader;
pub use self::unread::{Unread, UnreadStatus};
use crate::Error;

/// A number that changes when any file of an entity does. It is far cheaper to get than the files.
pub type Stamp = u64;
/// By the entity's id.
pub type Stamps = BTreeMap<String, Stamp>;

/// What a store can tell of an entity without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntityState {
    /// It survives a faithful copy of the library, so that the copy's index stays valid.
    pub stamp: Stamp,
    /// It also changes when a file is written and its time is put back.
    pub strict_stamp: Stamp,
    pub is_withdrawn: bool,
}

/// One file of an entity.
pub struct StoredFile {
    /// Its path in the entity.
    pub name: String,
    pub content: Vec<u8>,
}

/// Keeps entities, each a set of named files under an id. A file's path is `id/name`, as [`clean`] returns it.
///
/// # Atomicity
///
/// There is one writer at a time, and readers never wait for it. An entity is replaced whole: each call of a reader
/// sees the old version or the new one, and so does whoever comes after a kill or a power cut. Two calls may see
/// different versions, which [`Reader::of_one_version`] detects. Nothing is promised across several entities.
pub trait Store: Send + Sync {
    /// A token that differs after any change. A writer renews it before its first change. It may also differ when
    /// nothing has changed. Each search asks for it, so its cost must not grow with the library.
    fn revision(&self) -> String;

    fn is_being_written(&self) -> bool;

    /// The ids that are `prefix` or lie below it, sorted. Withdrawn entities are included, here and in every other call.
    fn ids(&self, prefix: &str) -> Result<Vec<String>, Error>;

    /// Every entity's state, by its id.
    fn states(&self) -> Result<BTreeMap<String, EntityState>, Error>;

    /// `None` if there is no such entity.
    fn state(&self, id: &str) -> Option<EntityState>;

    fn is_withdrawn(&self, id: &str) -> bool;

    /// The names of an entity's files, sorted.
    fn files(&self, id: &str) -> Vec<String>;

    fn is_file(&self, path: &str) -> bool;

    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// A local folder for what readers derive from an entity. It goes when the entity is replaced or removed, and is
    /// not among its files. `None` if there can be none, as in a read-only library.
    fn cache_folder(&self, id: &str) -> Option<PathBuf>;

    /// What the last writer gave to [`StoreWriter::set_unread`].
    fn unread(&self) -> Vec<Unread>;

    /// Becomes the one writer until the result is dropped, or fails with [`Error::Locked`].
    fn lock(&self) -> Result<Box<dyn StoreWriter>, Error>;
}

/// The right to change a [`Store`].
pub trait StoreWriter: Send + Sync {
    /// Prepares `files` to replace all that entity `id` holds. Nothing changes until [`Self::commit`].
    fn put(&self, id: &str, files: &[StoredFile]) -> Result<(), Error>;

    /// Makes the prepared entities durable, then visible, and returns their ids. A batch costs little more than one.
    fn commit(&self) -> Result<Vec<String>, Error>;

    /// A withdrawn entity keeps its files. A new version of it is not withdrawn.
    fn set_withdrawn(&self, id: &str, is_withdrawn: bool) -> Result<(), Error>;

    /// Removing an entity that does not exist is not an error.
    fn remove(&self, id: &str) -> Result<(), Error>;

    fn set_unread(&self, unread: &[Unread]) -> Result<(), Error>;
}
