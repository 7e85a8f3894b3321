//! Asks OpenSearch for the best chunks, and then for what ranking needs of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use reigner_library::index::{
    Boosts, Candidate, Candidates, Clause, Field, Occurrence, Query, Result, Snapshot, Totals,
};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::document::{self, StoredChunk, Vector, entity_key};
use super::query::{self, Hit, Results};
use super::snapshot::{OpenSearchSnapshot, lacks};
use super::vectors;

/// Only this many terms, the heaviest, choose the candidates. OpenSearch refuses a query of over 1,024, filters included.
const MOST_TERMS: usize = 700;
/// See [`packed`].
const LONGEST_MEAN: f32 = 4000.0;
/// The most documents that OpenSearch returns by default.
const MOST_VECTORS: usize = 10_000;

/// Multiplies a score by its entity's boost. `entities` is sorted.
const BOOSTED: &str = "
    long entity = doc['entity'].value;
    List entities = params.entities;
    int low = 0;
    int high = entities.size();
    while (low < high) {
        int middle = (low + high) >>> 1;
        long found = (long) entities.get(middle);
        if (found == entity) { return _score * (double) params.boosts.get(middle); }
        if (found < entity) { low = middle + 1; } else { high = middle; }
    }
    return _score * (double) params.others;";

pub fn find(snapshot: &OpenSearchSnapshot, query: &Query<'_>) -> Result<Candidates> {
    let by_terms = snapshot.filtered(bm25(query.clauses, &snapshot.commit().totals), query.filter);
    let mut searches = best(by_terms, query);
    searches[0]["track_total_hits"] = true.into();
    if let Some(vector) = query.vector {
        let allowed = snapshot.filtered(vectors::comparable(vector), query.filter);
        for mut search in best(vectors::scored(allowed, vector), query) {
            // A chunk may have several vectors, and is as near as its nearest.
            search["collapse"] = json!({ "field": "chunk" });
            searches.push(search);
        }
    }
    let results: Vec<Results> = snapshot.searcher().all(searches)?;
    let matches = results[0].total() as usize;
    let hits = results.into_iter().flat_map(Results::into_hits);
    let keys: BTreeSet<i64> = hits.filter_map(|hit: Hit<IgnoredAny>| hit.chunk()).collect();
    Ok(Candidates { best: describe(snapshot, query, &Vec::from_iter(keys))?, matches })
}

/// Scores as the library asks, through the similarity in `index.json`. OpenSearch's own BM25 would take its IDFs and
/// lengths from the whole shard, with its removed chunks and those outside the scope.
fn bm25(clauses: &[Clause], totals: &Totals) -> Value {
    // Lucene would merge two clauses of one term by adding their boosts, which would undo the packing.
    let mut weights: BTreeMap<(Field, &str), f32> = BTreeMap::new();
    for clause in clauses {
        for term in &clause.terms {
            *weights.entry((clause.field, term)).or_default() += clause.weight;
        }
    }
    let mut weights = Vec::from_iter(weights);
    weights.sort_by(|a, b| b.1.total_cmp(&a.1));
    weights.truncate(MOST_TERMS);
    let heaviest = weights.first().map_or(1.0, |(_, weight)| weight.max(f32::MIN_POSITIVE));
    query::any(weights.into_iter().map(|((field, term), weight)| {
        let boost = packed(totals.mean_chunk_length(field), weight / heaviest);
        query::term(field, json!({ "value": term, "boost": boost }))
    }))
}

/// A query can hand a similarity only one number, its boost. So that holds both the field's mean length, as its whole
/// part, and a `weight` of at most 1, as its fraction.
fn packed(mean_length: f32, weight: f32) -> f32 {
    mean_length.round().min(LONGEST_MEAN) + 0.99 * weight
}

