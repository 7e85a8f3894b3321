//! The generated bindings, and conversions between their types and the public ones.
//!
//! Imports and shared types are generated once, here. Each kind of export is a module with a world of its
//! own, so a component declares only the exports whose macros it calls.

pub mod container;
pub mod extractor;
pub mod hooks;
pub(crate) mod imports;
pub mod loader;
pub mod ocr;
pub mod renderer;
pub mod skills;
#[cfg(feature = "tools")]
pub mod tools;

use std::marker::PhantomData;

use self::reigner::plugin::{common, documents};
use crate::{Block, Document, Failure, Object, Result, Source, Value};

wit_bindgen::generate!({
    path: "../../wit",
    inline: "
        package reigner:sdk;
        world shared {
            include reigner:plugin/services@1.0.0;
            import reigner:plugin/documents@1.0.0;
        }
    ",
    world: "reigner:sdk/shared",
    generate_all,
    generate_unused_types: true,
});

/// Implements a generated `Guest` trait for whatever implements the public one.
pub struct Export<T>(PhantomData<T>);

/// Generates the bindings of one of the worlds in `wit/`, on top of the shared ones. A world
/// that uses `documents` names it, since wit-bindgen refuses a mapping that is not used.
macro_rules! world {
    ($name:tt $(, $documents:tt)?) => {
        wit_bindgen::generate!({
            path: "../../wit",
            world: $name,
            pub_export_macro: true,
            generate_all,
            with: {
                "reigner:plugin/common@1.0.0": crate::__abi::reigner::plugin::common,
                $($documents: crate::__abi::reigner::plugin::documents,)?
                "reigner:plugin/host@1.0.0": crate::__abi::reigner::plugin::host,
                "reigner:plugin/library@1.0.0": crate::__abi::reigner::plugin::library,
                "reigner:plugin/model@1.0.0": crate::__abi::reigner::plugin::model,
                "reigner:plugin/state@1.0.0": crate::__abi::reigner::plugin::state,
            },
        });
    };
}
use world;

fn enter(context: &str) -> Result<()> {
    crate::context::CURRENT.set(serde_json::from_str(context)?);
    Ok(())
}

fn lower_failure(failure: Failure) -> common::Failure {
    match failure {
        Failure::InvalidInput(text) => common::Failure::InvalidInput(text),
        Failure::Denied(text) => common::Failure::Denied(text),
        Failure::Transient(text) => common::Failure::Transient(text),
        Failure::Failed(text) => common::Failure::Failed(text),
    }
}

fn lower_object(object: Object) -> String {
    Value::Object(object).to_string()
}

fn lift_source(source: documents::Source) -> Result<Source> {
    Ok(Source { name: source.name, meta: serde_json::from_str(&source.meta)? })
}

fn lift_document(document: documents::Document) -> Result<Document> {
    let documents::Document { title, blocks, meta, warnings } = document;
    let blocks = blocks.into_iter().map(|documents::Block { text, page, headings, locator }| {
        Ok(Block { text, page, headings, locator: serde_json::from_str(&locator)? })
    });
    Ok(Document {
        title,
        blocks: blocks.collect::<Result<_>>()?,
        meta: serde_json::from_str(&meta)?,
        warnings,
    })
}

fn lower_document(document: Document) -> documents::Document {
    let Document { title, blocks, meta, warnings } = document;
    let blocks = blocks.into_iter().map(|Block { text, page, headings, locator }| documents::Block {
        text,
        page,
        headings,
        locator: lower_object(locator),
    });
    documents::Document { title, blocks: blocks.collect(), meta: lower_object(meta), warnings }
}
