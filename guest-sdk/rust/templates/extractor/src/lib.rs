//! An extractor. It writes the sections and JSON artifacts that `schema.yaml` declares.

use reigner_sdk::{Extraction, Extractor, Job, Result, json};

struct Opening;

impl Extractor for Opening {
    // To ask the pipeline's model instead: `Self::call_model(prompt, &Self::raw_to_text(&job)?)?`.
    fn extract(job: Job) -> Result<Extraction> {
        let blocks = &job.document.blocks;
        let opening = blocks.first().map_or("", |block| &block.text);
        let words: usize = blocks.iter().map(|block| block.text.split_whitespace().count()).sum();
        Ok(Extraction::default()
            .section("document_summary", opening)
            .json("metadata.json", json!({ "words": words })))
    }
}

reigner_sdk::export_extractor!(Opening);
