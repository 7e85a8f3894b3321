//! Changes the index. The caller holds the lock.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use reigner_library::index::{Changes, Chunk, IndexError, Result};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Shared;
use super::bulk::{self, Bulk};
use super::client::Client;
use super::document::{self, NewChunk, entity_key};
use super::query::{self, Searcher};
use super::state::{Embedded, State};
use super::vectors::{self, Text};

/// The settings and fields of a new index. Shards and replicas are left to the server's templates.
const DEFINITION: &str = include_str!("index.json");
const BULK_BYTES: usize = 4 << 20;
/// OpenSearch keeps deleted documents until its replicas are known to have caught up, which it checks every 30 s.
const PURGE_TRIES: u32 = 60;
const PURGE_PAUSE: Duration = Duration::from_secs(2);

/// Applies `changes` to the last commit.
pub fn update(shared: &Shared, changes: &dyn Changes) -> Result<State> {
    let mut state = shared.state()?;
    let earlier = state.clone();
    commit(&shared.client, &mut state, Some(&earlier), changes)?;
    Ok(state)
}

/// Writes `changes` to a new index, and puts that in the place of the old one. Searches use the old one until then.
pub fn rebuild(shared: &Shared, changes: &dyn Changes) -> Result<State> {
    let Shared { client, alias, .. } = shared;
    delete_unused_indexes(shared)?;
    // The old index may have lost shards, which is one reason to rebuild it.
    let is_whole = |it: &State| Searcher { client, index: &it.index }.counts([document::chunks()]).is_ok();
    let earlier = shared.state().ok().filter(is_whole);
    let mut state = State::new(format!("{alias}-{}", uuid::Uuid::new_v4().simple()));
    client.put::<IgnoredAny>(&state.index, DEFINITION)?;
    // Vectors are carried over where they can be. The next embedding looks at every chunk, and makes the rest.
    for (model, embedded) in earlier.iter().flat_map(|earlier| &earlier.models) {
        state.models.insert(model.clone(), Embedded { generation: 0, ..*embedded });
    }
    commit(client, &mut state, earlier.as_ref(), changes)?;

    let in_use = indexes(shared)?.into_iter().filter(|(_, is_in_use)| *is_in_use);
    let removals = in_use.map(|(index, _)| json!({ "remove": { "index": index, "alias": alias } }));
    let actions =
        Vec::from_iter(removals.chain([json!({ "add": { "index": state.index, "alias": alias } })]));
    client.post::<IgnoredAny>("_aliases", json!({ "actions": actions }).to_string())?;
    delete_unused_indexes(shared)?;
    Ok(state)
}

/// Returns once no segment holds a deleted document, and the log of operations is empty.
pub fn purge(shared: &Shared) -> Result<()> {
    let client = &shared.client;
    delete_unused_indexes(shared)?;
    // Committing nothing ends any update that was cut short, so that its chunks go too.
    let mut state = shared.state()?;
    begin(client, &mut state)?;
    state.generation = state.reserved;
    state.save(client)?;

    tracing::info!("Waiting for OpenSearch to erase what was removed, which takes about half a minute");
    for _ in 0..PURGE_TRIES {
        for action in ["_flush", "_refresh", "_forcemerge?only_expunge_deletes=true", "_refresh"] {
            client.maintain(&state.index, action)?;
        }
        let statistics: Value = client.get(&format!("{}/_stats/docs", state.index))?;
        if statistics["_all"]["total"]["docs"]["deleted"] == 0 {
            // The files of the merged segments go with the last commit that names them.
            return client.maintain(&state.index, "_flush?force=true");
        }
        thread::sleep(PURGE_PAUSE);
    }
    Err(client.refusal(
        "no longer finds the removed text, but keeps it on disk, as it does while a replica is away. Run this again \
         when the cluster is healthy",
    ))
}

/// `earlier` is where the vectors of unchanged texts are found.
fn commit(client: &Client, state: &mut State, earlier: Option<&State>, changes: &dyn Changes) -> Result<()> {
    begin(client, state)?;
    let writer = Writer { client, state, earlier, batch: Mutex::default() };
    let commit = changes.write(&|chunk| writer.add(chunk))?;
    writer.send(mem::take(&mut writer.batch.lock().unwrap_or_else(PoisonError::into_inner)))?;
    client.maintain(&state.index, "_refresh")?;

    state.commit = commit;
    state.generation = state.reserved;
    state.removed = changes.removed().iter().copied().map(entity_key).collect();
    if !state.removed.is_empty() {
        state.last_removal = state.generation;
    }
    let searcher = Searcher { client, index: &state.index };
    let found = searcher.counts([query::all([document::chunks(), state.visible()])])?[0];
    if found != state.commit.totals.chunks {
        return Err(IndexError::Damaged(format!(
            "it has {found} chunks, not {}",
            state.commit.totals.chunks
        )));
    }
    state.save(client)?;
    sweep(client, state)
}

/// Takes a generation, and finishes for a writer that was stopped.
fn begin(client: &Client, state: &mut State) -> Result<()> {
    state.begin(client)?;
    sweep(client, state)
}

/// Deletes what no commit from this one on has.
fn sweep(client: &Client, state: &mut State) -> Result<()> {
    let dead = state.dead();
    if !dead.is_empty() {
        bulk::delete(client, &state.index, &query::any(dead))?;
    }
    if mem::take(&mut state.removed).is_empty() { Ok(()) } else { state.save(client) }
}

/// The project's indexes, and whether the alias leads to each.
fn indexes(shared: &Shared) -> Result<Vec<(String, bool)>> {
    let Shared { client, alias, .. } = shared;
    let found: BTreeMap<String, Value> = client.get(&format!("{alias}-*/_alias"))?;
    Ok(found.into_iter().map(|(index, it)| (index, it["aliases"].get(alias).is_some())).collect())
}

/// Those are the one that a rebuild has replaced, and any that a stopped rebuild has left.
fn delete_unused_indexes(shared: &Shared) -> Result<()> {
    let mut unused = indexes(shared)?.into_iter().filter(|(_, is_in_use)| !is_in_use);
    unused.try_for_each(|(index, _)| shared.client.delete(&index))
}

/// Gathers chunks from any thread. The one that fills a batch sends it, so there is at most one request for each.
struct Writer<'a> {
    client: &'a Client,
    state: &'a State,
    earlier: Option<&'a State>,
    batch: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    bulk: Bulk,
    texts: Vec<Text>,
}

impl Writer<'_> {
    fn add(&self, chunk: &Chunk) -> Result<()> {
        let document = NewChunk::new(chunk, self.state.reserved);
        let item = bulk::item(&document.id(), &document);
        let has_vectors = !self.state.models.is_empty() && chunk.is_own();
        let texts = if has_vectors { Text::all(&document.labels, &chunk.content) } else { Vec::new() };

        let mut batch = self.batch.lock().unwrap_or_else(PoisonError::into_inner);
        batch.bulk.push(item);
        batch.texts.extend(texts);
        if batch.bulk.bytes < BULK_BYTES && batch.texts.len() < vectors::TEXTS_AT_ONCE {
            return Ok(());
        }
        let full = mem::take(&mut *batch);
        drop(batch);
        self.send(full)
    }

    fn send(&self, Batch { mut bulk, texts }: Batch) -> Result<()> {
        if let Some(earlier) = self.earlier {
            vectors::carry_over(self.client, earlier, &texts, &mut bulk)?;
        }
        bulk.send(self.client, &self.state.index)
    }
}
