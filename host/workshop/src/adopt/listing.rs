//! Where a project's files name each plugin, and which of them a word on the command line means.

use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::{CONFIG_FILE, PluginEntry, PluginRef};
use reigner_core::protected::real_path;
use reigner_core::suggest;
use reigner_packages::{Pin, Signer};
use reigner_sandbox::{Export, Sandbox};
use reigner_supply::{Listing, describe, remote};
use serde::Serialize;

use super::Packages;
use crate::sandbox;

reigner_core::keywords! {
    /// Where a plugin's component comes from, if it can be found.
    pub enum Status {
        Bundled = "bundled",
        Local = "local",
        Missing = "missing",
        Pinned = "pinned",
        NotPinned = "not pinned",
    }
}

/// A plugin of the project, however many entries it has. Each MCP server counts as one.
#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub version: Option<String>,
    pub reference: PluginRef,
    /// The `url` of an MCP server.
    pub server: Option<String>,
    pub listed_as: Vec<Export>,
    pub status: Status,
    /// Of its package: the pinned one, or the one that publishing it would make.
    pub digest: Option<String>,
    /// The digest of the `.wasm` file.
    pub component: Option<String>,
    pub signer: Option<Signer>,
    pub pin: Option<Pin>,
}

impl Listed {
    /// What tells it from the project's other plugins.
    pub fn address(&self) -> String {
        self.server.clone().unwrap_or_else(|| self.reference.to_string())
    }
}

impl Packages {
    /// The file that a new plugin of this kind goes in.
    pub(super) fn file_for(&self, export: Export) -> PathBuf {
        match export.place().0 {
            CONFIG_FILE => self.project.config_file().to_owned(),
            other => self.project.path(other),
        }
    }

