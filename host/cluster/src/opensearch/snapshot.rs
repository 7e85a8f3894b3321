//! One commit of the index, for reading. Each method takes one round trip, but for `candidates`, which takes two.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reigner_core::embed::Embedder;
use reigner_library::Scope;
use reigner_library::index::{
    Candidates, ChunkId, Commit, Content, Field, Filter, IndexError, Query, Result, Snapshot, Spread,
    Summary, Totals,
};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::document::{self, StoredChunk, chunk_key, parse_spread};
use super::query::{self, Searcher};
use super::state::State;
use super::{Shared, candidates, scope, vectors};

/// The most hits that OpenSearch returns by default.
const ENTITIES_PER_PAGE: usize = 10_000;

pub struct OpenSearchSnapshot {
    shared: Arc<Shared>,
    /// Its totals are those of the scope.
    state: State,
    /// Every query has these.
    scope: Vec<Value>,
    /// What came with the last candidates, so that reranking and showing them takes no more round trips.
    contents: Mutex<HashMap<i64, Box<RawValue>>>,
}

impl OpenSearchSnapshot {
    pub fn new(shared: Arc<Shared>, state: State) -> Self {
        Self { shared, state, scope: Vec::new(), contents: Mutex::default() }
    }

    pub fn searcher(&self) -> Searcher<'_> {
        Searcher { client: &self.shared.client, index: &self.state.index }
    }

    /// What matches `query` and passes `filter`, of this commit and scope, with the score that `query` gives it.
    pub fn filtered(&self, query: Value, filter: &Filter) -> Value {
        let filters = self.scope.iter().cloned().chain([self.state.visible()]).chain(query::filters(filter));
        json!({ "bool": { "must": query, "filter": Vec::from_iter(filters) } })
    }

    /// A search for the first `size` documents that are of this `kind` and belong to the chunks with these `keys`.
    pub fn by_chunk(&self, kind: Value, keys: &[i64], size: usize) -> Value {
        let query = query::all([kind, json!({ "terms": { "chunk": keys } })]);
        json!({ "query": self.filtered(query, &Filter::default()), "size": size, "track_total_hits": false })
    }

    pub fn remember(&self, chunks: impl IntoIterator<Item = StoredChunk>) {
        *self.remembered() = chunks.into_iter().map(|chunk| (chunk.chunk, chunk.content)).collect();
    }

    fn remembered(&self) -> MutexGuard<'_, HashMap<i64, Box<RawValue>>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has OpenSearch add up the totals of the entities in the scope.
    fn count_totals(&self) -> Result<Totals> {
        let mut totals = Totals::default();
        let sum = |(at, _)| (format!("{at}"), json!({ "sum": { "field": format!("totals.{at}") } }));
        let mut aggregations: Map<_, _> = totals.numbers().enumerate().map(sum).collect();
        aggregations
            .insert("languages".to_owned(), json!({ "terms": { "field": "languages", "size": u64::BITS } }));
        let query = self.filtered(document::first_chunks(), &Filter::default());
        let search = json!({ "query": query, "size": 0, "aggs": aggregations });
        let found = self.searcher().one::<IgnoredAny, Value>(search)?.aggregations.unwrap_or_default();
        for (at, number) in totals.numbers().enumerate() {
            *number = found[at.to_string()]["value"].as_f64().unwrap_or_default() as u64;
        }
        let languages = found["languages"]["buckets"].as_array().into_iter().flatten();
        totals.languages =
            languages.filter_map(|bucket| bucket["key"].as_u64()).fold(0, |all, bit| all | bit);
        Ok(totals)
    }
}

pub fn lacks(what: &str) -> IndexError {
    IndexError::Damaged(format!("it lacks {what}"))
}

impl Snapshot for OpenSearchSnapshot {
    fn commit(&self) -> &Commit {
        &self.state.commit
    }

    fn is_superseded(&self) -> Result<bool> {
        match self.shared.state() {
            Ok(now) => Ok(now.index != self.state.index || now.last_removal > self.state.generation),
            Err(error) if error.calls_for_rebuild() => Ok(true),
            Err(error) => Err(error),
        }
    }

