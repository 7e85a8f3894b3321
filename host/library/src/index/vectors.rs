//! Embeddings: which text each hit is known by, the file that keeps them, and their part in a score.
//!
//! The file is a log of records, each under the hash of its text. So a run that is stopped resumes, and only text that
//! is new is embedded, whatever document it moves to.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use reigner_core::embed::{Embedder, Purpose};
use reigner_core::files::{sha256, write_atomically};
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::Candidate;
use super::rank::Allowed;
use super::route::Route;
use super::row::Row;
use super::{Result, Snapshot};
use crate::Error;
use crate::entry::Passage;
use crate::language::Language;

/// It is in the file's name, with the model.
const FORMAT: u32 = 1;
/// In bytes. A page is known by its opening words, since to embed all of it would take several times as long.
const PAGE_GIST: usize = 600;
const BATCH: usize = 32;
/// The share of a score that meaning has, for a passage that was embedded whole and for a page.
const WEIGHT: f32 = 0.5;
const PAGE_WEIGHT: f32 = 0.3;
/// A passage with none of the query's words is a hit only from this cosine up.
const LEAST_ALIKE: f32 = 0.3;
/// A record is a key, the number of dimensions, a scale, and then one byte to a dimension.
const HEAD: usize = 8 + 4 + 4;

/// A query's vector, and those of the library.
pub struct Meaning<'a> {
    pub query: &'a [f32],
    pub vectors: &'a Vectors,
}

#[derive(Default)]
pub struct Vectors {
    bytes: Vec<u8>,
    /// Each passage that has a vector, in order, and where its record starts.
    passages: Vec<(u32, usize)>,
    /// Whether every passage that should have one has.
    is_whole: bool,
    /// The number of dimensions that was asked for.
    length: Option<usize>,
}

/// A document's own words have one for each page, or else for each passage.
pub fn has_gist(row: Row) -> bool {
    !row.is_secondary() && (row.back() == 0 || !row.is_paged())
}

pub fn gist(passage: &Passage) -> String {
    if passage.page.is_none() {
        let title = passage.headings.last().filter(|heading| !passage.snippet.contains(*heading));
        return title.map(|title| format!("{title}\n")).unwrap_or_default() + &passage.snippet;
    }
    // A table's figures would take most of the room, and mean little to a model.
    let mut length = 0;
    let words = passage.snippet.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= PAGE_GIST + word.len()
    };
    words.take_while(fits).collect::<Vec<_>>().join(" ")
}

/// Never 0, but for a text with nothing to embed.
pub fn key(gist: &str) -> u64 {
    if gist.trim().is_empty() {
        0
    } else {
        u64::from_str_radix(&sha256(gist.as_bytes())[..16], 16).unwrap_or_default() | 1
    }
}

fn record(key: u64, vector: &[f32]) -> Vec<u8> {
    let norm = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    let step = (vector.iter().fold(0.0, |most: f32, x| most.max(x.abs())) / 127.0).max(f32::MIN_POSITIVE);
    let head =
        [&key.to_le_bytes()[..], &(vector.len() as u32).to_le_bytes(), &(step / norm).to_le_bytes()].concat();
    head.into_iter().chain(vector.iter().map(|x| (x / step).round() as i8 as u8)).collect()
}

/// The record that `bytes` start with: its key, scale and dimensions. `None` if it is cut short.
fn read(bytes: &[u8]) -> Option<(u64, f32, &[u8])> {
    let (key, rest) = bytes.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (scale, rest) = rest.split_first_chunk()?;
    let dimensions =
        rest.get(..u32::from_le_bytes(*length) as usize).filter(|dimensions| !dimensions.is_empty())?;
    Some((u64::from_le_bytes(*key), f32::from_le_bytes(*scale), dimensions))
}

