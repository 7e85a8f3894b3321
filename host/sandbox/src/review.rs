//! The tools that a component really offers, for a reviewer, and the check that a run gets no others.

use std::sync::Arc;

use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::manifest::ToolSummary;
use reigner_core::tool::{Tool, ToolSpec};

use crate::Sandbox;

impl Sandbox {
    /// Every tool that the plugin lists under the entry's config, sorted by name. It is given no grant, and the entry's
    /// other settings for tools do not apply.
    pub async fn offered_tools(&self, entry: &PluginEntry) -> Result<Vec<ToolSummary>, ConfigError> {
        let bare = entry.reference.clone().into();
        let tools =
            self.tools(&PluginEntry { config: entry.config.clone(), limits: entry.limits, ..bare }).await?;
        let mut offered: Vec<_> = tools.iter().map(|tool| ToolSummary::from(tool.spec())).collect();
        offered.sort();
        Ok(offered)
    }

    /// Refuses a registry plugin that gives `entry` a tool which the lock does not have, or has with the other flag.
    pub(crate) fn check_pinned(
        &self,
        entry: &PluginEntry,
        tools: &[Arc<dyn Tool>],
    ) -> Result<(), ConfigError> {
        let pinned = self.services.pinned.get(&entry.reference.to_string());
        let Some(approved) = pinned.and_then(|pinned| pinned.tools.as_ref()) else { return Ok(()) };
        let is_approved = |spec: &ToolSpec| {
            let name = spec.name.strip_prefix(&entry.prefix).unwrap_or(&spec.name);
            let is_vouched = entry.readonly.iter().any(|vouched| vouched == name);
            approved.iter().any(|tool| tool.name == name && (is_vouched || tool.readonly == spec.readonly))
        };
        let unapproved = tools.iter().map(|tool| tool.spec()).filter(|spec| !is_approved(spec));
        let unapproved: Vec<_> = unapproved.map(|spec| ToolSummary::from(spec).to_string()).collect();
        if unapproved.is_empty() {
            return Ok(());
        }
        Err(ConfigError::new(format!(
            "{}: the plugin offers tools that are not in the lock file: {}\n  A change to its `config` can do that. \
             Run `reigner plugin sync`, and review the change.",
            entry.reference,
            unapproved.join(", ")
        )))
    }
}
