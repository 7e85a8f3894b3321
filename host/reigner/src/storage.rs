//! The one place where a project chooses between files and a cluster, for all that it stores.

use std::io;
use std::sync::Arc;

use reigner_agent::SessionStore;
use reigner_core::config::{Config, ConfigError};
use reigner_core::env::Env;
use reigner_core::plugin_state::SharedState;
use reigner_core::schema::Schema;
use reigner_core::team::{Record, Users};
use reigner_index::TantivyIndex;
use reigner_library::Library;

use crate::Project;
use crate::team::{FileRecord, FileUsers};

/// Makes the parts of a project that store something. Making one connects to nothing: each connects on its first use.
pub(crate) trait Backend: Send + Sync {
    fn library(&self, project: &Project, schema: Arc<Schema>) -> Library;

    fn sessions(&self, project: &Project) -> SessionStore;

    fn users(&self, project: &Project) -> Arc<dyn Users>;

    fn record(&self, project: &Project) -> Arc<dyn Record>;

    /// `None` if the sandbox keeps it in the project's folder.
    fn plugin_state(&self) -> Option<Arc<dyn SharedState>> {
        None
    }

    /// Its database, for people. `None` for files.
    fn database(&self) -> Option<String> {
        None
    }

    /// A token that tells this project's database from any other, even a new one at the same address.
    fn identity(&self) -> io::Result<String> {
        Ok("files".to_owned())
    }
}

/// The backend that the config's `storage` block chooses. The clones of a project share it, and so its connections.
pub(crate) fn backend(config: &Config, env: &Env) -> Result<Arc<dyn Backend>, ConfigError> {
    match &config.storage {
        None => Ok(Arc::new(Files)),
        Some(storage) => cluster::open(storage, &config.name, env),
    }
}

impl Project {
    /// The folder or the database that keeps its library, for people.
    pub fn library_place(&self) -> String {
        self.backend.database().unwrap_or_else(|| self.artifacts_path().display().to_string())
    }

    /// This project as it would be with no `storage` block.
    pub(crate) fn on_files(&self) -> Self {
        let mut project = self.clone();
        project.config.storage = None;
        project.backend = Arc::new(Files);
        project
    }
}

struct Files;

impl Backend for Files {
    fn library(&self, project: &Project, schema: Arc<Schema>) -> Library {
        let index_path = project.index_path();
        Library::new(project.artifacts_path(), &index_path, schema, Arc::new(TantivyIndex::new(&index_path)))
    }

    fn sessions(&self, project: &Project) -> SessionStore {
        SessionStore::new(project.path(&project.config.sessions.store_path))
    }

    fn users(&self, project: &Project) -> Arc<dyn Users> {
        Arc::new(FileUsers::new(project.team_folder()))
    }

    fn record(&self, project: &Project) -> Arc<dyn Record> {
        Arc::new(FileRecord::new(project.team_folder()))
    }
}

#[cfg(feature = "cluster")]
mod cluster {
    use std::path::PathBuf;
    use std::time::Duration;

    use reigner_cluster::opensearch::OpenSearch;
    use reigner_cluster::postgres::{
        Postgres, PostgresLog, PostgresRecord, PostgresState, PostgresStore, PostgresUsers,
    };
    use reigner_core::config::Storage;
    use reigner_core::env::cache_dir;
    use reigner_core::files::sha256;
    use reigner_index::is_stop_word;

    use super::*;

    struct Cluster {
        postgres: Postgres,
        opensearch: OpenSearch,
        /// In this machine's cache. Nothing is written into the project.
        local_folder: PathBuf,
        sessions: SessionStore,
    }

    pub fn open(storage: &Storage, name: &str, env: &Env) -> Result<Arc<dyn Backend>, ConfigError> {
        let timeout = Duration::from_secs(storage.timeout_seconds.get());
        let postgres = from_url(env, &storage.postgres_url_env, |url| Postgres::new(url, name, timeout))?;
        let opensearch = from_url(env, &storage.opensearch_url_env, |url| {
            OpenSearch::new(url, postgres.clone(), timeout)
        })?;
        let key = sha256(format!("{postgres} {name}").as_bytes());
        let local_folder = cache_dir()?.join("cluster").join(&key[..16]);
        let sessions = SessionStore::on(Arc::new(PostgresLog::new(postgres.clone())));
        Ok(Arc::new(Cluster { postgres, opensearch, local_folder, sessions }))
    }

    /// Gives `parse` the URL in `variable`. Its error must not repeat the URL.
    fn from_url<T>(
        env: &Env,
        variable: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, ConfigError> {
        if variable.contains([':', '/', '@', '=']) {
            return Err(ConfigError::new(
                "`storage` takes the names of variables, such as DATABASE_URL. Put the URLs themselves in those",
            ));
        }
        let unset =
            || format!("`storage` needs a URL in {variable}, which is not set. Export it, or put it in .env");
        let url = env.get(variable).ok_or_else(|| ConfigError::new(unset()))?;
        parse(&url).map_err(|cause| ConfigError::new(format!("{variable} cannot be used: {cause}")))
    }

    impl Backend for Cluster {
        fn library(&self, project: &Project, schema: Arc<Schema>) -> Library {
            let depth = schema.entity_path.keys().len();
            let store = PostgresStore::new(self.postgres.clone(), depth, self.local_folder.clone());
            let index = self.opensearch.index(self.local_folder.join("index"), is_stop_word);
            Library::on(Arc::new(store), &project.index_path(), schema, index)
        }

        fn sessions(&self, _: &Project) -> SessionStore {
            self.sessions.clone()
        }

        fn users(&self, _: &Project) -> Arc<dyn Users> {
            Arc::new(PostgresUsers(self.postgres.clone()))
        }

        fn record(&self, _: &Project) -> Arc<dyn Record> {
            Arc::new(PostgresRecord(self.postgres.clone()))
        }

        fn plugin_state(&self) -> Option<Arc<dyn SharedState>> {
            Some(Arc::new(PostgresState(self.postgres.clone())))
        }

        fn database(&self) -> Option<String> {
            Some(self.postgres.to_string())
        }

        fn identity(&self) -> io::Result<String> {
            self.postgres.identity()
        }
    }
}

#[cfg(not(feature = "cluster"))]
mod cluster {
    use reigner_core::config::Storage;

    use super::*;

    pub fn open(_: &Storage, _: &str, _: &Env) -> Result<Arc<dyn Backend>, ConfigError> {
        Err(ConfigError::new(
            "`storage` needs the `cluster` feature, which this reigner was built without. Build it with the default \
             features, or remove that block",
        ))
    }
}
