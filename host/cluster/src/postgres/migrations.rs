//! Brings a database's tables to the version of this release.

use std::io::{self, ErrorKind};

use super::Connection;

/// A migration's version is its place here, from 1. One that has been released never changes.
const MIGRATIONS: &[&str] =
    &[include_str!("migrations/1_library.sql"), include_str!("migrations/2_servers.sql")];

/// The advisory lock of whoever migrates. All projects in a database share its tables. It spells "reigner".
const LOCK: i64 = 0x72_65_69_67_6e_65_72;

const HISTORY: &str = "CREATE TABLE IF NOT EXISTS reigner_migrations (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
)";

/// Applies what is missing, all or nothing. Of several processes that start at once, one does it and the rest wait.
/// After an error the connection must be discarded, since it may still hold the lock.
pub(super) fn apply(connection: &Connection) -> io::Result<()> {
    if version(connection)? == MIGRATIONS.len() {
        return Ok(());
    }
    let encoding: String = connection.query_one("SELECT current_setting('server_encoding')", &[])?.get(0);
    if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
        let what = format!(
            "has the encoding {encoding}, which cannot hold every file's name. Create a database with ENCODING 'UTF8'"
        );
        return Err(connection.postgres.failure(ErrorKind::InvalidData, what));
    }
    connection.lock(LOCK)?;
    connection.transaction(|| {
        connection.batch(HISTORY)?;
        (1_i32..).zip(MIGRATIONS).skip(version(connection)?).try_for_each(|(version, sql)| {
            connection.batch(sql)?;
            connection.execute("INSERT INTO reigner_migrations (version) VALUES ($1)", &[&version]).map(drop)
        })
    })?;
    connection.unlock(LOCK)
}

/// Fails if it is later than this release's.
fn version(connection: &Connection) -> io::Result<usize> {
    if !connection.query_one("SELECT to_regclass('reigner_migrations') IS NOT NULL", &[])?.get::<_, bool>(0) {
        return Ok(0);
    }
    let found: i32 =
        connection.query_one("SELECT coalesce(max(version), 0) FROM reigner_migrations", &[])?.get(0);
    let known = MIGRATIONS.len();
    usize::try_from(found).ok().filter(|found| *found <= known).ok_or_else(|| {
        let what = format!(
            "has tables of version {found}, from a later release of reigner. This one knows up to version {known}: \
             upgrade it"
        );
        connection.postgres.failure(ErrorKind::InvalidData, what)
    })
}
