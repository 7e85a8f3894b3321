//! The few connections that hold all of a process's session locks, and carry its writes and signals.
//!
//! PostgreSQL allows 100 connections by default, so a run cannot have one to itself. A session's id chooses its lane.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::signals::{self, Exchange};
use crate::postgres::{Connection, Params, Postgres};

/// A connection waits for one commit at a time, so this many commits can share a flush of the server's disk.
const LANES: usize = 4;

pub(super) struct Lanes {
    pub postgres: Postgres,
    pub exchange: Arc<Exchange>,
    slots: [Slot; LANES],
}

#[derive(Default)]
struct Slot {
    /// The only lasting reference, so that clearing it closes the connection and frees its locks.
    lane: Mutex<Option<Arc<Lane>>>,
    /// Held while connecting, so that a burst of runs makes one connection.
    connecting: tokio::sync::Mutex<()>,
}

pub(super) struct Lane {
    /// Many threads use it at once, so it takes no transactions.
    pub connection: Connection,
    /// The server's id for the connection.
    pub pid: i32,
    /// The server grants a lock again to the connection that has it, so those are refused here.
    held: Mutex<HashSet<i64>>,
}

/// One session's lock, until it is dropped or its connection is lost.
pub(super) struct Lock {
    lanes: Arc<Lanes>,
    lane: Weak<Lane>,
    key: i64,
}

impl Lanes {
    pub fn new(postgres: Postgres) -> Self {
        Self { postgres, exchange: Arc::default(), slots: Default::default() }
    }

    /// The key of a session's advisory lock.
    pub fn key(&self, id: &str) -> i64 {
        self.postgres.lock_key("session", id)
    }

    /// Fails with `WouldBlock` if any process has it.
    pub fn lock(self: &Arc<Self>, id: &str) -> io::Result<Lock> {
        let key = self.key(id);
        let lane = self.lane(key)?;
        if !guard(&lane.held).insert(key) {
            return Err(ErrorKind::WouldBlock.into());
        }
        if self.closing_on_failure(key, &lane, lane.connection.try_lock(key))? {
            return Ok(Lock { lanes: self.clone(), lane: Arc::downgrade(&lane), key });
        }
        guard(&lane.held).remove(&key);
        Err(ErrorKind::WouldBlock.into())
    }

    /// The lane for `key`, connected anew if it was lost.
    pub fn lane(&self, key: i64) -> io::Result<Arc<Lane>> {
        let slot = self.slot(key);
        let working = || {
            let mut lane = guard(&slot.lane);
            lane.take_if(|lane| lane.connection.is_lost());
            lane.clone()
        };
        if let Some(lane) = working() {
            return Ok(lane);
        }
        let _turn = self.postgres.wait(slot.connecting.lock())?;
        if let Some(lane) = working() {
            return Ok(lane);
        }
        let (connection, notices) = self.postgres.listen(&signals::channel(&self.postgres))?;
        let pid = connection.query_one("SELECT pg_backend_pid()", &[])?.get(0);
        let lane = Arc::new(Lane { connection, pid, held: Mutex::default() });
        self.exchange.attend(&lane, notices)?;
        *guard(&slot.lane) = Some(lane.clone());
        Ok(lane)
    }

    /// Passes on the result of a statement, and closes the lane if it is lost. The server may not know that yet, and
    /// would go on holding its locks.
    pub fn closing_if_lost<T>(&self, key: i64, lane: &Arc<Lane>, result: io::Result<T>) -> io::Result<T> {
        if lane.connection.is_lost() {
            guard(&self.slot(key).lane).take_if(|current| Arc::ptr_eq(current, lane));
        }
        result
    }

    /// For a statement that takes or frees a lock. After any failure, nobody knows which locks the lane has.
    fn closing_on_failure<T>(&self, key: i64, lane: &Arc<Lane>, result: io::Result<T>) -> io::Result<T> {
        self.closing_if_lost(key, lane, result.inspect_err(|_| lane.connection.discard()))
    }

    fn slot(&self, key: i64) -> &Slot {
        &self.slots[key.rem_euclid(LANES as i64) as usize]
    }
}

impl Lock {
    /// Runs a statement on the connection that holds the lock.
    pub fn execute(&self, sql: &str, params: Params<'_>) -> io::Result<()> {
        let Some(lane) = self.lane.upgrade() else {
            let what = "lost the connection that held this session's lock";
            return Err(self.lanes.postgres.failure(ErrorKind::NotConnected, what));
        };
        self.lanes.closing_if_lost(self.key, &lane, lane.connection.execute(sql, params).map(drop))
    }

    pub fn is_lost(&self) -> bool {
        self.lane.upgrade().is_none_or(|lane| lane.connection.is_lost())
    }
}

impl Drop for Lock {
    /// Waits for the server, so that a client who has seen a run end can continue its session anywhere at once.
    fn drop(&mut self) {
        if let Some(lane) = self.lane.upgrade() {
            _ = self.lanes.closing_on_failure(self.key, &lane, lane.connection.unlock(self.key));
            guard(&lane.held).remove(&self.key);
        }
    }
}

pub(super) fn guard<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
