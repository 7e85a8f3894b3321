//! Compares what a plugin asks for with what it asked for before, and with what it is granted.

use reigner_core::config::{Grant, HttpGrant};
use reigner_core::manifest::{HttpRequest, Requests};

use crate::export_kind::Export;
use crate::grant::{self, asks_read, asks_write, is_safe, is_within};
use crate::grant_yaml::{example_origin, folder, http, list, secret};
use crate::imports::http::check_secrets;

/// Refuses a secret that no project could grant as it is asked for, so that its author hears of it before its users do.
pub fn validate(requests: &Requests) -> Result<(), String> {
    for request in requests.named_secrets() {
        if let Some(origin) = request.origin.as_ref().filter(|origin| !grant::asks_origin(requests, origin)) {
            return Err(format!(
                "it sends {} to {origin}, which `http` does not ask for. Add it there.",
                request.env
            ));
        }
        let wanted = Grant { secrets: vec![request.grant(example_origin())], ..Grant::default() };
        check_secrets(&wanted).map_err(|cause| format!("a plugin with this manifest {cause}"))?;
    }
    Ok(())
}

/// The part of `new` that `old` does not cover.
pub fn beyond(new: &Requests, old: &Requests) -> Requests {
    let mut more = new.clone();
    more.http.retain(|request| !old.http.iter().any(|old| includes(old, request)));
    more.secrets.retain(|secret| !old.secrets.contains(secret));
    more.env.retain(|name| !old.env.contains(name));
    more.read.retain(|path| !asks_read(old, path));
    more.write.retain(|path| !asks_write(old, path));
    more.library &= !old.library;
    more.state &= !old.state;
    more.model &= !old.model;
    more
}

/// Whether `old` asks for all that `new` does. Neither form of request includes the other: a listed method is open
/// to read-only tools too, while listing none opens every method, but only to tools that write.
fn includes(old: &HttpRequest, new: &HttpRequest) -> bool {
    let has_origin = new.origin.as_ref().map_or(old.origin.is_none(), |origin| old.covers(origin));
    let has_methods = if old.methods.is_empty() {
        new.methods.iter().all(|method| is_safe(method))
    } else {
        !new.methods.is_empty() && new.methods.iter().all(|method| old.methods.contains(method))
    };
    has_origin && has_methods
}

/// The part of an entry's grant that has no effect under `old`, and has under `new`.
pub fn activated(new: &Requests, old: &Requests, written: &Grant, export: Export) -> Grant {
    let granted = grant::granted(written, Some(export)).unwrap_or_else(|_| written.clone());
    let mut now = grant::overlap(Some(new), &granted);
    let before = grant::overlap(Some(old), &granted);
    now.http.retain(|http| !before.http.contains(http));
    now.secrets.retain(|secret| !before.secrets.contains(secret));
    now.env.retain(|name| !before.env.contains(name));
    now.read.retain(|path, _| !before.read.contains_key(path) && !before.write.contains_key(path));
    now.write.retain(|path, _| !before.write.contains_key(path));
    now.library &= !before.library;
    now.state &= !before.state;
    now.model = now.model.filter(|_| before.model.is_none());
    now
}

/// Leaves out of a grant what a plugin listed as `export` cannot use, or has without it.
pub fn fitted(mut grant: Grant, export: Export) -> Grant {
    if export.is_for_ingest() {
        grant.library = false;
        grant.model = None;
    }
    grant
}

/// Lines for under `grant:`, which would give an entry what it asks for and lacks. Where the project must choose an
/// origin or a folder, they have an example.
pub fn lacking(requests: &Requests, granted: &Grant, export: Export) -> Vec<String> {
    let origins: Vec<_> = requests.http.iter().flat_map(|request| lacking_http(request, granted)).collect();
    let named = requests.http.iter().filter_map(|request| request.origin.as_ref());
    let origin = named.chain(granted.http.iter().map(|http| &http.origin)).next();
    let secrets = requests.named_secrets().filter(|request| {
        let has_header =
            |header: &str| request.header.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(header));
        !granted.secrets.iter().any(|secret| secret.env == request.env && has_header(&secret.header))
    });
    let env = requests.env.iter().filter(|name| !granted.env.contains(name));
    let folders = |paths: &[String], have: Vec<&String>| -> Vec<_> {
        let paths = paths.iter().filter(|path| !have.iter().any(|have| is_within(have, path)));
        paths.map(|path| folder(granted, path)).collect()
    };
    let readable = granted.read.keys().chain(granted.write.keys()).collect();

    let mut lines = Vec::new();
    let mut add = |key: &str, items: Vec<String>, show: fn(&[String]) -> String| {
        lines.extend((!items.is_empty()).then(|| format!("{key}: {}", show(&items))));
    };
    let map = |items: &[String]| format!("{{ {} }}", items.join(", "));
    let sequence = |items: &[String]| format!("[{}]", items.join(", "));
    add("http", origins.iter().map(http).collect(), sequence);
    add("secrets", secrets.map(|request| secret(request, origin)).collect(), sequence);
    add("env", env.cloned().collect(), list);
    add("read", folders(&requests.read, readable), map);
    add("write", folders(&requests.write, granted.write.keys().collect()), map);
    let switches = [
        ("library", requests.library && !granted.library && !export.is_for_ingest()),
        ("state", requests.state && !granted.state),
        ("model", requests.model && granted.model.is_none() && !export.is_for_ingest()),
    ];
    lines.extend(switches.iter().filter(|(_, lacks)| *lacks).map(|(key, _)| format!("{key}: true")));
    lines
}

