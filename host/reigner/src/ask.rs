//! Answers over files and folders that belong to no project, by keeping one for them in the cache.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use reigner_core::config::{ModelSpec, Sessions};
use reigner_core::env::{Env, cache_dir, home_dir};
use reigner_ingest::{Deferral, Progress, Report, Sources};

use crate::ask_cache::{self, CachedProject};
use crate::ingest::enclosing_folder;
use crate::knowledge::assemble;
use crate::project::absolute;
use crate::{Error, IngestOptions, Project};

/// Some files and folders, and the cached project that indexes them.
pub struct LooseFiles {
    project: Project,
    paths: Vec<PathBuf>,
    cached: CachedProject,
    /// Whether the cache has been trimmed since these were opened. A server refreshes on every call.
    has_trimmed: AtomicBool,
}

impl LooseFiles {
    /// With no `model`, it takes the first provider whose key is set, or else `offline`.
    pub fn open(paths: &[PathBuf], model: Option<ModelSpec>) -> Result<Self, Error> {
        let paths = paths.iter().map(|path| absolute(path)).collect::<Result<BTreeSet<_>, _>>()?;
        let paths = Vec::from_iter(paths);
        let cached = CachedProject::open(&paths)?;
        let mut project = Project::open(&cached.folder)?;
        project.env = Env::without_project(Path::new(".")).unwrap_or_else(|error| {
            // The folder that this was started in may be any other program's.
            tracing::warn!("{error}\n  No key is taken from that file.");
            Env::default()
        });
        project.config.model = model.unwrap_or_else(|| reigner_models::detect(&project.env));
        project.config.role.skills.clear();
        // A project that does not open is no reason not to answer from some files.
        let around = Project::knowledge_around(Path::new(".")).ok();
        let (root, config) = around.map(|around| (around.root, around.config)).unwrap_or_default();
        project.borrowed_knowledge = Some(assemble(root.as_deref(), config, &project.env)?);
        project.config.sessions.store_path = home_dir()?.join("sessions");
        Ok(Self { project, paths, cached, has_trimmed: AtomicBool::new(false) })
    }

    /// Keeps its sessions apart from those about the user's other files, which a server must not list.
    #[must_use]
    pub fn with_own_sessions(mut self) -> Self {
        self.project.config.sessions = Sessions::default();
        self
    }

    /// The project to ask.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The model that will answer.
    pub fn model(&self) -> &ModelSpec {
        &self.project.config.model
    }

    /// Makes the index match the files as they are now.
    pub async fn refresh(&self, observer: impl FnMut(Progress<'_>) + Send) -> Result<Report, Error> {
        // Two questions about the same files take turns here, where two ingests would be refused.
        let lock = self.project.root.join("refresh.lock");
        let turn = File::create(&lock).and_then(|file| file.lock().map(|()| file));
        let _turn = turn.map_err(|error| Error::io(&lock, error))?;

        let first = self.paths.first().map_or(Path::new(""), |path| enclosing_folder(path));
        let base = first.ancestors().find(|folder| self.paths.iter().all(|path| path.starts_with(folder)));
        let sources = Sources {
            paths: self.paths.clone(),
            base: base.unwrap_or(Path::new("")).to_owned(),
            project: None,
            excluded: vec![cache_dir()?, home_dir()?],
            deferral: Deferral::default(),
            shared_rules: Default::default(),
        };
        let outline_only = self.project.clone().with_model(ModelSpec::offline());
        let options = IngestOptions { prune: true, ..IngestOptions::default() };
        let report = outline_only.plan_sources(sources, &options).await?.run(observer).await?;
        let has_changed = report.succeeded > 0 || !report.pruned.is_empty();
        self.cached.note_usage(&self.paths, has_changed);
        // The first refresh trims too, since that is what deletes the words of other files that are gone.
        if !self.has_trimmed.swap(true, Ordering::Relaxed) || has_changed {
            ask_cache::trim()?;
        }
        match report.index_error {
            Some(cause) => Err(Error::Failed(cause)),
            None => Ok(report),
        }
    }
}
