//! What a plugin is and what it could do, found without running it.

use reigner_core::config::{ConfigError, Grant, PluginEntry};
use reigner_core::manifest::{Appendix, Manifest, Requests};
use serde::Serialize;

use crate::entry::Rights;
use crate::export_kind::Export;
use crate::resolve::Code;
use crate::{Services, grant, text};

#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    pub name: String,
    pub reference: String,
    /// Of its package's OCI manifest. The sandbox knows nothing of packages, so its caller fills this in.
    pub digest: Option<String>,
    /// The digest of the `.wasm` file.
    pub component: String,
    pub manifest: Option<Manifest>,
    #[serde(skip)]
    pub appendix: Option<Appendix>,
    pub exports: Vec<Export>,
    /// The tools of a plain component, by name.
    #[serde(skip)]
    pub functions: Vec<String>,
    /// `None` if it has no manifest, and so takes whatever it is granted.
    pub requested: Option<Requests>,
    /// With the `model` that an extractor gets by being named.
    pub granted: Grant,
    pub effective: Grant,
    /// Whole sentences, for whoever decides on the grant.
    pub warnings: Vec<String>,
    /// What was inspected, as it is written.
    #[serde(skip)]
    pub entry: PluginEntry,
    /// What the entry lists it as.
    #[serde(skip)]
    pub listed_as: Option<Export>,
}

impl Inspection {
    pub(crate) fn new(
        code: Code,
        written: &PluginEntry,
        export: Option<Export>,
        services: &Services,
    ) -> Result<Self, ConfigError> {
        let Rights { granted, effective, .. } = Rights::resolve(&code, written, export, services)?;
        let mut inspection = Self {
            name: code.name,
            reference: written.reference.to_string(),
            digest: None,
            component: code.digest,
            requested: code.manifest.as_ref().map(|manifest| manifest.requests.clone()),
            manifest: code.manifest,
            appendix: code.appendix,
            exports: code.exports,
            functions: code.functions.tools.iter().map(|function| function.tool.clone()).collect(),
            granted,
            effective,
            warnings: Vec::new(),
            entry: written.clone(),
            listed_as: export,
        };
        let mut warnings = inspection.concerns(grant::is_bundled_loader(code.bundled.is_some(), export));
        warnings.extend(code.functions.warnings());
        inspection.warnings =
            warnings.iter().map(|rest| text::line(&format!("plugin `{}` {rest}", inspection.name))).collect();
        Ok(inspection)
    }

    /// Each continues "plugin `name` …".
    fn concerns(&self, is_bundled_loader: bool) -> Vec<String> {
        let unasked = if is_bundled_loader {
            "bundled loaders get nothing"
        } else {
            "its manifest does not ask for it"
        };
        [self.leaks(), self.exposed_credentials(), self.unused(unasked)].concat()
    }

