//! A component in plain words: what it is, what it asks for, and what it gets.
//!
//! A manifest is a stranger's text, so each value is put on one inert line, where it cannot pass for another row.

use std::collections::BTreeMap;
use std::path::PathBuf;

use console::style;
use reigner_core::config::{Grant, HttpGrant, SecretGrant};
use reigner_core::manifest::{HttpRequest, Manifest, Requests, SecretRequest, ToolSummary};
use reigner_packages::Pin;
use reigner_sandbox::{Export, Inspection, Sandbox};
use reigner_workshop::adopt::settings::{Setting, settings};
use reigner_workshop::adopt::stated_tools;
use serde::Serialize;

use crate::layout;
use crate::output::{inert, one_line, ticked};

const LABEL_WIDTH: usize = 11;
/// A description must not push what the plugin asks for off the screen.
const MAX_VALUE_CHARS: usize = 300;
const GUTTER: &str = "  | ";

const LIBRARY: &str = "read and search your documents";
const STATE: &str = "keep state between calls";
const MODEL: &str = "call your model";

/// A tool as the agent gets it from one entry.
#[derive(Serialize)]
pub struct EntryTool {
    #[serde(flatten)]
    tool: ToolSummary,
    enabled: bool,
}

/// A component by itself, outside any project.
pub fn component(plugin: &Inspection, pin: Option<&Pin>) -> String {
    let signer = row_if_any("signer", pin.map(signer).into_iter().collect());
    [heading(plugin, pin), signer, warnings(&plugin.warnings)].concat().join("\n")
}

/// A README as plain text. Each line is marked, so that none can pass for a fact about the plugin.
pub fn readme(text: &str) -> String {
    let options = textwrap::Options::new(layout::width()).initial_indent(GUTTER).subsequent_indent(GUTTER);
    let text = inert(text.trim()).replace('\t', "    ");
    let lines = textwrap::wrap(&text, options);
    format!("{}\n{}", style("README").bold(), lines.join("\n"))
}

/// A component as one entry of a project.
pub fn entry(plugin: &Inspection, pin: Option<&Pin>) -> String {
    let granted = row("granted", grant(&plugin.granted));
    [heading(plugin, pin), granted, row("effective", grant(&plugin.effective)), warnings(&plugin.warnings)]
        .concat()
        .join("\n")
}

/// A component that was just written, under a line that says so.
pub fn written(verb: &str, plugin: &Inspection) -> String {
    let first = ticked(format_args!("{verb} {}", one_line(&plugin.reference)));
    [vec![first], facts(plugin, None)].concat().join("\n")
}

fn heading(plugin: &Inspection, pin: Option<&Pin>) -> Vec<String> {
    let version = plugin.manifest.as_ref().map_or("", |manifest| &manifest.version);
    let title = style(value(&format!("{} {version}", plugin.name))).bold().to_string();
    let about = plugin.manifest.as_ref().map(about).unwrap_or_default();
    [vec![title], about, row("from", vec![plugin.reference.clone()]), facts(plugin, pin)].concat()
}

fn about(manifest: &Manifest) -> Vec<String> {
    let stated =
        |label, text: &str| if text.trim().is_empty() { Vec::new() } else { row(label, vec![text.into()]) };
    [
        stated("about", &manifest.description),
        stated("license", manifest.license.as_deref().unwrap_or_default()),
        stated("repository", manifest.repository.as_deref().unwrap_or_default()),
        stated("authors", &manifest.authors.join(", ")),
    ]
    .concat()
}

fn facts(plugin: &Inspection, pin: Option<&Pin>) -> Vec<String> {
    let exports: Vec<_> = plugin.exports.iter().map(|export| export.as_str()).collect();
    let exports = (!exports.is_empty()).then(|| exports.join(", "));
    [
        row_if_any("digest", plugin.digest.iter().cloned().collect()),
        row("component", vec![plugin.component.clone()]),
        row("exports", exports.into_iter().collect()),
        row_if_any("config", settings(plugin).iter().map(setting).collect()),
        tools(plugin, pin),
        row("requested", requests(plugin.requested.as_ref())),
    ]
    .concat()
}

fn setting(Setting { key, types, is_required, description }: &Setting) -> String {
    let need = if *is_required { "required" } else { "optional" };
    let kind = if types.is_empty() { String::new() } else { format!("{}, ", types.join(" or ")) };
    let separator = if description.is_empty() { "" } else { ": " };
    format!("{key} ({kind}{need}){separator}{description}")
}

/// The plugin's tools: those that the project has pinned, or else those that the component states.
pub fn known_tools(plugin: &Inspection, pin: Option<&Pin>) -> Option<Vec<ToolSummary>> {
    pin.and_then(|pin| pin.tools.clone()).or_else(|| stated_tools(plugin))
}

/// [`known_tools`], under the entry's `tools`, `readonly` and `prefix`.
pub fn entry_tools(plugin: &Inspection, pin: Option<&Pin>) -> Option<Vec<EntryTool>> {
    let entry = &plugin.entry;
    let gives_tools = plugin.listed_as.is_none_or(|export| export == Export::Tools);
    let apply = |ToolSummary { name, readonly }| EntryTool {
        enabled: gives_tools && entry.enables(&name),
        tool: ToolSummary {
            readonly: readonly || entry.readonly.contains(&name),
            name: format!("{}{name}", entry.prefix),
        },
    };
    Some(known_tools(plugin, pin)?.into_iter().map(apply).collect())
}

