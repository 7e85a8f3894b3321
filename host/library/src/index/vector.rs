//! What every engine does alike with embeddings: which texts get one, what it is kept under, and in what form.

use std::collections::HashMap;

use reigner_core::embed::Embedder;
use reigner_core::files::sha256;

use super::{IndexError, Result, Shape};

/// How many texts an embedder is given at a time.
pub const BATCH: usize = 32;

/// Looks up the quantized vectors that one model has in one index, by their [`key`]s. It leaves out those it lacks.
pub type Source = Box<dyn Fn(&[u64]) -> Result<HashMap<u64, Vec<u8>>>>;

/// Whether the texts of a document's own chunk of this `shape` are given to `embedder`.
pub fn is_wanted(embedder: &dyn Embedder, shape: &Shape) -> Result<bool> {
    if shape.is_page && !embedder.embeds_pages() {
        return Ok(false);
    }
    // A model that knows only English would misplace text in other languages.
    Ok(shape.is_english || embedder.is_multilingual().map_err(IndexError::Embedding)?)
}

/// What the vector of `text` is kept under, which is never 0. `None` if there is nothing to embed.
pub fn key(text: &str) -> Option<u64> {
    let hash = || u64::from_str_radix(&sha256(text.as_bytes())[..16], 16).unwrap_or_default();
    (!text.trim().is_empty()).then(|| hash() | 1)
}

/// A little-endian `f32` that scales the rest to a length of 1, and then a signed byte for each dimension.
pub fn quantize(vector: &[f32]) -> Vec<u8> {
    let norm = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    let step = (vector.iter().fold(0.0, |most: f32, x| most.max(x.abs())) / 127.0).max(f32::MIN_POSITIVE);
    let values = vector.iter().map(|x| (x / step).round() as i8 as u8);
    (step / norm).to_le_bytes().into_iter().chain(values).collect()
}

/// How many dimensions a quantized vector has.
pub fn dimensions(quantized: &[u8]) -> usize {
    quantized.len().saturating_sub(size_of::<f32>())
}

/// `query` has a length of 1.
pub fn cosine(quantized: &[u8], query: &[f32]) -> Option<f32> {
    let (scale, values) = quantized.split_first_chunk()?;
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; 16];
    for (query, values) in query.chunks(16).zip(values.chunks(16)) {
        sums.iter_mut().zip(query).zip(values).for_each(|((sum, x), y)| *sum += x * f32::from(*y as i8));
    }
    Some(f32::from_le_bytes(*scale) * sums.iter().sum::<f32>()).filter(|cosine| cosine.is_finite())
}
