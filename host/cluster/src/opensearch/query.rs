//! Writes searches in OpenSearch's query language, sends them, and reads their results.

use std::thread;

use reigner_library::index::{Field, Filter, Result, identifier};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::client::{BACKOFF, Cause, Client, Shards};

/// The most values that one aggregation returns. OpenSearch's default limit is 65,535.
const VALUES_PER_PAGE: usize = 30_000;

/// The result of one search. `S` is what is read of each hit's document, and `A` of the aggregations.
#[derive(Deserialize)]
pub struct Results<S = IgnoredAny, A = IgnoredAny> {
    error: Option<Cause>,
    #[serde(default)]
    status: u16,
    #[serde(default)]
    timed_out: bool,
    #[serde(default)]
    _shards: Shards,
    hits: Option<Hits<S>>,
    pub aggregations: Option<A>,
}

#[derive(Deserialize)]
struct Hits<S> {
    total: Option<Total>,
    hits: Vec<Hit<S>>,
}

#[derive(Deserialize)]
struct Total {
    value: u64,
}

#[derive(Deserialize)]
pub struct Hit<S> {
    #[serde(rename = "_source")]
    pub source: Option<S>,
    #[serde(default)]
    pub fields: Value,
    #[serde(default)]
    sort: Vec<Value>,
}

impl<S, A> Results<S, A> {
    pub fn total(&self) -> u64 {
        self.hits.as_ref().and_then(|hits| hits.total.as_ref()).map_or(0, |total| total.value)
    }

    pub fn into_hits(self) -> Vec<Hit<S>> {
        self.hits.map(|hits| hits.hits).unwrap_or_default()
    }

    pub fn into_sources(self) -> impl Iterator<Item = S> {
        self.into_hits().into_iter().filter_map(|hit| hit.source)
    }
}

impl<S> Hit<S> {
    /// The key of its chunk, for a search whose last order is by that.
    pub fn chunk(&self) -> Option<i64> {
        self.sort.last()?.as_i64()
    }
}

/// One index, for searching.
#[derive(Clone, Copy)]
pub struct Searcher<'a> {
    pub client: &'a Client,
    pub index: &'a str,
}