    /// How it comes to see documents, if it does with these two capabilities. Continues "plugin `name` …".
    fn document_access(&self, library: bool, state: bool) -> Option<&'static str> {
        // State carries what one of a component's exports saw to the others.
        let in_use = |kind: &&Export| state || self.listed_as.is_none_or(|export| export == **kind);
        let by_export = self.exports.iter().filter(in_use).find_map(|kind| match kind {
            Export::Hooks => Some("is a hook, which sees tool results and answers"),
            Export::Loader | Export::Container | Export::Renderer => {
                Some("is a loader, which sees your files")
            }
            Export::Ocr => Some("is an OCR engine, which sees your scans"),
            Export::Extractor => Some("is an extractor, which sees your files"),
            Export::Tools | Export::Skills => None,
        });
        by_export.or(library.then_some("reads the library"))
    }

    /// Where documents can go now, and where they could if all that it asks for were granted.
    fn leaks(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut reached = Vec::new();
        if let Some(access) = self.document_access(self.effective.library, self.effective.state) {
            reached.extend(self.effective.http.iter().map(|http| &http.origin));
            warnings.extend(
                reached.iter().map(|origin| format!("{access}, so it can send your documents to {origin}.")),
            );
        }
        if let Some(requests) = &self.requested
            && let Some(access) = self.document_access(requests.library, requests.state)
        {
            let origins = requests.http.iter().filter_map(|request| match &request.origin {
                None => reached.is_empty().then(|| "any origin that you grant".to_owned()),
                Some(origin) => (!reached.contains(&origin)).then(|| origin.to_string()),
            });
            warnings.extend(origins.map(|origin| {
                format!("{access}. If granted what it asks for, it can send your documents to {origin}.")
            }));
        }
        warnings
    }

    fn exposed_credentials(&self) -> Vec<String> {
        let is_key = |name: &&String| {
            let name = name.to_ascii_uppercase();
            name.split('_').any(|word| ["KEY", "TOKEN", "SECRET", "PASSWORD"].contains(&word))
        };
        let warn =
            |name| format!("sees the value of {name}. If that is a credential, grant it under `secrets`.");
        self.effective
            .env
            .iter()
            .filter(|name| self.granted.env.contains(name))
            .filter(is_key)
            .map(warn)
            .collect()
    }

    /// The parts of what the project wrote that have no effect. `unasked` is the usual reason.
    fn unused(&self, unasked: &str) -> Vec<String> {
        let granted = &self.granted;
        let effective = &self.effective;
        let mut warnings = Vec::new();
        let mut warn = |unused: bool, what: String, reason: &str| {
            warnings.extend(unused.then(|| format!("has a grant of {what} that goes unused: {reason}.")));
        };
        for http in &granted.http {
            warn(!effective.http.contains(http), format!("`http` {}", http.origin), unasked);
        }
        for secret in &granted.secrets {
            let asked = self.requested.as_ref().is_none_or(|requests| requests.asks_secret(&secret.env));
            let reason = if asked { &format!("it may not reach {}", secret.origin) } else { unasked };
            warn(!effective.secrets.contains(secret), format!("`secrets` {}", secret.env), reason);
        }
        for path in granted.read.keys() {
            let used = effective.read.contains_key(path) || effective.write.contains_key(path);
            warn(!used, format!("`read` {path}"), unasked);
        }
        for path in granted.write.keys() {
            let reason =
                if effective.read.contains_key(path) { "it asks only to read there" } else { unasked };
            warn(!effective.write.contains_key(path), format!("`write` {path}"), reason);
        }
        for name in &granted.env {
            warn(!effective.env.contains(name), format!("`env` {name}"), unasked);
        }
        let ingesting = self.listed_as.is_some_and(Export::is_for_ingest);
        let reason = if ingesting { "the library is closed during an ingest" } else { unasked };
        warn(granted.library && (ingesting || !effective.library), "`library`".to_owned(), reason);
        warn(granted.state && !effective.state, "`state`".to_owned(), unasked);
        warn(self.entry.grant.model.is_some() && effective.model.is_none(), "`model`".to_owned(), unasked);
        warnings
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use reigner_core::config::PluginRef;
    use reigner_core::yaml;

    use super::*;

    /// The component has every export, and is listed as `export`. Each of `expected` is in one warning.
    #[track_caller]
    fn check(export: Export, requests: Option<&str>, written: &str, expected: &[&str]) {
        let requested = requests.map(|text| yaml::parse(text, Path::new("requests")).expect("requests"));
        let written = yaml::parse(written, Path::new("grant")).expect("a grant");
        let granted = grant::granted(&written, Some(export)).expect("a sound grant");
        let inspection = Inspection {
            name: String::new(),
            reference: String::new(),
            digest: None,
            component: String::new(),
            manifest: None,
            appendix: None,
            exports: Export::ALL.into(),
            functions: Vec::new(),
            effective: grant::overlap(requested.as_ref(), &granted),
            requested,
            granted,
            warnings: Vec::new(),
            entry: PluginEntry { grant: written, ..PluginRef::Name(String::new()).into() },
            listed_as: Some(export),
        };
        let warnings = inspection.concerns(false);
        assert_eq!(warnings.len(), expected.len(), "{warnings:#?}");
        assert!(warnings.iter().zip(expected).all(|(warning, text)| warning.contains(text)), "{warnings:#?}");
    }

    #[test]
    fn says_where_documents_can_go() {
        let http = "http: ['https://a.example']";
        let sends = "so it can send your documents to https://a.example.";
        for export in [Export::Hooks, Export::Loader, Export::Extractor] {
            check(export, None, http, &[sends]);
            check(export, Some("http: '*'"), http, &[sends]);
            check(export, Some(http), "{}", &["asks for, it can send your documents to https://a.example."]);
            check(export, Some("{}"), "{}", &[]);
        }
        check(Export::Tools, Some(http), http, &[]);
        check(Export::Tools, None, &format!("{http}\nlibrary: true"), &[sends]);
        check(Export::Tools, None, &format!("{http}\nstate: true"), &[sends]);
        check(Export::Tools, Some("{ http: '*', library: true }"), "{}", &["any origin that you grant"]);
    }

    #[test]
    fn says_which_grants_do_nothing() {
        check(
            Export::Tools,
            Some("{}"),
            "{ env: [TZ], state: true }",
            &["`env` TZ", "`state` that goes unused"],
        );
        check(Export::Tools, Some("read: [/a]"), "write: { /a: x }", &["asks only to read"]);
        check(Export::Tools, None, "secrets: [{ env: A, origin: 'https://a.example' }]", &["may not reach"]);
        check(Export::Loader, None, "library: true", &["closed during an ingest"]);
        check(Export::Tools, None, "env: [TZ, OPENAI_API_KEY]", &["sees the value of OPENAI_API_KEY"]);
    }
}
