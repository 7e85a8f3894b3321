//! A database of events, shared by any number of processes.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params};
use serde::de::DeserializeOwned;

use crate::Error;
use crate::run::Event;

/// In `user_version`. A later one is left alone.
const VERSION: i64 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_BYTES: i64 = 50 << 20;
/// How many old events one run clears away, beyond as many as it adds.
const SWEEP: usize = 1000;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS events (
        id TEXT PRIMARY KEY, run_id TEXT NOT NULL, timestamp INTEGER NOT NULL, category TEXT NOT NULL,
        event TEXT NOT NULL, min_level INTEGER NOT NULL, data TEXT NOT NULL
    );
    ALTER TABLE events ADD COLUMN subject TEXT;
    ALTER TABLE events ADD COLUMN ok INTEGER;
    CREATE INDEX events_by_time ON events (timestamp);
    CREATE INDEX events_by_subject ON events (subject, timestamp, ok) WHERE subject IS NOT NULL;";

pub(crate) struct Telemetry {
    connection: Connection,
    path: PathBuf,
}

/// The runs that had one subject.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub runs: u64,
    pub successes: u64,
    /// In milliseconds.
    pub first: i64,
    pub last: i64,
}

pub(crate) struct Row<T> {
    pub run_id: String,
    pub time: DateTime<Utc>,
    pub data: T,
}

impl Telemetry {
    /// Opens the database at `path`, and makes it if there is none.
    pub fn create(path: &Path) -> Result<Self, Error> {
        std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(|error| Error::file(path, error))?;
        let mut telemetry = Self::connect(path, OpenFlags::default())?;
        let started = Instant::now();
        loop {
            match telemetry.prepare() {
                // SQLite's busy timeout does not cover the switch to WAL, so it is retried here.
                Err(error) if is_busy(&error) && started.elapsed() < BUSY_TIMEOUT => {
                    std::thread::sleep(BUSY_TIMEOUT / 200)
                }
                prepared => {
                    return prepared.map_err(|error| database_error(path, &error)).map(|()| telemetry);
                }
            }
        }
    }

