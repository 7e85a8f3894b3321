//! Wires a project's pipeline, and runs it.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reigner_core::config::{self, ConfigError, ModelSpec, OcrChoice, OnError, Provider, Writer};
use reigner_core::event::Briefing;
use reigner_core::model::{Model, ModelError, Reply, Request, TextSink, Usage};
use reigner_core::picture::OcrEngine;
use reigner_core::yaml;
use reigner_ingest::{
    Deferral, DocumentFailure, Estimate, Naming, PassedOver, Pipeline, Plan, Progress, Report, Scanner,
    Sources, Step, Tesseract,
};
use reigner_knowledge::{AgentName, IngestFailure, Knowledge, Run, Scope};

use crate::knowledge::{Briefed, record};
use crate::plugins::components_of;
use crate::project::absolute;
use crate::{Error, Project};

pub(crate) const RAW_FOLDER: &str = "library/raw";

/// What to change about one ingest. The default follows the project.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct IngestOptions {
    /// A folder, file or URL list to read, in place of `library/raw`.
    pub source: Option<PathBuf>,
    /// A pipeline file, in place of `extractors/pipeline.yaml`.
    pub pipeline: Option<PathBuf>,
    /// In place of the pipeline's policy.
    pub on_error: Option<OnError>,
    /// How many documents to work on at once.
    pub concurrency: Option<NonZeroUsize>,
    /// Compile every document, changed or not.
    pub force: bool,
    /// Delete the entities whose file is gone, which are otherwise only withdrawn.
    pub prune: bool,
    /// Stop after this many documents that need work.
    pub limit: Option<NonZeroUsize>,
    /// Stop when the model has cost this many US dollars.
    pub max_cost: Option<f64>,
}

/// An ingest that is planned. Nothing has been written yet.
pub struct Ingest {
    pipeline: Pipeline,
    plan: Plan,
    /// Why the model that the extractor requests cannot be used. Planning calls no model, so only a run fails.
    missing_model: Option<ConfigError>,
    /// Where the run is recorded, and the ids of the entries that its model is told.
    knowledge: Option<(Arc<Knowledge>, Vec<String>)>,
}

/// A file that an ingest will look at.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlannedDocument<'a> {
    /// Its path, or its URL.
    pub source: &'a str,
    /// The loader that takes it, or `url` if that is not known until it is fetched.
    pub loader: &'a str,
    /// Its folder in the library.
    pub entity: &'a str,
}

impl Ingest {
    /// Each file that will be looked at.
    pub fn documents(&self) -> impl ExactSizeIterator<Item = PlannedDocument<'_>> {
        let planned = self.plan.documents.iter();
        planned.map(|file| PlannedDocument {
            source: &file.file,
            loader: file.loader(),
            entity: &file.entity,
        })
    }

    /// The files that no loader takes.
    pub fn unsupported(&self) -> &[String] {
        &self.plan.unsupported
    }

    /// The files and folders that are not read on purpose.
    pub fn passed_over(&self) -> &[PassedOver] {
        self.plan.passed_over()
    }

    /// The files that are already known to fail, such as an encrypted one in an archive.
    pub fn failures(&self) -> impl Iterator<Item = &DocumentFailure> {
        self.plan.failures()
    }

    /// Whether a run is expected to call a model that has a price.
    pub fn may_cost(&self) -> bool {
        self.pipeline.calls_model && self.missing_model.is_none() && is_priced(&*self.pipeline.model)
    }

    /// Whether a run could throw away a model's work, which [`Self::estimate`] then counts.
    pub fn may_discard(&self) -> bool {
        let Pipeline { force, prune, calls_model, traits, .. } = &self.pipeline;
        *force || *prune || !(*calls_model || traits.only_copies)
    }

    /// In place of [`IngestOptions::max_cost`].
    pub(crate) fn set_budget(&mut self, max_cost: f64) {
        self.pipeline.max_cost = Some(max_cost);
    }

    /// What a run would do and cost. This reads the files, but calls no model, fetches nothing and writes nothing.
    pub async fn estimate(&self) -> Estimate {
        self.pipeline.estimate(&self.plan).await
    }

    /// Compiles what has changed. A document's failure is in the report, and costs only that document.
    pub async fn run(self, mut observer: impl FnMut(Progress<'_>) + Send) -> Result<Report, Error> {
        if let Some(error) = self.missing_model {
            return Err(error.into());
        }
        let Pipeline { schema, model, calls_model, extractor, .. } = &self.pipeline;
        let schema = schema.clone();
        let is_priced = !calls_model || is_priced(&**model);
        let model = if *calls_model { model.id().to_owned() } else { extractor.id().name.clone() };
        let report = self.pipeline.run(self.plan, &mut observer).await?;
        // An ingest that found nothing to do says nothing of the extractor.
        let has_extracted = report.succeeded > report.reloaded || report.failed > 0;
        if let Some((knowledge, consulted)) = self.knowledge.filter(|_| has_extracted) {
            let failures = report.failures.iter().map(|failure| match failure.step {
                Step::Read | Step::Load | Step::Write => IngestFailure::Unreadable,
                Step::Extract | Step::Validate => IngestFailure::Extraction(&failure.violations),
            });
            let mut run = Run::of_ingest(failures, &schema);
            run.model = model;
            run.consulted = consulted;
            run.tokens = report.total_tokens;
            run.cost_usd = is_priced.then_some(report.total_cost_usd);
            run.duration = Duration::from_secs_f64(report.wall_clock_seconds);
            record(knowledge, run).await;
        }
        Ok(report)
    }
}

