//! Where entities are kept: the trait [`Store`], the folders behind it, and the [`Reader`] that makes sense of its bytes.

mod escapes;
mod folder;
mod folder_writer;
mod paths;
mod reader;
mod shared;
mod unread;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

pub use self::folder::{FolderStore, WITHDRAWN, file_stamp, stamp_of};
pub use self::paths::split;
pub(crate) use self::paths::{clean, is_json, join, short_list, suffix};
pub use self::reader::Reader;
pub use self::shared::{MAX_KEY_BYTES, NewRawFile, RawInfo, RawStatus, SharedStore, raw_key};
pub use self::unread::{UnreadFile, UnreadStatus};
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

/// One version of an entity.
#[derive(Default)]
pub struct StoredEntity {
    /// In order of name.
    pub files: Vec<StoredFile>,
    pub is_withdrawn: bool,
}

/// Keeps entities, each a set of named files under an id. A file's path is `id/name`, as [`clean`] returns it.
///
/// # Atomicity
///
/// Readers never wait for a writer. An entity is replaced whole: each call of a reader sees the old version or the new
/// one, and so does whoever comes after a kill or a power cut. Two calls may see different versions, which
/// [`Reader::of_one_version`] detects. Nothing is promised across several entities.
///
/// Any call may fail with [`Error::Unavailable`], which says nothing of what the store holds.
pub trait Store: Send + Sync {
    /// A token that differs after any change. A writer renews it no later than its first change. It may also differ
    /// when nothing has changed. Each search asks for it, so its cost must not grow with the library.
    fn revision(&self) -> Result<String, Error>;

    fn is_being_written(&self) -> Result<bool, Error>;

    /// The ids that are `prefix` or lie below it, sorted. Withdrawn entities are included, here and in every other call.
    fn ids(&self, prefix: &str) -> Result<Vec<String>, Error>;

    /// Every entity's state, by its id.
    fn states(&self) -> Result<BTreeMap<String, EntityState>, Error>;

    /// `None` if there is no such entity.
    fn state(&self, id: &str) -> Result<Option<EntityState>, Error>;

    /// Those of `ids` that are withdrawn.
    fn withdrawn(&self, ids: &[String]) -> Result<Vec<String>, Error>;

    /// The names of an entity's files, sorted.
    fn files(&self, id: &str) -> Result<Vec<String>, Error>;

    fn is_file(&self, path: &str) -> Result<bool, Error>;

    /// `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Error>;

    /// Copies of some of these entities, by id, each with all its files or `only` the one of that name. A store for
    /// which each call is a trip to a server answers this in one; any other need not answer it.
    fn prefetch(&self, _ids: &[String], _only: Option<&str>) -> Result<HashMap<String, StoredEntity>, Error> {
        Ok(HashMap::new())
    }

    /// A local folder for what readers derive from an entity. It goes when the entity is replaced or removed, and is
    /// not among its files. `None` if there can be none, as in a read-only library.
    fn cache_folder(&self, id: &str) -> Option<PathBuf>;

    /// What the last writer gave to [`StoreWriter::set_unread`].
    fn unread(&self) -> Result<Vec<UnreadFile>, Error>;

    /// Becomes the only writer until the result is dropped, or fails with [`Error::Locked`].
    fn lock(&self) -> Result<Box<dyn StoreWriter>, Error>;

    /// Becomes one of several writers, who keep apart by their claims. A store that has only one writer locks.
    fn join(&self) -> Result<Box<dyn StoreWriter>, Error> {
        self.lock()
    }

    /// `None` for a store on one machine, whose raw files stay in the source folder.
    fn shared(&self) -> Option<&dyn SharedStore> {
        None
    }
}

/// Something that only one of several writers may work on at a time.
#[derive(Clone, Copy, Debug)]
pub enum Claim<'a> {
    Entity(&'a str),
    RawFile(&'a str),
    /// What belongs to the library as a whole, such as its list of unread files.
    Library,
}

/// The right to change a [`Store`].
pub trait StoreWriter: Send + Sync {
    /// Has `files` replace all that entity `id` holds, no later than the next [`Self::commit`].
    fn put(&self, id: &str, files: &[StoredFile]) -> Result<(), Error>;

    /// Makes the entities that were put durable and visible, and returns their ids. A batch costs little more than one.
    fn commit(&self) -> Result<Vec<String>, Error>;

    /// A withdrawn entity keeps its files. A new version of it is not withdrawn.
    fn set_withdrawn(&self, id: &str, is_withdrawn: bool) -> Result<(), Error>;

    /// Removing an entity that does not exist is not an error.
    fn remove(&self, id: &str) -> Result<(), Error>;

    fn set_unread(&self, unread: &[UnreadFile]) -> Result<(), Error>;

    /// Takes a claim if no other writer has it. It lasts until it is released, or this writer is dropped or killed.
    fn try_claim(&self, _claim: Claim<'_>) -> Result<bool, Error> {
        Ok(true)
    }

    /// As [`Self::try_claim`], but waits for it. No other call on this writer returns meanwhile.
    fn claim(&self, _claim: Claim<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn release(&self, _claim: Claim<'_>) -> Result<(), Error> {
        Ok(())
    }
}