    /// `None` if nothing has been recorded at `path`.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        let telemetry =
            path.exists().then(|| Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)).transpose()?;
        Ok(telemetry.filter(|telemetry| version(&telemetry.connection) == Ok(VERSION)))
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, Error> {
        let open = || {
            let connection = Connection::open_with_flags(path, flags - OpenFlags::SQLITE_OPEN_URI)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            Ok((version(&connection)?, connection))
        };
        match open().map_err(|error| database_error(path, &error))? {
            (..=VERSION, connection) => Ok(Self { connection, path: path.to_owned() }),
            _ => Err(Error::file(path, "a later release of reigner wrote this database. Upgrade reigner")),
        }
    }

    fn prepare(&mut self) -> rusqlite::Result<()> {
        // With WAL, this is the cheapest level at which a power cut cannot damage the database.
        self.connection.pragma_update(None, "synchronous", "NORMAL")?;
        if version(&self.connection)? == VERSION {
            return Ok(());
        }
        self.connection.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if version(&transaction)? != VERSION {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()
    }

    /// Adds one run's events, and removes some of those from before `expired` or past the size limit.
    pub fn record(&mut self, run_id: &str, events: &[Event], expired: DateTime<Utc>) -> Result<(), Error> {
        let mut write = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Runs get times in the order of their commits, so a lesson's span of time says which it has counted.
            let now = Utc::now().timestamp_millis();
            let latest = "SELECT max(timestamp) FROM events WHERE timestamp < ?";
            let latest: Option<i64> = transaction.query_row(latest, [now + 60_000], |row| row.get(0))?;
            let time = now.max(latest.unwrap_or(0) + 1);
            let mut insert = transaction.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
            for (number, Event { name, subject, ok, data }) in events.iter().enumerate() {
                let id = format!("{time:x}-{run_id}-{number}");
                let category = name.split('.').next();
                let min_level = category != Some("error");
                insert.execute(params![
                    id,
                    run_id,
                    time,
                    category,
                    name,
                    min_level,
                    data.to_string(),
                    subject,
                    ok
                ])?;
            }
            drop(insert);

            let pragma = |name| transaction.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
            let is_full =
                (pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")? > MAX_BYTES;
            let before = if is_full { time } else { expired.timestamp_millis() };
            // All events of a run share one timestamp, so a run is deleted whole or not at all.
            let sweep = "DELETE FROM events WHERE timestamp <= \
                (SELECT max(timestamp) FROM (SELECT timestamp FROM events WHERE timestamp < ? ORDER BY timestamp LIMIT ?))";
            transaction.execute(sweep, params![before, (SWEEP + events.len()) as i64])?;
            transaction.commit()
        };
        write().map_err(|error| database_error(&self.path, &error))
    }

    pub fn count(&self, subject: &str, times: RangeInclusive<i64>) -> Result<Count, Error> {
        let sql = "SELECT count(*), sum(ok), min(timestamp), max(timestamp) FROM events \
            WHERE subject = ? AND timestamp BETWEEN ? AND ?";
        let read = |row: &rusqlite::Row| {
            let number = |column| row.get::<_, Option<i64>>(column).map(Option::unwrap_or_default);
            Ok(Count {
                runs: number(0)? as u64,
                successes: number(1)? as u64,
                first: number(2)?,
                last: number(3)?,
            })
        };
        let count = self.connection.query_row(sql, params![subject, times.start(), times.end()], read);
        count.map_err(|error| database_error(&self.path, &error))
    }

    /// The commonest subjects that the latest thousand events had under one name.
    pub fn commonest(&self, name: &str, since: i64, most: usize) -> Result<Vec<String>, Error> {
        let sql = "SELECT subject FROM (SELECT event, subject FROM events WHERE timestamp >= ? ORDER BY timestamp DESC LIMIT 1000) \
            WHERE event = ? AND subject IS NOT NULL GROUP BY subject ORDER BY count(*) DESC LIMIT ?";
        let read = || {
            self.connection
                .prepare(sql)?
                .query_map(params![since, name, most as i64], |row| row.get(0))?
                .collect::<rusqlite::Result<_>>()
        };
        read().map_err(|error| database_error(&self.path, &error))
    }

    /// The data of up to `most` of a subject's latest events.
    pub fn latest<T: DeserializeOwned>(&self, subject: &str, most: u32) -> Result<Vec<Row<T>>, Error> {
        self.rows("subject = ? ORDER BY timestamp DESC LIMIT ?", params![subject, most])
    }

    /// The events of one name, oldest first.
    pub fn since<T: DeserializeOwned>(&self, name: &str, since: DateTime<Utc>) -> Result<Vec<Row<T>>, Error> {
        self.rows("event = ? AND timestamp >= ? ORDER BY timestamp", params![name, since.timestamp_millis()])
    }

    /// Data of another shape, such as a later release's, is passed over.
    fn rows<T: DeserializeOwned>(
        &self,
        clause: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<Row<T>>, Error> {
        let read = || {
            let mut select = self
                .connection
                .prepare(&format!("SELECT run_id, timestamp, data FROM events WHERE {clause}"))?;
            let rows = select.query_map(values, |row| {
                let data = serde_json::from_str(&row.get::<_, String>(2)?).ok();
                let run_id = row.get(0)?;
                let time = DateTime::from_timestamp_millis(row.get(1)?);
                Ok(data.zip(time).map(|(data, time)| Row { run_id, time, data }))
            })?;
            rows.filter_map(Result::transpose).collect::<rusqlite::Result<_>>()
        };
        read().map_err(|error| database_error(&self.path, &error))
    }
}

fn version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn is_busy(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

fn database_error(path: &Path, error: &rusqlite::Error) -> Error {
    Error::file(
        path,
        match error.sqlite_error_code() {
            _ if is_busy(error) => "the telemetry database is locked by another program".to_owned(),
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                "the telemetry database is damaged. Delete it to start a new one; the lessons are kept"
                    .to_owned()
            }
            _ => format!("the telemetry database cannot be used: {error}"),
        },
    )
}
