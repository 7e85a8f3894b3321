//! Turns a project's pipeline file into the parts of an ingest.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner_core::config::{self, ConfigError, OcrChoice, Writer};
use reigner_core::model::Model;
use reigner_core::picture::OcrEngine;
use reigner_core::yaml;
use reigner_ingest::{Naming, Pipeline, Scanner, Tesseract};
use reigner_sandbox::Sandbox;

use crate::models::{MissingModel, is_priced};
use crate::plugins::components_of;
use crate::{Error, IngestOptions, Project};

impl Project {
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
        let sandbox = self.pipeline_sandbox(&file, &written).await?;
        let mut loaders = Vec::new();
        for entry in &written.loaders {
            loaders.push(sandbox.loader(entry).await?);
        }
        loaders.extend(sandbox.bundled_loaders()?);
        let engine = self.ocr_engine(&written, &sandbox)?;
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
                let missing = MissingModel { id: spec.to_string(), cause: error.to_string(), priced_as };
                (Arc::new(missing) as Arc<dyn Model>, calls_model.then_some(error))
            }
        };
        if options.max_cost.is_some_and(|limit| !(limit.is_finite() && limit >= 0.0)) {
            return Err(Error::Usage("--max-cost must be a number of US dollars, 0 or more".to_owned()));
        }
        if options.max_cost.is_some() && !traits.only_copies && !is_priced(&*model) {
            return Err(Error::Usage(format!(
                "--max-cost needs the price of {spec}, which is not known. Add it to models.yaml, or drop the flag."
            )));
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

    async fn pipeline_sandbox(&self, file: &Path, written: &config::Pipeline) -> Result<Sandbox, Error> {
        let mut services = self.services()?;
        self.protect_pipeline(&mut services.protected, file)?;
        // Only extraction is billed and held to the budget, and planning must cost nothing.
        let cause = "during an ingest only an extractor's `extract` can call the model; a loader or `identify` cannot";
        services.model =
            Some(Arc::new(MissingModel { id: "none".to_owned(), cause: cause.to_owned(), priced_as: None }));
        self.sandbox_for(&components_of(written), services).await
    }

    fn ocr_engine(
        &self,
        written: &config::Pipeline,
        sandbox: &Sandbox,
    ) -> Result<Option<Arc<dyn OcrEngine>>, Error> {
        let languages = written.ocr.languages(&self.env);
        Ok(match &written.ocr.engine {
            OcrChoice::Tesseract => Some(Arc::new(Tesseract::new(languages))),
            OcrChoice::None => None,
            OcrChoice::Plugin(entry) => Some(sandbox.ocr(entry, languages)?),
        })
    }
}
