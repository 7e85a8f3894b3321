//! The library's [`Store`] on PostgreSQL.

mod cache;
mod raw;
mod writer;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use reigner_library::Error;
use reigner_library::store::{
    EntityState, SharedStore, Store, StoreWriter, StoredEntity, StoredFile, UnreadFile, split,
};
use tokio_postgres::Row;

use self::cache::LocalCache;
use self::writer::PostgresWriter;
use super::{Connection, Params, Postgres};

/// A long list is fetched this many rows at a time, so that no statement nears the timeout.
const PAGE_ROWS: usize = 20_000;

#[derive(Clone)]
pub struct PostgresStore {
    postgres: Postgres,
    /// How many parts an entity's id has.
    depth: usize,
    cache: Arc<LocalCache>,
}

impl PostgresStore {
    /// `depth` is how many parts an entity's id has. `local_folder` is for caches, and is made when it is needed.
    pub fn new(postgres: Postgres, depth: usize, local_folder: PathBuf) -> Self {
        Self { postgres, depth, cache: Arc::new(LocalCache::new(local_folder)) }
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> io::Result<T>) -> Result<T, Error> {
        self.postgres.connection().and_then(|connection| work(&connection)).map_err(unavailable)
    }

    /// In `sql`, `$1` is the project and `params` follow.
    fn query(&self, sql: &str, params: Params<'_>) -> Result<Vec<Row>, Error> {
        let project = self.postgres.project();
        self.with(|connection| connection.query(sql, &[&[&project as _], params].concat()))
    }

    /// The `columns` of each of this project's rows in `table` whose `key` is `path` or lies below it, in order. The key
    /// is their first column. An empty path stands for all.
    fn rows_below(&self, table: &str, key: &str, columns: &str, path: &str) -> Result<Vec<Row>, Error> {
        let select = format!("SELECT {key}, {columns} FROM {table} WHERE project = $1");
        let page = format!("{select} AND {key} > $2 AND {key} < $3 ORDER BY {key} LIMIT {PAGE_ROWS}");
        let mut rows = Vec::new();
        let mut after = String::new();
        let mut end = char::MAX.to_string();
        if !path.is_empty() {
            rows = self.query(&format!("{select} AND {key} = $2"), &[&path])?;
            after = format!("{path}/");
            // `0` is the character after `/`.
            end = format!("{path}0");
        }
        loop {
            let found = self.query(&page, &[&after, &end])?;
            let last = found.get(PAGE_ROWS - 1).map(|row| row.get(0));
            rows.extend(found);
            match last {
                Some(last) => after = last,
                None => return Ok(rows),
            }
        }
    }

    /// The advisory lock that each writer holds, alone or with others.
    fn writers_key(&self) -> i64 {
        self.postgres.lock_key("library writers", "")
    }
}

impl Store for PostgresStore {
    fn revision(&self) -> Result<String, Error> {
        let rows = self.query("SELECT revision FROM reigner_libraries WHERE project = $1", &[])?;
        let revision: String = rows.first().map(|row| row.get(0)).unwrap_or_default();
        self.cache.sweep_once(self, &revision)?;
        Ok(revision)
    }

    fn is_being_written(&self) -> Result<bool, Error> {
        // `pg_locks` shows the two halves of a key apart.
        let sql =
            "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1
            AND (classid::bigint << 32 | objid::bigint) = $1
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";
        self.with(|connection| Ok(connection.query_one(sql, &[&self.writers_key()])?.get(0)))
    }

    fn ids(&self, prefix: &str) -> Result<Vec<String>, Error> {
        Ok(self
            .rows_below("reigner_entities", "id", "withdrawn", prefix)?
            .iter()
            .map(|row| row.get(0))
            .collect())
    }

    fn states(&self) -> Result<BTreeMap<String, EntityState>, Error> {
        let rows = self.rows_below("reigner_entities", "id", "stamp, withdrawn", "")?;
        Ok(rows.iter().map(|row| (row.get("id"), state(row))).collect())
    }

