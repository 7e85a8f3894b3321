//! `plugin sync`: makes the lock match what the project lists.

use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::{ConfigError, Pipeline};
use reigner_core::protected::Use;
use reigner_packages::Lock;
use reigner_sandbox::config_schema;
use reigner_supply::{Listing, mismatch};

use super::plan::UnrecordedTools;
use super::{Change, Packages, Plan};
use crate::sandbox;

#[derive(Default)]
pub struct SyncOptions {
    /// Fail if a pin would have to change, or a local plugin cannot be used.
    pub locked: bool,
    pub vendor: Vendor,
    /// More pipeline files to pin the plugins of, from now on.
    pub pipelines: Vec<PathBuf>,
}

#[derive(Default)]
pub enum Vendor {
    #[default]
    AsLocked,
    Folder(PathBuf),
    None,
}

impl Packages {
    /// Pins what the project lists, keeps the pins that it has, and drops the rest.
    pub async fn sync(mut self, options: &SyncOptions) -> Result<Plan, Error> {
        let lock = self.take_options(options)?;
        let listed = self.remotes();
        let stale: Vec<_> =
            self.lock.pins().iter().filter(|pin| !listed.contains(&pin.reference)).cloned().collect();
        if options.locked {
            let unpinned = listed.iter().filter(|reference| self.lock.get(reference).is_none());
            let differences = (unpinned.map(|reference| format!("{reference} is listed, and not pinned")))
                .chain(stale.iter().map(|pin| format!("{} is pinned, and not listed", pin.reference)));
            self.refuse_drift(differences.collect())?;
        }
        let problems = self.local_problems()?;
        if options.locked && !problems.is_empty() {
            return Err(Error::Failed(problems.join("\n")));
        }
        for problem in problems {
            tracing::warn!("{problem}");
        }
        let unrecorded_tools = if options.locked { UnrecordedTools::Leave } else { UnrecordedTools::Record };
        let mut plan = Plan::new(self, lock, unrecorded_tools)?;
        for reference in &listed {
            let pin = plan.packages.lock.get(reference).cloned();
            let fetched = match &pin {
                Some(pin) => plan.supply.by_digest(pin).await?,
                None => plan.supply.latest(reference).await?,
            };
            plan.take(reference, fetched).await?;
        }
        for pin in stale {
            if plan.lock.get(&pin.reference).is_some() {
                plan.lock.remove(&pin.reference);
                let less = pin.requests.clone();
                plan.changes.push(Change { before: Some(pin), less, ..Change::default() });
            }
        }
        if options.locked {
            let pairs = plan.changes.iter().filter_map(|it| it.before.as_ref().zip(it.after.as_ref()));
            plan.packages.refuse_drift(pairs.map(|(locked, found)| mismatch(locked, found)).collect())?;
        }
        Ok(plan)
    }

    /// Lists the plugins of the pipelines in `options` too. Returns a lock that names those, and the vendor folder.
    fn take_options(&mut self, options: &SyncOptions) -> Result<Lock, Error> {
        let mut lock = self.lock.clone();
        for file in &options.pipelines {
            file.metadata().map_err(|error| ConfigError::in_file(file, error))?;
            lock.pipelines.push(self.written_path(file)?);
        }
        lock.pipelines.retain(|file| file != Pipeline::FILE && self.project.path(file).exists());
        lock.pipelines.sort();
        lock.pipelines.dedup();
        self.listings = self.project.plugin_listings(&lock.pipelines)?;
        match &options.vendor {
            Vendor::AsLocked => {}
            Vendor::Folder(folder) => lock.vendor = Some(self.vendor_folder(folder)?),
            Vendor::None => lock.vendor = None,
        }
        Ok(lock)
    }

    /// Plugins that are files or bundled have no pin, but a project does not start without them either.
    fn local_problems(&self) -> Result<Vec<String>, Error> {
        let sandbox = sandbox(self.project.services()?)?;
        let mut problems = Vec::new();
        for Listing { entry, export, .. } in self.listings.iter().filter(|listing| listing.remote.is_none()) {
            let plugin = sandbox.inspect(&entry.reference.clone().into(), Some(*export));
            let checked = plugin.and_then(|plugin| config_schema::check(plugin.manifest.as_ref(), entry));
            problems.extend(checked.err().map(|error| error.to_string()));
        }
        for path in self.project.missing_skills() {
            problems
                .push(format!("there is no skill at {}. Restore it, or correct the path.", path.display()));
        }
        problems.dedup();
        Ok(problems)
    }

    fn refuse_drift(&self, differences: Vec<String>) -> Result<(), Error> {
        if differences.is_empty() {
            return Ok(());
        }
        Err(Error::Failed(format!(
            "{} is out of date, and --locked forbids changing it:\n    {}\n  Run `reigner plugin sync`, then review \
             and commit the change.",
            self.project.lock_file().display(),
            differences.join("\n    ")
        )))
    }

    /// The folder becomes protected, so it must overlap nothing else that the project keeps or writes.
    fn vendor_folder(&self, typed: &Path) -> Result<String, Error> {
        let written = self.written_path(typed)?;
        let folder = self.project.path(&written);
        let refused = |cause: String| {
            Error::Usage(format!(
                "--vendor {}: {cause}. Name a folder of its own, such as vendor.",
                typed.display()
            ))
        };
        if folder.is_file() {
            return Err(refused("this is a file".to_owned()));
        }
        if self.lock.vendor.as_ref() != Some(&written)
            && let Some(other) = self.project.services()?.protected.conflict(&folder, Use::Write)
        {
            return Err(refused(format!("it overlaps {other}")));
        }
        let granted = self.listings.iter().flat_map(|listing| listing.entry.grant.write.values());
        match granted
            .map(|it| self.project.path(it))
            .find(|it| it.starts_with(&folder) || folder.starts_with(it))
        {
            Some(other) => Err(refused(format!("a plugin may write to {}", other.display()))),
            None => Ok(written),
        }
    }
}
