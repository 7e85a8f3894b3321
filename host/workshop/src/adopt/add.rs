//! `plugin add`: an offer to look at, and what accepting it writes.

use reigner::{Error, Harness, Project};
use reigner_core::config::{Grant, ModelGrant, Origin, PluginEntry, PluginRef};
use reigner_core::manifest::Requests;
use reigner_packages::{Pin, Reference};
use reigner_sandbox::{Export, Inspection, Pinned, Sandbox, config_schema, requests};
use reigner_supply::{Fetched, Listing, describe, remote};
use serde::Serialize;
use url::Url;

use super::{Offered, Packages, tools};
use crate::{edit, sandbox};

/// A plugin that has been fetched and checked. The project is as it was until it is accepted.
pub struct Offer {
    packages: Packages,
    sandbox: Sandbox,
    reference: PluginRef,
    fetched: Option<Fetched>,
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
    /// The secrets and variables that it asks for, and that neither the environment nor `.env` has.
    pub variables_to_set: Vec<String>,
}

impl Packages {
    /// `word` is a registry reference, a file, a plugin's folder or a bundled name.
    pub async fn offer(self, word: &str) -> Result<Offer, Error> {
        let reference = self.typed(word)?;
        let mut services = self.project.services()?;
        let mut fetched = None;
        if let Some(wanted) = remote(&reference)? {
            let found = self.fetch_to_add(&wanted, &reference).await?;
            // This sandbox only asks it what it offers, so it is not held to the tools of its pin.
            services.pinned.insert(reference.to_string(), Pinned { tools: None, ..found.pinned.clone() });
            fetched = Some(found);
        }
        if let PluginRef::Path(path) = &reference {
            services.protected.keep(self.project.path(path), "a plugin");
        }
        let sandbox = sandbox(services)?;
        let plugin = match &fetched {
            Some(fetched) => fetched.inspection.clone(),
            None => describe(&sandbox, &reference.clone().into(), None)?,
        };
        if plugin.exports.iter().all(|export| export.extends_loader()) {
            return Err(Error::Usage(format!(
                "{reference}: plugin `{}` exports no tool, skill, hook, loader or extractor, so no project can use it",
                plugin.name
            )));
        }
        // The `mcp` plugin has an entry for each server.
        let may_repeat = Sandbox::is_server(&reference.clone().into());
        let has = |export: &Export| {
            let mut listed = self.listings.iter().filter(|it| it.export == *export);
            !may_repeat && listed.any(|it| self.is_same(&it.entry.reference, &reference))
        };
        let places: Vec<_> = plugin
            .exports
            .iter()
            .copied()
            .filter(|export| !export.extends_loader() && !has(export))
            .collect();
        let is_taken = |it: &&Listing| {
            it.export.is_single() && places.contains(&it.export) && it.file == self.file_for(it.export)
        };
        let replaces = self.listings.iter().rfind(is_taken).map(|it| it.entry.clone());
        Ok(Offer { packages: self, sandbox, reference, fetched, plugin, places, replaces })
    }

    /// The pinned package if the project already lists `wanted`, and otherwise what its tag names now.
    async fn fetch_to_add(&self, wanted: &Reference, reference: &PluginRef) -> Result<Fetched, Error> {
        let is_listed = self.listings.iter().any(|listing| listing.remote.as_ref() == Some(wanted));
        let mut listed = self.listings.iter().filter_map(|listing| listing.remote.as_ref());
        if let Some(other) = listed.find(|it| it.name() == wanted.name()).filter(|_| !is_listed) {
            return Err(Error::Usage(format!(
                "the project already has {other}. To change its version, run `reigner plugin update {reference}`."
            )));
        }
        let supply = self.project.supply(&self.lock)?;
        Ok(match self.lock.get(wanted).filter(|_| is_listed) {
            Some(pin) => supply.pinned(pin).await?,
            None => supply.latest(wanted).await?,
        })
    }
}