fn tools(plugin: &Inspection, pin: Option<&Pin>) -> Vec<String> {
    if let Some(url) = Sandbox::server_url(&plugin.entry) {
        let hint = "the server's; `reigner inspect tools` lists them".to_owned();
        return [row("server", vec![url.to_owned()]), row("tools", vec![hint])].concat();
    }
    let Some(tools) = entry_tools(plugin, pin) else {
        let unknown =
            plugin.exports.contains(&Export::Tools).then(|| "not stated in the component".to_owned());
        return row_if_any("tools", unknown.into_iter().collect());
    };
    let mut lines: Vec<_> = tools.iter().map(|it| tool(&it.tool, it.enabled)).collect();
    let is_pinned = pin.is_some_and(|pin| pin.tools.is_some());
    if !is_pinned && plugin.appendix.as_ref().is_some_and(|appendix| appendix.tools_need_config) {
        lines.push("as listed with its author's config; yours may give others".to_owned());
    }
    row("tools", lines)
}

pub fn tool(tool: &ToolSummary, is_enabled: bool) -> String {
    format!("{tool}{}", if is_enabled { "" } else { ", not enabled" })
}

pub fn signer(pin: &Pin) -> String {
    pin.signer.as_ref().map_or_else(|| "not verified by any `trust:` key".to_owned(), ToString::to_string)
}

pub fn warnings(warnings: &[String]) -> Vec<String> {
    let label = style(format!("{:LABEL_WIDTH$}", "warning")).yellow();
    let indent = format!("\n  {:LABEL_WIDTH$}", "");
    warnings.iter().map(|text| format!("  {label}{}", inert(text).replace('\n', &indent))).collect()
}

/// A line for each item, with the label on the first.
pub fn row(label: &str, mut items: Vec<String>) -> Vec<String> {
    if items.is_empty() {
        items.push("nothing".to_owned());
    }
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(items).map(|(label, item)| format!("  {label:LABEL_WIDTH$}{}", value(&item))).collect()
}

/// As [`row`], but no line at all for no items.
pub fn row_if_any(label: &str, items: Vec<String>) -> Vec<String> {
    if items.is_empty() { items } else { row(label, items) }
}

pub fn value(text: &str) -> String {
    let text = one_line(text);
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// `None` stands for a component with no manifest.
pub fn requests(requested: Option<&Requests>) -> Vec<String> {
    match requested {
        Some(requests) => asked(requests),
        None => vec!["not stated: it has no manifest, so the grant alone decides".to_owned()],
    }
}

pub fn asked(requests: &Requests) -> Vec<String> {
    let http = requests.http.iter().map(|HttpRequest { origin, methods }| match origin {
        None => format!("http: reach whichever origins you grant{}", with_methods(methods)),
        Some(origin) => format!("http: reach {origin}{}", with_methods(methods)),
    });
    let secret = |request: &SecretRequest| {
        let SecretRequest { origin, header, .. } = request;
        let env = if request.is_any() { "whichever secrets you grant" } else { &request.env };
        let origin = origin.as_ref().map(|origin| format!(" to {origin}")).unwrap_or_default();
        let header = header.as_ref().map(|header| format!(" in the {header} header")).unwrap_or_default();
        format!("secrets: have {env} added to its requests{origin}{header}, without seeing it")
    };
    http.chain(requests.secrets.iter().map(secret))
        .chain(requests.env.iter().map(|name| variable(name)))
        .chain(requests.read.iter().map(|path| format!("read: read a folder, as {path}")))
        .chain(requests.write.iter().map(|path| format!("write: change a folder, as {path}")))
        .chain(requests.library.then(|| format!("library: {LIBRARY}")))
        .chain(requests.state.then(|| format!("state: {STATE}")))
        .chain(requests.model.then(|| format!("model: {MODEL}")))
        .collect()
}

pub fn grant(grant: &Grant) -> Vec<String> {
    let http = |HttpGrant { origin, private, methods }: &HttpGrant| {
        let methods = with_methods(methods);
        format!("http: reach {origin}{methods}{}", if *private { ", even at a private address" } else { "" })
    };
    let secret = |SecretGrant { env, origin, header, .. }: &SecretGrant| {
        format!("secrets: have {env} sent to {origin} in the {header} header")
    };
    let folders = |action: &str, folders: &BTreeMap<String, PathBuf>| -> Vec<_> {
        folders.iter().map(|(guest, host)| format!("{action} {}, as {guest}", host.display())).collect()
    };
    let model = grant.model.map(|model| match model.max_tokens {
        Some(tokens) => format!("model: {MODEL}, for up to {tokens} tokens"),
        None => format!("model: {MODEL}"),
    });
    (grant.http.iter().map(http))
        .chain(grant.secrets.iter().map(secret))
        .chain(grant.env.iter().map(|name| variable(name)))
        .chain(folders("read: read", &grant.read))
        .chain(folders("write: change", &grant.write))
        .chain(grant.library.then(|| format!("library: {LIBRARY}")))
        .chain(grant.state.then(|| format!("state: {STATE}")))
        .chain(model)
        .collect()
}

fn with_methods(methods: &[String]) -> String {
    if methods.is_empty() { String::new() } else { format!(" with {}", methods.join(", ")) }
}

fn variable(name: &str) -> String {
    format!("env: see the variable {name}")
}
