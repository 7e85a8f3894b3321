//! Fills JSON artifacts with what is known about a document without reading it.

use reigner_sdk::{Artifact, Document, Object, Source, Value, json};

use crate::schema::{JsonArtifact, Schema, slug};

pub fn write(schema: &Schema, source: &Source, document: &Document) -> Vec<Artifact<Value>> {
    let known = known(source, document);
    let artifact = |declared: &JsonArtifact| {
        let is_open = declared.fields.is_empty() && declared.name == "metadata.json";
        let content = if is_open { known.clone() } else { fill(declared, &known) };
        (!content.is_empty()).then(|| Artifact { name: declared.name.clone(), content: content.into() })
    };
    schema.json_artifacts.iter().filter_map(artifact).collect()
}

/// Where two share a name, what the host and the loader found wins over front matter.
fn known(source: &Source, document: &Document) -> Object {
    let filename =
        source.meta.get("filename").cloned().unwrap_or_else(|| json!(source.name.rsplit('/').next()));
    let counted = ["pages", "page_count"].iter().find_map(|key| document.meta.get(*key)?.as_u64());
    let last_page = document.blocks.iter().filter_map(|block| block.page).max().map(u64::from);
    let own =
        [("title", json!(document.title)), ("filename", filename), ("pages", json!(counted.or(last_page)))];
    let identifiers = source.meta.get("identifiers").and_then(Value::as_object).cloned().unwrap_or_default();
    let all = identifiers
        .into_iter()
        .chain(own.map(|(key, value)| (key.to_owned(), value)))
        .chain(document.meta.clone());
    let mut known = Object::new();
    for (key, value) in all.filter(|(_, value)| !value.is_null()) {
        known.entry(key).or_insert(value);
    }
    known
}

fn fill(declared: &JsonArtifact, known: &Object) -> Object {
    let field = |(name, kind): (&String, &Value)| {
        let wanted = plain(name);
        let alike = || {
            known.iter().find(|(key, _)| !wanted.is_empty() && plain(key) == wanted).map(|(_, value)| value)
        };
        let value = known.get(name).or_else(alike).and_then(|value| convert(value, kind.as_str()?));
        let value = value.or_else(|| declared.required_fields.contains(name).then_some(Value::Null))?;
        Some((name.clone(), value))
    };
    declared.fields.iter().filter_map(field).collect()
}

/// A field's name, less the differences that do not change its meaning.
fn plain(name: &str) -> String {
    let name = slug(name).replace('_', "");
    if matches!(&*name, "pagecount" | "numpages") { "pages".to_owned() } else { name }
}

/// `value` as the declared type, if it can be that without changing what it says.
fn convert(value: &Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        ("string", Value::String(_))
        | ("boolean", Value::Bool(_))
        | ("array", Value::Array(_))
        | ("object", Value::Object(_))
        | ("number", Value::Number(_)) => Some(value.clone()),
        ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        ("integer", Value::Number(number)) if !number.is_f64() => Some(value.clone()),
        ("integer", Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
        ("number", Value::String(text)) => text.parse().ok().map(Value::Number),
        ("array", Value::String(_) | Value::Number(_)) => Some(json!([value])),
        _ => None,
    }
}
