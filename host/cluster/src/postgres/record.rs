//! [`Record`] on PostgreSQL.

use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime};

use chrono::{NaiveDate, NaiveTime};
use reigner_core::files::refuse_later;
use reigner_core::team::{RECORD_VERSION, Record, RecordEntry, Spent};

use super::{Connection, Postgres};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

const APPEND: &str = "INSERT INTO reigner_record (project, ts, user_id, runs, cost_usd, entry) VALUES ($1, $2, $3, $4, $5, $6)";

const SPENT: &str = "
    SELECT coalesce(sum(runs), 0)::bigint, coalesce(sum(cost_usd), 0) FROM reigner_record
    WHERE project = $1 AND user_id = $2 AND ts >= $3 AND ts < $4";

const NEXT_PAGE: &str = "
    SELECT ts, number, entry FROM reigner_record
    WHERE project = $1 AND (ts, number) > (coalesce($2::timestamptz, '-infinity'), $3)
    ORDER BY ts, number LIMIT 1000";

/// A project's record.
pub struct PostgresRecord(pub Postgres);

impl PostgresRecord {
    fn append_on(&self, connection: &Connection, entry: &RecordEntry) -> io::Result<()> {
        let ts = SystemTime::from(entry.ts);
        let runs = i64::try_from(entry.runs).map_err(io::Error::other)?;
        let json = serde_json::to_vec(entry)?;
        connection
            .execute(APPEND, &[&self.0.project(), &ts, &entry.user, &runs, &entry.cost_usd, &json])
            .map(drop)
    }

    fn spent_on(&self, connection: &Connection, user_id: &str, day: NaiveDate) -> io::Result<Spent> {
        let start = SystemTime::from(day.and_time(NaiveTime::MIN).and_utc());
        let row = connection.query_one(SPENT, &[&self.0.project(), &user_id, &start, &(start + DAY)])?;
        Ok(Spent { runs: row.get::<_, i64>(0).unsigned_abs(), cost_usd: row.get(1) })
    }
}

impl Record for PostgresRecord {
    fn append(&self, entry: &RecordEntry) -> io::Result<()> {
        self.append_on(&self.0.connection()?, entry)
    }

    fn append_if(&self, entry: &RecordEntry, admits: &dyn Fn(Spent) -> bool) -> io::Result<bool> {
        let connection = self.0.connection()?;
        connection.transaction(|| {
            connection
                .execute("SELECT pg_advisory_xact_lock($1)", &[&self.0.lock_key("budget", &entry.user)])?;
            let is_admitted = admits(self.spent_on(&connection, &entry.user, entry.ts.date_naive())?);
            if is_admitted {
                self.append_on(&connection, entry)?;
            }
            Ok(is_admitted)
        })
    }

    fn spent(&self, user_id: &str, day: NaiveDate) -> io::Result<Spent> {
        self.spent_on(&self.0.connection()?, user_id, day)
    }

    fn read(&self, visit: &mut dyn FnMut(RecordEntry) -> io::Result<()>) -> io::Result<()> {
        let mut after: (Option<SystemTime>, i64) = (None, 0);
        loop {
            // No connection is held while `visit` runs.
            let rows = self.0.connection()?.query(NEXT_PAGE, &[&self.0.project(), &after.0, &after.1])?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = (last.get(0), last.get(1));
            for row in &rows {
                refuse_later(row.get(2), "version", RECORD_VERSION).map_err(|cause| {
                    self.0.failure(ErrorKind::InvalidData, format!("has a record entry: {cause}"))
                })?;
                visit(serde_json::from_slice(row.get(2))?)?;
            }
        }
    }
}
