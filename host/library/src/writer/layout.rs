//! The files that an entity is stored as, and the names that they may have.

use std::collections::BTreeSet;

use reigner_core::document::{Artifact, Extraction};
use reigner_core::files::sha256;
use reigner_core::schema::{Identifiers, MAP_FILE, SOURCE_FILE, Schema};
use reigner_core::source_map::SourceMap;

use crate::manifest::{FORMAT, TextInfo};
use crate::store::StoredFile;
use crate::{Error, Manifest, SourceInfo, Traces};

/// A compiled document, ready to be stored.
#[derive(Clone, Debug, Default)]
pub struct NewEntity {
    pub identifiers: Identifiers,
    pub source: SourceInfo,
    /// `source.md`.
    pub text: String,
    pub map: SourceMap,
    /// See [`TextInfo`] for these three.
    pub text_fingerprint: String,
    pub read_as: Option<String>,
    pub ocr: Option<String>,
    /// Its `meta` becomes the manifest's `extractor` block.
    pub extraction: Extraction,
    pub traces: Option<Traces>,
    /// Whether a model has just been paid for the extraction, so that an outage must not lose it.
    pub is_newly_paid: bool,
    /// An entity whose other files are carried over, so that what a person put there is not lost.
    pub carries_from: Option<String>,
}

/// Every file of the entity.
pub fn lay_out(schema: &Schema, entity: NewEntity) -> Result<Vec<StoredFile>, Error> {
    let mut artifacts = entity.extraction.sections;
    artifacts.extend(entity.extraction.json_artifacts);
    check_names(schema, &artifacts).map_err(Error::Name)?;

    let map = entity.map.to_json();
    let text = TextInfo {
        fingerprint: entity.text_fingerprint,
        read_as: entity.read_as,
        ocr: entity.ocr,
        sha256: sha256(entity.text.as_bytes()),
        map_sha256: sha256(map.as_bytes()),
    };
    artifacts.push(Artifact { name: SOURCE_FILE.to_owned(), content: entity.text });
    artifacts.push(Artifact { name: MAP_FILE.to_owned(), content: map });
    artifacts.sort_by(|a, b| a.name.cmp(&b.name));
    let manifest = Manifest {
        format: FORMAT,
        schema_version: schema.version.clone(),
        identifiers: entity.identifiers,
        written_at: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, false),
        files: artifacts.iter().map(|file| file.name.clone()).collect(),
        sizes: artifacts.iter().map(|file| (file.name.clone(), file.content.len() as u64)).collect(),
        extractor: Some(entity.extraction.meta),
        text: Some(text),
        source: Some(entity.source),
        traces: entity.traces,
    };
    artifacts.push(Artifact { name: schema.extraction_meta.clone(), content: manifest.render() });
    Ok(artifacts
        .into_iter()
        .map(|it| StoredFile { name: it.name, content: it.content.into_bytes() })
        .collect())
}

/// Letter case is ignored, as it is by the file systems of macOS and Windows.
fn check_names(schema: &Schema, files: &[Artifact]) -> Result<(), String> {
    let mut names = BTreeSet::new();
    for file in files {
        schema.check_artifact_name(&file.name)?;
        if !names.insert(file.name.to_lowercase()) {
            return Err(format!(
                "the extractor wrote `{}` twice; give each artifact a name of its own",
                file.name
            ));
        }
    }
    let mut folders = names.iter().flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]));
    match folders.find(|folder| names.contains(*folder)) {
        Some(both) => {
            Err(format!("the extractor used `{both}` as both a file and a folder; rename one of them"))
        }
        None => Ok(()),
    }
}
