//! Extractors for documents that are too long for one request.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::Deserialize;

use crate::extractor::head;
use crate::host::Knobs;
use crate::model::{self, Plan, Section};
use crate::{Artifact, Extraction, Extractor, Job, Object, Result, Source, Value};

/// Each section's text, by name.
pub type Sections = BTreeMap<String, String>;

/// An extractor that reads a whole document in windows, then merges what it found for each section. Give
/// the two prompts, and export it with [`export_map_reduce!`](crate::export_map_reduce).
///
/// The steps are `raw_to_text`, `reduce`, `summarize` and `post_process`. Before the last, each section is
/// cut to its `max_chars`. A key of the plugin's `config:` overrides the constant of the same name in lower
/// case.
pub trait MapReduceExtractor {
    /// Sent with each window. `{section_spec}` becomes the list of sections.
    const MAP_PROMPT: &str;
    /// Sent with a section's fragments. `{section}` and `{max_chars}` are filled in.
    const REDUCE_PROMPT: &str;
    /// Sections that no window is asked for, such as one that [`summarize`](Self::summarize) writes.
    const MAP_EXCLUDE: &[&str] = &[];
    /// The size of a window.
    const CHUNK_CHARS: usize = 100_000;
    /// The most that one merge is sent.
    const REDUCE_INPUT_CHARS: usize = 80_000;
    /// How many windows are read at once.
    const MAP_CONCURRENCY: usize = 1;
    /// Whether the host keeps each window's result. `map_cache_dir` in `config:` also turns this on.
    const MAP_CACHE: bool = false;
    /// As in [`Extractor`].
    const MAX_RETRIES: u32 = 2;
    /// As in [`Extractor`].
    const BASE_BACKOFF_SECONDS: f64 = 1.0;

    /// As [`Extractor::identify`].
    fn identify(_source: &Source) -> Result<Option<BTreeMap<String, String>>> {
        Ok(None)
    }

    /// The text to read, with a form feed between pages.
    fn raw_to_text(job: &Job) -> Result<String> {
        Ok(job.document.text())
    }

    /// Values for more `{placeholders}` in the two prompts. Other braces are left as they are.
    fn prompt_context(_job: &Job) -> Result<BTreeMap<String, String>> {
        Ok(BTreeMap::new())
    }

    /// Carries out the plan. To merge in your own way, start from [`model::map`].
    fn reduce(plan: &Plan, _job: &Job) -> Result<Sections> {
        model::map_reduce(plan)
    }

    /// Sections to add, written from the merged ones.
    fn summarize(_sections: &Sections, _job: &Job) -> Result<Sections> {
        Ok(Sections::new())
    }

    /// The JSON artifacts, by name, computed from the sections that got any text.
    fn post_process(_sections: &Sections, _job: &Job) -> Result<Object> {
        Ok(Object::new())
    }

    /// As [`Extractor::call_model`], with no limit on the input unless `config:` sets one.
    fn call_model(prompt: &str, input: &str) -> Result<Object> {
        AsExtractor::<Self>::call_model(prompt, input)
    }

    /// Runs the steps on one document.
    fn extract(job: Job) -> Result<Extraction> {
        let declared = Vec::<Section>::deserialize(&job.schema["sections"])?;
        let mut sections = Self::reduce(&plan::<Self>(&job, &declared)?, &job)?;
        sections.extend(Self::summarize(&sections, &job)?);
        sections.retain(|_, text| !text.trim().is_empty());
        for (name, text) in &mut sections {
            text.truncate(head(text, max_chars(&declared, name).unwrap_or(usize::MAX)).len());
        }
        let json = Self::post_process(&sections, &job)?;
        Ok(Extraction {
            sections: sections.into_iter().map(|(name, content)| Artifact { name, content }).collect(),
            json_artifacts: json.into_iter().map(|(name, content)| Artifact { name, content }).collect(),
            ..Extraction::default()
        })
    }
}

fn plan<T: MapReduceExtractor + ?Sized>(job: &Job, declared: &[Section]) -> Result<Plan> {
    let knobs = Knobs::read()?;
    let values = T::prompt_context(job)?;
    let excluded: Vec<String> =
        knobs.get("map_exclude", T::MAP_EXCLUDE.iter().map(|&name| name.into()).collect())?;
    Ok(Plan {
        pages: T::raw_to_text(job)?.split('\x0c').map(str::to_owned).collect(),
        sections: declared.iter().filter(|section| !excluded.contains(&section.name)).cloned().collect(),
        map_prompt: fill(&knobs.get("map_prompt", T::MAP_PROMPT.to_owned())?, &values),
        reduce_prompt: fill(&knobs.get("reduce_prompt", T::REDUCE_PROMPT.to_owned())?, &values),
        chunk_chars: Some(knobs.get("chunk_chars", T::CHUNK_CHARS)?),
        reduce_input_chars: Some(knobs.get("reduce_input_chars", T::REDUCE_INPUT_CHARS)?),
        map_concurrency: Some(knobs.get("map_concurrency", T::MAP_CONCURRENCY)?),
        map_cache: knobs.get("map_cache", T::MAP_CACHE)?,
        schema_version: match &job.schema["version"] {
            Value::Null => None,
            Value::String(version) => Some(version.clone()),
            version => Some(version.to_string()),
        },
        max_retries: Some(knobs.get("max_retries", T::MAX_RETRIES)?),
        base_backoff_seconds: Some(knobs.get("base_backoff_seconds", T::BASE_BACKOFF_SECONDS)?),
    })
}

/// The limit of the section with that name, or else of a glob that covers it.
fn max_chars(declared: &[Section], name: &str) -> Option<usize> {
    let covers =
        |glob: &&Section| glob.name.split_once('*').is_some_and(|(start, _)| name.starts_with(start));
    declared.iter().find(|section| section.name == name).or_else(|| declared.iter().find(covers))?.max_chars
}

/// In one pass, so that a value is never read as a template.
fn fill(template: &str, values: &BTreeMap<String, String>) -> String {
    let mut parts = template.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        match part.split_once('}').and_then(|(key, rest)| Some((values.get(key)?, rest))) {
            Some((value, rest)) => text + value + rest,
            None => text + "{" + part,
        }
    })
}

/// A wrapper, because with a blanket `impl` the two traits' methods would be ambiguous to an author.
#[doc(hidden)]
pub struct AsExtractor<T: ?Sized>(PhantomData<T>);

impl<T: MapReduceExtractor + ?Sized> Extractor for AsExtractor<T> {
    const MAX_INPUT_CHARS: Option<usize> = None;
    const MAX_RETRIES: u32 = T::MAX_RETRIES;
    const BASE_BACKOFF_SECONDS: f64 = T::BASE_BACKOFF_SECONDS;

    fn identify(source: &Source) -> Result<Option<BTreeMap<String, String>>> {
        T::identify(source)
    }

    fn extract(job: Job) -> Result<Extraction> {
        T::extract(job)
    }
}

/// Makes a type that implements [`MapReduceExtractor`] this component's extractor.
#[macro_export]
macro_rules! export_map_reduce {
    ($plugin:ty) => {
        $crate::export_extractor!($crate::__private::AsExtractor<$plugin>);
    };
}
