//! Embeddings, kept and compared without the k-NN plugin.
//!
//! Each vector is a document with its chunk's labels, so it is filtered, removed and purged with the chunk. It also has
//! its text's key, so only text that is new is embedded, whatever document or index it moves to. A search compares the
//! query with every vector that passes its filters.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use reigner_core::embed::{Embedder, Purpose};
use reigner_core::files::sha256;
use reigner_library::index::{Content, IndexError, QueryVector, Result, Shape, vector};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Shared;
use super::bulk::{self, Bulk};
use super::client::Client;
use super::document::{self, Labels, Vector};
use super::query::{self, Searcher};
use super::state::{Embedded, State};

/// How many texts' vectors are looked up and written together.
pub const TEXTS_AT_ONCE: usize = 1000;
const CHUNKS_PER_PAGE: usize = 300;
/// The query's vector goes to the script as a string, which it reads far more quickly than a list of numbers. Each
/// character is this much, plus the value times one less.
const ZERO: u32 = 0x4000;

/// The cosine of a quantized vector with the query's.
const COSINE: &str = "
    BytesRef stored = doc['vector'].value;
    byte[] bytes = stored.bytes;
    int at = stored.offset;
    int scale = (bytes[at] & 255) | (bytes[at + 1] & 255) << 8 | (bytes[at + 2] & 255) << 16 | bytes[at + 3] << 24;
    String query = params.query;
    int zero = params.zero;
    long sum = 0;
    for (int i = 0; i < query.length(); i++) { sum += ((int) query.charAt(i) - zero) * bytes[at + 4 + i]; }
    double cosine = Float.intBitsToFloat(scale) * sum / (zero - 1);
    return cosine > 0 ? cosine : 0;";

/// One of a chunk's texts to embed.
pub struct Text {
    labels: Labels,
    place: usize,
    key: i64,
    text: String,
}

/// A vector that the index has, or is about to.
struct Known {
    dimensions: usize,
    encoded: String,
}

/// What is read of a chunk to give it vectors.
#[derive(Deserialize)]
struct OwnChunk {
    #[serde(flatten)]
    labels: Labels,
    shape: Shape,
    content: Content,
}

impl Known {
    fn new(quantized: &[u8]) -> Self {
        Self { dimensions: vector::dimensions(quantized), encoded: BASE64_STANDARD.encode(quantized) }
    }
}

impl Text {
    pub fn all(labels: &Labels, content: &Content) -> Vec<Self> {
        let texts = content.texts_to_embed().into_iter().enumerate();
        let text = |(place, text): (usize, String)| {
            Some(Self { labels: labels.clone(), place, key: vector::key(&text)?.cast_signed(), text })
        };
        texts.filter_map(text).collect()
    }

    fn item(&self, model: &str, known: &Known) -> Vec<u8> {
        let Labels { generation, chunk, .. } = self.labels;
        let id = format!("{generation:x}.{chunk:x}.{}.{}", self.place, &sha256(model.as_bytes())[..16]);
        let document = Vector {
            labels: self.labels.clone(),
            place: self.place,
            text: self.key,
            model: model.to_owned(),
            dimensions: known.dimensions,
            vector: known.encoded.clone(),
        };
        bulk::item(&id, &document)
    }
}

/// A query for the vectors that `query` can be compared with.
pub fn comparable(query: &QueryVector) -> Value {
    of_model(&query.model, Some(query.vector.len()))
}

fn of_model(model: &str, dimensions: Option<usize>) -> Value {
    let dimensions = dimensions.map(|count| json!({ "term": { "dimensions": count } }));
    query::all([json!({ "term": { "model": model } })].into_iter().chain(dimensions))
}

/// Those of `vectors` whose cosine with `query` is positive, with that as their score.
pub fn scored(vectors: Value, query: &QueryVector) -> Value {
    let character =
        |x: &f32| char::from_u32((ZERO as f32 + x.clamp(-1.0, 1.0) * (ZERO - 1) as f32).round() as u32);
    let characters: String = query.vector.iter().filter_map(character).collect();
    let script = json!({ "source": COSINE, "params": { "query": characters, "zero": ZERO } });
    json!({ "script_score": { "query": vectors, "script": script, "min_score": f32::MIN_POSITIVE } })
}

