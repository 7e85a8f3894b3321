//! `schema.yaml`: how entities are named, and what an extractor writes for each.

mod entity_path;
mod violation;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub use self::entity_path::EntityPath;
pub use self::violation::{SchemaRule, Violation};
use crate::config::ConfigError;
use crate::yaml;

/// A value for each placeholder of an [`EntityPath`].
pub type Identifiers = BTreeMap<String, String>;

/// The document's own words, in each entity's folder.
pub const SOURCE_FILE: &str = "source.md";
/// The [`crate::source_map::SourceMap`] of [`SOURCE_FILE`].
pub const MAP_FILE: &str = "source.map.json";

/// A checked schema. Extractors get it as JSON, in this shape.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Written")]
pub struct Schema {
    pub entity_path: EntityPath,
    pub version: String,
    pub sections: Vec<Section>,
    pub json_artifacts: Vec<JsonArtifact>,
    pub text_extensions: Vec<String>,
    /// The name of each entity's manifest.
    pub extraction_meta: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    /// With a `*`, a glob: any name that starts with what comes before it.
    pub name: String,
    pub required: bool,
    pub max_chars: Option<NonZeroUsize>,
    /// What belongs in it, for a model that writes it.
    pub description: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct JsonArtifact {
    pub name: String,
    pub fields: IndexMap<String, FieldType>,
    /// The artifact must be written exactly when this is not empty.
    pub required_fields: Vec<String>,
}

/// Named as JSON Schema names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

crate::keywords! {
    /// A schema to start from.
    pub enum Preset {
        DocumentQa = "document_qa",
        Generic = "generic",
    }
}

impl Schema {
    /// Reads `path`. A file that holds only comments declares nothing.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        Ok(yaml::load::<Option<Self>>(path)?.unwrap_or_default())
    }

    pub fn preset(preset: Preset) -> Self {
        let optional: &[&str] = match preset {
            Preset::DocumentQa => &["document_summary", "sections/*", "insights/*"],
            Preset::Generic => &[
                "key_concepts",
                "entities_and_definitions",
                "structure/outline",
                "notable_passages",
                "citations/source_evidence",
            ],
        };
        let required = (preset == Preset::Generic)
            .then(|| Section { required: true, ..Section::named("overview/topic_summary") });
        Self {
            sections: required.into_iter().chain(optional.iter().copied().map(Section::named)).collect(),
            json_artifacts: vec![JsonArtifact {
                name: "metadata.json".to_owned(),
                fields: IndexMap::new(),
                required_fields: Vec::new(),
            }],
            ..Self::default()
        }
    }

    /// The declaration that covers the section `name`: its own, or else the first glob that matches.
    pub fn section(&self, name: &str) -> Option<&Section> {
        let globbed =
            |section: &&Section| section.glob_prefix().is_some_and(|prefix| name.starts_with(prefix));
        self.sections
            .iter()
            .find(|section| section.name == name)
            .or_else(|| self.sections.iter().find(globbed))
    }

    /// Refuses a section's or artifact's name that would leave the entity's folder or replace one of the host's files.
    pub fn check_artifact_name(&self, name: &str) -> Result<(), String> {
        name.split('/')
            .try_for_each(check_segment)
            .map_err(|cause| format!("`{}` {cause}", name.escape_debug()))?;
        let top = name.split('/').next().unwrap_or(name);
        if [SOURCE_FILE, MAP_FILE, &self.extraction_meta].iter().any(|own| own.eq_ignore_ascii_case(top)) {
            return Err(format!("`{name}` is a name that reigner keeps for itself"));
        }
        Ok(())
    }
}

impl Default for Schema {
    fn default() -> Self {
        let extensions = [".csv", ".json", ".jsonl", ".md", ".txt", ".tsv", ".yaml", ".yml"];
        Self {
            entity_path: EntityPath::default(),
            version: "1".to_owned(),
            sections: Vec::new(),
            json_artifacts: Vec::new(),
            text_extensions: extensions.map(str::to_owned).into(),
            extraction_meta: "extraction_meta.json".to_owned(),
        }
    }
}

impl Section {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), required: false, max_chars: None, description: None }
    }

    fn glob_prefix(&self) -> Option<&str> {
        self.name.split_once('*').map(|(prefix, _)| prefix)
    }
}

