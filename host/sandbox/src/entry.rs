//! One entry of a project, resolved: what stays the same from call to call.

use std::sync::Arc;

use reigner_core::config::{ConfigError, Grant, Limits, PluginEntry};
use reigner_core::document::PluginId;
use reigner_core::manifest::{Manifest, Requests};

use crate::export_kind::Export;
use crate::imports::Mount;
use crate::imports::http::Outbound;
use crate::record::Warned;
use crate::resolve::Code;
use crate::{Services, grant};

pub struct Entry {
    pub id: PluginId,
    /// What the project lists it as, which is where its settings are.
    pub export: Export,
    pub manifest: Option<Manifest>,
    /// What it may do: the part of the project's grant that its manifest asks for.
    pub grant: Grant,
    /// The folders of `grant`, found and checked.
    pub mounts: Vec<Mount>,
    pub limits: Limits,
    /// The project gives it no settings, so it may be listed without `use:`.
    pub bare: bool,
    /// Whether a response that is an event stream reaches it line by line, and not once it has ended. Only the `mcp`
    /// plugin needs that: a server may ask it something in the middle of a stream, and wait for the answer.
    pub streams_events: bool,
    pub warned: Warned,
    pub outbound: Outbound,
    pub services: Arc<Services>,
}

impl Entry {
    pub fn resolve(
        code: &Code,
        written: &PluginEntry,
        export: Export,
        services: &Arc<Services>,
    ) -> Result<Self, ConfigError> {
        let id = PluginId {
            name: code.name.clone(),
            reference: written.reference.to_string(),
            digest: code.digest.clone(),
            config: written.config.clone(),
            bundled: code.bundled.is_some(),
        };
        let Rights { effective, mounts, .. } = Rights::resolve(code, written, Some(export), services)?;
        Ok(Self {
            id,
            export,
            manifest: code.manifest.clone(),
            grant: effective,
            mounts,
            limits: written.limits,
            bare: *written == PluginEntry::from(written.reference.clone()),
            streams_events: code.is_mcp(),
            warned: Warned::default(),
            outbound: Outbound::default(),
            services: Arc::clone(services),
        })
    }

    /// `None` if it has no manifest, and so takes whatever it is granted.
    pub fn requests(&self) -> Option<&Requests> {
        self.manifest.as_ref().map(|manifest| &manifest.requests)
    }
}

/// An entry's grant, checked. Inspecting a plugin and running it both start here, so they cannot disagree.
pub struct Rights {
    pub granted: Grant,
    pub effective: Grant,
    mounts: Vec<Mount>,
}

impl Rights {
    pub fn resolve(
        code: &Code,
        written: &PluginEntry,
        export: Option<Export>,
        services: &Services,
    ) -> Result<Self, ConfigError> {
        let refused =
            |cause| ConfigError::new(format!("{}: plugin `{}` {cause}", written.reference, code.name));
        let picks_tools =
            written.tools.is_some() || !written.readonly.is_empty() || !written.prefix.is_empty();
        if let Some(export) = export.filter(|export| picks_tools && *export != Export::Tools) {
            return Err(refused(format!(
                "is listed under `{}`, where `tools`, `readonly` and `prefix` have no effect. They belong in an \
                 entry of `tools.custom`.",
                export.place().1.join(".")
            )));
        }
        let granted = grant::granted(&written.grant, export).map_err(refused)?;
        // Check the whole grant, even folders that the plugin does not request: its next version may.
        Mount::refuse_protected(&granted, services).map_err(refused)?;
        let effective = grant::effective(code, &granted, export);
        let mounts = Mount::all(&effective, &services.root).map_err(refused)?;
        Ok(Self { granted, effective, mounts })
    }
}
