//! What `forget` leaves in a shared store's notes, so that other machines, or a second run, can finish its work.
//!
//! A file's name may say too much, so the notes have only its hash. Each holds the time of the `forget`, in milliseconds.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use reigner_core::files::{sha256, write_atomically};
use reigner_ingest::{forget_scans, forget_unfinished};
use reigner_library::Library;
use reigner_library::store::{SharedStore, raw_key};
use reigner_sandbox::clear_map_cache;

use crate::{Error, Project};

/// The key of the note on the last `forget`. The number is the format of all these notes.
const LAST: &str = "forget 1";

/// The key of the note on a raw file that was forgotten.
fn file_key(file: &str) -> String {
    format!("{LAST} file {}", sha256(raw_key(file).as_bytes()))
}

/// The key of the note on a path, as the user gave it, whose words may still be in the index.
fn unfinished_key(given: &str) -> String {
    format!("{LAST} unfinished {}", sha256(given.as_bytes()))
}

fn parse_time(note: &[u8]) -> u128 {
    str::from_utf8(note).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// Notes that `files` are about to be forgotten, for the paths that were `given`. The caller is the only writer.
pub(super) fn begin(store: &dyn SharedStore, given: &[&str], files: &[&str]) -> Result<(), Error> {
    if files.is_empty() {
        return Ok(());
    }
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    // Machines' clocks differ, and the times must rise.
    let time = now.max(parse_time(&store.note(LAST)?.unwrap_or_default()) + 1).to_string();
    let keys = files.iter().map(|file| file_key(file)).chain(given.iter().map(|it| unfinished_key(it)));
    // The note that other machines watch is written last.
    let keys = keys.collect::<HashSet<_>>().into_iter().chain([LAST.to_owned()]);
    Ok(store.set_notes(&Vec::from_iter(keys.map(|key| (key, Some(time.clone().into_bytes())))))?)
}

/// Whether a `forget` of this path was begun, and stopped before the index was clean.
pub(super) fn is_unfinished(store: &dyn SharedStore, given: &str) -> Result<bool, Error> {
    Ok(store.note(&unfinished_key(given))?.is_some())
}

pub(super) fn finish(store: &dyn SharedStore, given: &str) -> Result<(), Error> {
    Ok(store.set_notes(&[(unfinished_key(given), None)])?)
}

impl Project {
    /// Deletes what this copy of the project keeps of the files that were forgotten since it last looked: dead letters,
    /// OCR's pages, unsaved extractions and the map cache. If there are none, it costs one small query.
    pub(crate) fn catch_up_with_forget(&self, library: &Library) -> Result<(), Error> {
        let Some(store) = library.shared() else { return Ok(()) };
        let Some(last) = store.note(LAST)? else { return Ok(()) };
        let name = format!("forgot-{:.16}", sha256(self.root.as_os_str().as_encoded_bytes()));
        let mark = store.local_folder().join(name);
        let seen = parse_time(&std::fs::read(&mark).unwrap_or_default());
        if seen == parse_time(&last) {
            return Ok(());
        }
        let notes = store.notes()?.into_iter().filter(|(key, _)| key.starts_with(LAST));
        let times: HashMap<String, u128> = notes.map(|(key, note)| (key, parse_time(&note))).collect();
        let is_new = |path: &str| times.get(&file_key(path)).is_some_and(|time| *time > seen);
        // A file inside another goes with that one.
        let is_named = |file: &str| Path::new(file).ancestors().filter_map(Path::to_str).any(is_new);

        let (_, pipeline) = self.written_pipeline(None)?;
        forget_unfinished(library, &HashSet::new(), &self.path(&pipeline.dead_letter_path), is_named)?;
        forget_scans(&self.root, &HashSet::new(), is_named)?;
        clear_map_cache(&self.root, &pipeline.extractor.config)
            .map_err(|cause| Error::Failed(format!("the map cache stays: {cause}")))?;
        write_atomically(&mark, &last).map_err(|cause| Error::io(&mark, cause))
    }

    /// As [`Self::catch_up_with_forget`], for work that can go on without it. That work reports an outage itself.
    pub(crate) fn try_to_catch_up_with_forget(&self, library: &Library) {
        match self.catch_up_with_forget(library) {
            Ok(()) | Err(Error::Unavailable(_)) => {}
            Err(error) => {
                tracing::warn!("this machine may still have the words of a forgotten file: {error}")
            }
        }
    }
}
