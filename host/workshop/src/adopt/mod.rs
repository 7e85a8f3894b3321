//! A project's registry plugins: pinning them, fetching them, and changing which it has.
//!
//! Each command first fetches and checks all that it needs, and last writes a [`Transaction`], so a failure leaves the
//! project as it was. [`Supply`] is the only way to a registry plugin's bytes, for these commands and for a run.

mod add;
mod discover;
mod listing;
mod plan;
mod remove;
pub mod settings;
mod sync;
mod tools;
mod transaction;
mod update;

use std::path::Path;

use reigner::{Error, Project};
use reigner_core::config::Pipeline;
use reigner_core::env::cache_dir;
use reigner_packages::{Lock, Pin, Store};
use reigner_sandbox::Inspection;
use reigner_supply::{Listing, Supply, remote};

pub use self::add::{Added, Offer};
pub use self::discover::{Hit, Outdated, Survey, search};
pub use self::listing::{Listed, Status};
pub use self::plan::{Applied, Change, Plan};
pub use self::sync::{SyncOptions, Vendor};
pub use self::tools::{Offered, ToolChanges, stated as stated_tools};
use self::transaction::Transaction;

/// A project's plugin entries and its lock, as they were when this was opened.
pub struct Packages {
    project: Project,
    lock: Lock,
    listings: Vec<Listing>,
    transaction: Transaction,
}

impl Packages {
    pub fn open(project: Project) -> Result<Self, Error> {
        let mut transaction = Transaction::default();
        // The lock is written first: a pin with no entry does no harm.
        for file in [project.lock_file(), project.config_file().to_owned(), project.path(Pipeline::FILE)] {
            transaction.watch(&file)?;
        }
        let lock = Lock::load(&project.lock_file())?;
        Ok(Self { listings: project.plugin_listings(&lock.pipelines)?, project, lock, transaction })
    }

    /// Writes `transaction` and `lock`, then clears the vendor folder of what is no longer pinned.
    fn save(&self, mut transaction: Transaction, lock: &Lock) -> Result<(), Error> {
        if *lock != self.lock {
            let text = lock.text().map_err(|error| Error::Failed(error.to_string()))?;
            transaction.edit(&self.project.lock_file(), |old| {
                Ok(if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
            })?;
        }
        transaction.save(&cache_dir()?.join("packages/edit.lock"))?;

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
            (project.supply(&lock)?, lock)
        }
        None => (Supply::with_no_project()?, Lock::default()),
    };
    let (inspection, pin) = supply.look(&reference, lock.get(&reference)).await?;
    Ok((inspection, Some(pin)))
}
