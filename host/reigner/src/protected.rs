//! Lists the paths of a project that no grant and no file tool may change.

use std::path::Path;

use reigner_core::config::{CONFIG_FILE, ConfigError, Pipeline, PluginRef};
use reigner_core::env::{cache_dir, home_dir};
use reigner_core::protected::Protected;
use reigner_packages::Lock;

use crate::Project;

impl Project {
    pub(crate) fn protected(&self) -> Result<Protected, ConfigError> {
        let config = &self.config;
        let mut protected = Protected::default();
        protected.hide(self.path(".env"), "the project's keys");
        protected.hide(self.path(".reigner"), "the project's sessions and plugin state");
        protected.hide(self.team_folder(), "the users and the record");
        protected.hide(home_dir()?, "$REIGNER_HOME");

        let index = self.index_path();
        for (path, what) in [
            (self.file.clone(), "the config"),
            (self.path(CONFIG_FILE), "the config"),
            (self.path("reigner.lock"), "the lock file"),
            (self.lock_file(), "the lock file"),
            (self.path("models.yaml"), "the model prices"),
            (self.path(&config.role.file), "the role"),
            (self.path(self.replaced_role.as_ref().unwrap_or(&config.role.file)), "the role"),
            (self.path(config.tools.artifacts.clone().unwrap_or_default().schema), "the schema"),
            (self.artifacts_path(), "the library"),
            (self.path(crate::ingest::RAW_FOLDER), "the library's documents"),
            // Where `index_path` names a file, the index is the folder beside it.
            (index.with_extension("index"), "the index"),
            (index, "the index"),
            (self.path(&config.sessions.store_path), "the sessions"),
            (self.path(".git"), "the git repository"),
            (cache_dir()?, "the cache of compiled code"),
        ] {
            protected.keep(path, what);
        }
        // A project is often one folder of a larger repository.
        for git in self.root.ancestors().skip(1).map(|folder| folder.join(".git")).filter(|git| git.exists())
        {
            protected.keep(git, "the git repository");
        }
        for key in config.trust.iter().flat_map(|trust| &trust.keys) {
            protected.keep(self.path(key), "a trusted key");
        }
        for skill in &config.role.skills {
            self.protect_reference(&mut protected, &skill.reference, "a skill");
        }
        let entries = || config.tools.custom.iter().chain(&config.plugins).chain(&config.role.skills);
        for entry in config.tools.custom.iter().chain(&config.plugins) {
            self.protect_reference(&mut protected, &entry.reference, "a plugin");
        }

        // A broken pipeline or lock hides which files it names, but that need not stop a run that writes nothing.
        let writes = entries().any(|entry| !entry.grant.write.is_empty())
            || config.tools.fs.as_ref().is_some_and(|fs| fs.write_enabled);
        let pipeline = self.protect_pipeline(&mut protected, &self.path(Pipeline::FILE));
        match pipeline.and(self.protect_locked(&mut protected)) {
            Err(error) if writes => Err(error),
            _ => Ok(protected),
        }
    }

    /// Adds a pipeline file and the components that it names.
    pub(crate) fn protect_pipeline(&self, protected: &mut Protected, file: &Path) -> Result<(), ConfigError> {
        protected.keep(file.to_owned(), "the pipeline");
        // `file` may be given from the current folder.
        let file = std::path::absolute(file).map_err(|error| ConfigError::in_file(file, error))?;
        for (_, entry) in self.pipeline_components(file)? {
            self.protect_reference(protected, &entry.reference, "a plugin");
        }
        Ok(())
    }

    /// Adds the vendor folder and the pipelines that the lock names.
    fn protect_locked(&self, protected: &mut Protected) -> Result<(), ConfigError> {
        let lock = Lock::load(&self.lock_file())?;
        if let Some(folder) = &lock.vendor {
            protected.keep(self.path(folder), "the vendored plugins");
        }
        lock.pipelines.iter().try_for_each(|file| self.protect_pipeline(protected, &self.path(file)))
    }

    /// Other references are in the binary, the vendor folder, the cache or `.reigner/`.
    fn protect_reference(&self, protected: &mut Protected, reference: &PluginRef, what: &'static str) {
        if let PluginRef::Path(path) = reference {
            protected.keep(self.path(path), what);
        }
    }
}