/// By the key of each chunk, the cosine of `query` with each of its texts.
pub fn similarities(vectors: &[Vector], query: &QueryVector) -> HashMap<i64, Vec<Option<f32>>> {
    let mut chunks: HashMap<i64, Vec<Option<f32>>> = HashMap::new();
    for stored in vectors {
        let cosines = chunks.entry(stored.labels.chunk).or_default();
        cosines.resize(cosines.len().max(stored.place + 1), None);
        let quantized = BASE64_STANDARD.decode(&stored.vector).ok();
        cosines[stored.place] = quantized.and_then(|quantized| vector::cosine(&quantized, &query.vector));
    }
    chunks
}

/// Adds to `bulk` the vectors that the `earlier` index has for any of `texts`.
pub fn carry_over(client: &Client, earlier: &State, texts: &[Text], bulk: &mut Bulk) -> Result<()> {
    for (model, embedded) in &earlier.models {
        let searcher = Searcher { client, index: &earlier.index };
        let known = look_up(searcher, model, embedded.dimensions, texts.iter().map(|text| text.key))?;
        push_known(bulk, model, texts, &known);
    }
    Ok(())
}

/// Adds to `bulk` the vector of each of `texts` that is `known`.
fn push_known(bulk: &mut Bulk, model: &str, texts: &[Text], known: &HashMap<i64, Known>) {
    texts
        .iter()
        .filter_map(|text| Some(text.item(model, known.get(&text.key)?)))
        .for_each(|it| bulk.push(it));
}

/// `None` if `model` has no vectors here.
pub fn source(shared: Arc<Shared>, model: &str) -> Result<Option<vector::Source>> {
    let state = match shared.state() {
        Err(error) if error.calls_for_rebuild() => return Ok(None),
        state => state?,
    };
    let Some(&Embedded { dimensions, .. }) = state.models.get(model) else { return Ok(None) };
    let model = model.to_owned();
    Ok(Some(Box::new(move |keys| {
        let searcher = Searcher { client: &shared.client, index: &state.index };
        let known = look_up(searcher, &model, dimensions, keys.iter().map(|key| key.cast_signed()))?;
        let decode =
            |(key, it): (i64, Known)| Some((key.cast_unsigned(), BASE64_STANDARD.decode(it.encoded).ok()?));
        Ok(known.into_iter().filter_map(decode).collect())
    })))
}

/// The caller holds the lock. The model's progress stays as it is, so the next embedding makes what `source` lacked.
pub fn copy(shared: &Shared, model: &str, source: &vector::Source) -> Result<()> {
    let client = &shared.client;
    let mut state = shared.state()?;
    let embedded = *state.models.entry(model.to_owned()).or_default();
    state.save(client)?;
    each_page_after(client, &state, embedded.generation, |chunks| {
        let texts = Vec::from_iter(chunks.iter().flat_map(|chunk| Text::all(&chunk.labels, &chunk.content)));
        let found = source(&Vec::from_iter(texts.iter().map(|text| text.key.cast_unsigned())))?;
        let known = found.iter().map(|(key, quantized)| (key.cast_signed(), Known::new(quantized)));
        let fits = |(_, it): &(i64, Known)| embedded.dimensions.is_none_or(|count| count == it.dimensions);
        let mut bulk = Bulk::default();
        push_known(&mut bulk, model, &texts, &known.filter(fits).collect());
        bulk.send(client, &state.index)
    })?;
    client.maintain(&state.index, "_refresh")
}

/// Gives `take` the documents' own chunks that were written after `generation`.
fn each_page_after(
    client: &Client,
    state: &State,
    generation: u64,
    mut take: impl FnMut(Vec<OwnChunk>) -> Result<()>,
) -> Result<()> {
    let is_new = json!({ "range": { "generation": { "gt": generation } } });
    let is_own = json!({ "exists": { "field": "spread" } });
    let search = json!({ "query": query::all([document::chunks(), is_own, is_new, state.visible()]) });
    Searcher { client, index: &state.index }.pages::<OwnChunk>(search, CHUNKS_PER_PAGE, |hits| {
        take(hits.into_iter().filter_map(|hit| hit.source).collect())
    })
}

/// The vectors of the texts that have any of these `keys`.
fn look_up(
    searcher: Searcher<'_>,
    model: &str,
    dimensions: Option<usize>,
    keys: impl Iterator<Item = i64>,
) -> Result<HashMap<i64, Known>> {
    let keys: Vec<i64> = keys.collect();
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    let query = query::all([of_model(model, dimensions), json!({ "terms": { "text": keys } })]);
    let search = json!({ "query": query, "size": keys.len(), "collapse": { "field": "text" } });
    let found = searcher.one::<Vector, IgnoredAny>(search)?.into_sources();
    Ok(found.map(|it| (it.text, Known { dimensions: it.dimensions, encoded: it.vector })).collect())
}

