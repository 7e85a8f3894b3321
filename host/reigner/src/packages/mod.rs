//! A project's registry plugins: pinning them, fetching them, and changing which it has.
//!
//! Each command first fetches and checks all that it needs, and last writes a [`Draft`], so a failure leaves the
//! project as it was. [`Supply`] is the only way to a registry plugin's bytes, for these commands and for a run.

mod add;
mod draft;
mod listing;
mod plan;
mod remove;
mod supply;
mod sync;
mod update;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reigner_core::config::{Pipeline, PluginRef};
use reigner_core::env::cache_dir;
pub use reigner_packages::Pin;
use reigner_packages::{Lock, Reference, Store};
use reigner_sandbox::{Inspection, Pinned};

pub use self::add::{Added, Offer};
use self::draft::Draft;
pub use self::listing::Listed;
use self::listing::Listing;
pub use self::plan::{Applied, Change, Plan};
use self::supply::Supply;
pub use self::sync::{SyncOptions, Vendor};
use crate::{Error, Project};

/// A project's plugin entries and its lock, as they were when this was opened.
pub struct Packages {
    project: Project,
    lock: Lock,
    listings: Vec<Listing>,
    draft: Draft,
}

impl Packages {
    pub fn open(project: Project) -> Result<Self, Error> {
        let mut draft = Draft::default();
        // The lock is written first: a pin with no entry does no harm.
        for file in [project.lock_file(), project.file.clone(), project.path(Pipeline::FILE)] {
            draft.watch(&file)?;
        }
        let lock = Lock::load(&project.lock_file())?;
        Ok(Self { listings: project.listings(&lock.pipelines)?, project, lock, draft })
    }

    /// Writes `draft` and `lock`, then clears the vendor folder of what is no longer pinned.
    fn save(&self, mut draft: Draft, lock: &Lock) -> Result<(), Error> {
        if *lock != self.lock {
            let text = lock.text().map_err(|error| Error::Failed(error.to_string()))?;
            draft.edit(&self.project.lock_file(), |old| {
                Ok(if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
            })?;
        }
        draft.save(&cache_dir()?.join("packages/edit.lock"))?;

        // A folder outside the project may serve others too.
        let is_own = |folder: &&String| !folder.starts_with("../") && Path::new(folder).is_relative();
        if let Some(folder) = lock.vendor.as_ref().filter(is_own).filter(|_| *lock != self.lock) {
            let store = Store::new(self.project.path(folder));
            let kept: Option<Vec<_>> =
                lock.pins().iter().map(|pin| store.package(&pin.digest).ok()?).collect();
            if let Some(Err(error)) = kept.map(|kept| store.retain(&kept)) {
                tracing::warn!("the vendor folder still holds plugins that are no longer pinned: {error}");
            }
        }
        Ok(())
    }
}

impl Project {
    /// Named after the config, so that two configs in one folder do not drop each other's pins.
    pub(crate) fn lock_file(&self) -> PathBuf {
        self.file.with_extension("lock")
    }

    /// The checked bytes of each registry plugin among `references`. Only one that is not on this machine is fetched.
    pub(crate) async fn pinned(&self, references: &[PluginRef]) -> Result<BTreeMap<String, Pinned>, Error> {
        let mut pinned = BTreeMap::new();
        if !references.iter().any(|reference| matches!(reference, PluginRef::Oci(_))) {
            return Ok(pinned);
        }
        let lock = Lock::load(&self.lock_file())?;
        let supply = Supply::new(self, &lock)?;
        for written in references {
            let Some(reference) = remote(written)?.filter(|_| !pinned.contains_key(&written.to_string()))
            else {
                continue;
            };
            let pin = lock.get(&reference).ok_or_else(|| {
                Error::Usage(format!(
                    "{written} is not pinned in {}\n  Run `reigner plugin sync`, and commit that file. If the entry \
                     is in a pipeline other than {}, add --pipeline FILE.",
                    self.lock_file().display(),
                    Pipeline::FILE
                ))
            })?;
            pinned.insert(written.to_string(), supply.pinned(pin).await?.pinned);
        }
        Ok(pinned)
    }
}

/// Describes a file or a reference without compiling or running it. For a registry's plugin, `project` lends its
/// pin, its logins and its `trust:`.
pub async fn inspect(
    word: &str,
    project: impl FnOnce() -> Result<Option<Project>, Error>,
) -> Result<(Inspection, Option<Pin>), Error> {
    let written = crate::author::reference(word)?;
    let Some(reference) = remote(&written)? else { return Ok((crate::author::inspect(written)?, None)) };
    let (supply, lock) = match project()? {
        Some(project) => {
            let lock = Lock::load(&project.lock_file())?;
            (Supply::new(&project, &lock)?, lock)
        }
        None => (Supply::with_no_project()?, Lock::default()),
    };
    let (inspection, pin) = supply.look(&reference, lock.get(&reference)).await?;
    Ok((inspection, Some(pin)))
}

/// `None` unless it is a registry's.
fn remote(reference: &PluginRef) -> Result<Option<Reference>, Error> {
    match reference {
        PluginRef::Oci(text) => Ok(Some(text.parse()?)),
        _ => Ok(None),
    }
}

/// `reference` as an entry has it.
fn written(reference: &Reference) -> PluginRef {
    PluginRef::Oci(reference.to_string().trim_start_matches("oci://").to_owned())
}
