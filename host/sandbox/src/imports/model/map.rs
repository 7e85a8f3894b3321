//! Asks what each window of a document says about each section.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use futures::{StreamExt, stream};
use reigner_core::Object;
use serde_json::{Value, json};

use super::cache::{CacheFile, Fragments};
use super::client::{Client, Error};
use super::options::{MapReduce, Section, fill};
use super::shape::Shape;
use super::windows;

const MAX_CONCURRENCY: usize = 32;
const REPLY_FORM: &str = "Reply with one JSON object. Its keys are section names, and each value is a string. \
    Leave out a section that this text says nothing about.";

struct Mapper<'a> {
    client: &'a Client<'a>,
    options: &'a MapReduce,
    cache: Option<&'a Path>,
    prompt: String,
    shape: Shape,
    has_failed: AtomicBool,
}

/// Each window's fragments, in the order of the document.
///
/// After a failure no window is started, and those under way finish and are cached. The error is the earliest
/// window's, so the outcome does not depend on which reply came first.
pub async fn map(
    client: &Client<'_>,
    pages: &[String],
    options: &MapReduce,
    cache: Option<&Path>,
) -> Result<Vec<Fragments>, Error> {
    let limit = options.chunk_chars.get();
    // Checked before packing too, because a tiny limit would allocate a window for every character.
    if pages.iter().map(|page| page.trim().chars().count()).sum::<usize>() / limit > client.max_requests {
        return Err(Error::Requests);
    }
    let windows = windows::pack(pages, limit);
    if windows.len() > client.max_requests {
        return Err(Error::Requests);
    }
    let spec: Vec<String> = options.sections.iter().map(describe).collect();
    let text = |section: &Section| (section.name.clone(), json!({"type": ["string", "null"]}));
    let properties: Object = options.sections.iter().map(text).collect();
    let prompt = fill(&options.map_prompt, "{section_spec}", &spec.join("\n")).map_err(Error::Options)?;
    let mapper = Mapper {
        client,
        options,
        cache,
        prompt: format!("{prompt}\n\n{REPLY_FORM}"),
        shape: Shape::new(json!({"type": "object", "properties": properties})).map_err(Error::Options)?,
        has_failed: AtomicBool::new(false),
    };
    let jobs: Vec<_> = windows.into_iter().enumerate().map(|(at, window)| mapper.job(at, window)).collect();
    let at_once = options.map_concurrency.get().min(MAX_CONCURRENCY);
    let done: Vec<_> = stream::iter(jobs).buffer_unordered(at_once).collect().await;
    let mut done: Vec<_> = done.into_iter().flatten().collect();
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}

impl Mapper<'_> {
    async fn job(&self, at: usize, window: String) -> Option<(usize, Result<Fragments, Error>)> {
        if self.has_failed.load(SeqCst) {
            return None;
        }
        let outcome = self.read(window).await;
        self.has_failed.fetch_or(outcome.is_err(), SeqCst);
        Some((at, outcome))
    }

    async fn read(&self, window: String) -> Result<Fragments, Error> {
        let model = self.client.model.id();
        let key = || json!([model, self.prompt, self.shape.schema, self.options.schema_version, window]);
        let cached = self.cache.map(|folder| CacheFile::new(folder, &key()));
        if let Some(fragments) = cached.as_ref().and_then(CacheFile::get) {
            return Ok(fragments);
        }
        let mut conversation = self.client.ask(&self.prompt, window, self.options.retry);
        let reply = conversation.json(&self.shape).await?;
        let fragment = |section: &Section| {
            let text = reply.get(&section.name).and_then(Value::as_str)?.trim();
            (!text.is_empty()).then(|| (section.name.clone(), text.to_owned()))
        };
        let fragments = self.options.sections.iter().filter_map(fragment).collect();
        if let Some(cached) = cached.filter(|_| !conversation.prompt_was_cut) {
            cached.put(&fragments);
        }
        Ok(fragments)
    }
}

fn describe(section: &Section) -> String {
    let size = section.max_chars.map(|limit| format!(" (at most {limit} characters)"));
    let description = section.description.as_ref().map(|text| format!(": {text}"));
    format!("- {}{}{}", section.name, size.unwrap_or_default(), description.unwrap_or_default())
}
