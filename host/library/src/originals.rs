//! The documents that were read last. Runs that read or cite one share a single copy, which is read once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reigner_core::evidence::Original;

use crate::Error;
use crate::store::{Reader, Stamp};

const MAX_DOCUMENTS: usize = 32;
/// The most text that is kept, except that the latest document is kept whatever its size.
const MAX_BYTES: usize = 64 << 20;

/// Latest first.
#[derive(Default)]
pub(crate) struct Originals(Mutex<VecDeque<Entry>>);

struct Entry {
    id: String,
    stamp: Stamp,
    bytes: usize,
    /// Locked while it is read, so that others wait for this copy in place of making their own.
    original: Arc<Mutex<Option<Arc<Original>>>>,
}

impl Originals {
    /// As [`Reader::original`].
    pub fn get(&self, reader: &Reader, id: &str) -> Result<Option<Arc<Original>>, Error> {
        let stamp = reader.stamp(id)?;
        let mut entries = lock(&self.0);
        let known = entries.iter().position(|entry| entry.id == id).and_then(|at| entries.remove(at));
        let Some(stamp) = stamp else { return Ok(None) };
        let new = || Entry { id: id.to_owned(), stamp, bytes: 0, original: Arc::default() };
        entries.push_front(known.filter(|entry| entry.stamp == stamp).unwrap_or_else(new));
        entries.truncate(MAX_DOCUMENTS);
        let shared = Arc::clone(&entries[0].original);
        drop(entries);

        let mut original = lock(&shared);
        if original.is_none() {
            *original = reader.original(id)?.map(Arc::new);
            let mut total = 0;
            lock(&self.0).retain_mut(|entry| {
                let is_latest = entry.id == id;
                if is_latest {
                    entry.bytes = original.as_ref().map_or(0, |original| original.text.len());
                }
                total += entry.bytes;
                is_latest || total <= MAX_BYTES
            });
        }
        Ok(original.clone())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
