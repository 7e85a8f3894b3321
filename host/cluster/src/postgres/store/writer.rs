//! Changes entities, on one connection that also holds the writer's advisory locks.
//!
//! The server frees those locks when the connection ends. So a killed writer's claims pass to the others at once, and a
//! writer that has lost its locks can write nothing more.

use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use reigner_library::Error;
use reigner_library::store::{Claim, StoreWriter, StoredFile, UnreadFile};
use uuid::Uuid;

use super::{PostgresStore, unavailable};
use crate::postgres::Connection;

pub(super) struct PostgresWriter {
    store: PostgresStore,
    connection: Mutex<Connection>,
    /// The entities that were put since the last commit. Each was durable at once.
    written: Mutex<Vec<String>>,
}

impl PostgresWriter {
    /// It waits a little, since a server's update is often over in a moment.
    pub fn alone(store: &PostgresStore) -> Result<Self, Error> {
        let connection = store.postgres.dedicated().map_err(unavailable)?;
        match connection.wait_briefly(&format!("SELECT pg_advisory_lock({})", store.writers_key())) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(Error::Locked(store.postgres.to_string()))
            }
            locked => locked.map(|()| Self::new(store, connection)).map_err(unavailable),
        }
    }

    /// It waits for one that writes alone.
    pub fn among_others(store: &PostgresStore) -> Result<Self, Error> {
        let connection = store.postgres.dedicated().map_err(unavailable)?;
        let sql = format!("SELECT pg_advisory_lock_shared({})", store.writers_key());
        connection.wait_for_lock(&sql).map_err(unavailable)?;
        Ok(Self::new(store, connection))
    }

    fn new(store: &PostgresStore, connection: Connection) -> Self {
        Self { store: store.clone(), connection: Mutex::new(connection), written: Mutex::default() }
    }

    /// Runs `work`, which is given the project, and renews the revision, in one transaction.
    fn change(&self, work: impl FnOnce(&Connection, &str) -> io::Result<u64>) -> Result<(), Error> {
        let project = self.store.postgres.project();
        let connection = lock(&self.connection);
        let renew = "INSERT INTO reigner_libraries (project, revision) VALUES ($1, $2)
            ON CONFLICT (project) DO UPDATE SET revision = $2";
        let changed = connection.transaction(|| {
            work(&connection, project)?;
            // Last, since every other writer waits for this row until the commit.
            connection.execute(renew, &[&project, &Uuid::new_v4().to_string()])
        });
        changed.map(drop).map_err(unavailable)
    }

    fn key(&self, claim: Claim<'_>) -> i64 {
        let postgres = &self.store.postgres;
        match claim {
            Claim::Entity(id) => postgres.lock_key("entity", id),
            Claim::RawFile(file) => postgres.lock_key("raw file", file),
            Claim::Library => postgres.lock_key("library", ""),
        }
    }
}

impl StoreWriter for PostgresWriter {
    fn put(&self, id: &str, files: &[StoredFile]) -> Result<(), Error> {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let stamp = (high ^ low).cast_signed();
        let names = Vec::from_iter(files.iter().map(|file| file.name.as_str()));
        let contents = Vec::from_iter(files.iter().map(|file| file.content.as_slice()));
        self.change(|connection, project| {
            let entity = "INSERT INTO reigner_entities (project, id, stamp) VALUES ($1, $2, $3)
                ON CONFLICT (project, id) DO UPDATE SET stamp = $3, withdrawn = false";
            connection.execute(entity, &[&project, &id, &stamp])?;
            connection.execute(
                "DELETE FROM reigner_entity_files WHERE project = $1 AND id = $2",
                &[&project, &id],
            )?;
            let files = "INSERT INTO reigner_entity_files (project, id, name, content)
                SELECT $1::text, $2::text, * FROM unnest($3::text[], $4::bytea[])";
            connection.execute(files, &[&project, &id, &names, &contents])
        })?;
        lock(&self.written).push(id.to_owned());
        Ok(())
    }

    fn commit(&self) -> Result<Vec<String>, Error> {
        Ok(std::mem::take(&mut lock(&self.written)))
    }

    fn set_withdrawn(&self, id: &str, is_withdrawn: bool) -> Result<(), Error> {
        let sql = "UPDATE reigner_entities SET withdrawn = $3 WHERE project = $1 AND id = $2";
        self.change(|connection, project| connection.execute(sql, &[&project, &id, &is_withdrawn]))
    }

    fn remove(&self, id: &str) -> Result<(), Error> {
        let sql = "DELETE FROM reigner_entities WHERE project = $1 AND id = $2";
        self.change(|connection, project| connection.execute(sql, &[&project, &id]))
    }

    fn set_unread(&self, unread: &[UnreadFile]) -> Result<(), Error> {
        let sql = "INSERT INTO reigner_libraries (project, revision, unread) VALUES ($1, '', $2)
            ON CONFLICT (project) DO UPDATE SET unread = $2";
        self.change(|connection, project| {
            connection.execute(sql, &[&project, &UnreadFile::render_list(unread)])
        })
    }

    fn try_claim(&self, claim: Claim<'_>) -> Result<bool, Error> {
        lock(&self.connection).try_lock(self.key(claim)).map_err(unavailable)
    }

    fn claim(&self, claim: Claim<'_>) -> Result<(), Error> {
        lock(&self.connection).lock(self.key(claim)).map_err(unavailable)
    }

    fn release(&self, claim: Claim<'_>) -> Result<(), Error> {
        lock(&self.connection).unlock(self.key(claim)).map_err(unavailable)
    }
}

impl Drop for PostgresWriter {
    fn drop(&mut self) {
        // Closing the connection frees the locks too, but only a moment after this process has gone on.
        if lock(&self.connection).batch("SELECT pg_advisory_unlock_all()").is_ok()
            && let Err(error) = self.store.cache.sweep(&self.store)
        {
            tracing::warn!("{error}");
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
