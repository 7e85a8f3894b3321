//! Telling one database from another.

use std::io;

use super::Postgres;

impl Postgres {
    /// The same for this project wherever its database is reached or restored, and different in a new database.
    pub fn identity(&self) -> io::Result<String> {
        let token: String = self.connection()?.query_one("SELECT token FROM reigner_identity", &[])?.get(0);
        Ok(format!("{token} {}", self.project()))
    }
}
