//! Applies an entry's `tools`, `readonly` and `prefix` to what its plugin lists, and checks each tool's description.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::suggest;
use reigner_core::tool::ToolSpec;
use serde::Deserialize;
use serde_json::json;

use super::{Listed, ToolSource, WasmTool};
use crate::exports::convert;
use crate::plugin::Plugin;
use crate::text;

/// Everything that a plugin's tools add to each prompt.
const MAX_LISTING_BYTES: usize = 256 << 10;
const NAME_RULE: &str = "A name is at most 64 letters, digits, `_` and `-`, and starts with a letter or `_`.";

#[derive(Deserialize)]
struct Options {
    cache: Option<bool>,
    truncate_chars: Option<NonZeroUsize>,
}

pub(super) fn enabled(
    source: &ToolSource,
    mut listed: Vec<Listed>,
    entry: &PluginEntry,
) -> Result<Vec<WasmTool>, ConfigError> {
    let plugin = source.plugin();
    check_entry(source, &listed, entry)?;
    if let Some(names) = &entry.tools {
        listed.retain(|tool| is_among(tool, names));
    } else {
        for sentence in plugin.code().functions.warnings() {
            warn_once(plugin, &format!("{sentence} A `tools` list in its entry silences this."));
        }
    }
    let size: usize = listed.iter().map(|tool| tool.description.len() + tool.input_schema.len()).sum();
    if size > MAX_LISTING_BYTES {
        return Err(plugin.config_error(&format!(
            "describes its tools in more than {MAX_LISTING_BYTES} bytes. Enable fewer with `tools` in its entry."
        )));
    }

    // Whoever wrote a server or a plain component did not know reigner's rules, so a tool that breaks one is left out.
    let is_foreign = !matches!(source, ToolSource::Interface(_));
    let mut names = BTreeSet::new();
    let mut tools = Vec::new();
    for tool in listed {
        let name = if is_foreign { portable(&tool.name) } else { tool.name.clone() };
        let spec = spec(format!("{}{name}", entry.prefix), &tool, entry);
        match spec {
            Ok(spec) if is_foreign && !names.insert(name) => {
                warn_once(plugin, &format!("has two tools named `{}`. The second is left out.", spec.name));
            }
            Ok(spec) => tools.push(WasmTool { source: source.clone(), name: tool.name, spec }),
            Err(cause) if is_foreign => {
                warn_once(plugin, &format!("{}. That tool is left out.", cause.trim_end_matches('.')));
            }
            Err(cause) => return Err(plugin.config_error(&cause)),
        }
    }
    Ok(tools)
}

fn check_entry(source: &ToolSource, listed: &[Listed], entry: &PluginEntry) -> Result<(), ConfigError> {
    let plugin = source.plugin();
    if !entry.prefix.is_empty() && !is_portable(&entry.prefix) {
        return Err(plugin.config_error(&format!("has the `prefix` `{}`. {NAME_RULE}", entry.prefix)));
    }
    let enabled = entry.tools.iter().flatten().map(|name| ("tools", name));
    for (key, name) in enabled.chain(entry.readonly.iter().map(|name| ("readonly", name))) {
        if listed.iter().any(|tool| is_named(tool, name)) {
            continue;
        }
        let advice = match plugin.code().functions.left_out.iter().find(|function| function.name == *name) {
            Some(function) => format!("That function {}.", function.reason),
            None => suggest::advice(name, &listed.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>()),
        };
        let cause = format!("has no tool `{name}`, which its entry lists under `{key}`. {advice}");
        // A server may drop a tool at any time, and that should not stop the agent.
        if !matches!(source, ToolSource::Server(_)) {
            return Err(plugin.config_error(&cause));
        }
        warn_once(plugin, &cause);
    }
    Ok(())
}

/// The error continues "plugin `name` …".
fn spec(name: String, tool: &Listed, entry: &PluginEntry) -> Result<ToolSpec, String> {
    if !is_portable(&name) {
        return Err(format!("has a tool named `{}`. {NAME_RULE}", text::line(&name)));
    }
    let mut schema = convert::object(&tool.input_schema, &format!("the schema of {name}"))?;
    if schema.entry("type").or_insert(json!("object")) != "object" {
        return Err(format!("gives `{name}` a schema whose type is not `object`"));
    }
    let options = if tool.options.trim().is_empty() { "{}" } else { &tool.options };
    let options: Options = serde_json::from_str(options).map_err(|error| {
        format!("gives `{name}` options that cannot be read: {}", text::line(&error.to_string()))
    })?;
    let readonly = tool.readonly || is_among(tool, &entry.readonly);
    Ok(ToolSpec {
        name,
        description: tool.description.clone(),
        input_schema: schema.into(),
        readonly,
        cache: readonly && options.cache.unwrap_or(false),
        truncate_chars: options.truncate_chars.map(NonZeroUsize::get),
        citable: true,
        source: entry.reference.to_string(),
        file_access: None,
    })
}

/// Whether every provider accepts the name.
fn is_portable(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && portable(name) == name
}

/// MCP allows dots in a name, and providers do not.
fn portable(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

/// A project may write a name as the plugin has it, or as the agent does.
fn is_named(tool: &Listed, name: &str) -> bool {
    tool.name == name || portable(&tool.name) == name
}

fn is_among(tool: &Listed, names: &[String]) -> bool {
    names.iter().any(|name| is_named(tool, name))
}

/// A server wires its tools again for each user and scope. `cause` continues "plugin `name` …".
fn warn_once(plugin: &Plugin, cause: &str) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let warning = plugin.failed(cause).to_string();
    if GIVEN.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.clone()) {
        tracing::warn!("{warning}");
    }
}
