//! A search from end to end: plan the query, ask the index for candidates, rank them, and fetch the hits.

mod bm25;
mod exact;
mod plan;
mod question;
mod rank;
mod rerank;
mod route;

use std::collections::{BTreeSet, HashSet};

use reigner_core::embed::{Embedder, Purpose};
use reigner_core::schema::SOURCE_FILE;
use reigner_core::search::{Hit, Hits};
use reigner_core::suggest::advice;

use self::plan::Plan;
use self::rank::{Ranked, passages_to_show, rank};
use crate::index::{self, Content, EntityKey, Filter, IndexError, Query, QueryVector, Snapshot};
use crate::passages::show;
use crate::store::{join, short_list};
use crate::{Error, Library};

/// The most hits that [`Library::search`] returns.
pub const MAX_TOP_K: usize = 100;
pub const DEFAULT_TOP_K: usize = 5;
/// How many chunks are ranked. It does not depend on `top_k`, so asking for more hits never changes the first ones.
const CANDIDATES: usize = 200;
/// When a query favours some documents, this many more are ranked from the whole library.
const UNBOOSTED_CANDIDATES: usize = 20;
/// This many of the first hits show as much of their page as fits, since they are the likeliest to be read.
const WHOLE_PAGES: usize = 3;
/// In characters. Each word of a query costs a pass over its postings.
const LONGEST_QUERY: usize = 10_000;

/// The best passages, as the index has them.
#[derive(Default)]
struct Results {
    best: Vec<Fetched>,
    total: usize,
}

struct Fetched {
    content: Content,
    /// The places in the chunk of the passages to show, best first.
    passages: Vec<usize>,
    score: f32,
}

impl Fetched {
    /// The nearest to the best passage come first.
    fn add_rest_of_page(&mut self) {
        let mut rest: Vec<usize> =
            (0..self.content.passages.len()).filter(|at| !self.passages.contains(at)).collect();
        rest.sort_by_key(|at| at.abs_diff(self.passages[0]));
        self.passages.extend(rest);
    }
}

/// Whether the value of a filter matches an identifier's `value`.
pub fn matches(wanted: &str, value: &str) -> bool {
    wanted == value || wanted.strip_suffix('*').is_some_and(|prefix| value.starts_with(prefix))
}

/// The best passages for the words of `text`.
pub fn passages(library: &Library, text: &str, filter: &Filter, top_k: usize) -> Result<Hits, Error> {
    if text.trim().is_empty() {
        return Err(Error::Input("the query is empty. Give some words to search for.".to_owned()));
    }
    if text.chars().count() > LONGEST_QUERY {
        let message = format!("the query is over {LONGEST_QUERY} characters long. Search for its key words.");
        return Err(Error::Input(message));
    }
    run(library, filter, |snapshot| {
        let totals = &snapshot.commit().totals;
        if totals.entities == 0 {
            return Ok(Results::default());
        }
        let plan = Plan::new(snapshot, text, library.indexer.index.stop_words(), filter)?;
        // What an extractor wrote has no vectors.
        let is_of_source = filter.file.as_ref().is_none_or(|name| name == SOURCE_FILE);
        let has_vectors =
            |it: &&dyn Embedder| is_of_source && (it.embeds_pages() || totals.own_pages < totals.own_chunks);
        let embedder = library.embedder.as_deref().filter(has_vectors);
        let vector = embedder.and_then(|embedder| embed(library, snapshot, embedder, text));
        let candidates = snapshot.candidates(&Query {
            clauses: &plan.clauses,
            filter,
            boosts: &plan.route.boosts,
            vector: vector.as_ref(),
            limit: CANDIDATES,
            unboosted_limit: if plan.route.favours_any { UNBOOSTED_CANDIDATES } else { 0 },
        })?;
        let mut ranked = rank(&plan, totals, &candidates.best);
        if let Some(reranker) = &library.reranker {
            rerank::rerank(snapshot, &**reranker, text, &mut ranked)?;
        }
        exact::promote(snapshot, &plan, &mut ranked)?;
        let mut results = fetch(snapshot, &plan, &ranked, if top_k == 0 { DEFAULT_TOP_K } else { top_k })?;
        let matching = candidates.best.iter().filter(|candidate| !candidate.occurrences.is_empty());
        results.total += candidates.matches.saturating_sub(matching.count());
        Ok(results)
    })
}

/// The first passage of each entity that passes `filter`, in order of id.
pub fn entities(library: &Library, filter: &Filter, top_k: usize) -> Result<Hits, Error> {
    run(library, filter, |snapshot| {
        let ids: BTreeSet<String> = snapshot.entities(filter)?.into_iter().map(|entity| entity.id).collect();
        let first_chunks: Vec<_> = ids.iter().take(top_k).map(|id| EntityKey::of(id).first_chunk()).collect();
        let opening = |content| Fetched { content, passages: vec![0], score: 0.0 };
        let best = snapshot.contents(&first_chunks)?.into_iter().map(opening).collect();
        Ok(Results { best, total: ids.len() })
    })
}