impl Searcher<'_> {
    /// Runs `searches` in one round trip. A result that lacks a shard is an error.
    pub fn all<S: DeserializeOwned, A: DeserializeOwned>(
        self,
        searches: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<Results<S, A>>> {
        #[derive(Deserialize)]
        struct Reply<S, A> {
            responses: Vec<Results<S, A>>,
        }
        let lines: Vec<String> = searches.into_iter().map(|search| format!("{{}}\n{search}\n")).collect();
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let mut waits = BACKOFF.into_iter();
        let responses: Vec<Results<S, A>> = loop {
            let Reply { responses } =
                self.client.post(&format!("{}/_msearch", self.index), lines.concat())?;
            // A server whose queue is full turns single searches away, in a reply that succeeds as a whole.
            match waits.next().filter(|_| responses.iter().any(|results| results.status == 429)) {
                Some(wait) => thread::sleep(wait),
                None => break responses,
            }
        };
        for results in &responses {
            if let Some(cause) = &results.error {
                return Err(self.client.failure(cause));
            }
            if results._shards.successful < results._shards.total {
                return Err(self.client.partial(&results._shards));
            }
        }
        if responses.len() != lines.len() || responses.iter().any(|results| results.timed_out) {
            return Err(self.client.refusal("did not finish a search"));
        }
        Ok(responses)
    }

    pub fn one<S: DeserializeOwned, A: DeserializeOwned>(self, search: Value) -> Result<Results<S, A>> {
        Ok(self.all([search])?.swap_remove(0))
    }

    /// How many documents match each query.
    pub fn counts(self, queries: impl IntoIterator<Item = Value>) -> Result<Vec<u64>> {
        let searches =
            queries.into_iter().map(|query| json!({ "query": query, "size": 0, "track_total_hits": true }));
        let results: Vec<Results> = self.all(searches)?;
        Ok(results.iter().map(Results::total).collect())
    }

    /// Gives `take` every hit of `search`, `size` at a time. Each hit must be a different chunk.
    pub fn pages<S: DeserializeOwned>(
        self,
        mut search: Value,
        size: usize,
        mut take: impl FnMut(Vec<Hit<S>>) -> Result<()>,
    ) -> Result<()> {
        search["size"] = size.into();
        search["sort"] = json!(["chunk"]);
        search["track_total_hits"] = false.into();
        loop {
            let hits = self.one::<S, IgnoredAny>(search.clone())?.into_hits();
            let next = hits.last().and_then(Hit::chunk).filter(|_| hits.len() == size);
            take(hits)?;
            let Some(next) = next else { return Ok(()) };
            search["search_after"] = json!([next]);
        }
    }

    /// For each query, each value of `field` among its matches, in order, with how many have it.
    pub fn values(self, field: &str, queries: &[Value]) -> Result<Vec<Vec<(String, u32)>>> {
        #[derive(Deserialize)]
        struct Aggregations {
            values: Buckets,
        }
        #[derive(Deserialize)]
        struct Buckets {
            buckets: Vec<Bucket>,
        }
        #[derive(Deserialize)]
        struct Bucket {
            key: Key,
            doc_count: u32,
        }
        #[derive(Deserialize)]
        struct Key {
            v: String,
        }

        let mut values: Vec<Vec<(String, u32)>> = vec![Vec::new(); queries.len()];
        let mut unfinished: Vec<usize> = (0..queries.len()).collect();
        while !unfinished.is_empty() {
            let next_page = |at: &usize| {
                let mut page =
                    json!({ "size": VALUES_PER_PAGE, "sources": [{ "v": { "terms": { "field": field } } }] });
                if let Some((last, _)) = values[*at].last() {
                    page["after"] = json!({ "v": last });
                }
                let aggregations = json!({ "values": { "composite": page } });
                json!({ "query": queries[*at], "size": 0, "track_total_hits": false, "aggs": aggregations })
            };
            let pages = self.all::<IgnoredAny, Aggregations>(unfinished.iter().map(next_page))?;
            for (at, page) in std::mem::take(&mut unfinished).into_iter().zip(pages) {
                let buckets = page.aggregations.map(|it| it.values.buckets).unwrap_or_default();
                unfinished.extend((buckets.len() == VALUES_PER_PAGE).then_some(at));
                values[at].extend(buckets.into_iter().map(|bucket| (bucket.key.v, bucket.doc_count)));
            }
        }
        Ok(values)
    }
}

pub fn all(queries: impl IntoIterator<Item = Value>) -> Value {
    json!({ "bool": { "filter": Vec::from_iter(queries) } })
}

/// Its score is the sum of theirs.
pub fn any(queries: impl IntoIterator<Item = Value>) -> Value {
    let queries = Vec::from_iter(queries);
    // To OpenSearch, a `bool` with no clause matches everything.
    if queries.is_empty() { json!({ "match_none": {} }) } else { json!({ "bool": { "should": queries } }) }
}

/// `term` is a string, or an object with its `value` and `boost`.
pub fn term(field: Field, term: impl Into<Value>) -> Value {
    json!({ "term": { format!("terms.{}", field.name()): term.into() } })
}

/// A chunk passes `filter` if it matches all of these.
pub fn filters(filter: &Filter) -> impl Iterator<Item = Value> {
    let identifiers = filter.identifiers.iter().map(|(key, values)| {
        let whole: Vec<String> = values.iter().map(|value| identifier(key, value)).collect();
        let prefixes = whole.iter().filter_map(|value| value.strip_suffix('*'));
        let prefixes = prefixes.map(|prefix| json!({ "prefix": { "identifiers": prefix } }));
        any(prefixes.chain([json!({ "terms": { "identifiers": whole } })]))
    });
    identifiers.chain(filter.file.iter().map(|name| json!({ "term": { "file": name } })))
}
