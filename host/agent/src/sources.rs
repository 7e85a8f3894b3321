//! The stores that a citation may name, tried in order.

use std::sync::Arc;

use reigner_checker::{Refusal, brief};
use reigner_core::evidence::Unread;
use reigner_core::evidence::{Evidence, Exhibit};
use reigner_core::{Failure, Input};

pub(crate) struct Sources(pub Vec<Arc<dyn Evidence>>);

impl Sources {
    /// What `source` names, if it can be cited today.
    pub fn get(&self, source: &str) -> Option<Exhibit> {
        self.0.iter().find_map(|store| store.exhibit(source).ok()?)
    }

    /// As [`Self::get`], with a refusal that helps a model to correct `source`.
    pub fn open(&self, source: &str) -> Result<Exhibit, Refusal> {
        let mut failure = None;
        for store in &self.0 {
            match store.exhibit(source) {
                Ok(Some(exhibit)) => return Ok(exhibit),
                Ok(None) => {}
                Err(error) => _ = failure.get_or_insert(error.to_string()),
            }
        }
        Err(Refusal::plain(failure.unwrap_or_else(|| {
            let fix = match self.0.iter().find_map(|store| store.suggest(source)) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "give the `path` of a search hit or of a file you read, or the name of a custom tool you called".to_owned(),
            };
            format!("the source {} does not exist; {fix}", brief(source))
        })).about(Input::Source))
    }
}

impl Evidence for Sources {
    fn exhibit(&self, source: &str) -> Result<Option<Exhibit>, Failure> {
        Ok(self.get(source))
    }

    fn digest(&self, source: &str) -> Option<String> {
        self.0.iter().find_map(|store| store.digest(source))
    }

    fn documents(&self) -> Vec<String> {
        self.0.iter().flat_map(|store| store.documents()).collect()
    }

    fn unread(&self) -> Option<Unread> {
        let each = self.0.iter().filter_map(|store| store.unread());
        each.reduce(|a, b| Unread { files: a.files + b.files, pages: a.pages + b.pages })
    }
}
