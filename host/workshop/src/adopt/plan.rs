//! A new lock, how it differs from the old one, and writing it.

use reigner::Error;
use reigner_core::config::{Grant, PluginEntry, PluginRef};
use reigner_core::manifest::{Requests, ToolSummary};
use reigner_packages::{Lock, Pin, Reference};
use reigner_sandbox::{Export, Sandbox, config_schema, requests};
use reigner_supply::{Fetched, Supply, written};
use serde::Serialize;

use super::{Offered, Packages, ToolChanges, tools};
use crate::{edit, sandbox};

/// Plugins that have been fetched and checked. The project is as it was until this is applied.
pub struct Plan {
    pub(super) packages: Packages,
    pub(super) supply: Supply,
    pub(super) lock: Lock,
    fetched: Vec<Fetched>,
    unrecorded_tools: UnrecordedTools,
    pub changes: Vec<Change>,
}

/// What to do about a pin from release 1.0, which records no tools, if its package stays the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnrecordedTools {
    Record,
    Leave,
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
    pub tools: ToolChanges,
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

    /// The entries that give the agent this plugin's tools.
    pub(super) fn tool_entries(&self, reference: &PluginRef) -> Vec<&PluginEntry> {
        let listings = self.listings.iter().filter(|listing| listing.export == Export::Tools);
        listings
            .map(|listing| &listing.entry)
            .filter(|entry| self.is_same(&entry.reference, reference))
            .collect()
    }
}

impl Plan {
    pub(super) fn new(
        packages: Packages,
        lock: Lock,
        unrecorded_tools: UnrecordedTools,
    ) -> Result<Self, Error> {
        let mut supply = packages.project.supply(&packages.lock)?;
        if let Some(folder) = lock.vendor.as_ref().filter(|_| lock.vendor != packages.lock.vendor) {
            supply.also_from(&packages.project.path(folder));
        }
        Ok(Self { packages, supply, fetched: Vec::new(), lock, unrecorded_tools, changes: Vec::new() })
    }

    /// Makes `fetched` the plugin of every entry that says `listed`.
    pub(super) async fn take(&mut self, listed: &Reference, mut fetched: Fetched) -> Result<(), Error> {
        let before = self.previous(listed);
        self.check_fit(listed, before.as_ref(), &fetched)?;
        let (tools, warnings) = self.review_tools(listed, before.as_ref(), &mut fetched).await?;

        let after = &fetched.pin;
        let listings = &self.packages.listings;
        let old = before.as_ref().map(|pin| pin.requests.clone()).unwrap_or_default();
        let mut change = Change {
            more: requests::beyond(&after.requests, &old),
            less: requests::beyond(&old, &after.requests),
            tools,
            warnings: [fetched.inspection.warnings.clone(), warnings].concat(),
            ..Change::default()
        };
        for listing in listings.iter().filter(|listing| listing.remote.as_ref() == Some(listed)) {
            let export = listing.export;
            let grant = &listing.entry.grant;
            let activated = requests::activated(&after.requests, &old, grant, export);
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
            self.changes.push(Change { before, after: Some(after.clone()), ..change });
        }
        self.fetched.push(fetched);
        Ok(())
    }

    /// Refuses a version that the entries for `listed` could not use as they are written.
    fn check_fit(&self, listed: &Reference, before: Option<&Pin>, fetched: &Fetched) -> Result<(), Error> {
        if before.is_some_and(Pin::has_manifest) && fetched.inspection.manifest.is_none() {
            return Err(Error::Failed(format!(
                "{} has no manifest, unlike the pinned version, so it would get all of its entry's grant\n  To accept \
                 that, remove the plugin and add it again.",
                fetched.pin.reference
            )));
        }
        for listing in self.packages.listings.iter().filter(|listing| listing.remote.as_ref() == Some(listed))
        {
            refuse_missing(listing.export, fetched)?;
            let entry = PluginEntry { reference: written(&fetched.pin.reference), ..listing.entry.clone() };
            config_schema::check(fetched.inspection.manifest.as_ref(), &entry).map_err(|error| {
                Error::Failed(format!("{error}\n  Change its `config` in {} first.", listing.file.display()))
            })?;
        }
        Ok(())
    }

