//! Knowing that an ingest has nothing to do, without reading a file or calling a plugin.
//!
//! A run that leaves nothing undone and nothing to say leaves a receipt in the library. It holds for as long as the
//! pipeline, the raw files and the library's own files are as they were.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use reigner_core::files::sha256;
use reigner_library::{Survey, file_stamp};
use serde_json::json;

use crate::discover::Found;
use crate::{Pipeline, Report, Sources};

/// Each document's entity, and whether that is the name that the Python original gave it.
pub(crate) type Settled = Vec<(String, bool)>;

impl Pipeline {
    /// Of all that decides what a run would do, but for the library. `None` if a receipt cannot be relied on.
    pub(crate) fn receipt_key(&self, sources: &Sources, found: &[Found]) -> Option<String> {
        let now = SystemTime::now();
        let stamp = |file: &Found| {
            let metadata = file.metadata.as_ref()?;
            let modified = metadata.modified().ok()?;
            // A file that was written within one tick of its clock could be written again and keep its time.
            let is_coarse =
                modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
            let tick = Duration::from_millis(if is_coarse { 2000 } else { 10 });
            let is_fresh = now.duration_since(modified).is_ok_and(|age| age < tick);
            (!is_fresh).then(|| format!("{}\0{}\0", file.file, file_stamp(metadata)))
        };
        let files = found.iter().map(stamp).collect::<Option<String>>().filter(|_| self.write_index)?;
        let loaders: Vec<_> = self.loaders.iter().map(|loader| (loader.id(), loader.extensions())).collect();
        let parts =
            json!([env!("CARGO_PKG_VERSION"), loaders, self.extractor.id(), self.model.id(), self.schema]);
        Some(sha256(format!("{parts} {:?} {sources:?} {files}", self.naming).as_bytes()))
    }

    pub(crate) fn settled(&self, key: &str) -> Option<Settled> {
        serde_json::from_str(&self.library.receipt(key).filter(|_| !self.force)?).ok()
    }

    /// The library as it is now, if the run has left nothing undone and every planned entity is still there.
    pub(crate) fn finished(
        &self,
        planned: &HashSet<String>,
        report: &Report,
        has_notice: bool,
    ) -> Option<Survey> {
        let is_done = report.failed + report.not_reached == 0 && report.orphans.is_empty() && !report.aborted;
        let survey = (is_done && !has_notice).then(|| self.library.survey())?;
        let present = self.library.entities().ok()?.into_iter().filter(|entity| planned.contains(entity));
        (present.count() == planned.len()).then_some(survey)
    }

    pub(crate) fn settle(&self, key: &str, survey: &Survey, settled: &Settled) {
        self.library.leave_receipt(key, survey, &json!(settled).to_string());
    }
}
