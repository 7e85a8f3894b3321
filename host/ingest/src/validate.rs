//! Checks an extraction against the schema.

use std::collections::BTreeSet;

use reigner_core::document::{Artifact, Extraction};
use reigner_core::schema::{FieldType, JsonArtifact, Schema, SchemaRule, Violation};
use serde_json::Value;

/// Every way in which `extraction` breaks `schema`. Undeclared sections, files and fields are allowed.
pub fn violations(extraction: &Extraction, schema: &Schema) -> Vec<Violation> {
    let mut found = Vec::new();
    let mut names = BTreeSet::new();
    for Artifact { name, .. } in extraction.sections.iter().chain(&extraction.json_artifacts) {
        found.extend(schema.check_artifact_name(name).err().map(Violation::other));
        if !names.insert(name.to_lowercase()) {
            found.push(Violation::other(format!("`{name}` is written twice")));
        }
    }
    let missing = |kind: &str, name: &str| {
        Violation::new(SchemaRule::Required, name, format!("the required {kind} `{name}` is missing"))
    };
    for declared in schema.sections.iter().filter(|declared| declared.required) {
        if extraction.sections.iter().all(|section| section.name != declared.name) {
            found.push(missing("section", &declared.name));
        }
    }
    for Artifact { name, content } in &extraction.sections {
        let length = content.chars().count();
        let limit = schema.section(name).and_then(|section| section.max_chars);
        if let Some(limit) = limit.filter(|limit| length > limit.get()) {
            let message =
                format!("the section `{name}` has {length} characters, over its max_chars of {limit}");
            found.push(Violation::new(SchemaRule::MaxLength, name, message));
        }
    }
    for declared in schema.json_artifacts.iter().filter(|declared| !declared.required_fields.is_empty()) {
        if extraction.json_artifacts.iter().all(|artifact| artifact.name != declared.name) {
            found.push(missing("artifact", &declared.name));
        }
    }
    for Artifact { name, content } in &extraction.json_artifacts {
        if !name.ends_with(".json") {
            found.push(Violation::other(format!("the JSON artifact `{name}` must end in .json")));
            continue;
        }
        match serde_json::from_str::<Value>(content) {
            Err(error) => found.push(Violation::other(format!("`{name}` is not JSON: {error}"))),
            Ok(value) => {
                let declared = schema.json_artifacts.iter().find(|declared| declared.name == *name);
                found.extend(declared.into_iter().flat_map(|declared| field_violations(declared, &value)));
            }
        }
    }
    found
}

fn field_violations(declared: &JsonArtifact, written: &Value) -> Vec<Violation> {
    let name = &declared.name;
    let violation = |(field, kind): (&String, &FieldType)| match written.get(field) {
        None if declared.required_fields.contains(field) => {
            Some(Violation::new(SchemaRule::Required, field, format!("`{name}` lacks the field `{field}`")))
        }
        Some(value) if !fits(value, *kind) => {
            let message =
                format!("`{field}` in `{name}` should be of type {}, not {value}", serde_json::json!(kind));
            Some(Violation::new(SchemaRule::Type, field, message))
        }
        _ => None,
    };
    declared.fields.iter().filter_map(violation).collect()
}

/// Null fits every type: it is how an extractor says that the document does not tell.
fn fits(value: &Value, kind: FieldType) -> bool {
    value.is_null()
        || match kind {
            FieldType::String => value.is_string(),
            FieldType::Integer => value.is_i64() || value.is_u64(),
            FieldType::Number => value.is_number(),
            FieldType::Boolean => value.is_boolean(),
            FieldType::Array => value.is_array(),
            FieldType::Object => value.is_object(),
        }
}
