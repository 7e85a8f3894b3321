//! Lets an extraction that was paid for follow its file to a new name.

use std::collections::HashMap;
use std::sync::Arc;

use reigner_core::Object;
use reigner_core::document::Extraction;
use reigner_library::Error;
use reigner_library::store::Reader;
use serde_json::{Value, json};

use crate::fetch::Planned;
use crate::raw::RawHashes;
use crate::record::Record;

/// An entity with its extraction in memory.
#[derive(Clone)]
pub(crate) struct Stored {
    pub record: Record,
    pub extraction: Extraction,
}

/// The paid entities whose bytes have left their file, by the hashes of those bytes. They are read before the run,
/// which may replace them.
#[derive(Default)]
pub(crate) struct Reusable(HashMap<String, Arc<Stored>>);

impl Reusable {
    pub fn add(&mut self, reader: &Reader, record: &Record) -> Result<(), Error> {
        let stored = Arc::new(Stored::read(reader, record.clone())?);
        self.0.extend(record.hashes().map(|hash| (hash.to_owned(), stored.clone())));
        Ok(())
    }

    pub fn contains(&self, sha256: &str) -> bool {
        self.0.contains_key(sha256)
    }

    pub fn find(&self, raw: &RawHashes) -> Option<Stored> {
        raw.all().iter().find_map(|hash| self.0.get(*hash)).map(|stored| Stored::clone(stored))
    }
}

impl Stored {
    pub fn read(reader: &Reader, record: Record) -> Result<Self, Error> {
        Ok(Self { extraction: reader.with_withdrawn().extraction(&record.entity, &record.manifest)?, record })
    }

    pub fn is_whole(&self) -> bool {
        let Extraction { sections, json_artifacts, .. } = &self.extraction;
        sections.len() + json_artifacts.len() == self.record.manifest.artifacts().count()
    }

    /// Whether it was extracted under the name and identifiers that `document` has. True if that is not recorded.
    pub fn has_name_of(&self, document: &Planned) -> bool {
        let manifest = &self.record.manifest;
        let is_same =
            |name: &str| name == document.source.name && manifest.identifiers == document.identifiers;
        manifest.source.as_ref().is_none_or(|source| is_same(&source.name))
    }

    /// Puts the name and identifiers of `document` in the top-level fields that hold the old ones. Returns false if
    /// the old name is also in other places, such as a sentence.
    pub fn rename(&mut self, document: &Planned) -> bool {
        let manifest = &self.record.manifest;
        let Some(old) = &manifest.source else { return true };
        let old_name = file_name(&old.name);
        let new_name = file_name(&document.source.name);
        let names = [(old_name, new_name), (&old.name, &document.source.name), (&old.file, &document.file)];
        let is_stale = |text: &str| old_name != new_name && text.contains(old_name);
        let mut is_clean = !self.extraction.sections.iter().any(|section| is_stale(&section.content));
        for artifact in &mut self.extraction.json_artifacts {
            let Ok(mut fields) = serde_json::from_str::<Object>(&artifact.content) else {
                is_clean &= !is_stale(&artifact.content);
                continue;
            };
            let before = fields.clone();
            for (key, value) in &mut fields {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let identifier = manifest.identifiers.get(key).zip(document.identifiers.get(key));
                let identifier = identifier.map(|(old, new)| (old.as_str(), new.as_str()));
                match identifier.into_iter().chain(names).find(|(old, _)| *old == text) {
                    Some((_, new)) if value.is_number() => {
                        *value = new.parse().map_or(json!(new), Value::Number)
                    }
                    Some((_, new)) => *value = json!(new),
                    None => is_clean &= !is_stale(&text),
                }
            }
            if fields != before {
                let ending = &artifact.content[artifact.content.trim_end().len()..];
                artifact.content = format!("{:#}{ending}", Value::Object(fields));
            }
        }
        is_clean
    }
}

/// Whether a prompt in an extractor's `config` has a placeholder for the name or an identifier of `document`.
pub(crate) fn prompt_uses_name(config: &Object, document: &Planned) -> bool {
    let config = json!(config).to_string();
    let keys = ["filename", "source", "identifiers", "url", "content_type"].into_iter();
    keys.chain(document.identifiers.keys().map(String::as_str))
        .any(|key| config.contains(&format!("{{{key}}}")))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
