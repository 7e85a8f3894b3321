//! The `config:` of `map_reduce`, resolved against the schema.

use reigner_extraction::{Common, Keys, Schema, Section, invalid, suggest};
use reigner_sdk::{Object, Result, Value};

const MAP_PROMPT: &str = "You are reading one part of a longer document for a reference library, where people \
    will look up facts and cite them. Note what this part says for each section below, in the document's own \
    language. Keep names, dates, figures and units exactly as given, and add nothing from elsewhere.\n\n\
    {section_spec}";
const REDUCE_PROMPT: &str = "These notes for the section \"{section}\" were taken from the parts of one \
    document, in order. Merge them into one text of at most {max_chars} characters. Say each thing once, keep \
    names, dates, figures and units exactly as given, and add nothing.";
const SUMMARY_PROMPT: &str = "This is what was compiled from the file \"{filename}\". From it alone, and in its \
    language, write the section \"{section}\" for a reader who must decide whether to open the document. Be \
    brief, and never exceed {max_chars} characters.";

#[derive(Debug)]
pub struct Config {
    pub map_prompt: String,
    pub reduce_prompt: String,
    pub summary_prompt: String,
    pub map_exclude: Vec<String>,
    /// The excluded sections that the summary step writes.
    pub summaries: Vec<Section>,
    pub chunk_chars: usize,
    pub reduce_input_chars: usize,
    pub map_concurrency: Option<usize>,
    pub map_cache: bool,
    pub common: Common,
}

impl Config {
    pub fn read(given: Object, schema: &Schema) -> Result<Self> {
        let mut keys = Keys::new(given);
        let summary_prompt = keys.text("summary_prompt")?;
        let map_exclude = keys.get("map_exclude", "a list of section names", names)?;
        let map_exclude =
            map_exclude.unwrap_or_else(|| excluded_by_default(schema, summary_prompt.is_some()));
        let common = Common::read(&mut keys, None)?;
        let cap = common.max_input_chars.unwrap_or(usize::MAX);
        // The host reads this one for itself.
        keys.text("map_cache_dir")?;
        let config = Self {
            map_prompt: keys.text("map_prompt")?.unwrap_or_else(|| MAP_PROMPT.to_owned()),
            reduce_prompt: keys.text("reduce_prompt")?.unwrap_or_else(|| REDUCE_PROMPT.to_owned()),
            summaries: summaries(schema, &map_exclude, summary_prompt.is_some()),
            summary_prompt: summary_prompt.unwrap_or_else(|| SUMMARY_PROMPT.to_owned()),
            map_exclude,
            chunk_chars: keys.size("chunk_chars")?.unwrap_or(100_000).min(cap),
            reduce_input_chars: keys.size("reduce_input_chars")?.unwrap_or(80_000).min(cap),
            map_concurrency: keys.count("map_concurrency", 1..=32)?.map(|count| count as usize),
            map_cache: keys.get("map_cache", "true or false", Value::as_bool)?.unwrap_or(false),
            common,
        };
        keys.finish()?;
        if let Some(name) = config.map_exclude.iter().find(|name| schema.section(name).is_none()) {
            let declared: Vec<_> = schema.sections.iter().map(|section| &*section.name).collect();
            let advice = suggest(name, &declared);
            return Err(invalid(format!(
                "`map_exclude` has `{name}`, which is no section of the schema. {advice}"
            )));
        }
        Ok(config)
    }
}

fn names(value: &Value) -> Option<Vec<String>> {
    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    list.iter().map(|name| name.as_str().map(str::to_owned)).collect()
}

/// A summary is best written last, from the other sections. With no others it is mapped, unless it has a prompt.
fn excluded_by_default(schema: &Schema, has_prompt: bool) -> Vec<String> {
    let summary = schema.named().find(|section| section.is_summary());
    summary
        .filter(|_| has_prompt || schema.sections.len() > 1)
        .map(|it| it.name.clone())
        .into_iter()
        .collect()
}

fn summaries(schema: &Schema, map_exclude: &[String], has_prompt: bool) -> Vec<Section> {
    let excluded = || map_exclude.iter().filter_map(|name| schema.named().find(|it| it.name == *name));
    let mut written: Vec<_> = excluded().filter(|it| it.is_summary() || it.required).cloned().collect();
    if written.is_empty() && has_prompt {
        written.extend(excluded().next().cloned());
    }
    written.dedup_by(|a, b| a.name == b.name);
    written
}