/// The vector of the query `text`. Passages that lack one are embedded first, unless an ingest is about to do that.
fn embed(
    library: &Library,
    snapshot: &dyn Snapshot,
    embedder: &dyn Embedder,
    text: &str,
) -> Option<QueryVector> {
    let embedded = embedder.embed(&[text.to_owned()], Purpose::Query).map_err(Error::Embedding);
    let vector = embedded
        .inspect_err(|error| tracing::warn!("{error}\n  This search is by words alone."))
        .ok()?
        .concat();
    if matches!(library.reader.is_being_written(), Ok(false))
        && let Err(error) = snapshot.embed(embedder, Some(vector.len()))
    {
        tracing::warn!(
            "{}\n  Passages that have none are ranked by words alone.",
            library.indexer.error(error)
        );
    }
    let norm = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    Some(QueryVector { model: embedder.id(), vector: vector.iter().map(|x| x / norm).collect() })
}

/// Reads the first `limit` of `ranked` from the index. Those that tie go in order of entity and place.
fn fetch(snapshot: &dyn Snapshot, plan: &Plan, ranked: &[Ranked], limit: usize) -> index::Result<Results> {
    let mut results = Results { best: Vec::new(), total: ranked.len() };
    let mut pages = HashSet::new();
    for tied in ranked.chunk_by(|a, b| a.score == b.score) {
        if results.best.len() >= limit {
            break;
        }
        let read = |it: &Ranked| {
            Ok::<_, IndexError>(Fetched {
                content: snapshot.content(it.candidate.id)?,
                passages: passages_to_show(plan, it),
                score: it.score,
            })
        };
        let mut tied = tied.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        tied.sort_by(|a, b| a.content.entity.cmp(&b.content.entity));
        for mut fetched in tied {
            if results.best.len() < WHOLE_PAGES && fetched.content.page.is_some() {
                fetched.add_rest_of_page();
            }
            // A page may come twice: as the document's words, and as a field that was traced to them.
            if fetched.content.page.is_none_or(|page| pages.insert((fetched.content.entity.clone(), page))) {
                results.best.push(fetched);
            } else {
                results.total -= 1;
            }
        }
    }
    results.best.truncate(limit);
    Ok(results)
}

fn run(
    library: &Library,
    filter: &Filter,
    find: impl Fn(&dyn Snapshot) -> index::Result<Results>,
) -> Result<Hits, Error> {
    let reader = &library.reader;
    let mut results = library.indexer.read(&find)?;
    // The index lags behind a running ingest, and behind an entity that was edited or deleted by hand.
    let stamps: BTreeSet<_> = results.best.iter().map(|it| (&it.content.entity, it.content.stamp)).collect();
    let mut is_behind = false;
    for (id, stamp) in stamps {
        is_behind = is_behind || reader.stamp(id)? != Some(stamp);
    }
    if is_behind {
        library.indexer.refresh()?;
        results = library.indexer.read(&find)?;
        for found in std::mem::take(&mut results.best) {
            if reader.is_file(&join(&found.content.entity, &found.content.file))? {
                results.best.push(found);
            } else {
                results.total -= 1;
            }
        }
    }
    let mut hits = Hits::default();
    hits.total_matches = results.total;
    hits.has_more = results.total > results.best.len();
    hits.hits = results.best.into_iter().map(|fetched| to_hit(library, fetched)).collect();
    hits.truncated = hits.hits.iter().any(|hit| hit.truncated);
    hits.note = if results.total == 0 { explain(library, filter)? } else { None };
    hits.unread = library.unread_note()?;
    Ok(hits)
}

fn to_hit(library: &Library, Fetched { content, passages, score }: Fetched) -> Hit {
    let mut hit = show(&content.passages, &passages);
    hit.id = library.reader.hit_id(&content.entity);
    hit.score = (f64::from(score) * 1e6).round() / 1e6;
    hit.identifiers = library.reader.identifiers(&content.entity);
    hit.source = content.source;
    hit.path = join(&content.entity, &content.file);
    hit.page = content.page;
    hit.page_label = content.page_label;
    hit
}

/// Why no query could have matched, if none could.
fn explain(library: &Library, filter: &Filter) -> Result<Option<String>, Error> {
    let reader = &library.reader;
    if library.indexer.read(|snapshot| Ok(snapshot.commit().totals.entities == 0))? {
        let note = if reader.is_being_written()? {
            "An ingest is at work, and has indexed nothing yet. Search again when it has finished."
        } else {
            "The library is empty. Run `reigner ingest` to fill it."
        };
        return Ok(Some(note.to_owned()));
    }
    if let Some(section) = &filter.file
        && !library.indexer.read(|snapshot| snapshot.files())?.contains(section)
    {
        let mut names = BTreeSet::new();
        for id in reader.entities()?.iter().take(200) {
            names.extend(reader.contents(id)?);
        }
        let names = short_list(&Vec::from_iter(names));
        return Ok(Some(format!("No document has a section named `{section}`. Some that exist: {names}.")));
    }
    let path = &reader.schema.entity_path;
    let keys: Vec<&str> = path.keys().iter().map(String::as_str).collect();
    if let Some(unknown) = filter.identifiers.keys().find(|key| !keys.contains(&key.as_str())) {
        return Ok(Some(format!("No document has the identifier `{unknown}`. {}", advice(unknown, &keys))));
    }
    if filter.identifiers.is_empty()
        || !library.indexer.read(|snapshot| snapshot.entities(filter))?.is_empty()
    {
        return Ok(None);
    }
    let ids = short_list(&reader.entities()?);
    Ok(Some(format!(
        "No document matches the filters, which are case-sensitive. As {path}, there are: {ids}."
    )))
}
