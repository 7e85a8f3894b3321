//! A new lock, how it differs from the old one, and writing it.

use reigner::Error;
use reigner::plugins::{Fetched, Supply, written};
use reigner_core::config::Grant;
use reigner_core::manifest::Requests;
use reigner_packages::{Lock, Pin, Reference};
use reigner_sandbox::{Export, requests};
use serde::Serialize;

use super::Packages;
use crate::{edit, sandbox};

/// Plugins that have been fetched and checked. The project is as it was until this is applied.
pub struct Plan {
    pub(super) packages: Packages,
    pub(super) supply: Supply,
    pub(super) lock: Lock,
    fetched: Vec<Fetched>,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Applied {
    /// Every pin that the lock now has.
    pub plugins: Vec<Pin>,
    pub vendor: Option<String>,
    pub changes: Vec<Change>,
}

/// A pin that comes, goes or is replaced.
#[derive(Default, Serialize)]
pub struct Change {
    pub before: Option<Pin>,
    pub after: Option<Pin>,
    /// What it asks for that it did not before.
    pub more: Requests,
    pub less: Requests,
    /// For each entry, the part of its grant that had no effect before, and now would.
    #[serde(rename = "awakened")]
    pub activated: Vec<Grant>,
    /// Lines for under `grant:`, for what it newly asks for and does not have.
    pub lacking: Vec<String>,
    pub warnings: Vec<String>,
}

impl Change {
    pub fn asks_more(&self) -> bool {
        self.more != Requests::default()
    }
}

impl Packages {
    /// Each registry reference of the project, once.
    pub(super) fn remotes(&self) -> Vec<Reference> {
        let mut all: Vec<_> = self.listings.iter().filter_map(|listing| listing.remote.clone()).collect();
        all.sort();
        all.dedup();
        all
    }
}

impl Plan {
    pub(super) fn new(packages: Packages, lock: Lock) -> Result<Self, Error> {
        let mut supply = Supply::new(&packages.project, &packages.lock)?;
        if let Some(folder) = lock.vendor.as_ref().filter(|_| lock.vendor != packages.lock.vendor) {
            supply.also_from(&packages.project.path(folder));
        }
        Ok(Self { packages, supply, fetched: Vec::new(), lock, changes: Vec::new() })
    }

    /// Makes `fetched` the plugin of every entry that says `listed`.
    pub(super) fn take(&mut self, listed: &Reference, fetched: Fetched) -> Result<(), Error> {
        let after = &fetched.pin;
        let listings = &self.packages.listings;
        let lock = &self.packages.lock;
        // Someone may have changed the tag in the config, and left the old one in the lock.
        let is_left = |pin: &&Pin| {
            pin.reference.name() == listed.name()
                && listings.iter().all(|listing| listing.remote.as_ref() != Some(&pin.reference))
        };
        let before = lock.get(listed).or_else(|| lock.pins().iter().find(is_left)).cloned();
        let old = before.as_ref().map(|pin| pin.requests.clone()).unwrap_or_default();
        let mut change = Change {
            more: requests::beyond(&after.requests, &old),
            less: requests::beyond(&old, &after.requests),
            ..Change::default()
        };
        for listing in listings.iter().filter(|listing| listing.remote.as_ref() == Some(listed)) {
            let export = listing.export;
            let grant = &listing.entry.grant;
            refuse_missing(export, &fetched)?;
            let activated = requests::awakened(&after.requests, &old, grant, export);
            if before.is_some() && activated != Grant::default() && !change.activated.contains(&activated) {
                change.activated.push(activated);
            }
            if change.lacking.is_empty() {
                change.lacking = requests::lacking(&change.more, grant, export);
            }
            if after.reference != *listed {
                let to = written(&after.reference);
                let rename = |text: &str| edit::rename(text, export.place().1, &listing.entry.reference, &to);
                self.packages.transaction.edit(&listing.file, rename)?;
            }
        }
        if let Some(before) = &before {
            self.lock.remove(&before.reference);
        }
        self.lock.insert(after.clone());
        if before.as_ref() != Some(after) {
            let warnings = fetched.inspection.warnings.clone();
            self.changes.push(Change { before, after: Some(after.clone()), warnings, ..change });
        }
        self.fetched.push(fetched);
        Ok(())
    }

    /// Compiles the plugins, fills the vendor folder, and only then writes the project's files. No grant is changed.
    pub async fn apply(mut self) -> Result<Applied, Error> {
        let mut services = self.packages.project.services()?;
        services.pinned =
            self.fetched.iter().map(|it| (it.pin.reference.to_string(), it.pinned.clone())).collect();
        let sandbox = sandbox(services)?;
        for fetched in &self.fetched {
            let reference = written(&fetched.pin.reference);
            sandbox.compile(&reference).await.map_err(|error| Error::Failed(error.to_string()))?;
        }
        for fetched in &self.fetched {
            fetched.vendor(&self.packages.project, &self.lock)?;
        }
        let transaction = std::mem::take(&mut self.packages.transaction);
        self.packages.save(transaction, &self.lock)?;
        Ok(Applied { plugins: self.lock.pins().to_vec(), vendor: self.lock.vendor, changes: self.changes })
    }
}

fn refuse_missing(export: Export, fetched: &Fetched) -> Result<(), Error> {
    if fetched.inspection.exports.contains(&export) {
        return Ok(());
    }
    let (file, keys) = export.place();
    Err(Error::Failed(format!(
        "{} has no `{export}` export, but is listed under `{}` in {file}. It exports: {}.\n  Move or delete that \
         entry, or use another version.",
        fetched.pin.reference,
        keys.join("."),
        fetched.pin.exports.join(", ")
    )))
}
