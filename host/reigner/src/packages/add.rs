//! `plugin add`: an offer to look at, and what accepting it writes.

use reigner_core::config::{Grant, HttpGrant, ModelGrant, PluginEntry, PluginRef, SecretGrant};
use reigner_core::manifest::{HttpRequest, Requests};
use reigner_packages::Pin;
use reigner_sandbox::{Export, Inspection, Sandbox, requests};
use serde::Serialize;

use super::supply::{Held, Supply};
use super::{Packages, remote};
use crate::{Error, Harness, Project, edit};

/// A plugin that has been fetched and checked. None of it has run, and the project is as it was.
pub struct Offer {
    packages: Packages,
    sandbox: Sandbox,
    reference: PluginRef,
    held: Option<Held>,
    pub plugin: Inspection,
    /// Its exports that the project does not list yet.
    pub places: Vec<Export>,
    /// The extractor whose place it would take.
    pub replaces: Option<PluginEntry>,
}

#[derive(Serialize)]
pub struct Added {
    #[serde(flatten)]
    pub plugin: Inspection,
    pub pin: Option<Pin>,
    pub added_as: Vec<Export>,
    pub replaced: Option<PluginEntry>,
    /// The tools that the agent gains.
    pub tools: Vec<String>,
    /// Lines for under `grant:`, for what it asks for and was not given.
    pub lacking: Vec<String>,
}

impl Packages {
    /// `word` is a registry reference, a file, a plugin's folder or a bundled name.
    pub async fn offer(self, word: &str) -> Result<Offer, Error> {
        let reference = self.typed(word)?;
        let mut services = self.project.services()?;
        let mut held = None;
        if let Some(wanted) = remote(&reference)? {
            let is_listed = self.listings.iter().any(|listing| listing.remote.as_ref() == Some(&wanted));
            let mut listed = self.listings.iter().filter_map(|listing| listing.remote.as_ref());
            if let Some(other) = listed.find(|it| it.name() == wanted.name()).filter(|_| !is_listed) {
                return Err(Error::Usage(format!(
                    "the project already has {other}. To change its version, run `reigner plugin update {reference}`."
                )));
            }
            let supply = Supply::new(&self.project, &self.lock)?;
            let found = match self.lock.get(&wanted).filter(|_| is_listed) {
                Some(pin) => supply.pinned(pin).await?,
                None => supply.latest(&wanted).await?,
            };
            services.pinned.insert(reference.to_string(), found.pinned.clone());
            held = Some(found);
        }
        if let PluginRef::Path(path) = &reference {
            services.protected.keep(self.project.path(path), "a plugin");
        }
        let sandbox = self.project.sandbox_with(services)?;
        let plugin = sandbox.inspect(&reference.clone().into(), None)?;
        if plugin.exports.is_empty() {
            return Err(Error::Usage(format!(
                "{reference}: plugin `{}` exports no tool, skill, hook, loader or extractor, so no project can use it",
                plugin.name
            )));
        }
        let has = |export: &Export| {
            self.listings
                .iter()
                .any(|it| it.export == *export && self.is_same(&it.entry.reference, &reference))
        };
        let places: Vec<_> = plugin.exports.iter().copied().filter(|export| !has(export)).collect();
        let extractor = self.listings.iter().find(|listing| {
            listing.export == Export::Extractor && listing.file == self.project.file_for(Export::Extractor)
        });
        let replaces = extractor.filter(|_| places.contains(&Export::Extractor)).map(|it| it.entry.clone());
        Ok(Offer { packages: self, sandbox, reference, held, plugin, places, replaces })
    }
}

impl Offer {
    pub fn pin(&self) -> Option<&Pin> {
        self.held.as_ref().map(|held| &held.pin)
    }

    /// Whether the project already lists it and, if it is from a registry, pins it.
    pub fn is_present(&self) -> bool {
        self.places.is_empty()
            && self.pin().is_none_or(|pin| self.packages.lock.get(&pin.reference).is_some())
    }

