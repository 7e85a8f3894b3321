//! Gathers what a model wrote about one document, and makes it fit the schema.

use std::collections::BTreeMap;

use reigner_sdk::{Artifact, Extraction, Failure, Job, Object, Result, Sections, Value, json};

use crate::fields::{convert, known};
use crate::text::{GAP, head, length};
use crate::{File, Kind, METADATA, Schema};

const MAX_SEGMENT_BYTES: usize = 200;

/// An extraction under way.
pub struct Draft<'a> {
    pub(crate) schema: &'a Schema,
    job: &'a Job,
    sections: Sections,
    /// By file, then field.
    pub(crate) values: BTreeMap<&'a str, Object>,
    pub(crate) quotes: BTreeMap<&'a str, Object>,
    warnings: Vec<String>,
}

impl<'a> Draft<'a> {
    /// Refuses a document without text, about which a model could only invent.
    pub fn new(schema: &'a Schema, job: &'a Job) -> Result<Self> {
        if job.document.blocks.iter().all(|block| block.text.trim().is_empty()) {
            return Err(Failure::InvalidInput(
                "there is no text to send to the model. A scan needs OCR first.".into(),
            ));
        }
        Ok(Self {
            schema,
            job,
            sections: Sections::new(),
            values: BTreeMap::new(),
            quotes: BTreeMap::new(),
            warnings: Vec::new(),
        })
    }

    /// Keeps it for `meta.warnings`, which the ingest reports.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn sections(&self) -> &Sections {
        &self.sections
    }

    /// Blank text is no section. Names that differ only in case are one, as on some file systems.
    pub fn add_section(&mut self, name: &str, text: &str) {
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        let Some(name) = self.file_name(name) else {
            return self
                .warn(format!("the section `{}` was left out: its name is unsafe", name.escape_debug()));
        };
        match self.sections.iter_mut().find(|(other, _)| other.to_lowercase() == name.to_lowercase()) {
            Some((_, earlier)) if earlier == text => {}
            Some((_, earlier)) => earlier.extend([GAP, text]),
            None => drop(self.sections.insert(name, text.to_owned())),
        }
    }

    /// A name that the model chose, as one that every platform can store.
    fn file_name(&self, name: &str) -> Option<String> {
        if self.schema.named().any(|section| section.name == name) {
            return Some(name.to_owned());
        }
        let name = name.replace(['<', '>', '"', '|', '?', '*'], "_");
        let parts: Vec<_> = name.split('/').map(|part| part.trim().trim_end_matches(['.', ' '])).collect();
        let is_unsafe = |part: &&str| {
            part.is_empty()
                || part.len() > MAX_SEGMENT_BYTES
                || part.starts_with('.')
                || part.contains(|c: char| c.is_control() || "\\:".contains(c))
        };
        let name = parts.join("/");
        let files = self.schema.json_artifacts.iter().map(|file| &*file.name);
        let is_taken = |taken: &str| taken.eq_ignore_ascii_case(&name) || is_below(&name, taken);
        let is_reserved = self.schema.reserved().into_iter().chain(files).chain([METADATA]).any(is_taken);
        (!is_reserved && !parts.iter().any(is_unsafe)).then_some(name)
    }

    pub fn finish(mut self) -> Extraction {
        if self.sections.is_empty() && self.values.values().flat_map(Object::values).all(Value::is_null) {
            self.warn(
                "the model found nothing for any section or field. Check the prompt and the schema".into(),
            );
        }
        self.settle_sections();
        let mut extraction = Extraction::default();
        let mut all_quotes = Object::new();
        for file in &self.schema.json_artifacts {
            let (content, quotes) = self.settle_file(file);
            if !quotes.is_empty() {
                all_quotes.insert(file.name.clone(), quotes.into());
            }
            if !content.is_empty() {
                extraction = extraction.json(&file.name, content);
            }
        }
        extraction.sections =
            self.sections.into_iter().map(|(name, content)| Artifact { name, content }).collect();
        extraction.meta.insert("quotes".to_owned(), all_quotes.into());
        extraction.meta.insert("warnings".to_owned(), self.warnings.into());
        extraction
    }

    fn settle_sections(&mut self) {
        // A name cannot be both a file and a folder, so what lies below a section moves up beside it.
        let names: Vec<_> = self.sections.keys().cloned().collect();
        for name in &names {
            if let Some(parent) =
                names.iter().filter(|parent| is_below(name, parent)).min_by_key(|it| it.len())
                && let Some(text) = self.sections.remove(name)
            {
                let below: Vec<_> = name.split('/').skip(parent.split('/').count()).collect();
                self.add_section(&format!("{parent}_{}", below.join("_")), &text);
            }
        }
        for (name, mut text) in std::mem::take(&mut self.sections) {
            let limit = self.schema.section(&name).and_then(|section| section.max_chars());
            let kept = head(&text, limit.unwrap_or(usize::MAX));
            if kept.len() < text.len() {
                let from = length(&text);
                let to = length(kept);
                self.warn(format!(
                    "the section `{name}` was cut from {from} to {to} characters. Raise its `max_chars` in the schema"
                ));
                text.truncate(kept.len());
            }
            self.sections.insert(name, text);
        }
    }

    /// A file's content, and the quotes for the fields that the model filled.
    fn settle_file(&mut self, file: &File) -> (Object, Object) {
        let schema = self.schema;
        let known = known(self.job);
        let mut given = self.values.remove(&*file.name).unwrap_or_default();
        given.retain(|field, _| {
            let declared = file.fields().find(|(name, _)| name == field);
            schema.computed(field, declared.map_or(Kind::Boolean, |(_, kind)| kind)).is_none()
        });
        let mut content = Object::new();
        if file.is_open() {
            if file.name == METADATA {
                given.retain(|field, _| !known.contains_key(field));
                content.clone_from(&known);
            }
            content.extend(given.clone().into_iter().filter(|(_, value)| !value.is_null()));
        }
        for (field, kind) in file.fields() {
            let value = match schema.computed(field, kind) {
                Some(computed) => {
                    schema.coverage(&computed, kind, &self.sections).or(known.get(field).cloned())
                }
                None => given.get(field).cloned(),
            };
            let is_required = file.required_fields.iter().any(|required| required == field);
            let fitted = value.as_ref().and_then(|value| convert(value, kind));
            let cause = match value {
                _ if fitted.is_some() => None,
                Some(value) => Some(format!("{value} is not of type {}", json!(kind))),
                None => is_required.then(|| "the model gave no value".to_owned()),
            };
            if let Some(cause) = cause {
                self.warn(format!("`{field}` in `{}` is left empty: {cause}", file.name));
            }
            let value = fitted.unwrap_or_default();
            if is_required || !value.is_null() {
                content.insert(field.to_owned(), value);
            }
        }
        let mut quotes = self.quotes.remove(&*file.name).unwrap_or_default();
        quotes.retain(|field, quote| {
            let is_filled = given.contains_key(field) && content.get(field).is_some_and(|it| !it.is_null());
            is_filled && quote.as_str().is_some_and(|quote| !quote.trim().is_empty())
        });
        (content, quotes)
    }
}

fn is_below(name: &str, folder: &str) -> bool {
    name.to_lowercase().strip_prefix(&folder.to_lowercase()).is_some_and(|rest| rest.starts_with('/'))
}
