//! A component that compiles a document into artifacts.

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::config::ConfigError;
use reigner_core::document::{Artifact, Extraction, Extractor, Job, PluginId, Source};
use reigner_core::manifest::Manifest;
use reigner_core::schema::Identifiers;
use serde_json::{Value, json};

use super::convert;
use crate::binary::digest;
use crate::bindings::extractor::{self, Guest, Input};
use crate::call::Call;
use crate::limits::Budget;
use crate::plugin::Plugin;

pub struct WasmExtractor {
    plugin: Plugin,
    code_digest: String,
}

impl WasmExtractor {
    pub async fn new(plugin: Plugin) -> Result<Self, ConfigError> {
        // A component that cannot start is a mistake in the project, and should not fail each document in turn.
        if plugin.code().bundled.is_none() {
            plugin
                .describe("start", |store, instance| {
                    Box::pin(async move { Guest::of(store, instance).map(|_| Ok(())) })
                })
                .await?;
        }
        // Builds of the same sources differ between machines, and must still share their extractions.
        let revision = plugin.manifest().and_then(|manifest| manifest.extractor.as_ref()?.revision);
        let code = plugin.code();
        let code_digest = match code.appendix.as_ref().and_then(|appendix| appendix.source.as_ref()) {
            Some(source) => digest(json!([source, revision]).to_string().as_bytes()),
            None => code.code_digest.clone(),
        };
        Ok(Self { plugin, code_digest })
    }
}

#[async_trait]
impl Extractor for WasmExtractor {
    fn id(&self) -> &PluginId {
        self.plugin.id()
    }

    fn code_digest(&self) -> &str {
        &self.code_digest
    }

    fn manifest(&self) -> Option<&Manifest> {
        self.plugin.manifest()
    }

    async fn identify(&self, source: &Source) -> Result<Option<Identifiers>, Failure> {
        let source = source.into();
        let named = self.plugin.call(Call::new("identify", Budget::DEFAULT), move |store, instance| {
            Box::pin(async move { Guest::of(store, instance)?.call_identify(store, &source).await })
        });
        named.await?.as_deref().map(identifiers).transpose().map_err(|cause| self.plugin.failed(&cause))
    }

    async fn extract(&self, job: Job<'_>) -> Result<Extraction, Failure> {
        let schema = serde_json::to_string(job.schema)
            .map_err(|error| self.plugin.failed(&format!("could not be given the schema: {error}")))?;
        let input =
            Input { origin: job.source.into(), raw: job.raw.to_vec(), doc: job.document.into(), schema };
        let text_bytes: usize = job.document.blocks.iter().map(|block| block.text.len()).sum();
        let call = Call {
            model: job.model,
            document: Some(job.source.name.clone()),
            ..Call::new("extract", Budget::for_document(text_bytes.max(job.raw.len())))
        };
        let extracted = self.plugin.call(call, move |store, instance| {
            Box::pin(async move { Guest::of(store, instance)?.call_extract(store, &input).await })
        });
        let extraction = extracted.await?;
        let artifact = |extractor::Artifact { name, content }| Artifact { name, content };
        Ok(Extraction {
            sections: extraction.sections.into_iter().map(artifact).collect(),
            json_artifacts: extraction.json_artifacts.into_iter().map(artifact).collect(),
            meta: convert::object(&extraction.meta, "meta").map_err(|cause| self.plugin.failed(&cause))?,
        })
    }
}

/// A number, such as a year, stands for its digits.
fn identifiers(json: &str) -> Result<Identifiers, String> {
    let pairs = convert::object(json, "identifiers")?.into_iter().map(|(key, value)| match value {
        Value::String(text) => Ok((key, text)),
        Value::Number(number) => Ok((key, number.to_string())),
        _ => Err(format!("returned an identifier `{key}` that is neither text nor a number")),
    });
    pairs.collect()
}
