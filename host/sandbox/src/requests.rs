//! Compares what a plugin asks for with what it asked for before, and with what it is granted.

use reigner_core::config::Grant;
use reigner_core::manifest::{HttpRequest, Requests};

use crate::exports::Export;
use crate::grant::{self, asks_origin, asks_read, asks_write, is_within};
use crate::need::{SOME_ORIGIN, folder, list, secret};

/// The part of `new` that `old` does not cover.
pub fn beyond(new: &Requests, old: &Requests) -> Requests {
    let mut more = new.clone();
    more.http.retain(|request| match request {
        HttpRequest::Any => !old.http.contains(request),
        HttpRequest::Origin(origin) => !asks_origin(old, origin),
    });
    more.secrets.retain(|name| !old.secrets.contains(name));
    more.env.retain(|name| !old.env.contains(name));
    more.read.retain(|path| !asks_read(old, path));
    more.write.retain(|path| !asks_write(old, path));
    more.library &= !old.library;
    more.state &= !old.state;
    more.model &= !old.model;
    more
}

/// The part of an entry's grant that has no effect under `old`, and has under `new`.
pub fn awakened(new: &Requests, old: &Requests, written: &Grant, export: Export) -> Grant {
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
    let origins = requests.http.iter().filter_map(|request| match request {
        HttpRequest::Any => granted.http.is_empty().then(|| SOME_ORIGIN.to_owned()),
        HttpRequest::Origin(origin) => {
            granted.http.iter().all(|http| http.origin != *origin).then(|| origin.to_string())
        }
    });
    let named = requests.http.iter().filter_map(|request| match request {
        HttpRequest::Any => None,
        HttpRequest::Origin(origin) => Some(origin),
    });
    let origin = named.chain(granted.http.iter().map(|http| &http.origin)).next();
    let secrets = requests.secrets.iter().filter(|name| granted.secrets.iter().all(|it| it.env != **name));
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
    add("http", origins.collect(), list);
    add("secrets", secrets.map(|name| secret(name, origin)).collect(), |all| format!("[{}]", all.join(", ")));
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use reigner_core::yaml;
    use serde::de::DeserializeOwned;

    use super::*;

    const ALL: &str = "{ http: ['https://a.example', 'https://b.example'], secrets: [KEY], env: [TZ], \
                       read: [/in], write: [/out], library: true, state: true, model: true }";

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
            ("write: [/a]", "read: [a/b]", "{}"),
            ("read: [/a]", "write: [/a]", "write: [/a]"),
            ("read: [/a/b]", "read: [/a]", "read: [/a]"),
            ("secrets: [KEY]", "env: [KEY]", "env: [KEY]"),
        ] {
            assert_eq!(beyond(&parse(new), &parse(old)), parse(more), "{old} to {new}");
        }
    }

    #[test]
    fn a_grant_wakes_when_it_is_first_asked_for() {
        let secret = "{ http: ['https://a.example'], secrets: [{ env: KEY, origin: 'https://a.example' }] }";
        for (old, new, granted, export, woken) in [
            ("{}", "state: true", "{ state: true, library: true }", Export::Tools, "state: true"),
            ("read: [/a]", "write: [/a]", "write: { /a: x }", Export::Tools, "write: { /a: x }"),
            ("write: [/a]", "read: [/a]", "write: { /a: x }", Export::Tools, "{}"),
            ("secrets: [KEY]", "{ secrets: [KEY], http: '*' }", secret, Export::Tools, secret),
            ("{}", "model: true", "{}", Export::Extractor, "model: true"),
        ] {
            assert_eq!(awakened(&parse(new), &parse(old), &parse(granted), export), parse(woken), "{new}");
        }
    }

    #[test]
    fn the_lacking_lines_leave_nothing_lacking() {
        let lines = lacking(&parse(ALL), &Grant::default(), Export::Tools);
        assert_eq!(lines.len(), 8, "{lines:?}");
        assert_eq!(lacking(&parse(ALL), &parse(&lines.join("\n")), Export::Tools), [""; 0]);
    }
}
