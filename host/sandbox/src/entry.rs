//! One entry of a project, resolved: what stays the same from call to call.

use std::sync::Arc;

use reigner_core::config::{ConfigError, Grant, Limits, PluginEntry};
use reigner_core::document::PluginId;
use reigner_core::manifest::Manifest;

use crate::Services;
use crate::exports::Export;
use crate::resolve::Code;

pub struct Entry {
    pub id: PluginId,
    /// What the project lists it as, which is where its settings are.
    pub export: Export,
    pub manifest: Option<Manifest>,
    /// What it may do: the part of the project's grant that its manifest asks for.
    pub grant: Grant,
    pub limits: Limits,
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
        Ok(Self {
            id,
            export,
            manifest: code.manifest.clone(),
            grant: Grant::default(),
            limits: written.limits,
            services: Arc::clone(services),
        })
    }
}