/// Where each whole record starts, by key, and where the last ends. One of another `length` is another model's.
fn records(bytes: &[u8], length: Option<usize>) -> (FxHashMap<u64, usize>, usize) {
    let (mut starts, mut at) = (FxHashMap::default(), 0);
    while let Some((key, _, dimensions)) = read(&bytes[at..]) {
        starts.extend(length.is_none_or(|length| length == dimensions.len()).then_some((key, at)));
        at += HEAD + dimensions.len();
    }
    (starts, at)
}

fn cosine(query: &[f32], record: &[u8]) -> Option<f32> {
    let (_, scale, dimensions) = read(record).filter(|(.., dimensions)| dimensions.len() == query.len())?;
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; 16];
    for (query, dimensions) in query.chunks(16).zip(dimensions.chunks(16)) {
        sums.iter_mut().zip(query).zip(dimensions).for_each(|((sum, x), y)| *sum += x * f32::from(*y as i8));
    }
    Some(scale * sums.iter().sum::<f32>()).filter(|cosine| cosine.is_finite())
}

impl Snapshot {
    /// The vectors in `folder`. With `may_write`, those that are missing are made first.
    pub(super) fn vectors(
        &self,
        folder: &Path,
        embedder: &dyn Embedder,
        length: Option<usize>,
        may_write: bool,
    ) -> Result<Arc<Vectors>, Error> {
        let mut held = self.vectors.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vectors) =
            held.as_ref().filter(|vectors| vectors.length == length && (vectors.is_whole || !may_write))
        {
            return Ok(vectors.clone());
        }
        let damaged =
            |error: tantivy::TantivyError| Error::Index { path: folder.to_owned(), cause: error.to_string() };
        let wanted = self.gists(embedder.is_multilingual().map_err(Error::Embedding)?).map_err(damaged)?;
        let path = file_of(folder, embedder);
        let load = || {
            let bytes = fs::read(&path).unwrap_or_default();
            let starts = records(&bytes, length).0;
            let passages: Vec<_> =
                wanted.iter().filter_map(|(passage, key)| Some((*passage, *starts.get(key)?))).collect();
            Vectors { is_whole: passages.len() == wanted.len(), bytes, passages, length }
        };
        let mut vectors = load();
        if !vectors.is_whole && may_write {
            self.embed(&path, &wanted, length, embedder)?;
            vectors = load();
        }
        Ok(held.insert(Arc::new(vectors)).clone())
    }

    /// Each passage that should have a vector, with its key. A model of English only would misplace other languages.
    fn gists(&self, is_multilingual: bool) -> Result<Vec<(u32, u64)>> {
        let mut gists = Vec::new();
        for segment in &self.segments {
            let keys = segment.reader.fast_fields().u64("gist")?.first_or_default_col(0);
            let docs = segment
                .reader
                .doc_ids_alive()
                .filter(|doc| is_multilingual || segment.row(*doc).language() == Language::ENGLISH);
            gists
                .extend(docs.map(|doc| (segment.base + doc, keys.get_val(doc))).filter(|(_, key)| *key != 0));
        }
        Ok(gists)
    }

    fn embed(
        &self,
        path: &Path,
        wanted: &[(u32, u64)],
        length: Option<usize>,
        embedder: &dyn Embedder,
    ) -> Result<(), Error> {
        let failed = || Error::io("write the embeddings", path);
        let lock = File::create(path.with_file_name(".vectors.lock")).map_err(failed())?;
        lock.lock().map_err(failed())?;
        let mut known = tidy(path, wanted, length).map_err(failed())?;
        let missing: Vec<_> = wanted.iter().filter(|(_, key)| known.insert(*key)).collect();
        let mut file = File::options().append(true).create(true).open(path).map_err(failed())?;
        let mut reported: Option<Instant> = None;
        for (number, batch) in missing.chunks(BATCH).enumerate() {
            if reported.is_none_or(|at| at.elapsed() > Duration::from_secs(5)) {
                tracing::info!(
                    "Embedding with {}: {} of {} passages",
                    embedder.name(),
                    number * BATCH,
                    missing.len()
                );
                reported = Some(Instant::now());
            }
            let texts = batch
                .iter()
                .map(|(passage, _)| Ok(gist(&self.passage(*passage)?)))
                .collect::<Result<Vec<_>>>();
            let texts =
                texts.map_err(|error| Error::Index { path: path.to_owned(), cause: error.to_string() })?;
            let vectors = embedder.embed(&texts, Purpose::Passage).map_err(Error::Embedding)?;
            let records: Vec<u8> =
                batch.iter().zip(&vectors).flat_map(|((_, key), vector)| record(*key, vector)).collect();
            file.write_all(&records).map_err(failed())?;
        }
        Ok(())
    }

    /// Mixes each candidate's score with how alike it is in meaning, each as a share of the best, and adds those that
    /// are alike with no word in common.
    pub(super) fn blend(
        &self,
        candidates: &mut Vec<Candidate>,
        meaning: &Meaning,
        route: &Route,
        allowed: &Allowed,
    ) {
        let Meaning { query, vectors } = meaning;
        let norm = query.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        let measure = |(passage, at): &(u32, usize)| {
            let entity = Some(passage - self.row(*passage).place()).filter(|entity| allowed.has(*entity))?;
            let factor = route.factor(&route.standings.get(&entity).copied().unwrap_or_default());
            let score = (cosine(query, &vectors.bytes[*at..])? / norm).max(0.0);
            Some(Candidate { entity, passage: *passage, score, factor })
        };
        let alike: Vec<Candidate> = vectors.passages.iter().filter_map(measure).collect();
        let best = |all: &[Candidate]| all.iter().map(|it| it.score * it.factor).fold(0.0, f32::max);
        let (by_words, by_meaning) = (best(candidates), best(&alike));
        if by_meaning <= 0.0 {
            return;
        }
        // Scores stay on the scale of the words', which names are weighed against.
        let scale = if by_words > 0.0 { by_words } else { 1.0 } / by_meaning;
        let weight = |row: Row| if row.is_paged() { PAGE_WEIGHT } else { WEIGHT };
        let mut is_used = vec![false; alike.len()];
        for candidate in candidates.iter_mut() {
            let row = self.row(candidate.passage);
            let known_by = candidate.passage - if row.is_paged() { row.back() } else { 0 };
            if let Ok(at) = alike.binary_search_by_key(&known_by, |it| it.passage) {
                candidate.score += weight(row) * (scale * alike[at].score - candidate.score);
                is_used[at] = true;
            }
        }
        let others = alike.iter().zip(is_used).filter(|(it, is_used)| !is_used && it.score >= LEAST_ALIKE);
        candidates.extend(
            others.map(|(it, _)| Candidate { score: weight(self.row(it.passage)) * scale * it.score, ..*it }),
        );
    }
}

