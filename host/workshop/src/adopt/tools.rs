//! The tools that a plugin really offers, and how they differ from those that a project has approved.
//!
//! A package's own list is only the publisher's word. What is shown and pinned comes from asking the component, in the
//! sandbox and with no grant.

use reigner::Error;
use reigner_core::config::{PluginEntry, PluginRef};
use reigner_core::manifest::ToolSummary;
use reigner_core::suggest;
use reigner_sandbox::{Export, Inspection, Sandbox};
use serde::Serialize;

#[derive(Default)]
pub struct Offered {
    /// Sorted. `None` if it has no `tools` export, or cannot list them yet.
    pub tools: Option<Vec<ToolSummary>>,
    /// Whole sentences, for whoever approves them.
    pub warnings: Vec<String>,
}

/// How one version's tools differ from another's.
#[derive(Default, Serialize)]
pub struct ToolChanges {
    pub added: Vec<ToolSummary>,
    /// Those whose read-only flag has changed, as they now are.
    pub changed: Vec<ToolSummary>,
    pub removed: Vec<ToolSummary>,
    /// The names of the added and changed tools that no entry enables.
    pub not_enabled: Vec<String>,
}

/// What `plugin` offers to `entries`, which list it under `tools.custom`. It is an error if its package says otherwise.
pub(super) async fn offered(
    sandbox: &Sandbox,
    reference: &PluginRef,
    plugin: &Inspection,
    entries: &[&PluginEntry],
) -> Result<Offered, Error> {
    let bare = PluginEntry::from(reference.clone());
    // A bundled plugin has no package to check, and may need its grant to list its tools.
    if !plugin.exports.contains(&Export::Tools) || matches!(reference, PluginRef::Name(_)) {
        return Ok(Offered::default());
    }
    sandbox.compile(reference).await.map_err(|error| Error::Failed(error.to_string()))?;
    let stated = stated(plugin);
    if let Some(stated) = &stated
        && plugin.functions.is_empty()
        && let Ok(real) = sandbox.offered_tools(&bare).await
        && real != *stated
    {
        return Err(Error::Failed(format!(
            "{}: plugin `{}` does not offer the tools that its package lists\n  It lists:  {}\n  It offers: {}\n  Do \
             not use it until its publisher has built it again with `reigner plugin build`.",
            plugin.reference,
            plugin.name,
            joined(stated),
            joined(&real)
        )));
    }

    let mut tools = Vec::new();
    for entry in entries.iter().copied().chain(entries.is_empty().then_some(&bare)) {
        // During an update, the entry still names the old version.
        match sandbox.offered_tools(&PluginEntry { reference: reference.clone(), ..entry.clone() }).await {
            Ok(offered) => tools.extend(offered),
            Err(error) => {
                let warning =
                    format!("plugin `{}` cannot list its tools with this config: {error}", plugin.name);
                return Ok(Offered { tools: None, warnings: vec![warning] });
            }
        }
    }
    tools.sort();
    tools.dedup();
    let is_unlisted = |tool: &&ToolSummary| stated.as_ref().is_some_and(|stated| !stated.contains(tool));
    let warn = |tool| {
        format!("with this config, plugin `{}` offers {tool}, which its package does not list.", plugin.name)
    };
    let warnings = tools.iter().filter(is_unlisted).map(warn).collect();
    Ok(Offered { tools: Some(tools), warnings })
}

/// The tools that a component's bytes state, sorted, or `None` if they state none. A plain component's are its
/// functions, whatever its package lists.
pub fn stated(plugin: &Inspection) -> Option<Vec<ToolSummary>> {
    let mut tools = if plugin.functions.is_empty() {
        plugin.appendix.as_ref()?.tools.clone()?
    } else {
        plugin.functions.iter().map(|name| ToolSummary { name: name.clone(), readonly: false }).collect()
    };
    tools.sort();
    Some(tools)
}

/// Refuses an entry that names a tool which the plugin does not have.
pub(super) fn check_names(entry: &PluginEntry, tools: &[ToolSummary]) -> Result<(), String> {
    let known: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let mut named = entry.tools.iter().flatten().chain(&entry.readonly);
    match named.find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(format!("has no tool `{name}`. {}", suggest::advice(name, &known))),
        None => Ok(()),
    }
}

impl ToolChanges {
    pub fn between(old: &[ToolSummary], new: &[ToolSummary], entries: &[&PluginEntry]) -> Self {
        let is_in =
            |tools: &[ToolSummary], tool: &ToolSummary| tools.iter().any(|other| other.name == tool.name);
        let fresh = || new.iter().filter(|tool| !old.contains(tool));
        let is_enabled = |name: &String| entries.iter().any(|entry| entry.enables(name));
        Self {
            added: fresh().filter(|tool| !is_in(old, tool)).cloned().collect(),
            changed: fresh().filter(|tool| is_in(old, tool)).cloned().collect(),
            removed: old.iter().filter(|tool| !is_in(new, tool)).cloned().collect(),
            not_enabled: fresh().map(|tool| tool.name.clone()).filter(|name| !is_enabled(name)).collect(),
        }
    }

    /// The enabled tools that are new and write, or whose flag has changed. One that becomes read-only counts too,
    /// since it then reaches profiles and clients that are given no writing tool.
    pub fn to_approve(&self) -> impl Iterator<Item = &ToolSummary> {
        let writing = self.added.iter().filter(|tool| !tool.readonly);
        writing.chain(&self.changed).filter(|tool| !self.not_enabled.contains(&tool.name))
    }
}

fn joined(tools: &[ToolSummary]) -> String {
    let all = tools.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    // A package's own list is a stranger's text.
    if all.is_empty() { "none".to_owned() } else { all.escape_debug().take(2000).collect() }
}
