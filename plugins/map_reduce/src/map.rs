//! One reading of the whole document, for its sections, its globs and its fields alike.
//!
//! The host maps only named sections, so a glob or a JSON artifact is asked for under a stand-in name. That gives
//! them the same windows, concurrency and cache as the rest, and no second reading to pay for.

use std::collections::BTreeMap;

use reigner_extraction::prompt::{Context, DATA_NOTICE};
use reigner_extraction::text::slug;
use reigner_extraction::{File, METADATA, Schema, Section};
use reigner_sdk::{Job, Result, model};

use crate::config::Config;

const MAX_TOPIC_BYTES: usize = 80;
const UNTITLED: &str = "general";

/// What the windows held, in the order of the document.
pub struct Mapped {
    pub sections: BTreeMap<String, Vec<String>>,
    /// On the fields of [`asked_files`].
    pub notes: Vec<String>,
}

pub fn read(job: &Job, schema: &Schema, config: &Config, context: &Context) -> Result<Mapped> {
    let is_mapped = |section: &Section| !config.map_exclude.contains(&section.name);
    let globs = || schema.globs().filter(|(glob, _)| is_mapped(glob));
    let files = asked_files(schema);
    let asked = (schema.named().filter(|section| is_mapped(section)).map(named))
        .chain(globs().map(|(glob, prefix)| topics_of(glob, prefix)))
        .chain(files.iter().map(|file| notes_on(file, schema)));
    let spec =
        if config.map_prompt.contains("{section_spec}") { "" } else { "\n\nSections:\n{section_spec}" };
    let mut plan = model::Plan::default();
    plan.pages = job.document.text().split('\x0c').map(str::to_owned).collect();
    plan.sections = asked.collect();
    plan.map_prompt = format!("{}{spec}\n\n{DATA_NOTICE}", context.fill(&config.map_prompt, &[]));
    plan.chunk_chars = Some(config.chunk_chars);
    plan.map_concurrency = config.map_concurrency;
    plan.map_cache = config.map_cache;
    plan.schema_version = Some(schema.version.clone());
    plan.max_retries = config.common.options.max_retries;
    plan.base_backoff_seconds = config.common.options.base_backoff_seconds;
    let mut mapped = model::map(&plan)?;

    let mut take = |stand_in: model::Section| mapped.remove(&stand_in.name).unwrap_or_default();
    let mut notes = Vec::new();
    for file in files {
        notes.extend(take(notes_on(file, schema)).iter().map(|note| format!("For {}:\n{note}", file.name)));
    }
    let mut topics = Vec::new();
    for (glob, prefix) in globs() {
        topics.extend(take(topics_of(glob, prefix)).iter().flat_map(|fragment| split(fragment, prefix)));
    }
    for (name, text) in topics.into_iter().filter(|(name, _)| !config.map_exclude.contains(name)) {
        mapped.entry(name).or_default().push(text);
    }
    Ok(Mapped { sections: mapped, notes })
}

/// The JSON artifacts that need the model. A `metadata.json` without fields holds only what is computed.
pub fn asked_files(schema: &Schema) -> Vec<&File> {
    let is_asked =
        |file: &&File| schema.asked(file).next().is_some() || (file.is_open() && file.name != METADATA);
    schema.json_artifacts.iter().filter(is_asked).collect()
}

fn named(section: &Section) -> model::Section {
    let mut named = model::Section::new(&section.name);
    named.max_chars = section.max_chars();
    named.description = section.description().map(str::to_owned);
    named
}

fn described(name: String, description: String) -> model::Section {
    let mut section = model::Section::new(name);
    section.description = Some(description);
    section
}

fn topics_of(glob: &Section, prefix: &str) -> model::Section {
    let about = glob.description().map(|text| format!("{text} ")).unwrap_or_default();
    let description = format!(
        "{about}One string of Markdown, with a `## heading` line before each topic. Make each heading one to \
         three general words, which another part of the document on the same topic would also choose."
    );
    described(format!("{prefix}topics (by heading)"), description)
}

fn notes_on(file: &File, schema: &Schema) -> model::Section {
    let description = format!(
        "One string of plain text, with a line for each of these fields that this part states: the field's name, \
         its value, and the passage that states it, copied letter for letter. The fields: {}.",
        schema.field_spec(file)
    );
    described(format!("notes for {}", file.name), description)
}

/// A glob's fragment as sections, one for each of its outermost headings.
pub fn split(fragment: &str, prefix: &str) -> Vec<(String, String)> {
    let mut in_code = false;
    let lines = fragment.lines().map(|line| {
        in_code ^= line.starts_with("```");
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        (line, (!in_code && level > 0 && title.starts_with(' ')).then_some((level, title.trim())))
    });
    let lines: Vec<_> = lines.collect();
    let outermost = lines.iter().filter_map(|(_, heading)| Some((*heading)?.0)).min();
    let mut topics = vec![(UNTITLED.to_owned(), String::new())];
    for (line, heading) in lines {
        match (heading, topics.last_mut()) {
            (Some((level, title)), _) if Some(level) == outermost => {
                let name = slug(title.strip_prefix(prefix).unwrap_or(title));
                let name = name[..name.floor_char_boundary(MAX_TOPIC_BYTES)].trim_end_matches('_');
                topics.push((if name.is_empty() { UNTITLED } else { name }.to_owned(), String::new()));
            }
            (_, Some((_, text))) => text.extend([line, "\n"]),
            (_, None) => {}
        }
    }
    topics.retain(|(_, text)| !text.trim().is_empty());
    topics.into_iter().map(|(name, text)| (format!("{prefix}{name}"), text.trim().to_owned())).collect()
}