fn file_of(folder: &Path, embedder: &dyn Embedder) -> PathBuf {
    folder.join(format!("{}.vectors", &sha256(format!("{FORMAT} {}", embedder.id()).as_bytes())[..16]))
}

/// Deletes the vectors of every other model. One that resists only takes up space.
pub(super) fn forget_others(folder: &Path, embedder: &dyn Embedder) {
    let own = file_of(folder, embedder);
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files
        .filter(|file| *file != own && file.extension() == own.extension())
        .for_each(|file| _ = fs::remove_file(file));
}

/// Deletes a torn last record, and unused records once they are most of the file. Returns the keys left.
fn tidy(path: &Path, wanted: &[(u32, u64)], length: Option<usize>) -> std::io::Result<FxHashSet<u64>> {
    let bytes = fs::read(path).unwrap_or_default();
    let (mut starts, end) = records(&bytes, length);
    if end < bytes.len() || starts.len() > 2 * wanted.len() {
        let used: FxHashSet<u64> = wanted.iter().map(|(_, key)| *key).collect();
        starts.retain(|key, _| used.contains(key));
        let kept =
            starts.values().filter_map(|at| Some(&bytes[*at..at + HEAD + read(&bytes[*at..])?.2.len()]));
        write_atomically(path, &kept.collect::<Vec<_>>().concat())?;
    }
    Ok(starts.into_keys().collect())
}
