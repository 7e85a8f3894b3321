//! Rewrites JSON Schemas into the subsets that vendors accept.
//!
//! A rewritten schema may allow values that the original does not, so callers check values against the original.

mod prose;
#[cfg(test)]
mod tests;

use reigner_core::Object;
use reigner_core::model::Request;
use serde_json::{Value, json};

use crate::draft::{list, text};

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// The keywords that every vendor's structured output takes.
const COMMON: &[&str] = &[
    "$defs",
    "$ref",
    "type",
    "title",
    "description",
    "enum",
    "items",
    "anyOf",
    "properties",
    "required",
    "additionalProperties",
];
const GEMINI: &[&str] =
    &["$id", "$anchor", "format", "prefixItems", "minItems", "maxItems", "minimum", "maximum"];

/// A tool's arguments as a plain object, which is the only root that all vendors take.
pub fn for_tool(schema: &Value) -> Value {
    let resolve = |node: &Value| {
        let target = text(&node["$ref"]).strip_prefix('#').and_then(|pointer| schema.pointer(pointer));
        target.unwrap_or(node).as_object().cloned().unwrap_or_default()
    };
    let mut root = schema.as_object().cloned().unwrap_or_default();
    if root.shift_remove("$ref").is_some() {
        root.extend(resolve(schema));
    }
    let mut properties = root.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for branch in COMBINATORS.iter().filter_map(|key| root.get(*key)).flat_map(list).map(resolve) {
        for (name, property) in branch.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let known = properties.entry(name).or_insert_with(|| property.clone());
            if known != property {
                *known = json!({"anyOf": [known.take(), property]});
            }
        }
    }
    root.shift_remove("$schema");
    describe(&mut root, |key| COMBINATORS.contains(&key) || matches!(key, "not" | "enum"));
    root.insert("type".to_owned(), "object".into());
    root.insert("properties".to_owned(), properties.into());
    rewrite(root.into(), &mut |node| {
        // OpenAI refuses an array that does not say what it holds.
        if has_type(node, "array") {
            node.entry("items").or_insert_with(|| json!({}));
        }
    })
}

pub fn for_gemini(schema: Value) -> Value {
    rewrite(schema, &mut |node| {
        narrow(node, GEMINI);
        // Only strings and numbers may be listed.
        let is_listable = |value: &Value| value.is_string() || value.is_number();
        if node.get("enum").is_some_and(|values| !list(values).iter().all(is_listable)) {
            describe(node, |key| key == "enum");
        }
        if node.contains_key("$ref") {
            node.retain(|key, _| key.starts_with('$'));
        }
    })
}

/// `None` if Anthropic's grammar cannot hold it: an open object, a value of any type, a reference cycle, or too much choice.
pub fn for_anthropic(schema: &Value) -> Option<Value> {
    const MAX_OPTIONAL: usize = 24;
    const MAX_UNIONS: usize = 16;
    let mut fits = true;
    let mut optional = 0;
    let mut unions = 0;
    let closed = rewrite(schema.clone(), &mut |node| {
        narrow(node, &[]);
        fits &= is_typed(node);
        unions += usize::from(node.contains_key("anyOf") || node.get("type").is_some_and(Value::is_array));
        if has_type(node, "object") {
            let extra = node.insert("additionalProperties".to_owned(), false.into());
            fits &= extra.map_or(node.contains_key("properties"), |extra| extra == false);
            optional += optional_properties(node);
        }
    });
    (fits && optional <= MAX_OPTIONAL && unions <= MAX_UNIONS && !is_recursive(&closed)).then_some(closed)
}

/// Whether OpenAI's strict mode takes the schema as it is. Making it do so would turn absent fields into nulls.
pub fn is_strict(schema: &Value) -> bool {
    let mut strict = schema["anyOf"].is_null();
    rewrite(schema.clone(), &mut |node| {
        strict &= is_typed(node) && node.keys().all(|key| COMMON.contains(&key.as_str()));
        strict &= !node.contains_key("$ref") || node.len() == 1;
        if has_type(node, "object") {
            strict &=
                node.get("additionalProperties") == Some(&json!(false)) && optional_properties(node) == 0;
        }
    });
    strict
}