/// A search for the keys of the best matches of `scored` with their boosts, and one without if `query` wants that too.
fn best(scored: Value, query: &Query<'_>) -> Vec<Value> {
    let search = |scored: Value, size: usize| {
        let order = ["_score", "chunk"];
        json!({ "query": scored, "size": size, "sort": order, "stored_fields": "_none_", "track_total_hits": false })
    };
    let unboosted = (query.unboosted_limit > 0).then(|| search(scored.clone(), query.unboosted_limit));
    [search(boosted(scored, query.boosts), query.limit)].into_iter().chain(unboosted).collect()
}

fn boosted(scored: Value, boosts: &Boosts) -> Value {
    let unusual = boosts.entities.iter().filter(|(_, boost)| **boost != boosts.others);
    let by_key: BTreeMap<i64, f32> = unusual.map(|(entity, boost)| (entity_key(*entity), *boost)).collect();
    if by_key.is_empty() {
        return scored;
    }
    let (entities, values): (Vec<i64>, Vec<f32>) = by_key.into_iter().unzip();
    let params = json!({ "entities": entities, "boosts": values, "others": boosts.others });
    json!({ "script_score": { "query": scored, "script": { "source": BOOSTED, "params": params } } })
}

fn describe(snapshot: &OpenSearchSnapshot, query: &Query<'_>, keys: &[i64]) -> Result<Vec<Candidate>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let of_chunks = snapshot.by_chunk(document::chunks(), keys, keys.len());
    let of_vectors = query.vector.map(|it| snapshot.by_chunk(vectors::comparable(it), keys, MOST_VECTORS));
    let results =
        snapshot.searcher().all::<Box<RawValue>, IgnoredAny>([of_chunks].into_iter().chain(of_vectors))?;
    let mut results = results.into_iter().map(Results::into_sources);
    let chunks: Vec<StoredChunk> = parse(results.next().into_iter().flatten())?;
    let vectors: Vec<Vector> = parse(results.flatten())?;
    if chunks.len() != keys.len() {
        return Err(lacks("a chunk"));
    }

    let mut similarities = query.vector.map(|it| vectors::similarities(&vectors, it)).unwrap_or_default();
    let clauses = clauses_by_term(query.clauses);
    let candidate = |chunk: &StoredChunk| Candidate {
        id: chunk.id(),
        shape: chunk.shape.clone(),
        occurrences: occurrences(chunk, &clauses),
        similarities: similarities.remove(&chunk.chunk).unwrap_or_default(),
    };
    let candidates = chunks.iter().map(candidate).collect();
    snapshot.remember(chunks);
    Ok(candidates)
}

fn parse<T: serde::de::DeserializeOwned>(sources: impl Iterator<Item = Box<RawValue>>) -> Result<Vec<T>> {
    sources.map(|source| serde_json::from_str(source.get()).map_err(|_| lacks("a part of a chunk"))).collect()
}

/// For each field's name and each term, the places of the clauses that have it.
type ClausesByTerm<'a> = HashMap<&'static str, HashMap<&'a str, Vec<usize>>>;

fn clauses_by_term(clauses: &[Clause]) -> ClausesByTerm<'_> {
    let mut fields = ClausesByTerm::new();
    for (place, clause) in clauses.iter().enumerate() {
        for term in &clause.terms {
            fields.entry(clause.field.name()).or_default().entry(term).or_default().push(place);
        }
    }
    fields
}

/// These are found here, so that the index needs no positions.
fn occurrences(chunk: &StoredChunk, clauses: &ClausesByTerm<'_>) -> Vec<Occurrence> {
    let mut found = Vec::new();
    for (field, terms) in &chunk.terms {
        let Some(clauses) = clauses.get(field.as_str()) else { continue };
        for (passage, line) in terms.split('\n').take(chunk.shape.lengths.len()).enumerate() {
            let places = line.split(' ').filter_map(|term| clauses.get(term)).flatten();
            found.extend(places.map(|&clause| Occurrence { clause, passage }));
        }
    }
    found.sort();
    found
}
