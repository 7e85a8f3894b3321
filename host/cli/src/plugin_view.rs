//! A component in plain words: what it is, what it asks for, and what it gets.
//!
//! A manifest is a stranger's text, so each value is put on one inert line, where it cannot pass for another row.

use std::collections::BTreeMap;
use std::path::PathBuf;

use console::style;
use reigner_core::config::{Grant, HttpGrant, SecretGrant};
use reigner_core::manifest::{HttpRequest, Requests, SecretRequest};
use reigner_packages::Pin;
use reigner_sandbox::Inspection;

use crate::output::{inert, one_line, ticked};

const LABEL_WIDTH: usize = 11;
/// A description must not push what the plugin asks for off the screen.
const MAX_VALUE_CHARS: usize = 300;

const LIBRARY: &str = "read and search your documents";
const STATE: &str = "keep state between calls";
const MODEL: &str = "call your model";

/// A component by itself, outside any project.
pub fn component(plugin: &Inspection, pin: Option<&Pin>) -> String {
    let pin = pin.map(pin_facts).unwrap_or_default();
    [heading(plugin), pin, warnings(&plugin.warnings)].concat().join("\n")
}

/// A component as one entry of a project.
pub fn entry(plugin: &Inspection) -> String {
    let granted = row("granted", grant(&plugin.granted));
    [heading(plugin), granted, row("effective", grant(&plugin.effective)), warnings(&plugin.warnings)]
        .concat()
        .join("\n")
}

/// A component that was just written, under a line that says so.
pub fn written(verb: &str, plugin: &Inspection) -> String {
    let first = ticked(format_args!("{verb} {}", one_line(&plugin.reference)));
    [vec![first], facts(plugin)].concat().join("\n")
}

fn heading(plugin: &Inspection) -> Vec<String> {
    let version = plugin.manifest.as_ref().map_or("", |manifest| &manifest.version);
    let title = style(value(&format!("{} {version}", plugin.name))).bold().to_string();
    let about = plugin.manifest.iter().map(|manifest| manifest.description.clone());
    let about: Vec<_> = about.filter(|about| !about.trim().is_empty()).collect();
    let about = if about.is_empty() { about } else { row("about", about) };
    [vec![title], about, row("from", vec![plugin.reference.clone()]), facts(plugin)].concat()
}

fn facts(plugin: &Inspection) -> Vec<String> {
    let exports: Vec<_> = plugin.exports.iter().map(|export| export.as_str()).collect();
    let exports = (!exports.is_empty()).then(|| exports.join(", "));
    let digest = row("digest", vec![plugin.digest.clone()]);
    [digest, row("exports", exports.into_iter().collect()), row("requested", requests(plugin))].concat()
}

pub fn pin_facts(pin: &Pin) -> Vec<String> {
    [row("package", vec![pin.digest.to_string()]), row("signer", vec![signer(pin)])].concat()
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

pub fn value(text: &str) -> String {
    let text = one_line(text);
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn requests(plugin: &Inspection) -> Vec<String> {
    match &plugin.requested {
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
