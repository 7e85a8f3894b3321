//! Which documents a result of the library's tools shows or names.

use std::collections::{BTreeSet, HashSet};

use reigner_core::event::DrewOn;
use serde_json::Value;

use crate::store::clean;
use crate::{Error, Library};

impl Library {
    /// For a call with `args` that gave `result`. A failure is an object with an `error`.
    pub fn drew_on(&self, args: &Value, result: &Value) -> Result<DrewOn, Error> {
        let is_failure = result.get("error").is_some();
        let found = ["hits", "matches"].into_iter().filter_map(|key| result[key].as_array()).flatten();
        // A read does not repeat the path that it was given.
        let whole = if result.get("path").is_some() { result } else { args };
        let paths =
            found.chain((!is_failure).then_some(whole)).filter_map(|it| clean(it["path"].as_str()?).ok());
        let ids = paths.filter_map(|path| Some(self.reader.split(&path)?.0.to_owned()));
        let mut drew_on = self.showing(&Vec::from_iter(BTreeSet::from_iter(ids)))?;
        if drew_on.is_empty() || result.get("note").is_some() {
            drew_on.named = self.named_in(&[args, result])?;
        }
        Ok(drew_on)
    }

    /// For a citation or a query of `source`, which may be any name of a document. Even a refusal may quote that.
    pub fn drew_on_source(&self, source: &str, result: &Value) -> Result<DrewOn, Error> {
        let mut drew_on = self.showing(Error::or_none(self.entity_named(source))?.as_slice())?;
        if drew_on.is_empty() {
            drew_on.named = self.named_in(&[result])?;
        }
        Ok(drew_on)
    }

    fn showing(&self, ids: &[String]) -> Result<DrewOn, Error> {
        let shown = self.reader.unrestricted().map_manifests(ids, |reader, id| {
            // The entity may have been removed or replaced since it was read.
            let source = reader.source(id)?.filter(|source| self.reader.admits(&source.name));
            Ok(source.map(|source| (source.name, source.sha256)).unwrap_or_default())
        })?;
        Ok(DrewOn { shown: shown.into_iter().collect(), ..DrewOn::default() })
    }

    /// The documents whose entities, or whose raw files if they were not read, the strings of `values` name.
    fn named_in(&self, values: &[&Value]) -> Result<BTreeSet<String>, Error> {
        let mut strings = HashSet::new();
        let mut pending = values.to_vec();
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => _ = strings.insert(text.as_str()),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                _ => {}
            }
        }
        let text = Vec::from_iter(strings.iter().copied()).join("\n");
        // A message has an entity's whole id, and a list has its identifiers one by one.
        let is_named = |id: &str| text.contains(id) || id.split('/').all(|part| strings.contains(part));
        let read = self.documents()?.into_iter().filter(|it| is_named(&it.id)).map(|it| it.name);
        let unread = self.unread()?.into_iter().filter(|it| strings.contains(&*it.file)).map(|it| it.name);
        Ok(read.chain(unread).collect())
    }
}