/// How far `embedder` has got. It starts again if its vectors have another length, or if it now takes pages.
fn progress(state: &State, embedder: &dyn Embedder, dimensions: Option<usize>) -> Embedded {
    let known = state.models.get(&embedder.id()).copied().unwrap_or_default();
    let is_other_length = dimensions.zip(known.dimensions).is_some_and(|(wanted, known)| wanted != known);
    let starts_again = is_other_length || (embedder.embeds_pages() && !known.has_pages);
    Embedded {
        generation: if starts_again { 0 } else { known.generation },
        dimensions: dimensions.or(known.dimensions),
        has_pages: embedder.embeds_pages(),
    }
}

pub fn are_complete(state: &State, embedder: &dyn Embedder, dimensions: Option<usize>) -> bool {
    progress(state, embedder, dimensions).generation == state.generation
}

/// Gives vectors to the chunks that were written since the last time. The caller holds the lock.
pub fn add(shared: &Shared, embedder: &dyn Embedder, dimensions: Option<usize>) -> Result<()> {
    let client = &shared.client;
    let mut state = shared.state()?;
    let mut embedded = progress(&state, embedder, dimensions);
    // From here on, an update carries this model's vectors over, even if the rest fails.
    state.models.insert(embedder.id(), embedded);
    state.save(client)?;

    let searcher = Searcher { client, index: &state.index };
    let mut run = Run { searcher, embedder, dimensions: embedded.dimensions, made: 0, reported: None };
    each_page_after(client, &state, embedded.generation, |chunks| {
        let mut texts = Vec::new();
        for chunk in chunks {
            if vector::is_wanted(embedder, &chunk.shape)? {
                texts.extend(Text::all(&chunk.labels, &chunk.content));
            }
        }
        run.write(&texts)
    })?;
    embedded.dimensions = run.dimensions;
    client.maintain(&state.index, "_refresh")?;
    state.models.insert(embedder.id(), Embedded { generation: state.generation, ..embedded });
    state.save(client)
}

/// One pass of an embedder over the chunks.
struct Run<'a> {
    searcher: Searcher<'a>,
    embedder: &'a dyn Embedder,
    dimensions: Option<usize>,
    made: usize,
    reported: Option<Instant>,
}

impl Run<'_> {
    /// If the embedder fails, the vectors that it had made are still written.
    fn write(&mut self, texts: &[Text]) -> Result<()> {
        let Searcher { client, index } = self.searcher;
        let model = self.embedder.id();
        // So that the look-up finds what was written for the last page, or by a run that was stopped.
        client.maintain(index, "_refresh")?;
        let mut known = look_up(self.searcher, &model, self.dimensions, texts.iter().map(|text| text.key))?;
        let embedded = self.embed_missing(texts, &mut known);
        self.dimensions = self.dimensions.or(known.values().next().map(|it| it.dimensions));

        let mut bulk = Bulk::default();
        push_known(&mut bulk, &model, texts, &known);
        bulk.send(client, index).and(embedded)
    }

    fn embed_missing(&mut self, texts: &[Text], known: &mut HashMap<i64, Known>) -> Result<()> {
        let mut missing: Vec<&Text> = texts.iter().filter(|text| !known.contains_key(&text.key)).collect();
        missing.sort_by_key(|text| text.key);
        missing.dedup_by_key(|text| text.key);
        for batch in missing.chunks(vector::BATCH) {
            if self.reported.is_none_or(|at| at.elapsed() > Duration::from_secs(5)) {
                tracing::info!("Embedding with {}: {} passages so far", self.embedder.name(), self.made);
                self.reported = Some(Instant::now());
            }
            let words: Vec<String> = batch.iter().map(|text| text.text.clone()).collect();
            let vectors = self.embedder.embed(&words, Purpose::Passage).map_err(IndexError::Embedding)?;
            for (text, vector) in batch.iter().zip(vectors) {
                known.insert(text.key, Known::new(&vector::quantize(&vector)));
            }
            self.made += batch.len();
        }
        Ok(())
    }
}

pub fn delete_other_models(shared: &Shared, model: &str) -> Result<()> {
    if shared.state()?.models.keys().all(|known| known == model) {
        return Ok(());
    }
    let _lock = shared.lock()?;
    let mut state = shared.state()?;
    state.models.retain(|known, _| known == model);
    state.save(&shared.client)?;
    let vectors = json!({ "exists": { "field": "model" } });
    let others = json!({ "bool": { "filter": vectors, "must_not": of_model(model, None) } });
    bulk::delete(&shared.client, &state.index, &others)
}
