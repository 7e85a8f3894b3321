//! Searches and their results, in terms of entities and not of the index.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use reigner_core::embed::{Embedder, Purpose};
use reigner_core::schema::{Identifiers, SOURCE_FILE};
use reigner_core::suggest::advice;
use serde::{Deserialize, Serialize};

use crate::entry::Passage;
use crate::index::{Found, Meaning, Query, Snapshot};
use crate::store::{Store, join, listing};
use crate::{Error, Library};

/// The most hits that [`Library::search`] returns.
pub const MAX_TOP_K: usize = 100;
pub(crate) const DEFAULT_TOP_K: usize = 5;
/// In characters. Each word of a query costs a pass over its postings.
const LONGEST_QUERY: usize = 10_000;

/// What a search found.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Hits {
    /// Best first.
    pub hits: Vec<Hit>,
    /// How many there are in all.
    pub total_matches: usize,
    /// Whether that is more than `hits` holds.
    pub has_more: bool,
    /// Always false here: whoever cuts a result sets it.
    pub truncated: bool,
    /// Why there is nothing to find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// One passage.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The entity's identifiers, joined by `/` in the order of their names.
    pub id: String,
    /// Higher is better. It compares only with the others of its search.
    pub score: f64,
    /// The values of the placeholders in the schema's `entity_path`.
    pub identifiers: Identifiers,
    /// The raw file, or its URL.
    pub source: String,
    /// The artifact, which is what a citation names.
    pub path: String,
    /// Where the passage starts in the artifact, in characters.
    pub offset: usize,
    /// From 1, in a document that has pages.
    pub page: Option<u32>,
    /// The headings that it is under, outermost first.
    pub headings: Vec<String>,
    /// The passage. Its page's opening and its table's header come first, each followed by a line of only `…`.
    pub snippet: String,
}

/// Which part of the library to search.
#[derive(Default)]
pub(crate) struct Scope {
    /// An entity must match one value of every key. A value that ends in `*` is a prefix.
    pub filters: BTreeMap<String, Vec<String>>,
    pub section: Option<String>,
}

impl Scope {
    fn allows(&self, store: &Store, id: &str) -> bool {
        self.filters.iter().all(|(key, wanted)| {
            let mut levels = store.schema.entity_path.keys().iter().zip(id.split('/'));
            levels.any(|(level, value)| level == key && wanted.iter().any(|wanted| matches(wanted, value)))
        })
    }
}

pub(crate) fn matches(wanted: &str, value: &str) -> bool {
    wanted == value || wanted.strip_suffix('*').is_some_and(|prefix| value.starts_with(prefix))
}

pub(crate) fn passages(library: &Library, text: &str, scope: &Scope, top_k: usize) -> Result<Hits, Error> {
    if text.trim().is_empty() {
        return Err(Error::Input("the query is empty. Give some words to search for.".to_owned()));
    }
    if text.chars().count() > LONGEST_QUERY {
        let message = format!("the query is over {LONGEST_QUERY} characters long. Search for its key words.");
        return Err(Error::Input(message));
    }
    let allows = |id: &str| scope.allows(&library.store, id);
    let limit = if top_k == 0 { DEFAULT_TOP_K } else { top_k };
    let (allows, section) =
        ((!scope.filters.is_empty()).then_some(&allows as &dyn Fn(&str) -> bool), scope.section.as_deref());
    run(library, scope, |snapshot| {
        let embed = |embedder: &Arc<dyn Embedder>| {
            let query =
                embedder.embed(&[text.to_owned()], Purpose::Query).map_err(Error::Embedding)?.concat();
            library.index.vectors(snapshot, &**embedder, query.len()).map(|vectors| (query, vectors))
        };
        // What an extractor wrote has no vectors.
        let has_vectors = !snapshot.is_empty() && section.is_none_or(|name| name == SOURCE_FILE);
        let embedded = library.embedder.as_ref().filter(|_| has_vectors).and_then(|embedder| {
            embed(embedder)
                .inspect_err(|error: &Error| tracing::warn!("{error}\n  This search is by words alone."))
                .ok()
        });
        let meaning = embedded.as_ref().map(|(query, vectors)| Meaning { query, vectors });
        snapshot.search(&Query { text, allows, section, meaning: meaning.as_ref(), limit })
    })
}

/// The first passage of each entity in `scope`.
pub(crate) fn entities(library: &Library, scope: &Scope, top_k: usize) -> Result<Hits, Error> {
    run(library, scope, |snapshot| snapshot.list(&|id| scope.allows(&library.store, id), top_k))
}

fn run(
    library: &Library,
    scope: &Scope,
    find: impl Fn(&Snapshot) -> tantivy::Result<Found>,
) -> Result<Hits, Error> {
    let (store, shelf) = (&library.store, library.store.open()?);
    let mut found = if shelf.exists() { library.index.read(&find)? } else { Found::default() };
    // The index lags behind a running ingest, and behind a folder deleted by hand.
    let is_there = |(id, _, passage): &(String, f32, Passage)| shelf.is_file(&join(id, &passage.file));
    if !found.hits.iter().all(is_there) {
        library.index.refresh()?;
        found = library.index.read(&find)?;
        let before = found.hits.len();
        found.hits.retain(is_there);
        found.total -= before - found.hits.len();
    }
    let hits: Vec<Hit> = found
        .hits
        .into_iter()
        .map(|(id, score, passage)| Hit {
            id: store.hit_id(&id),
            score: (f64::from(score) * 1e6).round() / 1e6,
            identifiers: store.identifiers(&id),
            source: passage.source,
            path: join(&id, &passage.file),
            offset: passage.offset,
            page: passage.page,
            headings: passage.headings,
            snippet: passage.snippet,
        })
        .collect();
    let note = if found.total == 0 { explain(library, scope)? } else { None };
    Ok(Hits { total_matches: found.total, has_more: found.total > hits.len(), hits, truncated: false, note })
}

/// Why no query could have matched, if none could.
fn explain(library: &Library, scope: &Scope) -> Result<Option<String>, Error> {
    let (store, shelf) = (&library.store, library.store.open()?);
    if !shelf.exists() || library.index.read(|snapshot| Ok(snapshot.is_empty()))? {
        return Ok(Some("The library is empty. Run `reigner ingest` to fill it.".to_owned()));
    }
    if let Some(section) = &scope.section
        && !library.index.read(|snapshot| snapshot.has_section(section))?
    {
        let names: BTreeSet<String> =
            shelf.entities()?.iter().take(200).flat_map(|id| shelf.contents(id)).collect();
        let names = listing(&Vec::from_iter(names));
        return Ok(Some(format!("No document has a section named `{section}`. Some that exist: {names}.")));
    }
    let keys: Vec<&str> = store.schema.entity_path.keys().iter().map(String::as_str).collect();
    if let Some(unknown) = scope.filters.keys().find(|key| !keys.contains(&key.as_str())) {
        return Ok(Some(format!("No document has the identifier `{unknown}`. {}", advice(unknown, &keys))));
    }
    if scope.filters.is_empty() {
        return Ok(None);
    }
    let ids = shelf.entities()?;
    Ok((!ids.iter().any(|id| scope.allows(store, id))).then(|| {
        let path = &store.schema.entity_path;
        format!(
            "No document matches the filters, which are case-sensitive. As {path}, there are: {}.",
            listing(&ids)
        )
    }))
}
