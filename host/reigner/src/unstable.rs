//! The only methods whose signatures name types of the crates below this one.
//!
//! The `reigner` binary and its server are built on them. The crate does not export those types, and promises nothing
//! about them.

use std::path::Path;
use std::sync::Arc;

use reigner_agent::{Control, SessionLog, SessionStore, ToolOutcome, ToolSession};
use reigner_core::config::{self, CONFIG_FILE, Config, ConfigError, Pipeline};
use reigner_core::env::{Env, home_dir};
use reigner_core::team::{Record, Users};
use reigner_core::tool::CITE_TOOL;
use reigner_knowledge::Knowledge;
use reigner_library::Library;
use reigner_packages::{Lock, Registry, Trust};
use reigner_sandbox::{Inspection, Services};
use reigner_supply::{Listing, Supply, describe, remote};
use serde_json::{Value, json};

use crate::knowledge::assemble;
use crate::project::absolute;
use crate::skills::Located;
use crate::{Error, Harness, Project, Session, spans};

/// # Not stable
///
/// These methods take or return types of internal crates. They, and those types, may change in any release.
impl Project {
    /// Not stable. Its config, with any model that was chosen for this run.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Not stable. The process's variables, laid over its `.env`.
    pub fn env(&self) -> &Env {
        &self.env
    }

    /// Not stable. Its whole library, which no scope or access rule narrows.
    pub fn library(&self) -> Result<Library, Error> {
        Ok(self.library_with(self.schema()?))
    }

    /// Not stable. Who may use its server.
    pub fn users(&self) -> Arc<dyn Users> {
        self.backend.users(self)
    }

    /// Not stable. What they did there.
    pub fn record(&self) -> Arc<dyn Record> {
        self.backend.record(self)
    }

    /// Not stable. Its knowledge, whether or not that is turned on.
    pub fn knowledge(&self) -> Result<Knowledge, Error> {
        match &self.borrowed_knowledge {
            Some(knowledge) => Ok(knowledge.clone()),
            None => Ok(assemble(Some(&self.root), self.config.knowledge.clone(), &self.env)?),
        }
    }

    /// Not stable. The knowledge of the project that `folder` is in, which needs no `reigner.yaml`, or of none.
    pub fn knowledge_around(folder: &Path) -> Result<Knowledge, Error> {
        match Knowledge::find_root(&absolute(folder)?, &home_dir()?) {
            Some(root) if root.join(CONFIG_FILE).is_file() => Self::open(root)?.knowledge(),
            root => Ok(assemble(root.as_deref(), config::Knowledge::default(), &Env::default())?),
        }
    }

    /// Not stable. What any of its plugins may be lent. It has no model and no library.
    pub fn services(&self) -> Result<Services, Error> {
        Ok(Services {
            root: self.root.clone(),
            env: self.env.clone(),
            protected: self.protected()?,
            shared_state: self.backend.plugin_state(),
            spans: spans::sink(&self.env),
            ..Services::default()
        })
    }

    /// Not stable. The registries, with its logins.
    pub fn registry(&self, lock: &Lock) -> Registry {
        let entries = self.agent_components().into_iter();
        let listed: Vec<_> = entries.filter_map(|(_, entry)| remote(&entry.reference).ok()?).collect();
        Registry::new(&self.env).among(lock.pins().iter().map(|pin| &pin.reference).chain(&listed))
    }

    /// Not stable. The way to its registry plugins' bytes, with its logins, trusted keys and vendor folder.
    pub fn supply(&self, lock: &Lock) -> Result<Supply, Error> {
        let trust = Trust::load(&self.config.trust, &self.root)?;
        let vendor = lock.vendor.as_ref().map(|folder| self.path(folder));
        Ok(Supply::new(self.registry(lock), trust, vendor)?)
    }

    /// Not stable. The plugin entries of its config, of its own pipeline, and of `other_pipelines`. A skill that is
    /// named by itself, such as a Markdown file, is not among them.
    pub fn plugin_listings(&self, other_pipelines: &[String]) -> Result<Vec<Listing>, Error> {
        let mut skills = self.config.role.skills.clone();
        skills.retain(|entry| matches!(self.locate_skill(entry), Located::Component(_)));
        let mut files = vec![(self.file.clone(), self.components_with(skills))];
        for file in [Pipeline::FILE].into_iter().chain(other_pipelines.iter().map(String::as_str)) {
            files.push((self.path(file), self.pipeline_components(file)?));
        }
        let mut listings = Vec::new();
        for (file, entries) in files {
            for (export, entry) in entries {
                let remote = remote(&entry.reference).map_err(|error| ConfigError::in_file(&file, error))?;
                listings.push(Listing { file: file.clone(), export, entry, remote });
            }
        }
        Ok(listings)
    }

    /// Not stable. Each component of its config and pipeline, with what it asks for and what it gets. None is run.
    pub async fn inspect_plugins(&self) -> Result<Vec<Inspection>, Error> {
        let entries = [self.agent_components(), self.pipeline_components(Pipeline::FILE)?].concat();
        let sandbox = self.sandbox_for(&entries, self.services()?).await?;
        let mut plugins = Vec::new();
        for (export, entry) in &entries {
            let mut plugin = describe(&sandbox, entry, Some(*export))?;
            if let Some(reference) = remote(&entry.reference)?
                && let Some(pin) = Lock::load(&self.lock_file())?.get(&reference)
            {
                plugin.digest = Some(pin.digest.to_string());
            }
            plugins.push(plugin);
        }
        Ok(plugins)
    }
}

/// # Not stable
///
/// These methods take or return types of internal crates. They, and those types, may change in any release.
impl Harness {
    /// Not stable. Its saved sessions, with errors that tell one cause from another.
    pub fn store(&self) -> &SessionStore {
        &self.store
    }

    /// Not stable. As [`Self::resume`], for a session that [`Self::store`] opened.
    pub fn continuing(&self, log: reigner_agent::Session) -> Session {
        Session::new(self.clone(), log)
    }

    /// Not stable. Calls one of [`Self::external_tools`] as the agent would. `None` if there is no such tool.
    pub async fn call_in(
        &self,
        session: &ToolSession,
        name: &str,
        args: Value,
        control: &Control,
    ) -> Option<ToolOutcome> {
        let citing = self.wiring.view.as_ref().filter(|_| name == CITE_TOOL).map(|view| (view, args.clone()));
        let outcome = self.agent.call_in(session, name, args, control).await?;
        if let Some((view, args)) = citing
            && let Err(failure) = view.tracer.note_citation(None, &args["source"], &outcome.result)
        {
            return Some(ToolOutcome {
                result: json!({ "error": failure.to_string() }),
                failed: true,
                citation: None,
            });
        }
        Some(outcome)
    }
}

impl crate::SessionStore {
    /// Not stable. The folder or the database that keeps them.
    pub fn log(&self) -> &dyn SessionLog {
        self.0.log()
    }
}
