//! Answers over files and folders that belong to no project, by keeping one for them in the cache.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use reigner_core::config::{ModelSpec, Sessions};
use reigner_core::env::{Env, cache_dir, home_dir};
use reigner_core::files::sha256;
use reigner_ingest::{Progress, Report, Sources};

use crate::ingest::enclosing_folder;
use crate::knowledge::{assemble, knowledge_around};
use crate::project::absolute;
use crate::scaffold::{Recipe, Scaffold, Target};
use crate::{Error, IngestOptions, Project};

/// Some files and folders, and the cached project that indexes them.
pub struct Shelf {
    project: Project,
    paths: Vec<PathBuf>,
}

impl Shelf {
    /// With no `model`, it takes the first provider whose key is set, or else `offline`.
    pub fn open(paths: &[PathBuf], model: Option<ModelSpec>) -> Result<Self, Error> {
        let paths = paths.iter().map(|path| absolute(path)).collect::<Result<BTreeSet<_>, _>>()?;
        let key = paths.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&0);
        let folder = cache_dir()?.join("ask").join(&sha256(&key)[..16]);
        Scaffold { is_cached: true, ..Scaffold::new(Recipe::DocumentQa, Some(ModelSpec::offline())) }
            .write(&Target::any(&folder)?)?;

        let mut project = Project::open(&folder)?;
        project.env = Env::load(Path::new(".")).unwrap_or_else(|error| {
            // The folder that this was started in may be any other program's.
            tracing::warn!("{error}\n  No key is taken from that file.");
            Env::default()
        });
        project.config.model = model.unwrap_or_else(|| reigner_models::detect(&project.env));
        project.config.role.skills.clear();
        // A project that does not open is no reason not to answer from some files.
        let around = knowledge_around(Path::new(".")).ok();
        let (root, config) = around.map(|around| (around.root, around.config)).unwrap_or_default();
        project.borrowed_knowledge = Some(assemble(root.as_deref(), config, &project.env)?);
        project.config.sessions.store_path = home_dir()?.join("sessions");
        Ok(Self { project, paths: paths.into_iter().collect() })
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
            may_fetch: false,
        };
        let outline_only = self.project.clone().with_model(ModelSpec::offline());
        let options = IngestOptions { prune: true, ..IngestOptions::default() };
        let report = outline_only.plan_sources(sources, &options).await?.run(observer).await?;
        self.forget_failures(&report)?;
        Ok(report)
    }

    /// A file that no longer loads must not be answered from as it once was.
    fn forget_failures(&self, report: &Report) -> Result<(), Error> {
        if report.failures.is_empty() {
            return Ok(());
        }
        let library = self.project.library(self.project.schema()?);
        let writer = library.writer()?;
        for entity in library.entities()? {
            let source = library.manifest(&entity).ok().flatten().and_then(|manifest| manifest.source);
            if source
                .is_some_and(|source| report.failures.iter().any(|failure| failure.source == source.file))
            {
                writer.remove(&entity)?;
            }
        }
        Ok(writer.finish()?)
    }
}