impl Offer {
    pub fn pin(&self) -> Option<&Pin> {
        self.fetched.as_ref().map(|fetched| &fetched.pin)
    }

    /// Whether the project already lists it and, if it is from a registry, pins it.
    pub fn is_present(&self) -> bool {
        self.places.is_empty()
            && self.pin().is_none_or(|pin| self.packages.lock.get(&pin.reference).is_some())
    }

    /// An entry with no config, every tool, and [`Self::plain_grant`].
    pub fn entry(&self) -> PluginEntry {
        PluginEntry { grant: self.plain_grant(), ..self.reference.clone().into() }
    }

    /// A grant of what it asks for by name. That leaves out what only the project can choose: the origins for `"*"`,
    /// folders, and where a secret goes if there is more than one place.
    fn plain_grant(&self) -> Grant {
        let Some(asked) = self.plugin.requested.as_ref().filter(|_| !self.places.is_empty()) else {
            return Grant::default();
        };
        let http: Vec<_> =
            asked.http.iter().filter_map(|request| Some(request.grant(request.origin.clone()?))).collect();
        let mut secrets = asked.secret_grants(&http);
        if asked.http.iter().any(|request| request.origin.is_none()) {
            // A secret that names no origin may be meant for one that the project has yet to choose.
            secrets
                .retain(|it| asked.secrets.iter().any(|asked| asked.env == it.env && asked.origin.is_some()));
        }
        let is_secret = |name: &String| asked.secrets.iter().any(|it| it.env.eq_ignore_ascii_case(name));
        Grant {
            http,
            secrets,
            env: asked.env.iter().filter(|name| !is_secret(name)).cloned().collect(),
            library: asked.library,
            state: asked.state,
            model: asked.model.then(ModelGrant::default),
            ..Grant::default()
        }
    }

    /// Lets the entry of an MCP server reach the origin of its `url`. Returns whether `entry` is one.
    pub fn grant_server(&self, entry: &mut PluginEntry) -> Result<bool, Error> {
        let Some(url) = Sandbox::server_url(entry) else { return Ok(false) };
        let parsed = Url::parse(url).ok().filter(|url| url.username().is_empty() && url.password().is_none());
        let origin = parsed.as_ref().and_then(Origin::of).ok_or_else(|| {
            Error::Usage(
                "`url` must be an http or https URL with no user name, such as https://mcp.example.com/mcp"
                    .into(),
            )
        })?;
        let others = self.packages.tool_entries(&self.reference);
        if others.iter().any(|other| other.config == entry.config) {
            return Err(Error::Usage(
                "the project already has this MCP server. To change its settings, edit its entry.".into(),
            ));
        }
        entry.grant.http.push(origin.into());
        Ok(true)
    }

    /// The plugin under `grant`, or why a project with that grant would not start.
    pub fn under(&self, grant: &Grant) -> Result<Inspection, Error> {
        let entry = PluginEntry { grant: grant.clone(), ..self.reference.clone().into() };
        Ok(self.sandbox.inspect(&entry, None)?)
    }

    /// Refuses settings that do not fit the plugin. None of it runs.
    pub fn check(&self, entry: &PluginEntry) -> Result<(), Error> {
        let has_settings = !entry.config.is_empty();
        let picks_tools = entry.tools.is_some() || !entry.readonly.is_empty() || !entry.prefix.is_empty();
        let refused = |cause: &str| Error::Usage(format!("plugin `{}` {cause}", self.plugin.name));
        if self.places.is_empty() && (has_settings || picks_tools) {
            return Err(refused("is already in the project. To change its settings, edit its entry."));
        }
        if picks_tools && !self.places.contains(&Export::Tools) {
            return Err(refused("brings no tools to choose from"));
        }
        if !self.places.is_empty() {
            config_schema::check(self.plugin.manifest.as_ref(), entry).map_err(|error| {
                Error::Usage(format!("{error}\n  Nothing was changed. Give each value with --set KEY=VALUE."))
            })?;
        }
        Ok(())
    }