    fn state(&self, id: &str) -> Result<Option<EntityState>, Error> {
        let sql = "SELECT stamp, withdrawn FROM reigner_entities WHERE project = $1 AND id = $2";
        Ok(self.query(sql, &[&id])?.first().map(state))
    }

    fn withdrawn(&self, ids: &[String]) -> Result<Vec<String>, Error> {
        let sql = "SELECT id FROM reigner_entities WHERE project = $1 AND id = ANY($2) AND withdrawn";
        let mut withdrawn = Vec::new();
        for batch in ids.chunks(PAGE_ROWS) {
            withdrawn.extend(self.query(sql, &[&batch])?.iter().map(|row| row.get::<_, String>(0)));
        }
        Ok(withdrawn)
    }

    fn files(&self, id: &str) -> Result<Vec<String>, Error> {
        let sql = "SELECT name FROM reigner_entity_files WHERE project = $1 AND id = $2 ORDER BY name";
        Ok(self.query(sql, &[&id])?.iter().map(|row| row.get(0)).collect())
    }

    fn is_file(&self, path: &str) -> Result<bool, Error> {
        let Some((id, name)) = split(path, self.depth) else { return Ok(false) };
        let sql = "SELECT 1 FROM reigner_entity_files WHERE project = $1 AND id = $2 AND name = $3";
        Ok(!self.query(sql, &[&id, &name])?.is_empty())
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some((id, name)) = split(path, self.depth) else { return Ok(None) };
        let sql = "SELECT content FROM reigner_entity_files WHERE project = $1 AND id = $2 AND name = $3";
        Ok(self.query(sql, &[&id, &name])?.first().map(|row| row.get(0)))
    }

    fn prefetch(&self, ids: &[String], only: Option<&str>) -> Result<HashMap<String, StoredEntity>, Error> {
        let sql = "SELECT id, withdrawn, name, content FROM reigner_entities JOIN reigner_entity_files USING (project, id)
            WHERE project = $1 AND id = ANY($2) AND name = coalesce($3, name)";
        let mut entities = HashMap::<String, StoredEntity>::new();
        for row in self.query(sql, &[&ids, &only])? {
            let entity = entities.entry(row.get("id")).or_default();
            entity.is_withdrawn = row.get("withdrawn");
            entity.files.push(StoredFile { name: row.get("name"), content: row.get("content") });
        }
        entities.values_mut().for_each(|entity| entity.files.sort_by(|a, b| a.name.cmp(&b.name)));
        Ok(entities)
    }

    fn cache_folder(&self, id: &str) -> Option<PathBuf> {
        self.cache.folder_of(self.state(id).ok()??.stamp)
    }

    fn unread(&self) -> Result<Vec<UnreadFile>, Error> {
        let rows = self.query("SELECT unread FROM reigner_libraries WHERE project = $1", &[])?;
        Ok(rows
            .first()
            .map(|row| UnreadFile::parse_list(row.get::<_, &str>(0).as_bytes()))
            .unwrap_or_default())
    }

    fn lock(&self) -> Result<Box<dyn StoreWriter>, Error> {
        Ok(Box::new(PostgresWriter::alone(self)?))
    }

    fn join(&self) -> Result<Box<dyn StoreWriter>, Error> {
        Ok(Box::new(PostgresWriter::among_others(self)?))
    }

    fn shared(&self) -> Option<&dyn SharedStore> {
        Some(self)
    }
}

/// Nothing but a writer changes an entity here, so one stamp serves for both.
fn state(row: &Row) -> EntityState {
    let stamp = row.get::<_, i64>("stamp").cast_unsigned();
    EntityState { stamp, strict_stamp: stamp, is_withdrawn: row.get("withdrawn") }
}

fn unavailable(error: io::Error) -> Error {
    Error::Unavailable(error.to_string())
}
