//! [`Users`] on PostgreSQL.

use std::io::{self, ErrorKind};
use std::time::SystemTime;

use reigner_core::team::{Credential, Users};
use tokio_postgres::Row;

use super::Postgres;

const ADD: &str = "
    WITH team AS (INSERT INTO reigner_teams (project) VALUES ($1) ON CONFLICT DO NOTHING),
    expired AS (DELETE FROM reigner_credentials WHERE project = $1 AND expires <= now() AND digest <> $2)
    INSERT INTO reigner_credentials (project, digest, user_id, created, expires, credential)
    VALUES ($1, $2, $3, $4, $5, $6)";

const FIND: &str = "
    SELECT credential FROM reigner_credentials
    WHERE project = $1 AND digest = $2 AND (expires IS NULL OR expires > now())";

const LIST: &str = "
    SELECT credential FROM reigner_credentials
    WHERE project = $1 AND (expires IS NULL OR expires > now()) ORDER BY user_id, created";

const REMOVE: &str = "
    DELETE FROM reigner_credentials WHERE project = $1 AND user_id = $2 AND (expires IS NULL OR expires > now())";

/// A project's credentials. The database's clock says when one expires, so all servers agree.
pub struct PostgresUsers(pub Postgres);

impl Users for PostgresUsers {
    fn add(&self, credential: &Credential) -> io::Result<()> {
        let Credential { digest, user, created, expires } = credential;
        let created = SystemTime::from(*created);
        let expires = expires.map(SystemTime::from);
        let json = serde_json::to_vec(credential)?;
        match self
            .0
            .connection()?
            .execute(ADD, &[&self.0.project(), digest, &user.id, &created, &expires, &json])
        {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(io::Error::new(error.kind(), format!("the user `{}` has a token already", user.id)))
            }
            other => other.map(drop),
        }
    }

    fn find(&self, digest: &str) -> io::Result<Option<Credential>> {
        self.0.connection()?.query_opt(FIND, &[&self.0.project(), &digest])?.as_ref().map(parse).transpose()
    }

    fn list(&self) -> io::Result<Vec<Credential>> {
        self.0.connection()?.query(LIST, &[&self.0.project()])?.iter().map(parse).collect()
    }

    fn revoke(&self, digest: &str) -> io::Result<()> {
        let sql = "DELETE FROM reigner_credentials WHERE project = $1 AND digest = $2";
        self.0.connection()?.execute(sql, &[&self.0.project(), &digest]).map(drop)
    }

    fn remove(&self, user_id: &str) -> io::Result<bool> {
        Ok(self.0.connection()?.execute(REMOVE, &[&self.0.project(), &user_id])? > 0)
    }

    fn is_in_use(&self) -> io::Result<bool> {
        let sql = "SELECT FROM reigner_teams WHERE project = $1";
        Ok(self.0.connection()?.query_opt(sql, &[&self.0.project()])?.is_some())
    }

    fn reset(&self) -> io::Result<()> {
        self.0
            .connection()?
            .execute("DELETE FROM reigner_teams WHERE project = $1", &[&self.0.project()])
            .map(drop)
    }
}

fn parse(row: &Row) -> io::Result<Credential> {
    Ok(serde_json::from_slice(row.get(0))?)
}
