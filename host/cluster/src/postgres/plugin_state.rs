//! [`SharedState`] on PostgreSQL.

use std::io;

use reigner_core::plugin_state::SharedState;

use super::Postgres;

const CREATE: &str =
    "INSERT INTO reigner_plugin_state (project, name, content) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
const UPDATE: &str =
    "UPDATE reigner_plugin_state SET content = $3 WHERE project = $1 AND name = $2 AND content = $4";

/// The state of a project's plugins.
pub struct PostgresState(pub Postgres);

impl SharedState for PostgresState {
    fn names(&self) -> io::Result<Vec<String>> {
        let sql = "SELECT name FROM reigner_plugin_state WHERE project = $1";
        Ok(self.0.connection()?.query(sql, &[&self.0.project()])?.iter().map(|row| row.get(0)).collect())
    }

    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let sql = "SELECT content FROM reigner_plugin_state WHERE project = $1 AND name = $2";
        Ok(self.0.connection()?.query_opt(sql, &[&self.0.project(), &name])?.map(|row| row.get(0)))
    }

    fn swap(&self, name: &str, expected: Option<&[u8]>, content: &[u8]) -> io::Result<bool> {
        let connection = self.0.connection()?;
        let changed = match expected {
            None => connection.execute(CREATE, &[&self.0.project(), &name, &content])?,
            Some(expected) => connection.execute(UPDATE, &[&self.0.project(), &name, &content, &expected])?,
        };
        Ok(changed > 0)
    }
}
