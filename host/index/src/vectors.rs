//! The files that keep embeddings, one for each model.
//!
//! A file is a log of records, each under the hash of its text. So a run that is stopped resumes, and only text that
//! is new is embedded, whatever document it moves to.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use reigner_core::embed::{Embedder, Purpose};
use reigner_core::files::{sha256, write_atomically};
use reigner_library::index::{IndexError, Result, vector};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::folder::Folder;

/// The version of the records. It is hashed into the file's name, with the model's id.
const FORMAT: u32 = 1;
const SUFFIX: &str = ".vectors";
/// A record is a key, the number of dimensions, and then the quantized vector.
const HEAD: usize = 8 + 4;
/// What a quantized vector takes besides a byte for each dimension.
const SCALE: usize = 4;
/// How many vectors another index is asked for at a time.
const COPIED_AT_ONCE: usize = 1000;

/// One model's file, in memory.
pub struct Vectors {
    model: String,
    dimensions: Option<usize>,
    bytes: Vec<u8>,
    /// Where each record starts, by key.
    starts: FxHashMap<u64, usize>,
    /// Set once every text of the snapshot is known to have its vector.
    pub is_complete: OnceLock<()>,
}

struct Record<'a> {
    key: u64,
    dimensions: usize,
    quantized: &'a [u8],
}

impl Vectors {
    /// A record that does not have `dimensions` is passed over, since the model behind the id has changed.
    pub fn load(folder: &Folder, model: &str, dimensions: Option<usize>) -> Self {
        let bytes = fs::read(folder.0.join(file_name(model))).unwrap_or_default();
        let starts = records(&bytes)
            .filter(|(_, record)| dimensions.is_none_or(|count| count == record.dimensions))
            .map(|(start, record)| (record.key, start))
            .collect();
        Self { model: model.to_owned(), dimensions, bytes, starts, is_complete: OnceLock::new() }
    }

    pub fn is_usable_for(&self, model: &str, dimensions: Option<usize>) -> bool {
        self.model == model && self.dimensions == dimensions
    }

    pub fn has(&self, key: u64) -> bool {
        self.starts.contains_key(&key)
    }

    /// `query` has a length of 1.
    pub fn cosine(&self, key: u64, query: &[f32]) -> Option<f32> {
        vector::cosine(self.quantized(key)?, query)
    }

    fn quantized(&self, key: u64) -> Option<&[u8]> {
        Some(Record::read(&self.bytes[*self.starts.get(&key)?..])?.quantized)
    }
}

impl<'a> Record<'a> {
    /// The record that `bytes` start with, unless it is cut short.
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (key, rest) = bytes.split_first_chunk()?;
        let (count, rest) = rest.split_first_chunk()?;
        let dimensions = Some(u32::from_le_bytes(*count) as usize).filter(|count| *count > 0)?;
        Some(Self { key: u64::from_le_bytes(*key), dimensions, quantized: rest.get(..SCALE + dimensions)? })
    }

    fn size(&self) -> usize {
        HEAD + self.quantized.len()
    }
}

fn encode(key: u64, quantized: &[u8]) -> Vec<u8> {
    [&key.to_le_bytes()[..], &(vector::dimensions(quantized) as u32).to_le_bytes(), quantized].concat()
}

/// Each whole record, and where it starts.
fn records(bytes: &[u8]) -> impl Iterator<Item = (usize, Record<'_>)> {
    let read = |start: usize| Some((start, Record::read(&bytes[start..])?));
    std::iter::successors(read(0), move |(start, record)| read(start + record.size()))
}

fn file_name(model: &str) -> String {
    format!("{}{SUFFIX}", &sha256(format!("{FORMAT} {model}").as_bytes())[..16])
}

