//! The keys of a plugin's config, as its schema describes them, and their values as a person types them.

use std::path::Path;

use reigner_core::{Object, yaml};
use reigner_sandbox::Inspection;
use serde_json::Value;

/// One of the `properties` at the top of a config schema.
pub struct Setting {
    pub key: String,
    /// Its JSON types. Empty if the schema names none.
    pub types: Vec<String>,
    pub is_required: bool,
    pub description: String,
}

/// The settings that a plugin's manifest describes.
pub fn settings(plugin: &Inspection) -> Vec<Setting> {
    let Some(schema) = plugin.manifest.as_ref().and_then(|manifest| manifest.config_schema.as_ref()) else {
        return Vec::new();
    };
    let required = schema.get("required").map(words).unwrap_or_default();
    let setting = |(key, property): (&String, &Value)| Setting {
        key: key.clone(),
        types: words(&property["type"]),
        is_required: required.contains(key),
        description: property["description"].as_str().unwrap_or_default().to_owned(),
    };
    schema.get("properties").and_then(Value::as_object).into_iter().flatten().map(setting).collect()
}

/// Sets `key` to what was typed. That is read as YAML, as it would be in the file, unless the schema wants text.
pub fn set(config: &mut Object, plugin: &Inspection, key: &str, typed: &str) {
    let wants_text =
        |setting: &Setting| setting.key == key && setting.types.iter().any(|kind| kind == "string");
    // YAML would take the end of `Room #4` for a comment, and `Note: soon` for a mapping.
    let is_prose = !typed.starts_with(['[', '{', '"', '\'']) && typed.contains([' ', '#']);
    let is_text = is_prose || settings(plugin).iter().any(wants_text);
    let parsed = if is_text { None } else { yaml::parse::<Value>(typed, Path::new(key)).ok() };
    config.insert(key.to_owned(), parsed.unwrap_or_else(|| typed.into()));
}

/// A string, or the strings of a list.
fn words(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
