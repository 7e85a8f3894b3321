//! Checks an extraction against the schema.

use std::collections::BTreeSet;

use reigner_core::document::{Artifact, Extraction};
use reigner_core::schema::{FieldType, JsonArtifact, Schema};
use serde_json::Value;

/// Every way in which `extraction` breaks `schema`. Undeclared sections, files and fields are allowed.
pub fn problems(extraction: &Extraction, schema: &Schema) -> Vec<String> {
    let mut problems = Vec::new();
    let mut names = BTreeSet::new();
    for Artifact { name, .. } in extraction.sections.iter().chain(&extraction.json_artifacts) {
        problems.extend(schema.check_artifact_name(name).err());
        if !names.insert(name.to_lowercase()) {
            problems.push(format!("`{name}` is written twice"));
        }
    }
    let written = |name: &str| extraction.sections.iter().any(|section| section.name == name);
    let missing = schema.sections.iter().filter(|section| section.required && !written(&section.name));
    problems.extend(missing.map(|section| format!("the required section `{}` is missing", section.name)));
    for Artifact { name, content } in &extraction.sections {
        let length = content.chars().count();
        let limit = schema.section(name).and_then(|section| section.max_chars);
        if let Some(limit) = limit.filter(|limit| length > limit.get()) {
            problems
                .push(format!("the section `{name}` has {length} characters, over its max_chars of {limit}"));
        }
    }
    for declared in schema.json_artifacts.iter().filter(|declared| !declared.required_fields.is_empty()) {
        if extraction.json_artifacts.iter().all(|artifact| artifact.name != declared.name) {
            problems.push(format!("the required artifact `{}` is missing", declared.name));
        }
    }
    for Artifact { name, content } in &extraction.json_artifacts {
        match serde_json::from_str::<Value>(content) {
            _ if !name.ends_with(".json") => {
                problems.push(format!("the JSON artifact `{name}` must end in .json"))
            }
            Err(error) => problems.push(format!("`{name}` is not JSON: {error}")),
            Ok(value) => {
                let declared = schema.json_artifacts.iter().find(|declared| declared.name == *name);
                problems.extend(declared.into_iter().flat_map(|declared| field_problems(declared, &value)));
            }
        }
    }
    problems
}

fn field_problems(declared: &JsonArtifact, written: &Value) -> Vec<String> {
    let name = &declared.name;
    let problem = |(field, kind): (&String, &FieldType)| match written.get(field) {
        None if declared.required_fields.contains(field) => {
            Some(format!("`{name}` lacks the field `{field}`"))
        }
        Some(value) if !fits(value, *kind) => {
            Some(format!("`{field}` in `{name}` should be of type {}, not {value}", serde_json::json!(kind)))
        }
        _ => None,
    };
    declared.fields.iter().filter_map(problem).collect()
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