/// Refuses text that cannot be one ordinary file or folder name on every platform.
fn check_segment(segment: &str) -> Result<(), &'static str> {
    if segment.trim().is_empty() {
        Err("has an empty part")
    } else if segment.starts_with('.') {
        Err("has a part that starts with a dot")
    } else if segment.contains(|c: char| c.is_control() || "/\\:".contains(c)) {
        Err("holds a slash, a colon or a control character")
    } else if segment.len() > 200 {
        Err("has a part longer than 200 bytes")
    } else {
        Ok(())
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    preset: Option<Preset>,
    entity_path: Option<EntityPath>,
    version: Option<String>,
    sections: Option<Vec<Section>>,
    json_artifacts: Option<Vec<JsonArtifact>>,
    text_extensions: Option<Vec<String>>,
    extraction_meta: Option<String>,
    /// The Python original accepts this key and never uses it.
    #[serde(rename = "raw_path")]
    _raw_path: Option<String>,
}

impl TryFrom<Written> for Schema {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let base = written.preset.map(Self::preset).unwrap_or_default();
        let schema = Self {
            entity_path: written.entity_path.unwrap_or(base.entity_path),
            version: written.version.unwrap_or(base.version),
            sections: extend(base.sections, written.sections, |section| &section.name)?,
            json_artifacts: extend(base.json_artifacts, written.json_artifacts, |artifact| &artifact.name)?,
            text_extensions: written.text_extensions.unwrap_or(base.text_extensions),
            extraction_meta: written.extraction_meta.unwrap_or(base.extraction_meta),
        };
        if let Some(bare) = schema.text_extensions.iter().find(|extension| !extension.starts_with('.')) {
            return Err(format!("the text extension `{bare}` must start with a dot"));
        }
        check_segment(&schema.extraction_meta).map_err(|cause| format!("`extraction_meta` {cause}"))?;
        let sections = schema.sections.iter().map(|section| &section.name);
        let mut names = sections.chain(schema.json_artifacts.iter().map(|artifact| &artifact.name));
        names.try_for_each(|name| schema.check_artifact_name(name))?;
        Ok(schema)
    }
}

/// Adds the file's declarations to a preset's. One of the same name replaces the preset's.
fn extend<T>(mut base: Vec<T>, more: Option<Vec<T>>, name: fn(&T) -> &String) -> Result<Vec<T>, String> {
    let more = more.unwrap_or_default();
    if let Some(twice) = repeated(more.iter().map(name)) {
        return Err(format!("`{twice}` is declared twice"));
    }
    base.retain(|item| more.iter().all(|other| name(other) != name(item)));
    base.extend(more);
    Ok(base)
}

impl<'de> Deserialize<'de> for Section {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Long {
            name: String,
            #[serde(default)]
            required: bool,
            max_chars: Option<NonZeroUsize>,
            description: Option<String>,
        }

        let short = |name: &str| Ok(Long { name: name.to_owned(), ..Long::default() });
        let Long { name, required, max_chars, description } =
            yaml::short_or_long(deserializer, "a section's name, or a mapping with `name`", short)?;
        if required && name.contains('*') {
            return Err(serde::de::Error::custom(format!("`{name}` is a glob, so it cannot be required")));
        }
        Ok(Self { name, required, max_chars, description })
    }
}

impl<'de> Deserialize<'de> for JsonArtifact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Long {
            name: String,
            fields: Option<IndexMap<String, FieldType>>,
            required_fields: Option<Vec<String>>,
        }

        let short = |name: &str| Ok(Long { name: name.to_owned(), ..Long::default() });
        let Long { name, fields, required_fields } =
            yaml::short_or_long(deserializer, "an artifact's name, or a mapping with `name`", short)?;
        if !name.ends_with(".json") {
            return Err(serde::de::Error::custom(format!("the JSON artifact `{name}` must end in .json")));
        }
        let fields = fields.unwrap_or_default();
        let required_fields = required_fields.unwrap_or_else(|| fields.keys().cloned().collect());
        if let Some(unknown) = required_fields.iter().find(|field| !fields.contains_key(*field)) {
            return Err(serde::de::Error::custom(format!("`{unknown}` is required, but is not in `fields`")));
        }
        Ok(Self { name, fields, required_fields })
    }
}

impl<'de> Deserialize<'de> for FieldType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // As in the Python original, a field with no type name is a string.
        let Value::String(word) = Value::deserialize(deserializer)? else { return Ok(Self::String) };
        match word.to_ascii_lowercase().as_str() {
            "str" | "string" => Ok(Self::String),
            "int" | "integer" => Ok(Self::Integer),
            "float" | "number" => Ok(Self::Number),
            "bool" | "boolean" => Ok(Self::Boolean),
            "list" | "array" => Ok(Self::Array),
            "dict" | "object" => Ok(Self::Object),
            _ => Err(serde::de::Error::unknown_variant(
                &word,
                &["str", "int", "float", "bool", "list", "dict"],
            )),
        }
    }
}
