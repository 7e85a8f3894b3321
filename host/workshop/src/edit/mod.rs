//! Changes to the plugin entries of a YAML file that a person keeps.
//!
//! Each function takes the file's text as it is on disk, and changes only what it must: comments, indents, a
//! byte-order mark and line endings stay. The result is parsed again, and refused unless exactly the intended value
//! changed. Errors do not name the file, which the caller knows.

mod render;
mod source;
mod splice;
#[cfg(test)]
mod tests;
mod tree;

use std::path::Path;

use reigner::Error;
use reigner_core::config::{PluginEntry, PluginRef};
use reigner_core::yaml;
use serde_json::Value;

use self::render::NewEntry;
use self::splice::Document;

/// Adds `entry` to the end of the list at `keys`, which is made if it is missing.
pub fn append(text: &str, keys: &[&str], entry: &PluginEntry) -> Result<String, Error> {
    let written = NewEntry::Item(render::minimal(entry)?);
    let intent = |list: &mut Value| match list {
        Value::Array(items) => items.push(written.entry().clone()),
        _ if list.is_null() => *list = Value::Array(vec![written.entry().clone()]),
        _ => {}
    };
    checked(text, keys, intent, Document::parse(text).and_then(|document| document.write(keys, &written)))
        .map_err(|cause| by_hand(keys, &cause, &format!("Add this by hand:\n\n{}", written.example(keys))))
}

/// Makes `entry` the one entry at `keys`. The long form of the entry that it replaces is left as a comment, since it
/// may hold a prompt that took some work.
pub fn set(text: &str, keys: &[&str], entry: &PluginEntry) -> Result<String, Error> {
    let written = NewEntry::Only(render::minimal(entry)?);
    let edited = Document::parse(text).and_then(|document| document.write(keys, &written));
    checked(text, keys, |old| *old = written.entry().clone(), edited)
        .map_err(|cause| by_hand(keys, &cause, &format!("Write this by hand:\n\n{}", written.example(keys))))
}

/// Removes each entry for `reference` at `keys`. Where that is a single entry, its key goes too, so the default holds.
pub fn remove(text: &str, keys: &[&str], reference: &PluginRef) -> Result<String, Error> {
    remove_if(text, keys, reference, |_| true)
}

/// As [`remove`], but only the entries whose config has this `url`.
pub fn remove_server(text: &str, keys: &[&str], reference: &PluginRef, url: &str) -> Result<String, Error> {
    remove_if(text, keys, reference, |entry| entry["config"]["url"] == url)
}

fn remove_if(
    text: &str,
    keys: &[&str],
    reference: &PluginRef,
    is_meant: impl Fn(&Value) -> bool,
) -> Result<String, Error> {
    let refuse = |cause: String| by_hand(keys, &cause, &format!("Remove {reference} by hand."));
    let mut text = text.to_owned();
    while let Some(&index) = places(&text, keys, reference, &is_meant).map_err(refuse)?.first() {
        let edited = Document::parse(&text).and_then(|document| document.remove(keys, index));
        let intent = |value: &mut Value| match (value, index) {
            (Value::Array(items), Some(index)) => drop(items.remove(index)),
            (value, _) => *value = Value::Null,
        };
        text = checked(&text, keys, intent, edited).map_err(refuse)?;
    }
    Ok(text)
}

/// Points each entry for `from` at `keys` to `to`, and leaves its settings alone.
pub fn rename(text: &str, keys: &[&str], from: &PluginRef, to: &PluginRef) -> Result<String, Error> {
    let refuse = |cause: String| by_hand(keys, &cause, &format!("Change {from} to {to} by hand."));
    let mut text = text.to_owned();
    for index in places(&text, keys, from, |_| true).map_err(refuse)? {
        let edited =
            Document::parse(&text).and_then(|document| document.rename(keys, index, &to.to_string()));
        let intent = |value: &mut Value| {
            let entry = if let Some(index) = index { &mut value[index] } else { value };
            *(if entry.is_object() { &mut entry["use"] } else { entry }) = to.to_string().into();
        };
        text = checked(&text, keys, intent, edited).map_err(refuse)?;
    }
    Ok(text)
}

/// Where `reference` is at `keys`: its places in a list, or `None` for a single entry.
fn places(
    text: &str,
    keys: &[&str],
    reference: &PluginRef,
    is_meant: impl Fn(&Value) -> bool,
) -> Result<Vec<Option<usize>>, String> {
    let is_it = |entry: &Value| {
        let written = entry.get("use").unwrap_or(entry).as_str();
        written.and_then(|written| written.parse::<PluginRef>().ok()).as_ref() == Some(reference)
            && is_meant(entry)
    };
    let all = meaning(text)?;
    Ok(match keys.iter().fold(&all, |value, key| &value[key]) {
        Value::Array(items) => (0..items.len()).filter(|index| is_it(&items[*index])).map(Some).collect(),
        entry if is_it(entry) => vec![None],
        _ => Vec::new(),
    })
}

/// `edited`, if it means what `text` means once `intent` has changed the value at `keys`.
fn checked(
    text: &str,
    keys: &[&str],
    intent: impl FnOnce(&mut Value),
    edited: Result<String, String>,
) -> Result<String, String> {
    let mut expected = meaning(text)?;
    let edited = edited?;
    intent(slot(&mut expected, keys).ok_or("it is not under a mapping")?);
    // A key that is missing and one that is null mean the same.
    let actual = meaning(&edited).ok().and_then(|mut actual| {
        slot(&mut actual, keys)?;
        Some(actual)
    });
    match actual {
        Some(actual) if actual == expected => Ok(edited),
        _ => {
            Err("that would change something else too, as when an anchor or a merge key shares it".to_owned())
        }
    }
}

/// The value at `keys`, which are made if they are missing.
fn slot<'a>(all: &'a mut Value, keys: &[&str]) -> Option<&'a mut Value> {
    keys.iter().try_fold(all, |value, key| (value.is_object() || value.is_null()).then(|| &mut value[key]))
}

/// What reigner reads in `text`.
fn meaning(text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let value = yaml::parse::<Option<Value>>(&text, Path::new("line"));
    value.map(Option::unwrap_or_default).map_err(|error| error.to_string())
}

fn by_hand(keys: &[&str], cause: &str, fix: &str) -> Error {
    Error::Usage(format!("cannot edit `{}`: {cause}\n  {fix}", keys.join(".")))
}
