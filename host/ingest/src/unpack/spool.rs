//! The children of one container, unpacked into a temporary file that has no name, within limits.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, PoisonError};

use reigner_core::document::{Child, Loader, Source};
use serde_json::json;
use tempfile::SpooledTempFile;

use crate::pipeline::Pipeline;
use crate::raw::check_size;

/// In one file on disk, at every depth.
const MAX_CHILDREN: usize = 50_000;
/// A file may unpack to this many times its size, but always to the first amount, and never to more than the second.
const MAX_RATIO: u64 = 100;
const UNPACKED_MIB: Range<u64> = 100..2048;
/// Unpacking stops once this much has been unpacked only to be refused.
const MAX_REFUSED_MIB: u64 = 512;
const MAX_NAME_BYTES: usize = 400;
/// A spool stays in memory up to this size.
const IN_MEMORY_BYTES: usize = 4 << 20;

/// What may still be unpacked from one file on disk.
#[derive(Clone, Default)]
pub(super) struct Quota {
    limit_mib: u64,
    unpacked: u64,
    refused: u64,
    children: usize,
}

impl Quota {
    pub fn for_file(bytes: usize) -> Self {
        let limit_mib = ((bytes as u64 * MAX_RATIO) >> 20).clamp(UNPACKED_MIB.start, UNPACKED_MIB.end);
        Self { limit_mib, ..Self::default() }
    }

    /// For a container whose children have been listed under the quota of their file.
    pub fn largest() -> Self {
        Self { limit_mib: UNPACKED_MIB.end, ..Self::default() }
    }

    /// Why the whole file is refused, if it is.
    pub fn refusal(&self) -> Option<String> {
        if self.children > MAX_CHILDREN {
            Some(format!("it holds more than the limit of {MAX_CHILDREN} files; split it"))
        } else if self.refused > MAX_REFUSED_MIB << 20 {
            Some(format!(
                "it unpacks to far more than its limit of {} MiB; unpack it yourself",
                self.limit_mib
            ))
        } else {
            None
        }
    }

    /// The error is why a child of this size is not kept.
    fn spend(&mut self, bytes: u64) -> Result<(), String> {
        if self.unpacked + bytes > self.limit_mib << 20 {
            self.refused += bytes;
            let limit = self.limit_mib;
            return Err(format!(
                "with it, its container unpacks to over the limit of {limit} MiB; unpack it yourself"
            ));
        }
        self.unpacked += bytes;
        Ok(())
    }
}

pub(super) struct Spool {
    file: SpooledTempFile,
    /// Each child's name as it was written, and its place in `file` or why it has none.
    pub children: Vec<(String, Result<Range<u64>, String>)>,
    /// Why the container could not be opened, or not read to its end.
    pub failure: Option<String>,
    pub quota: Quota,
}

impl Spool {
    pub fn new(quota: Quota) -> Self {
        Self { file: SpooledTempFile::new(IN_MEMORY_BYTES), children: Vec::new(), failure: None, quota }
    }

    /// The bytes of a child. The error is a message for the user.
    pub fn read(&mut self, index: usize) -> Result<Vec<u8>, String> {
        let missing = || self.failure.clone().unwrap_or_else(|| CHANGED.to_owned());
        let place = self.children.get(index).ok_or_else(missing)?.1.clone()?;
        let mut bytes = vec![0; (place.end - place.start) as usize];
        let read =
            self.file.seek(SeekFrom::Start(place.start)).and_then(|_| self.file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(unusable)
    }

    fn add(&mut self, child: Child) -> ControlFlow<()> {
        self.quota.children += 1;
        let place = child.content.and_then(|bytes| {
            self.quota.spend(bytes.len() as u64)?;
            check_size(bytes.len() as u64).map_err(|error| error.to_string())?;
            let start = self.file.seek(SeekFrom::End(0)).map_err(unusable)?;
            self.file.write_all(&bytes).map_err(unusable)?;
            Ok(start..start + bytes.len() as u64)
        });
        // The end of a long path says more than its start, and has the extension.
        let name =
            &child.name[child.name.ceil_char_boundary(child.name.len().saturating_sub(MAX_NAME_BYTES))..];
        self.children.push((name.to_owned(), place));
        if self.quota.refusal().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

pub(super) const CHANGED: &str = "its container changed while it was being read; ingest again";

fn unusable(error: io::Error) -> String {
    format!("it cannot be unpacked into the folder for temporary files: {error}")
}

impl Pipeline {
    pub(super) async fn unpack(
        &self,
        loader: &dyn Loader,
        source: &Source,
        bytes: Vec<u8>,
        quota: Quota,
    ) -> Spool {
        let mut source = source.clone();
        let extensions: Vec<_> = self.loaders.iter().flat_map(|loader| loader.extensions()).collect();
        source.meta.insert("extensions".to_owned(), json!(extensions));
        let shared = Arc::new(Mutex::new(Spool::new(quota)));
        let filling = shared.clone();
        let sink = move |child| filling.lock().unwrap_or_else(PoisonError::into_inner).add(child);
        let failure = loader.unpack(&source, bytes, Box::new(sink)).await.err();
        let mut spool = shared.lock().unwrap_or_else(PoisonError::into_inner);
        spool.failure = failure.map(|failure| failure.to_string());
        std::mem::replace(&mut spool, Spool::new(Quota::default()))
    }
}