    /// How the project's files name `path`, which the user typed: from the project if possible, and with forward slashes.
    pub(super) fn written_path(&self, path: &Path) -> Result<String, Error> {
        let typed = std::path::absolute(path).map_err(|error| Error::io(path, error))?;
        // The project's folder has no link in it. A link to a file keeps its own name.
        let full = match (typed.parent(), typed.file_name()) {
            (Some(folder), Some(name)) => real_path(folder).join(name),
            _ => real_path(&typed),
        };
        let shared = self.project.root().ancestors().enumerate().find(|(_, folder)| full.starts_with(folder));
        let parts: Vec<_> = match shared {
            Some((0, root)) => full.iter().skip(root.iter().count()).collect(),
            Some((up, folder)) if path.is_relative() => std::iter::repeat_n("..".as_ref(), up)
                .chain(full.iter().skip(folder.iter().count()))
                .collect(),
            _ => return Ok(full.display().to_string()),
        };
        Ok(parts.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    /// Each plugin once, in the order of the config. Nothing is fetched.
    pub fn list(&self) -> Result<Vec<Listed>, Error> {
        let sandbox = sandbox(self.project.services()?)?;
        let mut all: Vec<Listed> = Vec::new();
        for listing in &self.listings {
            match all.iter_mut().find(|known| self.is_entry_of(&listing.entry, known)) {
                Some(known) => known.listed_as.push(listing.export),
                None => all.push(self.listed(listing, &sandbox)),
            }
        }
        Ok(all)
    }

    /// The plugin as its pin describes it, or else its component, or else only its reference.
    fn listed(&self, Listing { entry, export, remote, .. }: &Listing, sandbox: &Sandbox) -> Listed {
        let mut plugin = Listed {
            name: entry.reference.to_string(),
            version: None,
            reference: entry.reference.clone(),
            server: Sandbox::server_url(entry).map(str::to_owned),
            listed_as: vec![*export],
            status: Status::Missing,
            digest: None,
            component: None,
            signer: None,
            pin: None,
        };
        if let Some(remote) = remote {
            let Some(pin) = self.lock.get(remote) else {
                let name = remote.repository().rsplit('/').next().unwrap_or_default().to_owned();
                return Listed { name, status: Status::NotPinned, ..plugin };
            };
            return Listed {
                name: pin.name.clone(),
                version: Some(pin.version.clone()),
                status: Status::Pinned,
                digest: Some(pin.digest.to_string()),
                component: Some(pin.component.to_string()),
                signer: pin.signer.clone(),
                pin: Some(pin.clone()),
                ..plugin
            };
        }
        let mut status = Status::Bundled;
        if let PluginRef::Path(path) = &entry.reference {
            plugin.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            status = Status::Local;
        }
        let Ok(found) = describe(sandbox, &entry.reference.clone().into(), None) else { return plugin };
        Listed {
            name: found.name,
            version: found.manifest.map(|manifest| manifest.version),
            status,
            digest: found.digest,
            component: Some(found.component),
            ..plugin
        }
    }

    /// The one plugin that has this reference, path or server URL, or else this name or package.
    pub(super) fn find(&self, word: &str) -> Result<Listed, Error> {
        let mut all = self.list()?;
        let names: Vec<_> = all.iter().map(|plugin| plugin.name.clone()).collect();
        // Typed from here, or copied from the config.
        let references = [self.typed(word).ok(), word.parse().ok()];
        let is_exact = |plugin: &Listed| match &plugin.server {
            Some(url) => url.trim().trim_end_matches('/') == word.trim().trim_end_matches('/'),
            None => {
                !Sandbox::is_server(&plugin.reference.clone().into())
                    && references.iter().flatten().any(|it| self.is_same(it, &plugin.reference))
            }
        };
        if let Some(index) = all.iter().position(is_exact) {
            return Ok(all.swap_remove(index));
        }
        let word = word.trim();
        let bare = word.trim_start_matches("oci://");
        all.retain(|plugin| {
            let package = remote(&plugin.reference).ok().flatten().map(|remote| remote.name());
            plugin.name.eq_ignore_ascii_case(word)
                || package.is_some_and(|package| package == bare || package.ends_with(&format!("/{bare}")))
        });
        match all.len() {
            0 => {
                let advice = match suggest::nearest(word, names.iter().map(String::as_str)) {
                    Some(name) => format!("Did you mean `{name}`?"),
                    None => "`reigner plugin list` shows its plugins.".to_owned(),
                };
                Err(Error::Usage(format!("the project has no plugin `{word}`. {advice}")))
            }
            1 => Ok(all.swap_remove(0)),
            _ => {
                let references: Vec<_> = all.iter().map(Listed::address).collect();
                Err(Error::Usage(format!(
                    "`{word}` could be {}. Give one of those.",
                    references.join(" or ")
                )))
            }
        }
    }

    /// What a command's argument refers to. A path comes back as the project would write it.
    pub(super) fn typed(&self, word: &str) -> Result<PluginRef, Error> {
        Ok(match crate::author::reference(word)? {
            PluginRef::Path(path) => {
                let written = self.written_path(&path)?;
                let is_anchored = written.starts_with("../") || Path::new(&written).is_absolute();
                PluginRef::Path(if is_anchored { written } else { format!("./{written}") }.into())
            }
            other => other,
        })
    }

    pub(super) fn is_entry_of(&self, entry: &PluginEntry, plugin: &Listed) -> bool {
        self.is_same(&entry.reference, &plugin.reference)
            && Sandbox::server_url(entry) == plugin.server.as_deref()
    }

    /// Whether two references are spellings of one.
    pub(super) fn is_same(&self, a: &PluginRef, b: &PluginRef) -> bool {
        match (a, b) {
            (PluginRef::Path(a), PluginRef::Path(b)) => {
                real_path(&self.project.path(a)) == real_path(&self.project.path(b))
            }
            (PluginRef::Oci(_), PluginRef::Oci(_)) => remote(a).ok() == remote(b).ok(),
            _ => a == b,
        }
    }
}
