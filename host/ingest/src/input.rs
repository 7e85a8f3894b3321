//! A listed raw file, as a plan takes it from this machine's disk or from a shared store.

use std::fs::Metadata;
use std::path::PathBuf;

use crate::raw::Location;
use crate::sources::RawFile;

/// A raw file that is inside no other, on this machine or in a shared store.
pub(crate) struct Input {
    /// Where it is on this machine, or would be.
    pub path: PathBuf,
    /// See [`RawFile`] for these two.
    pub name: String,
    pub file: String,
    pub size: u64,
    pub location: Location,
    pub version: Version,
}

/// What shows whether a file has changed.
pub(crate) enum Version {
    Disk(Box<Metadata>),
    /// The hash of a file that is shared. Unlike its times, that is the same on every machine.
    Bytes(String),
}

impl Input {
    pub fn on_disk(RawFile { path, name, file, metadata }: RawFile) -> Self {
        let location = Location::Disk(path.clone());
        Self { path, name, file, size: metadata.len(), location, version: Version::Disk(Box::new(metadata)) }
    }
}
