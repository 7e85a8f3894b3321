//! One table as a SQLite database: its rows in `t`, and its totals in `totals`.

use std::path::Path;

use reigner_core::Failure;
use rusqlite::types::Assign;
use rusqlite::{Connection, OpenFlags, ToSql, params_from_iter};

use crate::sheet::{Column, Sheet, TableInfo};
use crate::typing::{Cell, Kind};

/// The tables that a query may read.
pub const TABLES: [&str; 2] = ["t", "totals"];

pub struct Database {
    pub connection: Connection,
    pub about: TableInfo,
}

impl Database {
    pub fn in_memory(sheet: &Sheet) -> Result<Self, Failure> {
        let filled = Connection::open_in_memory().and_then(|connection| Self::fill(connection, sheet));
        filled.map_err(|error| Failure::Failed(format!("the table cannot be loaded: {error}")))
    }

    /// Writes `sheet` to the empty `file`, with no care for a crash meanwhile.
    pub fn write(file: &Path, sheet: &Sheet) -> rusqlite::Result<()> {
        let connection = Connection::open(file)?;
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        Self::fill(connection, sheet).map(drop)
    }

    /// `None` if `file` is missing or damaged.
    pub fn open(file: &Path) -> Option<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(file, flags).ok()?;
        let about: String = connection.query_row("SELECT json FROM about", [], |row| row.get(0)).ok()?;
        Some(Self { about: serde_json::from_str(&about).ok()?, connection })
    }

    fn fill(mut connection: Connection, sheet: &Sheet) -> rusqlite::Result<Self> {
        let about = sheet.about.clone();
        let columns: Vec<String> = about.columns.iter().map(definition).collect();
        let transaction = connection.transaction()?;
        for (table, rows) in TABLES.into_iter().zip([&sheet.rows, &sheet.totals]) {
            transaction.execute(&format!("CREATE TABLE {table} ({})", columns.join(", ")), [])?;
            let places = vec!["?"; columns.len()].join(", ");
            let mut insert = transaction.prepare(&format!("INSERT INTO {table} VALUES ({places})"))?;
            rows.iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?;
        }
        transaction
            .execute("CREATE TABLE about AS SELECT ? AS json", [serde_json::json!(about).to_string()])?;
        transaction.commit()?;
        Ok(Self { connection, about })
    }
}

/// Whole numbers are `REAL` too, or dividing one by another would drop the remainder.
fn definition(column: &Column) -> String {
    let kind = if column.kind == Kind::Number { "REAL" } else { "TEXT COLLATE NOCASE" };
    format!("{} {kind}", quoted(&column.name))
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Cell::Null => parameter.assign_null(),
            Cell::Number(number) => parameter.assign_real(*number),
            Cell::Date(text) => parameter.assign_transient_text(text),
            Cell::Text(text) => parameter.assign_transient_text(text),
        }
    }
}