impl Project {
    /// Finds the documents, and names their entities.
    pub async fn plan_ingest(&self, options: &IngestOptions) -> Result<Ingest, Error> {
        self.plan_ingest_with(options, Deferral::default()).await
    }

    pub(crate) async fn plan_ingest_with(
        &self,
        options: &IngestOptions,
        deferral: Deferral,
    ) -> Result<Ingest, Error> {
        let raw = self.path(RAW_FOLDER);
        let source = options.source.as_deref().map(absolute).transpose()?.unwrap_or_else(|| raw.clone());
        // A shared store has the raw files itself.
        if options.source.is_none() && !raw.exists() && self.config.storage.is_none() {
            let cause = "there is no such folder. Make it and put documents in it, or pass --source PATH.";
            return Err(ConfigError::in_file(&raw, cause).into());
        }
        self.check_links_to_share()?;
        if !options.force {
            self.check_pushed()?;
        }
        if self.config.storage.is_some() {
            self.try_to_catch_up_with_forget(&self.library()?);
        }
        // A file keeps its name whether it is ingested alone or with the rest of `library/raw`.
        let base = if source.starts_with(&raw) { raw } else { enclosing_folder(&source).to_owned() };
        let sources = Sources { deferral, ..self.sources(vec![source], base) };
        let knowledge = self.active_knowledge()?;
        let mut ingest = self.plan_sources(sources, options).await?;
        ingest.knowledge = knowledge.map(|knowledge| {
            let pipeline = &mut ingest.pipeline;
            let briefing = pipeline.calls_model.then(|| knowledge.brief(&AgentName::extractor(), Scope::All));
            let Briefing { text, entries, .. } = briefing.unwrap_or_default();
            if !text.is_empty() {
                pipeline.model = Arc::new(Briefed { model: pipeline.model.clone(), briefing: text });
            }
            (knowledge, entries)
        });
        Ok(ingest)
    }

    pub(crate) fn sources(&self, paths: Vec<PathBuf>, base: PathBuf) -> Sources {
        Sources {
            paths,
            base,
            project: Some(self.root.clone()),
            excluded: Vec::new(),
            deferral: Deferral::default(),
            shared_rules: HashMap::new(),
        }
    }

    pub(crate) async fn plan_sources(
        &self,
        mut sources: Sources,
        options: &IngestOptions,
    ) -> Result<Ingest, Error> {
        let (pipeline, missing_model) = self.pipeline(options).await?;
        sources.excluded.extend([
            self.artifacts_path(),
            self.index_path(),
            pipeline.library.index_folder().to_owned(),
            pipeline.dead_letter_path.clone(),
        ]);
        let plan = pipeline.plan(sources).await?;
        Ok(Ingest { plan, pipeline, missing_model, knowledge: None })
    }

    /// The pipeline file at `chosen`, or else the project's own, which need not exist.
    pub(crate) fn written_pipeline(
        &self,
        chosen: Option<&Path>,
    ) -> Result<(PathBuf, config::Pipeline), ConfigError> {
        let file = chosen.map_or_else(|| self.path(config::Pipeline::FILE), Path::to_owned);
        if file.exists() {
            let written = yaml::load::<Option<config::Pipeline>>(&file)?.unwrap_or_default();
            return Ok((file, written));
        }
        if chosen.is_some() {
            let cause =
                "there is no such file. A pipeline is a YAML file, not a Python path: see docs/porting.md.";
            return Err(ConfigError::in_file(&file, cause));
        }
        if file.with_extension("py").exists() {
            tracing::warn!(
                "extractors/pipeline.py is not run, so new files get default names and the `outline` extractor. \
                 Write extractors/pipeline.yaml: see docs/porting.md"
            );
        }
        Ok((file, config::Pipeline::default()))
    }

