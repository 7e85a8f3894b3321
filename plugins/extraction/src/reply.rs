//! Reads a model's reply into a draft: in the form that was asked for, or with its levels left out or added.

use reigner_sdk::{Object, Value};

use crate::config::scalar;
use crate::schema::is_alike;
use crate::{Draft, File};

#[derive(Clone, Copy)]
enum Part {
    Values,
    Quotes,
}

impl<'a> Draft<'a> {
    /// Takes what the schema has a place for, and warns of the rest.
    pub fn read(&mut self, reply: &Object) {
        for (key, value) in reply {
            match (key.as_str(), value) {
                (_, Value::Null) => {}
                ("sections", Value::Object(sections)) => {
                    sections.iter().for_each(|(name, text)| self.read_listed(name, text));
                }
                ("json_artifacts" | "fields", Value::Object(files)) => self.read_files(files, Part::Values),
                ("quotes", Value::Object(files)) => self.read_files(files, Part::Quotes),
                _ if self.schema.named().any(|section| section.name == *key) => self.read_section(key, value),
                _ if self.read_file_or_field(key, value, Part::Values) => {}
                _ if self.read_loosely(key, value) => {}
                _ => self.pass_over(key),
            }
        }
    }

    /// Under `sections`, a name without a folder that nothing else takes goes to the first glob.
    fn read_listed(&mut self, name: &str, value: &Value) {
        if value.is_null() || self.read_loosely(name, value) {
            return;
        }
        match self.schema.globs().next().filter(|_| !name.contains('/')) {
            Some((_, prefix)) => self.read_section(&format!("{prefix}{name}"), value),
            None => self.pass_over(name),
        }
    }

    /// Whether `name` is a section, or a folder of them.
    fn read_loosely(&mut self, name: &str, value: &Value) -> bool {
        let schema = self.schema;
        let folder = format!("{name}/");
        match (schema.meant(name), value) {
            (_, Value::Object(inner)) if schema.sections.iter().any(|it| it.name.starts_with(&folder)) => {
                inner.iter().for_each(|(name, text)| self.read_listed(&format!("{folder}{name}"), text));
            }
            (Some(section), _) => self.read_section(&section.name, value),
            _ if schema.section(name).is_some() => self.read_section(name, value),
            _ => return false,
        }
        true
    }

    fn read_section(&mut self, name: &str, value: &Value) {
        self.add_section(name, &prose(value));
    }

    fn read_files(&mut self, files: &Object, part: Part) {
        for (key, value) in files.iter().filter(|(_, value)| !value.is_null()) {
            if !self.read_file_or_field(key, value, part) && matches!(part, Part::Values) {
                self.pass_over(key);
            }
        }
    }

    /// Whether `key` is a JSON artifact, with or without its suffix, or a declared field of one.
    fn read_file_or_field(&mut self, key: &str, value: &Value, part: Part) -> bool {
        let files = &self.schema.json_artifacts;
        let is_named = |file: &&File| file.name == key || is_alike(file.name.trim_end_matches(".json"), key);
        if let (Some(file), Value::Object(fields)) = (files.iter().find(is_named), value) {
            // A file may be named after its one field.
            let is_field = !file.is_open()
                && file.field(key).is_some()
                && fields.keys().all(|field| file.field(field).is_none());
            if !is_field {
                fields.iter().for_each(|(field, value)| self.read_field(file, field, value, part));
                return true;
            }
        }
        let owners: Vec<_> =
            files.iter().filter(|file| !file.is_open() && file.field(key).is_some()).collect();
        owners.iter().for_each(|file| self.read_field(file, key, value, part));
        !owners.is_empty()
    }

    fn read_field(&mut self, file: &'a File, given: &str, value: &Value, part: Part) {
        let Some(field) = file.field(given) else {
            if matches!(part, Part::Values) && !value.is_null() && !self.schema.is_identifier(given) {
                self.pass_over(&format!("{}: {given}", file.name));
            }
            return;
        };
        let (kept, value) = match (part, value) {
            (Part::Values, _) => (&mut self.values, value),
            (Part::Quotes, Value::Array(quotes)) => {
                (&mut self.quotes, quotes.first().unwrap_or(&Value::Null))
            }
            (Part::Quotes, _) => (&mut self.quotes, value),
        };
        kept.entry(&file.name).or_default().insert(field.to_owned(), value.clone());
    }

    fn pass_over(&mut self, name: &str) {
        self.warn(format!(
            "the model's `{}` was left out: the schema does not declare it",
            name.escape_debug()
        ));
    }
}

/// A section's text, which a model may have sent as a list or a mapping.
fn prose(value: &Value) -> String {
    let lines: Vec<_> = match value {
        Value::Array(items) => items.iter().map(prose).map(|item| format!("- {item}")).collect(),
        Value::Object(pairs) => pairs.iter().map(|(key, value)| format!("{key}: {}", prose(value))).collect(),
        _ => scalar(value).into_iter().collect(),
    };
    lines.join("\n")
}
