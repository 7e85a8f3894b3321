//! What a call can need of the host, and the words in which each is denied.

use reigner_core::config::{Grant, HttpGrant, Origin};
use reigner_core::manifest::{Requests, SecretRequest};
use reigner_core::yaml::scalar;

use crate::call::Access;
use crate::entry::Entry;
use crate::export_kind::Export;
use crate::{grant, grant_yaml, text};

/// One capability, with the origin, folder or variable that it concerns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Http(Origin),
    /// A method, in upper case, at a granted origin.
    HttpMethod(Origin, String),
    /// A granted origin whose name resolves to a private address.
    HttpPrivate(Origin),
    /// By its variable's name.
    Secret(String),
    Model,
    /// More tokens than the grant's `max_tokens`.
    ModelBudget,
    Library,
    State,
    /// By its path in the guest.
    Read(String),
    Write(String),
    Env(String),
    /// Something in a granted folder that no grant allows.
    InFolder(String, Forbidden),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Forbidden {
    Outside,
    Link,
    Device,
    Name(&'static str),
}

impl Need {
    /// For the audit log: its key in a grant, and the origin, folder or variable that it concerns.
    pub fn label(&self) -> (&'static str, Option<String>) {
        let (capability, target) = match self {
            Self::Http(origin) => ("http", origin.to_string()),
            Self::HttpMethod(origin, method) => ("http", format!("{origin} ({method})")),
            Self::HttpPrivate(origin) => ("http", format!("{origin} (private address)")),
            Self::Secret(name) => ("secrets", name.clone()),
            Self::Model => return ("model", None),
            Self::ModelBudget => ("model", "max_tokens".to_owned()),
            Self::Library => return ("library", None),
            Self::State => return ("state", None),
            Self::Read(path) => ("read", path.clone()),
            Self::Write(path) => ("write", path.clone()),
            Self::Env(name) => ("env", name.clone()),
            Self::InFolder(..) => ("files", self.action()),
        };
        (capability, Some(text::line(&target)))
    }

    /// The whole denial: the plugin, the capability, the reason and the fix.
    pub fn denial(&self, entry: &Entry, access: Access) -> String {
        let head = format!("plugin `{}` may not {}", entry.id.name, text::line(&self.action()));
        if let Some(reason) = self.ungrantable(entry, access) {
            return format!("{head}\n  {reason}");
        }
        let fix = addition(entry, &self.yaml(&entry.grant, entry.requests()));
        let reason = match (self, entry.requests().map(|requests| self.is_in(requests))) {
            (_, Some(false)) => {
                return format!(
                    "{head}\n  Its manifest does not ask for this, so a grant alone has no effect. Its author must \
                     add `{}` under [requests] in plugin.toml. Then, {fix}",
                    text::line(&self.request())
                );
            }
            (Self::HttpMethod(origin, _), _) if methods(&entry.grant, origin).is_empty() => {
                "The tool is read-only, so it gets only GET and HEAD."
            }
            (Self::HttpMethod(..), _) => "Its grant lists other methods.",
            (Self::HttpPrivate(_), _) => "The name resolves to a loopback, private or link-local address.",
            (Self::ModelBudget, _) => "It has reached its grant's `max_tokens`.",
            (_, Some(true)) => "It asks for this in its manifest.",
            (_, None) => "It has no manifest, so its grant alone decides.",
        };
        format!("{head}\n  {reason} To allow it, {fix}")
    }

    /// Continues "may not …".
    fn action(&self) -> String {
        match self {
            Self::Http(origin) => format!("reach {origin}"),
            Self::HttpMethod(origin, method) => format!("send {method} to {origin}"),
            Self::HttpPrivate(origin) => format!("reach {origin} at a private address"),
            Self::Secret(name) => format!("use the secret {name}"),
            Self::Model => "call the model".to_owned(),
            Self::ModelBudget => "spend more tokens on the model".to_owned(),
            Self::Library => "read the library".to_owned(),
            Self::State => "keep state".to_owned(),
            Self::Read(path) => format!("read {path}"),
            Self::Write(path) => format!("write to {path}"),
            Self::Env(name) => format!("read the variable {name}"),
            Self::InFolder(path, Forbidden::Outside) => format!("reach outside {path}"),
            Self::InFolder(path, Forbidden::Link) => format!("make or move a link in {path}"),
            Self::InFolder(path, Forbidden::Device) => format!("open a pipe or device in {path}"),
            Self::InFolder(path, Forbidden::Name(name)) => format!("touch `{name}` in {path}"),
        }
    }

    /// Why no grant would help, if none would.
    fn ungrantable(&self, entry: &Entry, access: Access) -> Option<&'static str> {
        let read_only = "The tool is read-only, so it cannot write files or state, whatever its grant. Take it out of \
                         its entry's `readonly` if it is there, or else its author must drop `readonly` from the tool.";
        Some(match self {
            _ if access == Access::Describe => {
                "Nothing is granted while a plugin describes itself, as the answer is cached. Its author must move \
                 this into a call."
            }
            _ if grant::is_bundled_loader(entry.id.bundled, Some(entry.export)) => {
                "Bundled loaders get nothing."
            }
            Self::Write(_) if access == Access::ReadOnly => read_only,
            Self::State if access == Access::ReadOnly && entry.grant.state => read_only,
            Self::Library if entry.export.is_for_ingest() => {
                "The library is closed during an ingest, whatever the grant, as it is being written."
            }
            Self::Model if entry.export.is_for_ingest() && entry.export != Export::Extractor => {
                "During an ingest only an extractor can call the model, whatever the grant."
            }
            Self::Library if entry.grant.library => "This run has no library.",
            Self::InFolder(_, Forbidden::Outside) => {
                "A path may not leave a granted folder, by `..` or by a link. Grant the other folder too."
            }
            Self::InFolder(_, Forbidden::Name(_)) => {
                "That name is protected in every folder. No grant allows this."
            }
            Self::InFolder(..) => "No grant allows this.",
            _ => return None,
        })
    }

    fn is_in(&self, requests: &Requests) -> bool {
        match self {
            Self::Http(origin) | Self::HttpPrivate(origin) => grant::asks_origin(requests, origin),
            Self::HttpMethod(origin, method) => {
                grant::listed_methods(requests, origin).is_none_or(|listed| listed.contains(method))
            }
            Self::Secret(name) => requests.asks_secret(name),
            Self::Model | Self::ModelBudget => requests.model,
            Self::Library => requests.library,
            Self::State => requests.state,
            Self::Read(path) | Self::InFolder(path, _) => grant::asks_read(requests, path),
            Self::Write(path) => grant::asks_write(requests, path),
            Self::Env(name) => requests.env.contains(name),
        }
    }

    /// As a line of `plugin.toml`.
    fn request(&self) -> String {
        if let Self::HttpMethod(origin, method) = self {
            return format!("http = [{{ origin = \"{origin}\", methods = [\"{method}\"] }}]");
        }
        match self.label() {
            (key, Some(target)) => format!("{key} = [{}]", serde_json::Value::from(target)),
            (key, None) => format!("{key} = true"),
        }
    }

    /// As a line of `grant:`. One that changes an item keeps the rest of that item.
    fn yaml(&self, grant: &Grant, requests: Option<&Requests>) -> String {
        let http = |origin: &Origin, private: bool, methods: Vec<String>| {
            format!("http: [{}]", grant_yaml::http(&HttpGrant { origin: origin.clone(), private, methods }))
        };
        let folder = |path: &str| format!("{{ {} }}", grant_yaml::folder(grant, path));
        match self {
            Self::Http(origin) => {
                let listed = requests.and_then(|requests| grant::listed_methods(requests, origin));
                http(origin, false, listed.unwrap_or_default())
            }
            Self::HttpMethod(origin, method) => {
                let mut methods = methods(grant, origin);
                if methods.is_empty() {
                    methods = vec!["GET".to_owned(), "HEAD".to_owned()];
                }
                methods.push(method.clone());
                http(origin, grant.http.iter().any(|http| http.origin == *origin && http.private), methods)
            }
            Self::HttpPrivate(origin) => http(origin, true, methods(grant, origin)),
            Self::Secret(name) => {
                let bearer = SecretRequest { env: name.clone(), ..SecretRequest::default() };
                let mut asked = requests.into_iter().flat_map(|requests| &requests.secrets);
                let request = asked.find(|request| request.env == *name).unwrap_or(&bearer);
                let fallback = grant.http.first().map(|http| &http.origin);
                format!("secrets: [{}]", grant_yaml::secret(request, fallback))
            }
            Self::ModelBudget => match grant.model.and_then(|model| model.max_tokens) {
                Some(tokens) => format!("model: {{ max_tokens: {} }}", tokens.get().saturating_mul(2)),
                None => "model: true".to_owned(),
            },
            Self::Model | Self::Library | Self::State => format!("{}: true", self.label().0),
            Self::Read(path) | Self::InFolder(path, _) => format!("read: {}", folder(path)),
            Self::Write(path) => format!("write: {}", folder(path)),
            Self::Env(name) => format!("env: [{}]", scalar(name)),
        }
    }
}