    /// What it asks for, less whatever the project must choose: origins for `"*"`, folders, and where a secret goes
    /// if there is more than one place.
    pub fn plain_grant(&self) -> Grant {
        let Some(asked) = self.plugin.requested.as_ref().filter(|_| !self.places.is_empty()) else {
            return Grant::default();
        };
        let http = asked.http.iter().filter_map(|request| match request {
            HttpRequest::Any => None,
            HttpRequest::Origin(origin) => {
                Some(HttpGrant { origin: origin.clone(), private: false, methods: Vec::new() })
            }
        });
        let secrets = match (asked.secrets.as_slice(), asked.http.as_slice()) {
            ([env], [HttpRequest::Origin(origin)]) => vec![SecretGrant {
                env: env.clone(),
                origin: origin.clone(),
                header: "Authorization".to_owned(),
                prefix: "Bearer ".to_owned(),
            }],
            _ => Vec::new(),
        };
        let is_secret = |name: &String| asked.secrets.iter().any(|secret| secret.eq_ignore_ascii_case(name));
        Grant {
            http: http.collect(),
            secrets,
            env: asked.env.iter().filter(|name| !is_secret(name)).cloned().collect(),
            library: asked.library,
            state: asked.state,
            model: asked.model.then(ModelGrant::default),
            ..Grant::default()
        }
    }

    /// The plugin under `grant`, or why a project with that grant would not start.
    pub fn under(&self, grant: &Grant) -> Result<Inspection, Error> {
        let entry = PluginEntry { grant: grant.clone(), ..self.reference.clone().into() };
        Ok(self.sandbox.inspect(&entry, None)?)
    }

    /// Compiles it, then writes an entry for each of its exports, and its pin.
    pub async fn accept(mut self, grant: &Grant) -> Result<Added, Error> {
        let plugin = self.under(grant)?;
        self.sandbox.compile(&self.reference).await.map_err(|error| Error::Failed(error.to_string()))?;

        let mut draft = std::mem::take(&mut self.packages.draft);
        let Packages { project, lock, listings, .. } = &self.packages;
        for export in &self.places {
            let grant = requests::fitted(grant.clone(), *export);
            let entry = PluginEntry { grant, ..self.reference.clone().into() };
            let place = if *export == Export::Extractor { edit::set } else { edit::append };
            draft.edit(&project.file_for(*export), |text| place(text, export.place().1, &entry))?;
        }
        let mut lock = lock.clone();
        if let Some(old) = self.replaces.as_ref().and_then(|old| remote(&old.reference).ok()?)
            && listings.iter().filter(|listing| listing.remote.as_ref() == Some(&old)).count() == 1
        {
            lock.remove(&old);
        }
        if let Some(held) = &self.held {
            lock.insert(held.pin.clone());
            held.vendor(project, &lock)?;
        }
        self.packages.save(draft, &lock)?;

        let nothing = Requests::default();
        let asked = plugin.requested.as_ref().unwrap_or(&nothing);
        let lacking = self.places.first().map(|export| requests::lacking(asked, grant, *export));
        Ok(Added {
            tools: self.new_tools().await,
            pin: self.pin().cloned(),
            lacking: lacking.unwrap_or_default(),
            plugin,
            added_as: self.places,
            replaced: self.replaces,
        })
    }

    /// Starts the project as it now is. A plugin may need settings that only its user can give, so a failure is a
    /// warning.
    async fn new_tools(&self) -> Vec<String> {
        if self.places.iter().all(|export| matches!(export, Export::Loader | Export::Extractor)) {
            return Vec::new();
        }
        let start = async { Harness::for_tools(&Project::open(&self.packages.project.file)?).await };
        match start.await {
            Ok(harness) => {
                let tools = harness.agent.tools().iter().filter(|tool| tool.source == self.plugin.reference);
                tools.map(|tool| tool.name.clone()).collect()
            }
            Err(error) => {
                tracing::warn!(
                    "the plugin is added, but the agent will not start until this is put right: {error}"
                );
                Vec::new()
            }
        }
    }
}
