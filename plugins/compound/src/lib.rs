//! Opens the compound files in which Word 97-2003, PowerPoint 97-2003 and Outlook keep their streams.

mod bytes;
mod summary;

use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cfb::{CompoundFile, Version};
use reigner_package::damaged;
use reigner_sdk::Result;

pub use crate::bytes::{Bytes, Scanner, units, utf16};

pub struct Compound {
    file: CompoundFile<Cursor<Vec<u8>>>,
    /// The streams of a sound file do not overlap, so together they are no longer than the file.
    bytes_left: u64,
}

impl Compound {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let bytes_left = bytes.len() as u64;
        Ok(Self { file: CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?, bytes_left })
    }

    /// Whether there is a stream or a storage at `path`, which has `/` separators.
    pub fn has(&self, path: &str) -> bool {
        self.file.exists(path)
    }

    /// The names directly inside the storage at `path`, in order.
    pub fn names(&self, path: &str) -> Vec<String> {
        let entries = self.file.read_storage(path).into_iter().flatten();
        entries.map(|entry| entry.name().to_owned()).collect()
    }

    /// Each stream may be read once.
    pub fn stream(&mut self, path: &str) -> Result<Vec<u8>> {
        let mut stream = self.file.open_stream(path).map_err(damaged)?;
        let left = self.bytes_left.checked_sub(stream.len());
        self.bytes_left = left.ok_or_else(|| damaged("its streams are longer than the file"))?;
        let mut bytes = vec![0; stream.len() as usize];
        stream.read_exact(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }

    /// The stream at `path`, or nothing if there is none.
    pub fn optional(&mut self, path: &str) -> Result<Vec<u8>> {
        if self.file.is_stream(path) { self.stream(path) } else { Ok(Vec::new()) }
    }

    /// The storage at `path` as a file of its own. The same storage always gives the same bytes.
    pub fn extract(&mut self, path: &str) -> Result<Vec<u8>> {
        let mut copy = CompoundFile::create_with_version(Version::V3, Cursor::new(Vec::new()))?;
        let entries: Vec<_> = self.file.walk_storage(path).map_err(damaged)?.collect();
        let depth = Path::new(path).components().count();
        for entry in entries {
            let target = Path::new("/").join(entry.path().components().skip(depth).collect::<PathBuf>());
            if entry.is_stream() {
                let bytes = self.stream(&entry.path().to_string_lossy())?;
                let mut stream = copy.create_stream(&target)?;
                stream.write_all(&bytes)?;
                stream.flush()?;
            } else {
                copy.create_storage_all(&target)?;
                copy.set_created_time(&target, UNIX_EPOCH)?;
                copy.set_modified_time(&target, UNIX_EPOCH)?;
            }
        }
        copy.flush()?;
        Ok(copy.into_inner().into_inner())
    }
}