    /// The pipeline, and why its model cannot be used if its extractor requests one.
    pub(crate) async fn pipeline(
        &self,
        options: &IngestOptions,
    ) -> Result<(Pipeline, Option<ConfigError>), Error> {
        let (file, mut written) = self.written_pipeline(options.pipeline.as_deref())?;
        if self.chosen_model.as_ref().is_some_and(|model| model.is_offline()) {
            written.extractor = config::Pipeline::default().extractor;
        }
        if !written.writers.contains(&Writer::Artifacts) {
            return Err(ConfigError::in_file(
                &file,
                "`writers` must include `artifacts`, which the index is built from",
            )
            .into());
        }

        let schema = self.schema()?;
        let naming = Naming::new(&schema.entity_path, written.identifiers.as_ref())
            .map_err(|cause| ConfigError::in_file(&file, cause))?;
        let mut services = self.services()?;
        self.protect_pipeline(&mut services.protected, &file)?;
        // Only extraction is billed and held to the budget, and planning must cost nothing.
        let cause = "during an ingest only an extractor's `extract` can call the model; a loader or `identify` cannot";
        services.model =
            Some(Arc::new(Unavailable { id: "none".to_owned(), cause: cause.to_owned(), priced_as: None }));
        let sandbox = self.sandbox_for(&components_of(&written), services).await?;
        let mut loaders = Vec::new();
        for entry in &written.loaders {
            loaders.push(sandbox.loader(entry).await?);
        }
        loaders.extend(sandbox.bundled_loaders()?);
        let languages = written.ocr.languages(&self.env);
        let engine: Option<Arc<dyn OcrEngine>> = match &written.ocr.engine {
            OcrChoice::Tesseract => Some(Arc::new(Tesseract::new(languages))),
            OcrChoice::None => None,
            OcrChoice::Plugin(entry) => Some(sandbox.ocr(entry, languages)?),
        };
        let spec = match (&self.chosen_model, written.model) {
            (None, Some(named)) => named.over(&self.config.model),
            _ => self.config.model.clone(),
        };
        let extractor = sandbox.extractor(&written.extractor).await?;
        let traits = extractor.manifest().and_then(|it| it.extractor.clone()).unwrap_or_default();
        let calls_model = extractor.manifest().is_some_and(|it| it.requests.model);
        let (model, missing_model) = match self.connect(&spec) {
            Ok(model) => (model, None),
            Err(error) => {
                let priced_as = calls_model.then(|| self.price_list(&spec)).flatten();
                let unavailable = Unavailable { id: spec.to_string(), cause: error.to_string(), priced_as };
                (Arc::new(unavailable) as Arc<dyn Model>, calls_model.then_some(error))
            }
        };
        if let Some(limit) = options.max_cost {
            if !(limit.is_finite() && limit >= 0.0) {
                return Err(Error::Usage("--max-cost must be a number of US dollars, 0 or more".to_owned()));
            }
            if !traits.only_copies && !is_priced(&*model) {
                return Err(Error::Usage(format!(
                    "--max-cost needs the price of {spec}, which is not known. Add it to models.yaml, or drop the flag."
                )));
            }
        }
        let pipeline = Pipeline {
            model,
            calls_model,
            scanner: Scanner::new(engine, &loaders, &self.root),
            loaders,
            extractor,
            traits,
            limit: options.limit.map(NonZeroUsize::get),
            max_cost: options.max_cost,
            library: self.library_with(schema.clone()),
            schema,
            naming,
            write_index: written.writers.contains(&Writer::Index),
            concurrency: options.concurrency.map_or(written.concurrency, NonZeroUsize::get),
            on_error: options.on_error.unwrap_or(written.on_error),
            dead_letter_path: self.path(&written.dead_letter_path),
            force: options.force,
            prune: options.prune,
        };
        let no_embeddings = self.embedder.as_ref().and_then(|embedder| embedder.check().err());
        Ok((pipeline, missing_model.or(no_embeddings.map(ConfigError::new))))
    }

    /// A price goes by the model's name, so a local model of that name, which needs no key, knows it. It is never called.
    pub(crate) fn price_list(&self, spec: &ModelSpec) -> Option<Arc<dyn Model>> {
        let mut local = ModelSpec::new(Provider::OpenAiCompatible, &spec.name);
        local.base_url = "http://localhost".parse().ok();
        self.connect(&local).ok()
    }
}

fn is_priced(model: &dyn Model) -> bool {
    model.cost(&Usage::default()).is_some()
}

/// Stands for a model that cannot be reached, such as one with no key, in case an extractor does call it.
struct Unavailable {
    id: String,
    cause: String,
    priced_as: Option<Arc<dyn Model>>,
}

#[async_trait]
impl Model for Unavailable {
    fn id(&self) -> &str {
        &self.id
    }

    async fn complete(&self, _: Request<'_>, _: TextSink<'_>) -> Result<Reply, ModelError> {
        Err(ModelError::Fatal(self.cause.clone()))
    }

    fn cost(&self, usage: &Usage) -> Option<f64> {
        self.priced_as.as_ref()?.cost(usage)
    }
}

/// `path` itself if it is a folder, or else the folder that holds it.
pub(crate) fn enclosing_folder(path: &Path) -> &Path {
    path.parent().filter(|_| !path.is_dir()).unwrap_or(path)
}
