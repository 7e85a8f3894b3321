//! Finds extractions that are paid for already, in the entities of files that have moved.

use std::collections::HashMap;

use reigner_core::document::{Artifact, Extraction};
use reigner_core::schema::{MAP_FILE, SOURCE_FILE};
use reigner_library::Manifest;
use serde_json::{Value, json};

use crate::fingerprint::{Fingerprint, paid_model};
use crate::{Pipeline, Planned, Sources};

/// Paid entities that may have lost their file to another name, by the hash of that file.
pub(crate) struct Donors(HashMap<String, String>);

impl Donors {
    pub fn of(pipeline: &Pipeline, sources: &Sources) -> Self {
        // What a stranger's extractor makes of a file's name cannot be known.
        if pipeline.force || !pipeline.calls_model || !pipeline.extractor.id().bundled {
            return Self(HashMap::new());
        }
        let donors = pipeline.manifests().filter_map(|(entity, manifest)| {
            let source = manifest.source?;
            let is_renamed = || {
                let now = pipeline.naming.identify(&source.name);
                !sources.locate(&source.file).exists() || now.is_ok_and(|now| now != manifest.identifiers)
            };
            is_renamed().then_some((source.sha256.clone(), entity))
        });
        Self(donors.collect())
    }
}

impl Pipeline {
    /// One at a time. What cannot be read is only not reused.
    pub(crate) fn manifests(&self) -> impl Iterator<Item = (String, Manifest)> {
        let entities = self.library.entities().unwrap_or_default().into_iter();
        entities.filter_map(|entity| self.library.manifest(&entity).ok()?.map(|manifest| (entity, manifest)))
    }

    /// A moved file's extraction as the model would make it again, with its first bill in `meta`.
    pub(crate) fn reusable(&self, donors: &Donors, file: &Planned, now: &Fingerprint) -> Option<Extraction> {
        let entity = donors.0.get(&now.source_hash)?;
        let manifest = self.library.manifest(entity).ok()??;
        let (block, old_name) = (manifest.extractor.as_ref()?, &manifest.source.as_ref()?.name);
        let config = json!(self.extractor.id().config).to_string();
        let keys = ["filename", "source", "identifiers", "url", "content_type"].into_iter();
        let mut keys = keys.chain(file.identifiers.keys().map(String::as_str));
        if paid_model(block)? != self.model.id()
            || !now.is_same_but_for_release(Fingerprint::recorded(block))
            || keys.any(|key| config.contains(&format!("{{{key}}}")))
        {
            return None;
        }
        let mut extraction = self.stored(entity, &manifest)?;
        let leaf = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
        let old_leaf = leaf(old_name);
        let mut artifacts = extraction.sections.iter().chain(&extraction.json_artifacts);
        if *old_name != file.source.name && artifacts.any(|artifact| artifact.content.contains(&old_leaf)) {
            return None;
        }
        // The bundled extractors fill a field that is named after an identifier themselves.
        for artifact in &mut extraction.json_artifacts {
            let fields: Value = serde_json::from_str(&artifact.content).ok()?;
            for (key, new) in file.identifiers.iter().filter(|(key, _)| fields.get(key.as_str()).is_some()) {
                let pair = |value: &str| format!("\n  {}: {}", json!(key), json!(value));
                let old = pair(manifest.identifiers.get(key)?);
                if !artifact.content.contains(&old) {
                    return None;
                }
                artifact.content = artifact.content.replacen(&old, &pair(new), 1);
            }
        }
        // Another document of this ingest may have replaced the entity while it was read.
        (self.library.manifest(entity).ok()?? == manifest).then_some(extraction)
    }

    /// What an entity's extractor wrote, with the manifest's `extractor` block as its `meta`.
    pub(crate) fn stored(&self, entity: &str, manifest: &Manifest) -> Option<Extraction> {
        let mut extraction = Extraction { meta: manifest.extractor.clone()?, ..Extraction::default() };
        for name in manifest.files.iter().filter(|name| ![SOURCE_FILE, MAP_FILE].contains(&name.as_str())) {
            self.schema.check_artifact_name(name).ok()?;
            let path = self.artifacts_path.join(entity).join(name);
            path.symlink_metadata().ok().filter(|file| file.is_file())?;
            let artifact = Artifact { name: name.clone(), content: std::fs::read_to_string(path).ok()? };
            match name.ends_with(".json") {
                true => extraction.json_artifacts.push(artifact),
                false => extraction.sections.push(artifact),
            }
        }
        Some(extraction)
    }
}
