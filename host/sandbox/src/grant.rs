//! The overlap of what a manifest requests and what a project grants.

use std::collections::BTreeMap;
use std::path::PathBuf;

use reigner_core::config::{Grant, ModelGrant, Origin};
use reigner_core::manifest::Requests;

use crate::export_kind::Export;
use crate::imports::http::check_secrets;
use crate::resolve::Code;

/// What the project grants: what it wrote, with guest paths in one spelling, and the model for its extractor.
/// The error continues "plugin `name` …".
pub fn granted(written: &Grant, export: Option<Export>) -> Result<Grant, String> {
    check_secrets(written)?;
    let mut seen = BTreeMap::new();
    let mut folders = |written: &BTreeMap<String, PathBuf>| {
        let folders = written.iter().map(|(path, folder)| {
            let guest = guest_path(path);
            if path.trim().is_empty() || path.split('/').any(|part| part == "..") {
                return Err(format!(
                    "is granted `{path}`, which is not a path in the guest. Write one like /data."
                ));
            }
            if seen.insert(guest.clone(), folder.clone()).is_some_and(|other| other != *folder) {
                return Err(format!("is granted two folders as {guest}. Give each a path of its own."));
            }
            Ok((guest, folder.clone()))
        });
        folders.collect::<Result<BTreeMap<_, _>, _>>()
    };
    let model = written.model.or((export == Some(Export::Extractor)).then(ModelGrant::default));
    Ok(Grant { read: folders(&written.read)?, write: folders(&written.write)?, model, ..written.clone() })
}

/// What the component gets of `granted`.
pub fn effective(code: &Code, granted: &Grant, export: Option<Export>) -> Grant {
    if is_bundled_loader(code.bundled.is_some(), export) {
        // The variables that these ask for are reigner's own, such as the password of PDFs.
        let env = code.manifest.iter().flat_map(|manifest| manifest.requests.env.clone()).collect();
        return Grant { env, ..Grant::default() };
    }
    overlap(code.manifest.as_ref().map(|manifest| &manifest.requests), granted)
}

pub fn is_bundled_loader(bundled: bool, export: Option<Export>) -> bool {
    bundled && export == Some(Export::Loader)
}

pub fn overlap(requests: Option<&Requests>, granted: &Grant) -> Grant {
    let mut grant = granted.clone();
    if let Some(requests) = requests {
        grant.http.retain(|http| asks_origin(requests, &http.origin));
        grant.secrets.retain(|secret| requests.asks_secret(&secret.env));
        grant.env.retain(|name| requests.env.contains(name));
        grant.write.retain(|path, _| asks_write(requests, path));
        // Writing includes reading, so where one side says `write` and the other `read`, they agree on `read`.
        grant.read.extend(granted.write.clone());
        grant.read.retain(|path, _| asks_read(requests, path));
        grant.library &= requests.library;
        grant.state &= requests.state;
        grant.model = grant.model.filter(|_| requests.model);
    }
    grant.read.retain(|path, _| !grant.write.contains_key(path));
    grant.secrets.retain(|secret| grant.http.iter().any(|http| http.origin == secret.origin));
    grant
}

pub fn asks_origin(requests: &Requests, origin: &Origin) -> bool {
    requests.http.iter().any(|request| request.covers(origin))
}

/// The only methods that the manifest asks for at `origin`, or `None` if it leaves them open.
pub fn listed_methods(requests: &Requests, origin: &Origin) -> Option<Vec<String>> {
    let covering = requests.http.iter().filter(|request| request.covers(origin));
    let lists = covering.map(|request| (!request.methods.is_empty()).then_some(request.methods.as_slice()));
    lists.collect::<Option<Vec<_>>>().map(|lists| lists.concat())
}

/// Whether a read-only tool may use `method` under a grant that lists none.
pub fn is_safe(method: &str) -> bool {
    matches!(method, "GET" | "HEAD")
}

pub fn asks_read(requests: &Requests, path: &str) -> bool {
    requests.read.iter().chain(&requests.write).any(|requested| is_within(path, requested))
}

pub fn asks_write(requests: &Requests, path: &str) -> bool {
    requests.write.iter().any(|requested| is_within(path, requested))
}

/// Whether one guest path is `folder` or below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    let mut path = parts(path);
    parts(folder).all(|part| path.next() == Some(part))
}

/// `data`, `./data` and `/data/` are all `/data`, since a guest starts in `/`.
pub fn guest_path(written: &str) -> String {
    format!("/{}", parts(written).collect::<Vec<_>>().join("/"))
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use reigner_core::yaml;

    use super::*;

    #[track_caller]
    fn check(requests: Option<&str>, written: &str, expected: Result<&str, &str>) {
        let grant = |text| yaml::parse::<Grant>(text, Path::new("grant")).expect("a grant");
        let requests = requests.map(|text| yaml::parse(text, Path::new("requests")).expect("requests"));
        match (granted(&grant(written), None), expected) {
            (Ok(granted), Ok(expected)) => assert_eq!(overlap(requests.as_ref(), &granted), grant(expected)),
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
            (got, _) => panic!("{got:?}"),
        }
    }

    #[test]
    fn a_plugin_gets_only_what_both_sides_name() {
        let all = "{ http: ['https://a.example'], secrets: [{ env: KEY, origin: 'https://a.example' }], \
                   read: { /in: a }, write: { /out: b }, env: [TZ], library: true, state: true, model: true }";
        let asks_all = "{ http: '*', secrets: [KEY], read: [/in], write: [/out], env: [TZ], library: true, \
                        state: true, model: true }";
        check(None, all, Ok(all));
        check(Some(asks_all), all, Ok(all));
        check(Some("{}"), all, Ok("{}"));
        check(Some(asks_all), "{}", Ok("{}"));
        check(Some("{ http: ['https://b.example'], secrets: [KEY] }"), all, Ok("{}"));
    }

    #[test]
    fn folders_meet_at_the_lesser_right() {
        check(Some("read: [/a]"), "write: { /a: x }", Ok("read: { /a: x }"));
        check(Some("write: [/a]"), "read: { /a: x }", Ok("read: { /a: x }"));
        check(Some("read: [a/]"), "read: { ./a/b: x, /ab: y, /: z }", Ok("read: { /a/b: x }"));
        check(None, "{ read: { /a: x }, write: { /a/: x } }", Ok("write: { /a: x }"));
    }

    #[test]
    fn refuses_a_grant_that_contradicts_itself() {
        check(None, "{ read: { /a: x }, write: { a: y } }", Err("two folders as /a"));
        check(None, "read: { ../a: x }", Err("not a path in the guest"));
        check(None, "{ env: [KEY], secrets: [{ env: KEY, origin: 'https://a.example' }] }", Err("both"));
    }
}
