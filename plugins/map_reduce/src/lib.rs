//! The extractor that reads a document of any length in windows, and merges what it finds.

mod config;
mod map;
mod reduce;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use reigner_extraction::prompt::Context;
use reigner_extraction::{Draft, METADATA, Request, Schema, check_at_start};
use reigner_sdk::{Extraction, Extractor, Job, Result, Source, json};

use crate::config::Config;
use crate::reduce::Reducer;

struct MapReduce;

impl Extractor for MapReduce {
    fn identify(source: &Source) -> Result<Option<BTreeMap<String, String>>> {
        check_at_start(source, |schema| Config::read(reigner_sdk::config()?, schema))
    }

    fn extract(job: Job) -> Result<Extraction> {
        let schema = Schema::read(&job.schema)?;
        let config = Config::read(reigner_sdk::config()?, &schema)?;
        let mut draft = Draft::new(&schema, &job)?;
        let context = Context::new(&job, &config.common);
        let reducer = Reducer { config: &config, context: &context };

        let mapped = map::read(&job, &schema, &config, &context)?;
        for (name, fragments) in &mapped.sections {
            if let Some(declared) = schema.section(name) {
                draft.add_section(name, &reducer.merge(name, declared, fragments)?);
            }
        }
        let mut material: Vec<_> =
            draft.sections().iter().map(|(name, text)| format!("## {name}\n{text}")).collect();
        // A document that fits none of the sections still has a summary.
        if material.is_empty() {
            material = job.document.blocks.iter().map(|block| block.text.clone()).collect();
        }
        for section in &config.summaries {
            draft.add_section(&section.name, &reducer.summarize(section, &material)?);
        }
        draft.read(&reducer.fields(&Request::fields(&schema, map::asked_files(&schema)), &mapped.notes)?);
        Ok(with_count(draft.finish()))
    }
}

/// `metadata.json` has `sections_filled`, whether or not the schema declares either.
fn with_count(mut extraction: Extraction) -> Extraction {
    let count = extraction.sections.len();
    let metadata = extraction.json_artifacts.iter_mut().find(|file| file.name == METADATA);
    let Some(fields) = metadata.and_then(|file| file.content.as_object_mut()) else {
        return extraction.json(METADATA, json!({ "sections_filled": count }));
    };
    fields.entry("sections_filled").or_insert(count.into());
    extraction
}

reigner_sdk::export_extractor!(MapReduce);
