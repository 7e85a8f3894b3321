//! Runs a model's query. It can read its table and nothing else, within limits of time, memory and size.

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use reigner_core::query::QueryResult;
use reigner_core::table::Measure;
use reigner_core::{Failure, Input};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};
use serde_json::Value;

use crate::database::{Database, TABLES, quoted};
use crate::sheet::TableInfo;
use crate::statement::Statement;

/// Of the rows as JSON.
pub const MAX_RESULT_CHARS: usize = 12_000;
const MAX_TIME: Duration = Duration::from_secs(5);
/// SQLite has one such limit for the whole process, so queries that run at once share it.
const MAX_MEMORY_MB: usize = 512;
/// In bytes.
const LONGEST_SQL: usize = 10_000;
/// In bytes. The clock is not read during a function, so none may be given much to do.
const LONGEST_VALUE: i32 = 100_000;
/// Functions that load code, or whose results do not come from the table.
const FORBIDDEN: [&str; 5] = ["load_extension", "fts3_tokenizer", "random", "randomblob", "zeroblob"];

pub fn query(Database { mut connection, about }: Database, sql: &str) -> Result<QueryResult, Failure> {
    if sql.len() > LONGEST_SQL {
        return Err(wrong(format!("the query is over {LONGEST_SQL} bytes long. Shorten it.")));
    }
    let (sender, reads) = mpsc::channel();
    let mut result = restrict(&mut connection, sender)
        .and_then(|()| fetch(&connection, sql))
        .map_err(|error| explain(&error, &about))?;
    let columns_read: HashSet<String> = reads.try_iter().collect();

    let statement = Statement::parse(sql);
    let count = |sql: &String| connection.query_row(sql, [], |row| row.get::<_, i64>(0)).ok();
    let covered = statement.count_of_rows.as_ref().and_then(count).map(i64::unsigned_abs);
    result.query.sql = sql.trim().to_owned();
    result.query.table = about.number;
    result.query.table_rows = about.row_count;
    result.query.rows_covered = if columns_read.is_empty() { 0 } else { covered.unwrap_or(about.row_count) };
    result.measures = measures(&result.columns, &statement, &about);

    let read = about.columns.iter().filter(|column| columns_read.contains(&column.name));
    result.notes.extend(about.notes.iter().chain(read.flat_map(|column| &column.notes)).cloned());
    for (at, name) in result.columns.iter().enumerate() {
        let values: Vec<&Value> = result.rows.iter().map(|row| &row[at]).collect();
        if columns_read.is_empty() || statement.supplies(at, result.columns.len(), &values) {
            result.not_citable.push(name.clone());
        }
    }
    result.place = about.place;
    Ok(result)
}

/// Sends the name of each column that a query reads to `reads`. Counting rows reads one with no name.
fn restrict(connection: &mut Connection, reads: mpsc::Sender<String>) -> rusqlite::Result<()> {
    // A large sort would otherwise go to temporary files, which have no limit.
    connection.execute_batch(&format!(
        "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {}",
        MAX_MEMORY_MB << 20
    ))?;
    // A misspelt "column" would otherwise be taken for a string, whose sum is 0.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, LONGEST_VALUE)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 500)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    let deadline = Instant::now() + MAX_TIME;
    connection.progress_handler(100, Some(move || Instant::now() > deadline))?;
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        let is_allowed = match context.action {
            AuthAction::Select | AuthAction::Recursive => true,
            AuthAction::Function { function_name } => !FORBIDDEN.contains(&function_name),
            AuthAction::Read { table_name, column_name } if is_ours(table_name) => {
                reads.send(column_name.to_owned()).is_ok()
            }
            // This is how SQLite reports a count of the rows of a `WITH` table.
            AuthAction::Read { column_name, .. } => column_name.is_empty(),
            _ => false,
        };
        if is_allowed { Authorization::Allow } else { Authorization::Deny }
    }))
}

