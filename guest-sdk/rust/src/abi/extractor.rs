//! The `extractor` export.

use self::exports::reigner::plugin::extractor::{Artifact, Extraction, Failure, Guest, Input, Source};
use super::{Export, lift_document, lift_source, lower_failure, lower_object};
use crate::{Extractor, Job};

super::world!("extractor-plugin", "reigner:plugin/documents@1.0.0");

impl<T: Extractor> Guest for Export<T> {
    fn identify(origin: Source) -> Result<Option<String>, Failure> {
        let identifiers =
            lift_source(origin).and_then(|source| T::identify(&source)).map_err(lower_failure)?;
        Ok(identifiers.map(|identifiers| crate::json!(identifiers).to_string()))
    }

    fn extract(job: Input) -> Result<Extraction, Failure> {
        lift_job(job).and_then(T::extract).map(lower_extraction).map_err(lower_failure)
    }
}

fn lift_job(Input { origin, raw, doc, schema }: Input) -> crate::Result<Job> {
    let schema = serde_json::from_str(&schema)?;
    Ok(Job { source: lift_source(origin)?, raw, document: lift_document(doc)?, schema })
}

fn lower_extraction(extraction: crate::Extraction) -> Extraction {
    let text = |crate::Artifact { name, content }| Artifact { name, content };
    // Indented, since people and models read these files.
    let json = |crate::Artifact { name, content }| Artifact { name, content: format!("{content:#}") };
    Extraction {
        sections: extraction.sections.into_iter().map(text).collect(),
        json_artifacts: extraction.json_artifacts.into_iter().map(json).collect(),
        meta: lower_object(extraction.meta),
    }
}
