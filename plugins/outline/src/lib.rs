//! The extractor that needs no model. It fills any schema from the document's own words, and invents nothing:
//! what it cannot know it leaves out, or writes as `null` where the schema requires it.

mod excerpt;
mod fields;
mod headings;
mod schema;
mod sections;
#[cfg(test)]
mod tests;

use reigner_sdk::{Extraction, Extractor, Job, Result};
use serde::Deserialize;

use crate::schema::Schema;

struct Outline;

impl Extractor for Outline {
    fn extract(job: Job) -> Result<Extraction> {
        let schema = Schema::deserialize(&job.schema)?;
        Ok(Extraction {
            sections: sections::write(&schema, &job.document),
            json_artifacts: fields::write(&schema, &job.source, &job.document),
            ..Extraction::default()
        })
    }
}

reigner_sdk::export_extractor!(Outline);