fn is_ours(table: &str) -> bool {
    TABLES.iter().any(|own| own.eq_ignore_ascii_case(table))
}

fn fetch(connection: &Connection, sql: &str) -> rusqlite::Result<QueryResult> {
    let mut statement = connection.prepare(sql)?;
    if !statement.readonly() || statement.column_count() == 0 || statement.is_explain() != 0 {
        return Err(rusqlite::Error::InvalidQuery);
    }
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let mut result = QueryResult { columns, ..QueryResult::default() };
    let mut rows = statement.query([])?;
    let mut chars = 0;
    while let Some(row) = rows.next()? {
        let values = (0..result.columns.len()).map(|at| row.get_ref(at).map(to_json));
        let values = values.collect::<rusqlite::Result<Vec<Value>>>()?;
        chars += values.iter().map(|value| value.to_string().chars().count() + 2).sum::<usize>() + 2;
        if chars > MAX_RESULT_CHARS {
            result.truncated = true;
            let shown = result.rows.len();
            result.notes.push(format!(
                "Only the first {shown} rows fit. Aggregate, choose fewer columns, or go on with LIMIT and OFFSET."
            ));
            break;
        }
        result.rows.push(values);
    }
    Ok(result)
}

fn to_json(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => {
            // Fifteen digits, as in a spreadsheet, so that 0.1 + 0.2 is 0.3.
            let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
            if rounded.fract() == 0.0 && rounded.abs() < 1e15 {
                (rounded as i64).into()
            } else {
                rounded.into()
            }
        }
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}

/// A result has the scale and unit of the columns that it is made from, if they agree and it only adds or picks.
fn measures(names: &[String], statement: &Statement, about: &TableInfo) -> Vec<Measure> {
    let of_column = |name: &String| {
        about
            .columns
            .iter()
            .find(|column| column.name.eq_ignore_ascii_case(name))
            .map(|column| &column.measure)
    };
    let measure = |(at, name): (usize, &String)| {
        let sources = statement.sources(at, names.len()).unwrap_or(std::slice::from_ref(name));
        let mut measures = sources.iter().filter_map(of_column);
        let first = measures.next();
        first.filter(|first| measures.all(|other| other == *first)).cloned().unwrap_or_default()
    };
    let measures: Vec<Measure> = names.iter().enumerate().map(measure).collect();
    if measures.iter().all(|measure| *measure == Measure::default()) { Vec::new() } else { measures }
}

fn explain(error: &rusqlite::Error, about: &TableInfo) -> Failure {
    let only_select = "only one SELECT is allowed, and it may read only `t` and `totals`".to_owned();
    let cause = match (error, error.sqlite_error_code()) {
        (_, Some(ErrorCode::OperationInterrupted)) => {
            format!("the query was stopped at its time limit of {} seconds", MAX_TIME.as_secs())
        }
        (_, Some(ErrorCode::OutOfMemory)) => {
            format!("the query was stopped at its memory limit of {MAX_MEMORY_MB} MB")
        }
        (_, Some(ErrorCode::TooBig)) => format!("a value is over the size limit of {LONGEST_VALUE} bytes"),
        (_, Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly)) => only_select,
        (rusqlite::Error::InvalidQuery | rusqlite::Error::MultipleStatement, _) => only_select,
        (rusqlite::Error::SqlInputError { msg, .. }, _) => msg.clone(),
        (other, _) => other.to_string(),
    };
    let columns: Vec<String> = about
        .columns
        .iter()
        .map(|column| format!("{} ({})", quoted(&column.name), column.kind.name()))
        .collect();
    wrong(format!(
        "{cause}. The table is `t`. It has {} rows, and these columns: {}.",
        about.row_count,
        columns.join(", ")
    ))
}

fn wrong(message: String) -> Failure {
    Failure::Wrong(Input::Argument(Some("sql".into())), message)
}