/// Embeds the `missing` texts, each of which is a key and a way to read it. `used` has every key of the index.
pub fn add(
    folder: &Folder,
    embedder: &dyn Embedder,
    dimensions: Option<usize>,
    used: &FxHashSet<u64>,
    missing: impl Iterator<Item = (u64, impl Fn() -> Result<String>)>,
) -> Result<()> {
    let _lock = folder.lock()?;
    // Another process may have added some while this one waited.
    let (mut file, mut known) = open_to_append(folder, &embedder.id(), dimensions, used)?;
    let missing: Vec<_> = missing.filter(|(key, _)| known.insert(*key)).collect();

    let mut reported: Option<Instant> = None;
    for (number, batch) in missing.chunks(vector::BATCH).enumerate() {
        if reported.is_none_or(|at| at.elapsed() > Duration::from_secs(5)) {
            tracing::info!(
                "Embedding with {}: {} of {} passages",
                embedder.name(),
                number * vector::BATCH,
                missing.len()
            );
            reported = Some(Instant::now());
        }
        let texts = batch.iter().map(|(_, read)| read()).collect::<Result<Vec<_>>>()?;
        let vectors = embedder.embed(&texts, Purpose::Passage).map_err(IndexError::Embedding)?;
        let records: Vec<u8> = batch
            .iter()
            .zip(&vectors)
            .flat_map(|((key, _), it)| encode(*key, &vector::quantize(it)))
            .collect();
        file.write_all(&records)?;
    }
    Ok(())
}

/// `None` if `model` has no vectors here.
pub fn source(folder: &Folder, model: &str) -> Option<vector::Source> {
    let vectors = Some(Vectors::load(folder, model, None)).filter(|it| !it.starts.is_empty())?;
    Some(Box::new(move |keys| {
        Ok(keys.iter().filter_map(|&key| Some((key, vectors.quantized(key)?.to_vec()))).collect())
    }))
}

/// Adds those of the `used` vectors that the file lacks and `source` has. The caller holds the folder's lock.
pub fn copy(folder: &Folder, model: &str, used: &FxHashSet<u64>, source: &vector::Source) -> Result<()> {
    let (mut file, known) = open_to_append(folder, model, None, used)?;
    let missing: Vec<u64> = used.difference(&known).copied().collect();
    for keys in missing.chunks(COPIED_AT_ONCE) {
        let records: Vec<u8> = source(keys)?.iter().flat_map(|(key, it)| encode(*key, it)).collect();
        file.write_all(&records)?;
    }
    Ok(())
}

/// Returns the model's file and the keys in it. A file that is torn, or mostly unused, is written again first.
fn open_to_append(
    folder: &Folder,
    model: &str,
    dimensions: Option<usize>,
    used: &FxHashSet<u64>,
) -> io::Result<(File, FxHashSet<u64>)> {
    let path = folder.0.join(file_name(model));
    let Vectors { bytes, starts, .. } = Vectors::load(folder, model, dimensions);
    let is_torn = records(&bytes).map(|(_, record)| record.size()).sum::<usize>() < bytes.len();
    if is_torn || starts.len() > 2 * used.len() {
        rewrite(&path, &bytes, used)?;
    }
    Ok((File::options().append(true).create(true).open(&path)?, starts.into_keys().collect()))
}

/// Leaves only the `used` vectors in the file of every model. The caller holds the folder's lock.
pub fn purge(folder: &Folder, used: &FxHashSet<u64>) -> io::Result<()> {
    let mut files = folder.files().filter(|file| file.to_string_lossy().ends_with(SUFFIX));
    files.try_for_each(|file| rewrite(&file, &fs::read(&file)?, used))
}

pub fn delete_other_models(folder: &Folder, model: &str) {
    let own = file_name(model);
    folder.delete_where(|name| name.ends_with(SUFFIX) && name != own);
}

/// Replaces the file that holds `bytes` with its whole records that are `used`.
fn rewrite(path: &Path, bytes: &[u8], used: &FxHashSet<u64>) -> io::Result<()> {
    let kept = records(bytes).filter(|(_, record)| used.contains(&record.key));
    let kept: Vec<&[u8]> = kept.map(|(start, record)| &bytes[start..start + record.size()]).collect();
    write_atomically(path, &kept.concat())
}
