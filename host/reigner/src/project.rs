//! A project's folder, config and library.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reigner_agent::SessionStore;
use reigner_core::config::{CONFIG_FILE, Config, ConfigError, ModelSpec, PluginEntry};
use reigner_core::embed::{Embedder, Reranker};
use reigner_core::env::{Env, cache_dir, resolve_path};
use reigner_core::schema::Schema;
use reigner_core::yaml;
use reigner_knowledge::Knowledge;
use reigner_library::Library;
use reigner_models::{Options, embedder, reranker};
use reigner_sandbox::{Export, Sandbox, Services};

use crate::Error;
use crate::storage::{self, Backend};

/// A folder with a `reigner.yaml`. Opening one reads its config and `.env`; it needs no key and runs no plugin.
#[derive(Clone)]
pub struct Project {
    pub(crate) root: PathBuf,
    /// The file that `config` was read from.
    pub(crate) file: PathBuf,
    pub(crate) config: Config,
    pub(crate) env: Env,
    pub(crate) backend: Arc<dyn Backend>,
    /// A model chosen for this run, which outranks the pipeline's too.
    pub(crate) chosen_model: Option<ModelSpec>,
    /// The configured role file, while another stands in for it. It stays protected.
    pub(crate) replaced_role: Option<PathBuf>,
    /// For the cached project of `ask`: the knowledge of the project that it was run in.
    pub(crate) borrowed_knowledge: Option<Knowledge>,
    /// For a hybrid search. It is loaded once, on its first use.
    pub(crate) embedder: Option<Arc<dyn Embedder>>,
    /// The same.
    reranker: Option<Arc<dyn Reranker>>,
}

impl Project {
    /// Opens the project that a config file, or the folder that holds one, describes.
    pub fn open(config: impl AsRef<Path>) -> Result<Self, Error> {
        let given = config.as_ref();
        let file = if given.is_dir() { given.join(CONFIG_FILE) } else { given.to_owned() };
        let config: Config = yaml::load(&file)?;
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let root = absolute(folder)?;
        let env = Env::of_project(&root)?;
        let search = config.tools.search.clone().unwrap_or_default();
        let options = Options {
            timeout: Duration::from_secs(config.settings.timeout_seconds),
            project_root: root.clone(),
        };
        Ok(Self {
            embedder: embedder(&search, &env, &options)?,
            reranker: reranker(&search, &env, &options)?,
            backend: storage::backend(&config, &env)?,
            env,
            root,
            file: absolute(&file)?,
            config,
            chosen_model: None,
            replaced_role: None,
            borrowed_knowledge: None,
        })
    }

    /// Opens the project that `folder` is in.
    pub fn find(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let start = absolute(folder.as_ref())?;
        match start.ancestors().map(|folder| folder.join(CONFIG_FILE)).find(|file| file.is_file()) {
            Some(file) => Self::open(file),
            None => Err(Error::Usage(format!(
                "there is no {CONFIG_FILE} in {} or above it\n  Make a project with `reigner init`, name one with \
                 -c PATH, or use `reigner ask`, which needs none.",
                start.display()
            ))),
        }
    }

    /// Uses `model` in place of the configured one, and no oracle.
    #[must_use]
    pub fn with_model(mut self, model: ModelSpec) -> Self {
        self.config.model = model.over(&self.config.model);
        self.config.oracle = None;
        self.chosen_model = Some(self.config.model.clone());
        self
    }

    /// The project's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The file that its config was read from.
    pub fn config_file(&self) -> &Path {
        &self.file
    }

    /// The file that pins its registry plugins. It is named after the config, so two configs in one folder have one each.
    pub fn lock_file(&self) -> PathBuf {
        self.file.with_extension("lock")
    }

    /// Resolves a path as the config does: `~` is the home folder, and a relative path starts at the project's.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        resolve_path(&self.root, written.as_ref())
    }

    /// The schema that `tools.artifacts` names; without that block, `schema.yaml` if there is one.
    pub(crate) fn schema(&self) -> Result<Arc<Schema>, ConfigError> {
        let artifacts = &self.config.tools.artifacts;
        let path = self.path(artifacts.clone().unwrap_or_default().schema);
        let schema =
            if artifacts.is_some() || path.exists() { Schema::load(&path)? } else { Schema::default() };
        Ok(Arc::new(schema))
    }

    pub(crate) fn artifacts_path(&self) -> PathBuf {
        self.path(self.config.tools.artifacts.clone().unwrap_or_default().root)
    }

    pub(crate) fn index_path(&self) -> PathBuf {
        self.path(self.config.tools.search.clone().unwrap_or_default().index_path)
    }

    /// As [`Self::library`], with a schema that is already loaded.
    pub(crate) fn library_with(&self, schema: Arc<Schema>) -> Library {
        let library = self.backend.library(self, schema);
        let library = self.reranker.iter().cloned().fold(library, Library::with_reranker);
        self.embedder.iter().cloned().fold(library, Library::with_embedder)
    }

    /// A sandbox that can run `entries`, with those that come from a registry fetched and checked.
    pub(crate) async fn sandbox_for(
        &self,
        entries: &[(Export, PluginEntry)],
        services: Services,
    ) -> Result<Sandbox, Error> {
        let references: Vec<_> = entries.iter().map(|(_, entry)| entry.reference.clone()).collect();
        let sandbox =
            Sandbox::new(cache_dir()?, Services { pinned: self.pinned(&references).await?, ..services });
        entries.iter().try_for_each(|(_, entry)| sandbox.check_config(entry))?;
        Ok(sandbox)
    }

    pub(crate) fn sessions(&self) -> SessionStore {
        self.backend.sessions(self)
    }
}

/// The full path of something that the user named, which must exist. A link keeps its own name.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf, ConfigError> {
    let full = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_file() => {
            dunce::canonicalize(Path::new(".").join(folder)).map(|folder| folder.join(name))
        }
        _ => dunce::canonicalize(path),
    };
    full.map_err(|error| ConfigError::in_file(path, error))
}
