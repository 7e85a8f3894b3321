//! Puts a draft into the recipe's files. The host writes every key; the model's text is only ever a value.

use std::path::Path;

use reigner_core::config::{CONFIG_FILE, CitationMode, Config, ConfigError, Pipeline};
use reigner_core::schema::Schema;
use reigner_core::yaml;
use reigner_core::yaml::scalar;
use serde_json::json;

use super::draft::{Draft, Role};
use super::{Corpus, Interview};
use crate::init::scaffold::{Recipe, recipe_file};
use crate::template::Template;

const ROLE_FILE: &str = "REIGNER.md";
const SCHEMA_FILE: &str = "schema.yaml";
/// The one section that a mixed corpus requires. It is written from the others, so any document can fill it.
const OVERVIEW: &str = "overview/topic_summary";
const SECTION_CHARS: usize = 4000;

/// The `document_qa` files with the draft in them, once each has passed the parser that will read it.
pub fn adapt(recipe: Template, draft: &Draft, interview: &Interview) -> Result<Template, String> {
    let files = recipe.fill(|path, text| match path {
        _ if path == Path::new(ROLE_FILE) => role(&draft.role, interview.citations),
        _ if path == Path::new(SCHEMA_FILE) => schema(draft, interview.corpus),
        _ if path == Path::new(Pipeline::FILE) => pipeline(draft, interview.corpus),
        _ if path == Path::new(CONFIG_FILE) => {
            text.replace("\n  citations: warn", &format!("\n  citations: {}", interview.citations))
        }
        _ => text.to_owned(),
    });
    parses::<Config>(&files, CONFIG_FILE)
        .and_then(|()| parses::<Schema>(&files, SCHEMA_FILE))
        .and_then(|()| parses::<Pipeline>(&files, Pipeline::FILE))
        .map_err(|error| error.to_string())?;
    Ok(files)
}

fn parses<T: serde::de::DeserializeOwned>(files: &Template, path: &str) -> Result<(), ConfigError> {
    yaml::parse::<T>(&files.text(path), Path::new(path)).map(drop)
}

/// The recipe's role, which teaches the tools, with the model's words at the end of each part.
fn role(draft: &Role, citations: CitationMode) -> String {
    let recipe = format!("\n{}", recipe_file(Recipe::DocumentQa, ROLE_FILE));
    let strict = (citations == CitationMode::Strict).then_some(
        "An answer with a figure that no citation backs is withheld. Leave out what you cannot cite.",
    );
    let additions = [
        (&draft.identity, None),
        (&draft.retrieval, None),
        (&draft.citations, strict),
        (&draft.clarification, None),
    ];
    let parts = recipe.split("\n# ").skip(1).zip(additions).map(|(part, (written, rule))| {
        let paragraphs = [part.trim_end(), written, rule.unwrap_or_default()];
        format!(
            "# {}\n",
            paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
        )
    });
    parts.collect::<Vec<_>>().join("\n")
}

fn schema(draft: &Draft, corpus: Corpus) -> String {
    let section = |name: &str, required: bool, description: &str| {
        format!(
            "  - name: {}\n    required: {required}\n    max_chars: {SECTION_CHARS}\n    description: {}\n",
            scalar(name),
            json!(description)
        )
    };
    let mut text =
        "# Every entity keeps its document's own words in source.md. This is what is extracted besides.\n\
                    entity_path: \"{entity_id}/{version}\"\n\nsections:\n"
            .to_owned();
    if corpus == Corpus::Mixed {
        text += &section(OVERVIEW, true, "What the document is, and what it covers.");
    }
    // A section named `overview` would be a file where the host's overview needs a folder.
    let kept = draft
        .sections
        .iter()
        .filter(|it| corpus == Corpus::Uniform || !Path::new(OVERVIEW).starts_with(&it.name));
    text.extend(kept.map(|it| section(&it.name, it.required && corpus == Corpus::Uniform, &it.description)));

    text += "\njson_artifacts:\n  - name: metadata.json\n";
    if corpus == Corpus::Uniform && !draft.fields.is_empty() {
        text += "    fields:\n";
        text.extend(
            draft.fields.iter().map(|it| format!("      {}: {}\n", scalar(&it.name), scalar(&it.kind))),
        );
    }
    text
}

fn pipeline(draft: &Draft, corpus: Corpus) -> String {
    let prompt = &draft.extraction_prompt;
    let extractor = match corpus {
        Corpus::Uniform => format!("  use: llm\n  config:\n    prompt: {}", block(prompt)),
        Corpus::Mixed => format!(
            "  use: map_reduce\n  config:\n    map_exclude: [{OVERVIEW}]\n    map_prompt: {}",
            block(&format!(
                "{prompt}\n\nYou are given one part of a document. Fill only the sections that this part covers:\n\
                 {{section_spec}}"
            ))
        ),
    };
    let blank = recipe_file(Recipe::Blank, Pipeline::FILE);
    let lines = blank.lines().map(|line| if line.starts_with("  use: ") { &extractor } else { line });
    lines.map(|line| format!("{line}\n")).collect()
}

/// `prose` as a block scalar under `config`. Every line is indented, so none can end the block.
fn block(prose: &str) -> String {
    let lines = prose.lines().map(|line| format!("\n      {line}").trim_end_matches(' ').to_owned());
    format!("|-{}", lines.collect::<String>())
}
