//! What an ingest leaves for the next, which holds for as long as no file of the library or its index changes.

use std::fs;

use reigner_core::files::write_atomically;

use crate::Library;
use crate::survey::{Survey, survey};

/// In the index's folder.
const RECEIPT: &str = ".receipt";

impl Library {
    pub fn survey(&self) -> Survey {
        Survey::of(&self.store.root)
    }

    /// Keeps `text`, to be given back for the same `key`. Both are one line. `indexed` must be from before the index was levelled.
    pub fn leave_receipt(&self, key: &str, indexed: &Survey, text: &str) {
        let receipt = format!("{key}\n{}\n{text}\n{}", self.state(indexed.stamp), indexed.paths);
        if let Err(error) = write_atomically(&self.index.folder().join(RECEIPT), receipt.as_bytes()) {
            tracing::debug!(target: "library", "no receipt is left: {error}");
        }
    }

    pub fn receipt(&self, key: &str) -> Option<String> {
        let receipt = fs::read_to_string(self.index.folder().join(RECEIPT)).ok()?;
        let (state, rest) = receipt.strip_prefix(key)?.strip_prefix('\n')?.split_once('\n')?;
        let (text, paths) = rest.split_once('\n')?;
        let holds = || state == self.state(Survey::restamp(&self.store.root, paths));
        (!self.store.is_being_written() && holds()).then(|| text.to_owned())
    }

    fn state(&self, entities: u64) -> String {
        let model = self.embedder.as_ref().map(|embedder| embedder.id());
        format!("{entities} {} {:?} {model:?}", survey(self.index.folder()), self.index.basis())
    }
}