    fn within(&self, scope: &Scope) -> Result<Arc<dyn Snapshot>> {
        let mut view = Self::new(self.shared.clone(), self.state.clone());
        view.scope = scope::filters(scope).collect();
        view.state.commit.totals = self.shared.totals.get(&self.state, scope, || view.count_totals())?;
        Ok(Arc::new(view))
    }

    fn entities(&self, filter: &Filter) -> Result<Vec<Summary>> {
        let query = self.filtered(document::first_chunks(), filter);
        let search = json!({ "query": query, "stored_fields": "_none_", "docvalue_fields": ["summary"] });
        let mut summaries = Vec::new();
        self.searcher().pages::<IgnoredAny>(search, ENTITIES_PER_PAGE, |hits| {
            for hit in hits {
                let summary =
                    hit.fields["summary"][0].as_str().and_then(|json| serde_json::from_str(json).ok());
                summaries.push(summary.ok_or_else(|| lacks("an entity's summary"))?);
            }
            Ok(())
        })?;
        Ok(summaries)
    }

    fn files(&self) -> Result<BTreeSet<String>> {
        let values =
            self.searcher().values("file", &[self.filtered(document::chunks(), &Filter::default())])?;
        Ok(values.into_iter().flatten().map(|(name, _)| name).collect())
    }

    /// OpenSearch could count them only by loading every term into its heap.
    fn vocabulary(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    fn frequencies(&self, terms: &[(Field, &str)]) -> Result<Vec<u64>> {
        let everywhere = Filter::default();
        self.searcher()
            .counts(terms.iter().map(|(field, term)| self.filtered(query::term(*field, *term), &everywhere)))
    }

    fn spreads(&self, wanted: &[(Field, &[String])], filter: &Filter) -> Result<Vec<Vec<Spread>>> {
        let query = |(field, terms): &(Field, &[String])| {
            self.filtered(query::any(terms.iter().map(|term| query::term(*field, term.as_str()))), filter)
        };
        let gather = |values: Vec<(String, u32)>| {
            let mut spreads: Vec<Spread> = Vec::new();
            for (value, matches) in values {
                let spread = parse_spread(&value, matches).ok_or_else(|| lacks("a chunk's entity"))?;
                // An entity's first chunk has a value of its own, which follows that of the others.
                match spreads.last_mut().filter(|last| last.entity == spread.entity) {
                    Some(last) => *last = Spread { matches: last.matches + matches, ..spread },
                    None => spreads.push(spread),
                }
            }
            Ok(spreads)
        };
        self.searcher()
            .values("spread", &Vec::from_iter(wanted.iter().map(query)))?
            .into_iter()
            .map(gather)
            .collect()
    }

    fn candidates(&self, query: &Query<'_>) -> Result<Candidates> {
        candidates::find(self, query)
    }

    fn contents(&self, chunks: &[ChunkId]) -> Result<Vec<Content>> {
        let keys: Vec<i64> = chunks.iter().copied().map(chunk_key).collect();
        let mut remembered = self.remembered();
        let missing: Vec<i64> = keys.iter().copied().filter(|key| !remembered.contains_key(key)).collect();
        if !missing.is_empty() {
            let search = self.by_chunk(document::chunks(), &missing, missing.len());
            let found = self.searcher().one::<StoredChunk, IgnoredAny>(search)?.into_sources();
            remembered.extend(found.map(|chunk| (chunk.chunk, chunk.content)));
        }
        let parse = |key| serde_json::from_str(remembered.get(key)?.get()).ok();
        keys.iter().map(parse).collect::<Option<_>>().ok_or_else(|| lacks("a chunk"))
    }

    fn embed(&self, embedder: &dyn Embedder, dimensions: Option<usize>) -> Result<()> {
        // As on one machine, a scoped search embeds nothing.
        if !self.scope.is_empty() || vectors::are_complete(&self.state, embedder, dimensions) {
            return Ok(());
        }
        // Only a search knows the dimensions, and it does not wait while another process writes.
        let lock = if dimensions.is_some() { self.shared.try_lock()? } else { Some(self.shared.lock()?) };
        lock.map_or(Ok(()), |_lock| vectors::add(&self.shared, embedder, dimensions))
    }
}
