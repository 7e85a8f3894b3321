//! Makes the changes that a [`Sharing`] has planned.

use reigner_core::files::sha256;
use reigner_library::store::{Claim, NewRawFile, SharedStore};
use reigner_library::writer::Writer;
use reigner_library::{Error, Library};
use serde::Serialize;

use super::{Sharing, Upload, stored_hash};
use crate::error::PlanError;
use crate::input::Version;
use crate::sources::Sources;

/// What became of the raw files in a push or a pull.
#[derive(Debug, Default, Serialize)]
pub struct RawTransfer {
    pub copied: usize,
    /// How many were the same on both sides already.
    pub unchanged: usize,
    /// Each file that was not copied, and why.
    pub left: Vec<(String, String)>,
}

impl Sharing {
    /// A file that someone else has changed meanwhile is left as it is. Returns the uploads that were not made.
    pub fn apply(&self, store: &dyn SharedStore, writer: &Writer) -> Result<Vec<String>, Error> {
        // These come first, so that an ingest that sees a moved file's new name also sees that its old one is gone.
        for removal in &self.removals {
            if stored_hash(store, &removal.file)?.as_ref() == Some(&removal.sha256) {
                store.remove_raw(&removal.file)?;
            }
        }
        let mut seen = self.seen.clone();
        let mut missed = Vec::new();
        let mut send = |upload: &Upload| {
            if upload.send(store)? {
                seen.files.insert(upload.key.clone(), upload.sighting.clone());
            } else {
                missed.push(upload.key.clone());
            }
            writer.release(Claim::RawFile(&upload.key))
        };
        // Ingests that have the same files share the uploads too.
        let mut contended = Vec::new();
        for upload in &self.uploads {
            if writer.try_claim(Claim::RawFile(&upload.key))? {
                send(upload)?;
            } else {
                contended.push(upload);
            }
        }
        for upload in contended {
            writer.claim(Claim::RawFile(&upload.key))?;
            send(upload)?;
        }
        seen.save();
        Ok(missed)
    }
}

impl Upload {
    /// Returns whether the store now has the bytes that were planned.
    fn send(&self, store: &dyn SharedStore) -> Result<bool, Error> {
        let current = stored_hash(store, &self.key)?;
        if current != self.replaces {
            return Ok(current == self.sighting.sha256);
        }
        let is_as_planned = |bytes: &Vec<u8>| Some(sha256(bytes)) == self.sighting.sha256;
        let Some(bytes) = std::fs::read(&self.path).ok().filter(is_as_planned) else { return Ok(false) };
        let may_replace = current.is_some();
        let content = &mut bytes.as_slice();
        let new =
            NewRawFile { file: &self.key, content, modified: self.modified, is_waiting: false, may_replace };
        let was_there = store.put_raw(new)?;
        Ok(may_replace || !was_there)
    }
}

/// Copies the files of `sources` to the shared store of `library`, as an ingest would, and removes none from it.
pub fn push_raw_files(library: &Library, mut sources: Sources) -> Result<RawTransfer, PlanError> {
    let Some(store) = library.shared() else { return Ok(RawTransfer::default()) };
    let (mut sharing, listing, inputs) = Sharing::plan(library, store, &mut sources)?;
    sharing.removals.clear();
    let missed = sharing.apply(store, &library.writer()?)?;

    let mut left =
        Vec::from_iter(sharing.set_aside.iter().map(|(file, why)| (file.clone(), (*why).to_owned())));
    left.extend(listing.failures.into_iter().map(|failure| (failure.source, failure.message)));
    left.extend(missed.iter().map(|file| (file.clone(), "it changed while it was being copied".to_owned())));
    let unshared = inputs.into_iter().filter(|input| matches!(input.version, Version::Disk(_)));
    left.extend(unshared.map(|it| (it.file, "it is too large, cannot be read or holds a secret".to_owned())));
    Ok(RawTransfer { copied: sharing.uploads.len() - missed.len(), unchanged: sharing.unchanged, left })
}

/// Notes which of the shared store's files this copy of the project has, so that deleting one here removes it there.
pub fn note_raw_files(library: &Library, mut sources: Sources) -> Result<(), PlanError> {
    if let Some(store) = library.shared() {
        Sharing::plan(library, store, &mut sources)?.0.seen.save();
    }
    Ok(())
}