/// The request's system prompt. It also asks for the request's schema, unless the server is sent one to enforce.
pub fn system_prompt(request: &Request<'_>, enforced: Option<&Value>) -> String {
    let Some(schema) = request.output_schema.filter(|_| enforced.is_none()) else {
        return request.system.to_owned();
    };
    let system = request.system;
    format!("{system}\n\nReply with nothing but JSON that satisfies this schema: {schema}")
        .trim_start()
        .to_owned()
}

/// Applies `change` to a schema and then to each schema in it. Property names and example values are not schemas.
fn rewrite(mut schema: Value, change: &mut dyn FnMut(&mut Object)) -> Value {
    let Some(node) = schema.as_object_mut() else { return schema };
    change(node);
    for (key, value) in node {
        let children: Vec<&mut Value> = match (key.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values_mut().collect(),
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(all)) => all.iter_mut().collect(),
            ("items" | "additionalProperties", one) => vec![one],
            _ => continue,
        };
        for child in children {
            *child = rewrite(child.take(), change);
        }
    }
    schema
}

/// Renames keywords to the forms in [`COMMON`]. Any other keyword that is not in `also` moves into the description.
fn narrow(node: &mut Object, also: &[&str]) {
    node.shift_remove("$schema");
    for (old, new) in [("oneOf", "anyOf"), ("definitions", "$defs"), ("const", "enum")] {
        if !node.contains_key(new)
            && let Some(value) = node.shift_remove(old)
        {
            node.insert(new.to_owned(), if old == "const" { json!([value]) } else { value });
        }
    }
    if let Some(Value::String(target)) = node.get_mut("$ref") {
        *target = target.replacen("#/definitions/", "#/$defs/", 1);
    }
    describe(node, |key| !COMMON.contains(&key) && !also.contains(&key));
}

/// Takes keywords out. Those that have a wording go into the description, where the model still reads them.
fn describe(node: &mut Object, is_moved: impl Fn(&str) -> bool) {
    let (moved, kept): (Object, Object) =
        std::mem::take(node).into_iter().partition(|(key, _)| is_moved(key));
    *node = kept;
    for sentence in moved.iter().filter_map(|(keyword, value)| prose::sentence(keyword, value)) {
        let description = format!("{} {sentence}", node.get("description").map_or("", text));
        node.insert("description".to_owned(), description.trim_start().into());
    }
}

fn has_type(node: &Object, name: &str) -> bool {
    node.get("type").is_some_and(|kind| kind == name || list(kind).iter().any(|kind| kind == name))
}

fn is_typed(node: &Object) -> bool {
    let mut properties = node.get("properties").and_then(Value::as_object).into_iter().flatten();
    ["type", "enum", "anyOf", "$ref"].iter().any(|key| node.contains_key(*key))
        && (!has_type(node, "array") || node.get("items").is_some_and(Value::is_object))
        && properties.all(|(_, property)| property.is_object())
}

fn optional_properties(node: &Object) -> usize {
    let required = node.get("required").map_or(&[][..], list);
    let names = node.get("properties").and_then(Value::as_object).into_iter().flat_map(Object::keys);
    names.filter(|name| !required.iter().any(|required| required == *name)).count()
}

fn is_recursive(schema: &Value) -> bool {
    let targets = |schema: &Value| {
        let mut found = Vec::new();
        rewrite(schema.clone(), &mut |node| {
            found.extend(node.get("$ref").map(|target| text(target).to_owned()))
        });
        found
    };
    // Remove, one by one, the targets that refer to none of the remaining ones. What cannot be removed is a cycle.
    let mut left = targets(schema);
    let inside =
        |target: &str| schema.pointer(target.trim_start_matches('#')).map(targets).unwrap_or_default();
    while let Some(index) = left.iter().position(|one| inside(one).iter().all(|next| !left.contains(next))) {
        let done = left.swap_remove(index);
        left.retain(|target| *target != done);
    }
    !left.is_empty()
}
