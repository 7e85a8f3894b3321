//! An entry as a person would write it.

use reigner::Error;
use reigner_core::config::PluginEntry;
use reigner_core::yaml::scalar;
use serde_json::{Value, json};

/// An entry, and how it stands under its key.
pub enum NewEntry {
    /// In a list.
    Item(Value),
    Only(Value),
}

/// How far a file indents.
#[derive(Clone, Copy)]
pub struct Indents {
    pub key: usize,
    /// From a key to the dashes of its list.
    pub dash: usize,
}

impl Default for Indents {
    fn default() -> Self {
        Self { key: 2, dash: 2 }
    }
}

impl NewEntry {
    pub fn entry(&self) -> &Value {
        let (Self::Item(entry) | Self::Only(entry)) = self;
        entry
    }

    /// The entry under `keys`, in brackets on one line.
    pub fn flow(&self, keys: &[&str]) -> String {
        let value = match self {
            Self::Item(entry) => json!([entry]),
            Self::Only(entry) => entry.clone(),
        };
        flow(&keys.iter().rev().fold(value, |value, key| json!({ *key: value })))
    }

    /// What follows the colon of a key that holds the entry under `keys`: the rest of that line, and the lines below.
    pub fn block(&self, keys: &[&str], indents: Indents) -> (String, Vec<String>) {
        let (column, lines) = match (keys, self) {
            ([key, rest @ ..], _) => (indents.key, self.pair(key, rest, indents)),
            ([], Self::Item(entry)) => (indents.dash, item(entry, 2, indents)),
            ([], Self::Only(entry)) if entry.is_object() => (indents.key, fields(entry, indents)),
            ([], Self::Only(entry)) => return (format!(" {}", flow(entry)), Vec::new()),
        };
        (String::new(), indented(column, lines).collect())
    }

    /// `key`, holding the entry under `rest`.
    pub fn pair(&self, key: &str, rest: &[&str], indents: Indents) -> Vec<String> {
        let (beside, below) = self.block(rest, indents);
        [vec![format!("{key}:{beside}")], below].concat()
    }

    /// For a message.
    pub fn example(&self, keys: &[&str]) -> String {
        indented(4, self.block(keys, Indents::default()).1).collect::<Vec<_>>().join("\n")
    }
}

/// `entry` without what is default, down to a bare reference.
pub fn minimal(entry: &PluginEntry) -> Result<Value, Error> {
    let mut value = serde_json::to_value(entry)
        .map_err(|error| Error::Usage(format!("{} cannot be written as YAML: {error}", entry.reference)))?;
    let grant = &mut value["grant"];
    for http in grant["http"].as_array_mut().into_iter().flatten() {
        shorten(http, "origin");
    }
    for secret in grant["secrets"].as_array_mut().into_iter().flatten() {
        if secret["header"] == "Authorization" {
            secret["header"].take();
        }
        prune(secret);
    }
    if entry.grant.model.is_some_and(|model| model.max_tokens.is_none()) {
        grant["model"] = true.into();
    }
    prune(grant);
    prune(&mut value["limits"]);
    shorten(&mut value, "use");
    Ok(value)
}

fn prune(map: &mut Value) {
    let defaults = [Value::Null, json!(false), json!(""), json!([]), json!({})];
    if let Value::Object(map) = map {
        map.retain(|_, value| !defaults.contains(value));
    }
}

/// Gives a mapping its short form, if only `key` is left of it.
fn shorten(map: &mut Value, key: &str) {
    prune(map);
    if map.as_object().is_some_and(|map| map.len() == 1) {
        *map = map[key].take();
    }
}

/// One item of a block list, whose text starts `width` columns from the dash.
pub fn item(entry: &Value, width: usize, indents: Indents) -> Vec<String> {
    let lines = if entry.is_object() { fields(entry, indents) } else { vec![flow(entry)] };
    let dashes = ["-"].into_iter().chain(std::iter::repeat(""));
    dashes.zip(lines).map(|(dash, line)| format!("{dash:width$}{line}")).collect()
}

/// A line to each setting, each capability and each secret, so that a review of the grant reads well.
fn fields(map: &Value, indents: Indents) -> Vec<String> {
    let mut lines = Vec::new();
    for (key, value) in map.as_object().into_iter().flatten() {
        let (column, below) = match value {
            _ if key == "grant" => (indents.key, fields(value, indents)),
            Value::Array(items) if items.iter().any(Value::is_object) => {
                (indents.dash, items.iter().map(|item| format!("- {}", flow(item))).collect())
            }
            _ => {
                lines.push(format!("{key}: {}", flow(value)));
                continue;
            }
        };
        lines.push(format!("{key}:"));
        lines.extend(indented(column, below));
    }
    lines
}

fn indented(column: usize, lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(move |line| " ".repeat(column) + &line)
}

/// `value` on one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(map) if !map.is_empty() => {
            let pairs = map.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