/// The items of `http` that would meet `request`, in place of any for the same origin.
fn lacking_http(request: &HttpRequest, granted: &Grant) -> Vec<HttpGrant> {
    let covered: Vec<_> = granted.http.iter().filter(|http| request.covers(&http.origin)).collect();
    if covered.is_empty() {
        return vec![request.grant(request.origin.clone().unwrap_or_else(example_origin))];
    }
    let allows = |http: &HttpGrant, method: &String| {
        http.methods.contains(method) || (http.methods.is_empty() && is_safe(method))
    };
    let narrower = covered.into_iter().filter(|http| !request.methods.iter().all(|it| allows(http, it)));
    narrower.map(|http| HttpGrant { private: http.private, ..request.grant(http.origin.clone()) }).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use reigner_core::yaml;
    use serde::de::DeserializeOwned;

    use super::*;

    const ALL: &str = "{ http: ['https://a.example', 'https://b.example'], secrets: [KEY], env: [TZ], \
                       read: [/in], write: [/out], library: true, state: true, model: true }";
    const POST: &str = "http: [{ origin: 'https://a.example', methods: [POST] }]";

    fn parse<T: DeserializeOwned>(text: &str) -> T {
        yaml::parse(text, Path::new("test")).expect("YAML")
    }

    #[test]
    fn more_is_whatever_the_old_requests_do_not_cover() {
        for (old, new, more) in [
            ("{}", ALL, ALL),
            (ALL, ALL, "{}"),
            ("http: '*'", "http: ['https://a.example']", "{}"),
            ("http: ['https://a.example']", "http: '*'", "http: '*'"),
            ("http: '*'", POST, POST),
            (POST, "http: '*'", "http: '*'"),
            ("http: [{ origin: '*', methods: [GET, post] }]", POST, "{}"),
            ("http: '*'", "http: [{ origin: '*', methods: [GET] }]", "{}"),
            ("write: [/a]", "read: [a/b]", "{}"),
            ("read: [/a]", "write: [/a]", "write: [/a]"),
            ("read: [/a/b]", "read: [/a]", "read: [/a]"),
            ("secrets: [KEY]", "env: [KEY]", "env: [KEY]"),
        ] {
            assert_eq!(beyond(&parse(new), &parse(old)), parse(more), "{old} to {new}");
        }
    }

    #[test]
    fn a_grant_takes_effect_when_it_is_first_asked_for() {
        let secret = "{ http: ['https://a.example'], secrets: [{ env: KEY, origin: 'https://a.example' }] }";
        for (old, new, granted, export, expected) in [
            ("{}", "state: true", "{ state: true, library: true }", Export::Tools, "state: true"),
            ("read: [/a]", "write: [/a]", "write: { /a: x }", Export::Tools, "write: { /a: x }"),
            ("write: [/a]", "read: [/a]", "write: { /a: x }", Export::Tools, "{}"),
            ("secrets: [KEY]", "{ secrets: [KEY], http: '*' }", secret, Export::Tools, secret),
            ("{}", "model: true", "{}", Export::Extractor, "model: true"),
        ] {
            assert_eq!(
                activated(&parse(new), &parse(old), &parse(granted), export),
                parse(expected),
                "{new}"
            );
        }
    }

    #[test]
    fn the_lacking_lines_leave_nothing_lacking() {
        let lines = lacking(&parse(ALL), &Grant::default(), Export::Tools);
        assert_eq!(lines.len(), 8, "{lines:?}");
        assert_eq!(lacking(&parse(ALL), &parse(&lines.join("\n")), Export::Tools), [""; 0]);
    }
}
