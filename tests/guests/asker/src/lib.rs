//! An extractor that passes its config to the model service, and keeps what it returned. It is a loader too.
#![cfg(target_arch = "wasm32")]

use reigner_sdk::__abi::reigner::plugin::{common, model};
use reigner_sdk::{Artifact, Block, Document, Extraction, Extractor, Failure, Job, Loader, Object};
use reigner_sdk::{Result, Source, Value, json};

struct Asker;

impl Extractor for Asker {
    fn extract(job: Job) -> Result<Extraction> {
        let returned = ask(&String::from_utf8(job.raw)?)?;
        Ok(Extraction {
            sections: vec![Artifact { name: "document_summary".to_owned(), content: returned.to_string() }],
            meta: Object::from_iter([("returned".to_owned(), returned)]),
            ..Extraction::default()
        })
    }
}

impl Loader for Asker {
    const EXTENSIONS: &str = "ask";

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let returned = ask(&String::from_utf8(bytes)?)?;
        Ok(Document { blocks: vec![Block::new(returned.to_string())], ..Document::default() })
    }
}

reigner_sdk::export_extractor!(Asker);
reigner_sdk::export_loader!(Asker);

/// The config's `map_reduce` or `complete` holds that function's options. Pages are parted by `|`.
fn ask(text: &str) -> Result<Value> {
    let config = reigner_sdk::config::<Value>()?;
    let mut returned = Value::Null;
    if let Some(options) = config.get("map_reduce") {
        let pages: Vec<String> = text.split('|').map(str::to_owned).collect();
        returned = model::map_reduce(&pages, &options.to_string()).map_err(failure)?.parse()?;
    }
    if let Some(options) = config.get("complete") {
        for _ in 0..config["times"].as_u64().unwrap_or(1) {
            let reply = model::complete("Summarise.", text, &options.to_string()).map_err(failure)?;
            returned = json!({ "text": reply.text, "meta": reply.meta.parse::<Value>()? });
        }
    }
    Ok(returned)
}

fn failure(failure: common::Failure) -> Failure {
    match failure {
        common::Failure::InvalidInput(message) => Failure::InvalidInput(message),
        common::Failure::Denied(message) => Failure::Denied(message),
        common::Failure::Transient(message) => Failure::Transient(message),
        common::Failure::Failed(message) => Failure::Failed(message),
    }
}