/// Says where one line of a grant goes, and shows it.
pub fn addition(entry: &Entry, line: &str) -> String {
    let (file, _) = entry.export.place();
    let form =
        if entry.bare { format!(" (written as `use: {}`)", entry.id.reference) } else { String::new() };
    format!("add under its entry in {file}{form}:\n\n      grant:\n        {line}")
}

fn methods(grant: &Grant, origin: &Origin) -> Vec<String> {
    let granted = grant.http.iter().filter(|http| http.origin == *origin);
    granted.flat_map(|http| http.methods.clone()).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use reigner_core::yaml;

    use super::*;

    #[track_caller]
    fn check(need: Need, granted: &str, expected: &str) {
        let grant = |text: &str| yaml::parse::<Grant>(text, Path::new("grant")).expect("a grant");
        assert_eq!(grant(&need.yaml(&grant(granted), None)), grant(expected));
    }

    #[test]
    fn the_fix_is_a_grant_of_exactly_what_was_needed() {
        let origin = |text: &str| text.parse::<Origin>().expect("an origin");
        let api = || origin("https://a.example");
        check(Need::Http(api()), "{}", "http: ['https://a.example']");
        check(Need::Http(origin("http://[::1]:80")), "{}", "http: ['http://[::1]']");
        check(
            Need::HttpMethod(api(), "POST".into()),
            "http: [{ origin: 'https://a.example', private: true }]",
            "http: [{ origin: 'https://a.example', private: true, methods: [GET, HEAD, POST] }]",
        );
        check(
            Need::HttpPrivate(api()),
            "http: [{ origin: 'https://a.example', methods: [PUT] }]",
            "http: [{ origin: 'https://a.example', private: true, methods: [PUT] }]",
        );
        check(Need::ModelBudget, "model: { max_tokens: 50 }", "model: { max_tokens: 100 }");
        check(Need::Write("/a".into()), "read: { /a: my files }", "write: { /a: my files }");
        check(Need::Env("TZ, HOME".into()), "{}", "env: ['TZ, HOME']");
    }
}
