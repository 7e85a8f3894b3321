//! Statements, transactions and advisory locks on one connection, for synchronous callers.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};

use deadpool_postgres::{ClientWrapper, Object};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::Postgres;

/// The values of a statement's `$1`, `$2` and so on.
pub type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// Each statement is prepared once, and waits no longer than the timeout.
pub struct Connection {
    pub(super) postgres: Postgres,
    client: Client,
    /// The server's side of it is in an unknown state, so it takes no more statements and does not return to the pool.
    is_discarded: AtomicBool,
    is_in_transaction: AtomicBool,
}

enum Client {
    /// `None` only while it is dropped.
    Pooled(Option<Box<Object>>),
    Dedicated(Box<ClientWrapper>),
}

impl Connection {
    pub(super) fn pooled(postgres: Postgres, client: Object) -> Self {
        Self::new(postgres, Client::Pooled(Some(Box::new(client))))
    }

    pub(super) fn dedicated(postgres: Postgres, client: ClientWrapper) -> Self {
        Self::new(postgres, Client::Dedicated(Box::new(client)))
    }

    fn new(postgres: Postgres, client: Client) -> Self {
        Self { postgres, client, is_discarded: false.into(), is_in_transaction: false.into() }
    }

    pub fn query(&self, sql: &str, params: Params<'_>) -> io::Result<Vec<Row>> {
        let client = self.client();
        self.run(async { client.query(&client.prepare_cached(sql).await?, params).await })
    }

    /// The first row, if there is one.
    pub fn query_opt(&self, sql: &str, params: Params<'_>) -> io::Result<Option<Row>> {
        Ok(self.query(sql, params)?.into_iter().next())
    }

    /// For a statement that always returns exactly one row.
    pub fn query_one(&self, sql: &str, params: Params<'_>) -> io::Result<Row> {
        let client = self.client();
        self.run(async { client.query_one(&client.prepare_cached(sql).await?, params).await })
    }

    /// Returns how many rows it changed.
    pub fn execute(&self, sql: &str, params: Params<'_>) -> io::Result<u64> {
        let client = self.client();
        self.run(async { client.execute(&client.prepare_cached(sql).await?, params).await })
    }

    /// Runs statements that have no parameters.
    pub fn batch(&self, sql: &str) -> io::Result<()> {
        self.run(self.client().batch_execute(sql))
    }

    /// Commits what `work` does on this connection if it succeeds, and rolls it back if not.
    pub fn transaction<T, E: From<io::Error>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.is_in_transaction.store(true, Ordering::Relaxed);
        self.batch("BEGIN")?;
        let result = work();
        let ended = self.batch(if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
        self.is_in_transaction.store(ended.is_err(), Ordering::Relaxed);
        let value = result?;
        ended?;
        Ok(value)
    }

    /// Takes an advisory lock if it is free. It lasts until [`Self::unlock`], so use a dedicated connection.
    pub fn try_lock(&self, key: i64) -> io::Result<bool> {
        Ok(self.query_one("SELECT pg_try_advisory_lock($1)", &[&key])?.get(0))
    }

    /// As [`Self::try_lock`], but waits for as long as the lock's holder takes.
    pub fn lock(&self, key: i64) -> io::Result<()> {
        self.wait_for_lock(&format!("SELECT pg_advisory_lock({key})"))
    }

    pub fn unlock(&self, key: i64) -> io::Result<()> {
        self.execute("SELECT pg_advisory_unlock($1)", &[&key]).map(drop)
    }

    /// Runs `sql`, which waits for a lock, outside any transaction. The server is asked to give up before the timeout
    /// and is then asked again, so that a long wait is told apart from a server that has stopped answering.
    pub(super) fn wait_for_lock(&self, sql: &str) -> io::Result<()> {
        loop {
            match self.wait_briefly(sql) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
    }

    /// One such wait, which fails with `WouldBlock` if the lock is still held.
    pub(super) fn wait_briefly(&self, sql: &str) -> io::Result<()> {
        let patience = self.postgres.0.timeout.as_millis() / 2;
        self.batch(&format!("SET LOCAL lock_timeout = {patience}; {sql}"))
    }

    /// Whether it has failed for good. Its locks are then gone, or go when it is dropped.
    pub fn is_lost(&self) -> bool {
        self.is_discarded.load(Ordering::Relaxed) || self.client().is_closed()
    }

    pub(super) fn discard(&self) {
        self.is_discarded.store(true, Ordering::Relaxed);
    }

    fn client(&self) -> &ClientWrapper {
        match &self.client {
            Client::Pooled(client) => client.as_ref().expect("it is taken only in `drop`"),
            Client::Dedicated(client) => client,
        }
    }

    fn run<T>(&self, statement: impl Future<Output = Result<T, tokio_postgres::Error>>) -> io::Result<T> {
        if self.is_lost() {
            return Err(self.postgres.failure(ErrorKind::NotConnected, "cannot be reached: connection lost"));
        }
        let reply = self.postgres.wait(statement).inspect_err(|_| self.discard())?;
        reply.map_err(|error| self.postgres.error(&error))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let is_reusable = !*self.is_discarded.get_mut() && !*self.is_in_transaction.get_mut();
        if let Client::Pooled(client) = &mut self.client
            && let Some(client) = client.take_if(|_| !is_reusable)
        {
            drop(Object::take(*client));
        }
    }
}