    /// The pin that a new one for `listed` replaces.
    fn previous(&self, listed: &Reference) -> Option<Pin> {
        let Packages { listings, lock, .. } = &self.packages;
        // Someone may have changed the tag in the config, and left the old one in the lock.
        let is_left = |pin: &&Pin| {
            pin.reference.name() == listed.name()
                && listings.iter().all(|listing| listing.remote.as_ref() != Some(&pin.reference))
        };
        lock.get(listed).or_else(|| lock.pins().iter().find(is_left)).cloned()
    }

    /// Records its tools in `fetched`'s pin. Returns how they differ from those of `before`, and any warnings.
    async fn review_tools(
        &self,
        listed: &Reference,
        before: Option<&Pin>,
        fetched: &mut Fetched,
    ) -> Result<(ToolChanges, Vec<String>), Error> {
        let entries = self.packages.tool_entries(&written(listed));
        let Offered { tools: offered, warnings } = self.offered(fetched, &entries).await?;
        for (entry, offered) in entries.iter().filter_map(|entry| Some((entry, offered.as_ref()?))) {
            tools::check_names(entry, offered).map_err(|cause| {
                Error::Failed(format!(
                    "{} {cause}\n  Take that name out of its entry first.",
                    fetched.pin.reference
                ))
            })?;
        }
        let is_same_package = before.is_some_and(|before| before.digest == fetched.pin.digest);
        let approved = match before {
            None => None,
            Some(Pin { tools: Some(tools), .. }) => Some(tools.clone()),
            Some(_) if is_same_package => {
                fetched.pin.tools = offered.filter(|_| self.unrecorded_tools == UnrecordedTools::Record);
                return Ok((ToolChanges::default(), warnings));
            }
            // If the old version cannot be asked, every tool counts as new.
            Some(before) => Some(self.offered_before(before, &entries).await.unwrap_or_default()),
        };
        // If it cannot list its tools now, it is held to those that its package states, or else to the approved ones.
        let stated = tools::stated(&fetched.inspection).filter(|_| !is_same_package);
        let has_tools = fetched.inspection.exports.contains(&Export::Tools);
        fetched.pin.tools = offered.or(stated).or_else(|| approved.clone()).filter(|_| has_tools);
        let new = fetched.pin.tools.as_deref().unwrap_or_default();
        Ok((approved.map(|old| ToolChanges::between(&old, new, &entries)).unwrap_or_default(), warnings))
    }

    async fn offered_before(&self, before: &Pin, entries: &[&PluginEntry]) -> Option<Vec<ToolSummary>> {
        self.offered(&self.supply.by_digest(before).await.ok()?, entries).await.ok()?.tools
    }

    async fn offered(&self, fetched: &Fetched, entries: &[&PluginEntry]) -> Result<Offered, Error> {
        let reference = written(&fetched.pin.reference);
        tools::offered(&self.sandbox(fetched)?, &reference, &fetched.inspection, entries).await
    }

    fn sandbox(&self, fetched: &Fetched) -> Result<Sandbox, Error> {
        let mut services = self.packages.project.services()?;
        services.pinned.insert(fetched.pin.reference.to_string(), fetched.pinned.clone());
        Ok(sandbox(services)?)
    }

    /// Compiles the plugins, fills the vendor folder, and only then writes the project's files. No grant is changed.
    pub async fn apply(mut self) -> Result<Applied, Error> {
        for fetched in &self.fetched {
            let reference = written(&fetched.pin.reference);
            self.sandbox(fetched)?
                .compile(&reference)
                .await
                .map_err(|error| Error::Failed(error.to_string()))?;
        }
        if let Some(folder) = &self.lock.vendor {
            let folder = self.packages.project.path(folder);
            self.fetched.iter().try_for_each(|fetched| fetched.vendor(&folder))?;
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
