//! What an ingest leaves for the next, which holds for as long as no file of the library or its index changes.

use std::fs;

use reigner_core::files::write_atomically;

use crate::Library;
use crate::survey::{survey, survey_wide};

/// In the index's folder.
const RECEIPT: &str = ".receipt";

/// The entities' files, as they were at one moment.
pub struct Survey(u64);

impl Library {
    pub fn survey(&self) -> Survey {
        Survey(survey_wide(&self.store.root))
    }

    /// Keeps `text`, to be given back for the same `key`. `indexed` must be from before the index was levelled.
    pub fn leave_receipt(&self, key: &str, indexed: &Survey, text: &str) {
        let receipt = format!("{key}\n{}\n{text}", self.state(indexed));
        if let Err(error) = write_atomically(&self.index.folder().join(RECEIPT), receipt.as_bytes()) {
            tracing::debug!(target: "library", "no receipt is left: {error}");
        }
    }

    pub fn receipt(&self, key: &str) -> Option<String> {
        let receipt = fs::read_to_string(self.index.folder().join(RECEIPT)).ok()?;
        let (state, text) = receipt.strip_prefix(key)?.strip_prefix('\n')?.split_once('\n')?;
        (!self.store.is_being_written() && state == self.state(&self.survey())).then(|| text.to_owned())
    }

    fn state(&self, Survey(entities): &Survey) -> String {
        let model = self.embedder.as_ref().map(|embedder| embedder.id());
        format!("{entities} {} {:?} {model:?}", survey(self.index.folder()), self.index.basis())
    }
}
