//! Raw files, and ingest's notes on them.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use reigner_library::Error;
use reigner_library::store::{MAX_KEY_BYTES, NewRawFile, RawInfo, RawStatus, SharedStore, raw_key};
use sha2::{Digest, Sha256};
use tokio_postgres::Row;

use super::PostgresStore;

const PIECE_BYTES: u64 = 1 << 20;
const NOTES_AT_ONCE: usize = 2000;
/// Those of a [`RawInfo`], besides `file`.
const COLUMNS: &str = "sha256, size, modified, status";
const DELETE_PIECES: &str = "DELETE FROM reigner_raw_pieces WHERE project = $1 AND file = $2";

impl SharedStore for PostgresStore {
    fn local_folder(&self) -> &Path {
        self.cache.root()
    }

    fn raw_files(&self, path: &str) -> Result<Vec<RawInfo>, Error> {
        Ok(self.rows_below("reigner_raw_files", "file", COLUMNS, &raw_key(path))?.iter().map(info).collect())
    }

    fn raw_file(&self, file: &str) -> Result<Option<RawInfo>, Error> {
        let sql = format!("SELECT file, {COLUMNS} FROM reigner_raw_files WHERE project = $1 AND file = $2");
        Ok(self.query(&sql, &[&raw_key(file)])?.first().map(info))
    }

    fn waiting(&self) -> Result<Vec<RawInfo>, Error> {
        let sql = format!(
            "SELECT file, {COLUMNS} FROM reigner_raw_files WHERE project = $1 AND status = 'waiting' ORDER BY file"
        );
        Ok(self.query(&sql, &[])?.iter().map(info).collect())
    }

    fn read_raw(&self, file: &str, sink: &mut dyn Write) -> Result<bool, Error> {
        let project = self.postgres.project();
        let file = raw_key(file);
        let size =
            "SELECT size FROM reigner_raw_files WHERE project = $1 AND file = $2 AND status <> 'removed'";
        let piece = "SELECT content FROM reigner_raw_pieces WHERE project = $1 AND file = $2 AND number = $3";
        self.with(|connection| {
            connection.transaction(|| {
                // Every piece is then of one version, whoever replaces the file meanwhile.
                connection.batch("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")?;
                let Some(size) = connection.query_opt(size, &[&project, &file])? else { return Ok(false) };
                for number in 0..size.get::<_, i64>(0).cast_unsigned().div_ceil(PIECE_BYTES) as i32 {
                    let row = connection.query_one(piece, &[&project, &file, &number])?;
                    sink.write_all(row.get(0)).map_err(local(&file))?;
                }
                Ok(true)
            })
        })
    }

    fn put_raw(&self, new: NewRawFile<'_>) -> Result<bool, Error> {
        let project = self.postgres.project();
        let file = raw_key(new.file);
        // It changes no row that is there, but locks it, so that of two puts at once only one finds the name free.
        let reserve = "INSERT INTO reigner_raw_files AS old VALUES ($1, $2, '', 0, now(), 'removed')
            ON CONFLICT (project, file) DO UPDATE SET status = old.status RETURNING status <> 'removed'";
        let add_piece = "INSERT INTO reigner_raw_pieces VALUES ($1, $2, $3, $4)";
        let describe = "UPDATE reigner_raw_files SET sha256 = $3, size = $4, modified = $5, status = $6
            WHERE project = $1 AND file = $2";
        self.with(|connection| {
            connection.transaction(|| {
                let was_there: bool = connection.query_one(reserve, &[&project, &file])?.get(0);
                if was_there && !new.may_replace {
                    return Ok(true);
                }
                connection.execute(DELETE_PIECES, &[&project, &file])?;
                let mut digest = Sha256::new();
                let mut size = 0;
                for number in 0_i32.. {
                    let mut piece = Vec::new();
                    if (&mut *new.content).take(PIECE_BYTES).read_to_end(&mut piece).map_err(local(&file))?
                        == 0
                    {
                        break;
                    }
                    digest.update(&piece);
                    size += piece.len() as i64;
                    connection.execute(add_piece, &[&project, &file, &number, &piece])?;
                }
                let sha256 = hex::encode(digest.finalize());
                let status = if new.is_waiting { "waiting" } else { "stored" };
                connection.execute(describe, &[&project, &file, &sha256, &size, &new.modified, &status])?;
                Ok(was_there)
            })
        })
    }

    fn end_wait(&self, info: &RawInfo) -> Result<(), Error> {
        let sql = "UPDATE reigner_raw_files SET status = 'stored'
            WHERE project = $1 AND file = $2 AND sha256 = $3 AND status = 'waiting'";
        self.query(sql, &[&info.file, &info.sha256]).map(drop)
    }

    fn remove_raw(&self, file: &str) -> Result<(), Error> {
        let project = self.postgres.project();
        let file = raw_key(file);
        let mark =
            "UPDATE reigner_raw_files SET status = 'removed', modified = $3 WHERE project = $1 AND file = $2";
        self.with(|connection| {
            connection.transaction(|| {
                connection.execute(mark, &[&project, &file, &SystemTime::now()])?;
                connection.execute(DELETE_PIECES, &[&project, &file]).map(drop)
            })
        })
    }

    fn erase_raw(&self, file: &str) -> Result<(), Error> {
        self.query("DELETE FROM reigner_raw_files WHERE project = $1 AND file = $2", &[&raw_key(file)])
            .map(drop)
    }

    fn notes(&self) -> Result<Vec<(String, Vec<u8>)>, Error> {
        Ok(self
            .rows_below("reigner_notes", "key", "note", "")?
            .iter()
            .map(|row| (row.get(0), row.get(1)))
            .collect())
    }

    fn note(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        let rows = self.query("SELECT note FROM reigner_notes WHERE project = $1 AND key = $2", &[&key])?;
        Ok(rows.first().map(|row| row.get(0)))
    }

    fn set_notes(&self, notes: &[(String, Option<Vec<u8>>)]) -> Result<(), Error> {
        let sql = "WITH given AS (SELECT * FROM unnest($2::text[], $3::bytea[]) AS given (key, note)),
            deleted AS (DELETE FROM reigner_notes WHERE project = $1 AND key IN (SELECT key FROM given WHERE note IS NULL))
            INSERT INTO reigner_notes SELECT $1, key, note FROM given WHERE note IS NOT NULL
            ON CONFLICT (project, key) DO UPDATE SET note = excluded.note";
        let notes = Vec::from_iter(notes.iter().filter(|(key, _)| key.len() <= MAX_KEY_BYTES));
        notes.chunks(NOTES_AT_ONCE).try_for_each(|batch| {
            let keys = Vec::from_iter(batch.iter().map(|(key, _)| key.as_str()));
            let notes = Vec::from_iter(batch.iter().map(|(_, note)| note.as_deref()));
            self.query(sql, &[&keys, &notes]).map(drop)
        })
    }
}

fn info(row: &Row) -> RawInfo {
    RawInfo {
        file: row.get("file"),
        sha256: row.get("sha256"),
        size: row.get::<_, i64>("size").cast_unsigned(),
        modified: row.get("modified"),
        status: match row.get::<_, &str>("status") {
            "waiting" => RawStatus::Waiting,
            "removed" => RawStatus::Removed,
            _ => RawStatus::Stored,
        },
    }
}

/// For `map_err`: a failure on this machine, and not of the server.
fn local(file: &str) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("cannot copy {file}: {cause}"))
}