    /// Compiles the plugin and asks it for its tools, under `entry`'s config and no grant.
    pub async fn offered(&self, entry: &PluginEntry) -> Result<Offered, Error> {
        let mut entries = self.packages.tool_entries(&self.reference);
        entries.extend(self.places.contains(&Export::Tools).then_some(entry));
        let mut offered = tools::offered(&self.sandbox, &self.reference, &self.plugin, &entries).await?;
        offered.tools = offered.tools.or_else(|| tools::stated(&self.plugin));
        if let Some(tools) = &offered.tools {
            let unknown = |cause| Error::Usage(format!("plugin `{}` {cause}", self.plugin.name));
            tools::check_names(entry, tools).map_err(unknown)?;
        }
        Ok(offered)
    }

    /// Writes an entry for each of its exports, and its pin.
    pub async fn accept(mut self, entry: &PluginEntry, offered: Offered) -> Result<Added, Error> {
        let grant = &entry.grant;
        let plugin = Inspection { digest: self.plugin.digest.clone(), ..self.under(grant)? };
        self.sandbox.compile(&self.reference).await.map_err(|error| Error::Failed(error.to_string()))?;
        let is_present = self.is_present();
        if let Some(fetched) = self.fetched.as_mut().filter(|_| !is_present) {
            fetched.pin.tools = offered.tools;
        }

        let mut transaction = std::mem::take(&mut self.packages.transaction);
        let Packages { project, lock, listings, .. } = &self.packages;
        for export in &self.places {
            let grant = requests::fitted(grant.clone(), *export);
            let entry = match export {
                Export::Tools => PluginEntry { grant, ..entry.clone() },
                _ => PluginEntry { grant, config: entry.config.clone(), ..self.reference.clone().into() },
            };
            let place = if export.is_single() { edit::set } else { edit::append };
            transaction
                .edit(&self.packages.file_for(*export), |text| place(text, export.place().1, &entry))?;
        }
        let mut lock = lock.clone();
        if let Some(old) = self.replaces.as_ref().and_then(|old| remote(&old.reference).ok()?)
            && listings.iter().filter(|listing| listing.remote.as_ref() == Some(&old)).count() == 1
        {
            lock.remove(&old);
        }
        if let Some(fetched) = &self.fetched {
            lock.insert(fetched.pin.clone());
            lock.vendor.iter().try_for_each(|folder| fetched.vendor(&project.path(folder)))?;
        }
        self.packages.save(transaction, &lock)?;

        let nothing = Requests::default();
        let asked = plugin.requested.as_ref().unwrap_or(&nothing);
        let lacking = self.places.first().map(|export| requests::lacking(asked, grant, *export));
        let variables = asked.named_secrets().map(|secret| &secret.env).chain(&asked.env);
        let mut variables_to_set: Vec<_> =
            variables.filter(|name| project.env().get(name).is_none()).cloned().collect();
        variables_to_set.sort();
        variables_to_set.dedup();
        Ok(Added {
            variables_to_set,
            tools: self.new_tools(entry).await,
            pin: self.pin().cloned(),
            lacking: lacking.unwrap_or_default(),
            plugin,
            added_as: self.places,
            replaced: self.replaces,
        })
    }

    /// Starts the project as it now is. A plugin may need settings that only its user can give, so a failure is a
    /// warning.
    async fn new_tools(&self, entry: &PluginEntry) -> Vec<String> {
        if self.places.iter().all(|export| export.is_for_ingest()) {
            return Vec::new();
        }
        let start = async { Harness::for_tools(&Project::open(self.packages.project.config_file())?).await };
        match start.await {
            // The project's other servers have the same source.
            Ok(_) if Sandbox::is_server(entry) => {
                let tools = self.sandbox.tools(entry).await.unwrap_or_default();
                tools.iter().map(|tool| tool.spec().name.clone()).collect()
            }
            Ok(harness) => {
                let tools = harness.tools().iter().filter(|tool| tool.source == self.plugin.reference);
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
