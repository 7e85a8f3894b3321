//! The results that an open session need not fetch again. They are as the tool gave them, before hooks.

use std::collections::HashMap;

use reigner_core::tool::ToolSpec;
use serde_json::Value;

use crate::cut::size;

/// Past this the cache starts again, so that a long session does not grow without end.
const MAX_CHARS: usize = 16 << 20;

#[derive(Debug, Default)]
pub(crate) struct Cache {
    results: HashMap<String, Value>,
    chars: usize,
    /// The revision of the sources that the results were read from.
    revision: Option<String>,
}

impl Cache {
    /// `None` if the tool's results may not be kept.
    pub fn key(spec: &ToolSpec, args: &Value) -> Option<String> {
        (spec.cache && spec.readonly).then(|| {
            let mut args = args.clone();
            args.sort_all_objects();
            format!("{} {args}", spec.name)
        })
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.results.get(key)
    }

    pub fn insert(&mut self, key: String, result: Value) {
        let chars = key.len() + size(&result);
        if self.chars + chars > MAX_CHARS {
            self.clear();
        }
        self.chars += chars;
        self.results.insert(key, result);
    }

    pub fn clear(&mut self) {
        self.results.clear();
        self.chars = 0;
    }

    /// Forgets everything unless the sources are as they were. They have no revision while they are being written.
    pub fn follow(&mut self, revision: Option<String>) {
        if revision.is_none() || revision != self.revision {
            self.clear();
        }
        self.revision = revision;
    }
}
