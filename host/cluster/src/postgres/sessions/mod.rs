//! [`SessionLog`] on PostgreSQL.
//!
//! A session's lock is an advisory lock, and each write is one statement on the connection that holds it. So a writer
//! that has lost its lock has lost its only way to write.

mod lanes;
mod signals;

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use reigner_agent::{Delivery, Part, SessionLog, SessionWriter, Signal, SignalReceiver};

use self::lanes::{Lanes, Lock};
use super::Postgres;

/// This and [`REPLACE`] take the project, the id, the part and the bytes.
const APPEND: &str = "
    WITH session AS (
        INSERT INTO reigner_sessions AS old (project, id, length)
        VALUES ($1, $2, CASE WHEN $3 = 'events' THEN octet_length($4::bytea) END)
        ON CONFLICT (project, id) DO UPDATE SET length = coalesce(old.length, 0) + excluded.length
        WHERE excluded.length IS NOT NULL
    )
    INSERT INTO reigner_session_pieces (project, id, part, content) VALUES ($1, $2, $3, $4)";

const REPLACE: &str = "
    WITH session AS (
        INSERT INTO reigner_sessions (project, id, length)
        VALUES ($1, $2, CASE WHEN $3 = 'events' THEN octet_length($4::bytea) END)
        ON CONFLICT (project, id) DO UPDATE SET length = excluded.length WHERE excluded.length IS NOT NULL
    ), replaced AS (
        DELETE FROM reigner_session_pieces WHERE project = $1 AND id = $2 AND part = $3
    )
    INSERT INTO reigner_session_pieces (project, id, part, content) VALUES ($1, $2, $3, $4)";

const LENGTHS: &str = "
    SELECT (SELECT length FROM reigner_sessions WHERE project = $1 AND id = wanted)
    FROM unnest($2::text[]) WITH ORDINALITY AS ids (wanted, place) ORDER BY place";

const READ: &str = "
    SELECT (
        SELECT string_agg(content, ''::bytea ORDER BY number) FROM reigner_session_pieces
        WHERE project = $1 AND id = wanted AND part = $3
    )
    FROM unnest($2::text[]) WITH ORDINALITY AS ids (wanted, place) ORDER BY place";

/// A project's sessions. A process should have only one, since each has connections of its own.
pub struct PostgresLog {
    postgres: Postgres,
    lanes: Arc<Lanes>,
}

impl PostgresLog {
    pub fn new(postgres: Postgres) -> Self {
        Self { lanes: Arc::new(Lanes::new(postgres.clone())), postgres }
    }
}

fn name(part: Part) -> &'static str {
    match part {
        Part::Events => "events",
        Part::Private => "private",
        Part::Meta => "meta",
    }
}

impl SessionLog for PostgresLog {
    fn ids(&self) -> io::Result<Vec<String>> {
        let sql = "SELECT id FROM reigner_sessions WHERE project = $1 AND length IS NOT NULL";
        let rows = self.postgres.connection()?.query(sql, &[&self.postgres.project()])?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    fn length(&self, id: &str) -> io::Result<Option<u64>> {
        self.lengths(&[id.to_owned()])?.swap_remove(0)
    }

    fn read(&self, id: &str, part: Part) -> io::Result<Vec<u8>> {
        self.read_each(&[id.to_owned()], part)?.swap_remove(0)
    }

    fn lengths(&self, ids: &[String]) -> io::Result<Vec<io::Result<Option<u64>>>> {
        let rows = self.postgres.connection()?.query(LENGTHS, &[&self.postgres.project(), &ids])?;
        Ok(rows.iter().map(|row| Ok(row.get::<_, Option<i64>>(0).map(i64::unsigned_abs))).collect())
    }

    fn read_each(&self, ids: &[String], part: Part) -> io::Result<Vec<io::Result<Vec<u8>>>> {
        let rows = self.postgres.connection()?.query(READ, &[&self.postgres.project(), &ids, &name(part)])?;
        Ok(rows
            .iter()
            .map(|row| row.get::<_, Option<Vec<u8>>>(0).ok_or(ErrorKind::NotFound.into()))
            .collect())
    }

    fn lock(&self, id: &str) -> io::Result<Box<dyn SessionWriter>> {
        let lock = self.lanes.lock(id)?;
        Ok(Box::new(LockedSession { project: self.postgres.project().to_owned(), id: id.to_owned(), lock }))
    }

    fn signal(&self, id: &str, signal: &Signal) -> io::Result<Delivery> {
        signals::send(&self.lanes, id, signal)
    }

    fn on_signal(&self, receiver: SignalReceiver) {
        self.lanes.exchange.set_receiver(receiver);
    }

    fn describe(&self, id: &str, part: Part) -> String {
        format!("{id}/{} in PostgreSQL", name(part))
    }

    fn folder(&self) -> Option<&Path> {
        None
    }
}

impl fmt::Display for PostgresLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.postgres, f)
    }
}

impl fmt::Debug for PostgresLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct LockedSession {
    project: String,
    id: String,
    lock: Lock,
}

impl SessionWriter for LockedSession {
    fn append(&mut self, part: Part, line: &[u8]) -> io::Result<()> {
        if part == Part::Meta {
            return Err(ErrorKind::Unsupported.into());
        }
        self.lock.execute(APPEND, &[&self.project, &self.id, &name(part), &line])
    }

    fn replace(&mut self, part: Part, content: &[u8]) -> io::Result<()> {
        self.lock.execute(REPLACE, &[&self.project, &self.id, &name(part), &content])
    }

    fn delete(self: Box<Self>) -> io::Result<()> {
        self.lock.execute(
            "DELETE FROM reigner_sessions WHERE project = $1 AND id = $2",
            &[&self.project, &self.id],
        )
    }

    fn is_lost(&self) -> bool {
        self.lock.is_lost()
    }
}

impl fmt::Debug for LockedSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LockedSession").field("id", &self.id).finish_non_exhaustive()
    }
}
