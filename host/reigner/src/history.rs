//! Takes questions out of the chat's history, when their session is deleted or their words are forgotten.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use reigner_core::files::{read_text, write_privately};
use serde_json::Value;

use crate::{Error, Event, Project, SavedSession};

impl Project {
    /// The file that keeps what was typed in `chat`, as one JSON string to a line.
    pub fn history_file(&self) -> PathBuf {
        self.root.join(".reigner").join("history.jsonl")
    }

    /// Deletes a session, and takes its questions out of the chat's history.
    pub fn delete_session(&self, id: &str) -> Result<(), Error> {
        let store = self.session_store();
        // A damaged session can be deleted too.
        let saved = store.read(id).ok();
        store.delete(id)?;
        saved.iter().try_for_each(|saved| self.forget_typed(saved))
    }

    /// Takes a session's questions out of the chat's history.
    pub fn forget_typed(&self, session: &SavedSession) -> Result<(), Error> {
        let typed = session.events().iter().filter_map(Event::typed);
        rewrite(&self.history_file(), &typed.map(|text| (text, String::new())).collect())
    }
}

/// Replaces each entry that is a key of `typed`, or drops it if the value is empty.
pub(crate) fn rewrite(file: &Path, typed: &HashMap<String, String>) -> Result<(), Error> {
    let Some(old) = read_text(file).ok().filter(|_| !typed.is_empty()) else { return Ok(()) };
    let edit = |line: &str| {
        let masked = serde_json::from_str::<String>(line).ok().and_then(|line| typed.get(line.trim()));
        match masked {
            Some(masked) if masked.is_empty() => String::new(),
            Some(masked) => format!("{}\n", Value::from(masked.as_str())),
            None => format!("{line}\n"),
        }
    };
    write_privately(file, old.lines().map(edit).collect::<String>().as_bytes())
        .map_err(|cause| Error::io(file, cause))
}
