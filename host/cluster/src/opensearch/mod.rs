//! One project's search index in OpenSearch. It needs no plugin.
//!
//! OpenSearch has no transactions, so commits are made of its documents. Each chunk carries the number of the update
//! that wrote it, its generation. One more document, the [`State`], says which generations count and which entities
//! have gone, and every query is filtered by it. So an update becomes visible all at once, when that is replaced.
//!
//! Searches find the index through an alias. A rebuild fills another index, and then moves the alias.

mod bulk;
mod candidates;
mod client;
mod document;
mod query;
mod scope;
mod snapshot;
mod state;
mod vectors;
mod write;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reigner_core::files::sha256;
use reigner_library::index::{Changes, Index, IndexError, Result, Snapshot, StopWords, Target, vector};

use self::client::Client;
use self::scope::TotalsCache;
use self::snapshot::OpenSearchSnapshot;
use self::state::State;
use crate::postgres::{Connection, Postgres};

/// A project's place in OpenSearch. Clones share its connections.
#[derive(Clone)]
pub struct OpenSearch(Arc<Shared>);

struct Shared {
    client: Client,
    alias: String,
    /// Holds the lock that keeps writers apart.
    postgres: Postgres,
    totals: TotalsCache,
}

impl OpenSearch {
    /// Connects to nothing yet. `timeout` limits each wait for the server. The error says what is wrong with `url`.
    pub fn new(url: &str, postgres: Postgres, timeout: Duration) -> Result<Self, String> {
        let client = Client::new(url, timeout)?;
        let alias = alias(postgres.project());
        Ok(Self(Arc::new(Shared { client, alias, postgres, totals: TotalsCache::default() })))
    }

    /// `folder` is for this machine's caches.
    pub fn index(&self, folder: PathBuf, stop_words: StopWords) -> Arc<dyn Index> {
        Arc::new(OpenSearchIndex { shared: self.0.clone(), folder, stop_words })
    }
}

/// The hash tells projects apart, and the rest is for whoever looks at the server. No alias starts with another, since
/// the readable part has no hyphen.
fn alias(project: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let readable: String = project.chars().take(40).map(plain).collect();
    format!("reigner-{readable}-{}", &sha256(project.as_bytes())[..16])
}

impl Shared {
    fn state(&self) -> Result<State> {
        match State::read(&self.client, &self.alias) {
            // A rebuild may have moved the alias, and deleted the old index, while the request was on its way there.
            Err(IndexError::Missing | IndexError::Refused(_)) => State::read(&self.client, &self.alias),
            result => result,
        }
    }

    /// The lock lasts as long as the connection.
    fn lock(&self) -> Result<Connection> {
        let connection = self.postgres.dedicated().map_err(unavailable)?;
        connection.lock(self.lock_key()).map_err(unavailable)?;
        Ok(connection)
    }

    fn try_lock(&self) -> Result<Option<Connection>> {
        let connection = self.postgres.dedicated().map_err(unavailable)?;
        Ok(connection.try_lock(self.lock_key()).map_err(unavailable)?.then_some(connection))
    }

    fn lock_key(&self) -> i64 {
        self.postgres.lock_key("index", "")
    }
}

fn unavailable(error: std::io::Error) -> IndexError {
    IndexError::Unavailable(error.to_string())
}

struct OpenSearchIndex {
    shared: Arc<Shared>,
    folder: PathBuf,
    stop_words: StopWords,
}

impl Index for OpenSearchIndex {
    fn folder(&self) -> &Path {
        &self.folder
    }

    fn server(&self) -> Option<String> {
        Some(format!("{}/{}", self.shared.client.address(), self.shared.alias))
    }

    fn stop_words(&self) -> StopWords {
        self.stop_words
    }

    fn snapshot(&self) -> Result<Arc<dyn Snapshot>> {
        Ok(Arc::new(OpenSearchSnapshot::new(self.shared.clone(), self.shared.state()?)))
    }

    fn lock(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.shared.lock()?))
    }

    fn try_lock(&self) -> Result<Option<Box<dyn Any>>> {
        Ok(self.shared.try_lock()?.map(|lock| Box::new(lock) as _))
    }

    fn update(&self, target: Target, changes: &dyn Changes) -> Result<Arc<dyn Snapshot>> {
        let state = match target {
            Target::LastCommit => write::update(&self.shared, changes)?,
            Target::New => write::rebuild(&self.shared, changes)?,
            Target::Memory => unreachable!("the library builds no index in memory in place of a server's"),
        };
        Ok(Arc::new(OpenSearchSnapshot::new(self.shared.clone(), state)))
    }

    fn purge(&self) -> Result<()> {
        write::purge(&self.shared)
    }

    fn vectors(&self, model: &str) -> Result<Option<vector::Source>> {
        vectors::source(self.shared.clone(), model)
    }

    fn copy_vectors(&self, model: &str, source: &vector::Source) -> Result<()> {
        vectors::copy(&self.shared, model, source)
    }

    fn keep_only_model(&self, model: &str) -> Result<()> {
        vectors::delete_other_models(&self.shared, model)
    }
}
