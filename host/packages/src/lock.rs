//! `reigner.lock`: the bytes, the signer, the requests and the tools that each of a project's references stands for.

use std::io::ErrorKind;
use std::path::Path;

use reigner_core::config::ConfigError;
use reigner_core::files::read_text;
use reigner_core::manifest::{Requests, ToolSummary};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Digest, Reference, Signer};

/// Version 2 added tools, methods and the headers of secrets. Version 1 is read as it is.
const VERSION: u32 = 2;
const HEADER: &str = "# Written by `reigner plugin`. Commit this file, and review its changes like code.\n";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    /// A folder that holds every pinned plugin. Paths start at the project, and have forward slashes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<String>,
    /// Pipeline files, besides the project's own, whose plugins are pinned too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pipelines: Vec<String>,
    /// Sorted by reference.
    #[serde(default, rename = "plugin", skip_serializing_if = "Vec::is_empty")]
    pins: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub reference: Reference,
    pub name: String,
    /// Empty for a plain component that has no manifest.
    pub version: String,
    /// Of the OCI manifest, which is what registries show and signatures cover.
    pub digest: Digest,
    /// The digest of the `.wasm` file.
    pub component: Digest,
    /// The fingerprint of the trusted key that signed it. `None` outside a `trust:` prefix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer: Option<Signer>,
    pub exports: Vec<String>,
    #[serde(default, serialize_with = "only_asked")]
    pub requests: Requests,
    /// What it offers under the project's config. `None` if that has not been recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ToolSummary>>,
}

impl Pin {
    /// A plain component may have none. It then states no version and no requests, and takes whatever it is granted.
    pub fn has_manifest(&self) -> bool {
        !self.version.is_empty() || self.requests != Requests::default()
    }
}

impl Default for Lock {
    fn default() -> Self {
        Self { version: VERSION, vendor: None, pipelines: Vec::new(), pins: Vec::new() }
    }
}

impl Lock {
    /// A missing file pins nothing.
    pub fn load(file: &Path) -> Result<Self, ConfigError> {
        let text = match read_text(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| ConfigError::in_file(file, error))?,
        };
        Self::parse(&text).map_err(|cause| ConfigError::in_file(file, cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        const FIX: &str = "Restore the file from version control. Deleting it and running `reigner plugin sync` \
                           also works, but pins whatever each tag names today.";
        if text.lines().any(|line| line.starts_with("<<<<<<<")) {
            return Err("it has a merge conflict. Keep either side, then run `reigner plugin sync`.".into());
        }
        let located = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}\n  {FIX}", before.matches('\n').count() + 1, error.message())
        };
        // The version is read first, so that a later one is not reported as an unknown key.
        let version = toml::from_str::<Versioned>(text).map_err(located)?.version;
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "it is in version {version}, and this release reads up to {VERSION}. Upgrade reigner."
            ));
        }
        let mut lock: Self = toml::from_str(text).map_err(located)?;
        lock.version = VERSION;
        for pin in std::mem::take(&mut lock.pins) {
            if lock.get(&pin.reference).is_some_and(|other| *other != pin) {
                return Err(format!(
                    "it pins {} twice. Delete the entry that you do not want.",
                    pin.reference
                ));
            }
            lock.insert(pin);
        }
        Ok(lock)
    }

    /// The file's content, which depends only on what is pinned.
    pub fn text(&self) -> Result<String, toml::ser::Error> {
        Ok(format!("{HEADER}{}", toml::to_string_pretty(self)?))
    }

    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    pub fn get(&self, reference: &Reference) -> Option<&Pin> {
        self.pins.iter().find(|pin| pin.reference == *reference)
    }

    /// Adds `pin`, in place of any other for its reference.
    pub fn insert(&mut self, pin: Pin) {
        self.remove(&pin.reference);
        self.pins.push(pin);
        self.pins.sort_by(|a, b| a.reference.cmp(&b.reference));
    }

    pub fn remove(&mut self, reference: &Reference) {
        self.pins.retain(|pin| pin.reference != *reference);
    }
}

/// Leaves out what is empty or false, so that each line of a diff is a capability.
fn only_asked<S: Serializer>(requests: &Requests, serializer: S) -> Result<S::Ok, S::Error> {
    let mut table = toml::Table::try_from(requests).map_err(serde::ser::Error::custom)?;
    table.retain(|_, value| value.as_bool() != Some(false) && !value.as_array().is_some_and(Vec::is_empty));
    table.serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(name: &str, digit: &str) -> String {
        let digest = format!("sha256:{}", digit.repeat(64));
        format!(
            "\n[[plugin]]\nreference = \"oci://example.com/{name}:1\"\nname = \"{name}\"\nversion = \"1\"\n\
             digest = \"{digest}\"\ncomponent = \"{digest}\"\nexports = [\"tools\"]\n\n\
             [plugin.requests]\nhttp = [\"*\"]\nstate = true\n"
        )
    }

    #[test]
    fn the_text_is_the_same_in_whatever_order_it_was_read() {
        let a = entry("aa", "1");
        let b = entry("bb", "2");
        let lock = Lock::parse(&format!("version = 1\n{b}{a}{b}")).expect("a lock");
        assert_eq!(lock.text().expect("TOML"), format!("{HEADER}version = 2\n{a}{b}"));
    }

    #[test]
    fn refuses_what_it_cannot_be_sure_of() {
        for (text, expected) in [
            (String::new(), "missing field `version`"),
            ("version = 3\nlater = true".to_owned(), "version 3"),
            (format!("version = 1\n{}{}", entry("aa", "1"), entry("aa", "2")), "twice"),
            (
                format!("version = 1\n{}", entry("aa", "1").replacen("sha256:", "../", 1)),
                "line 7: a digest is",
            ),
            (format!("version = 1\n<<<<<<< HEAD{}", entry("aa", "1")), "merge conflict"),
        ] {
            let error = Lock::parse(&text).expect_err("a refusal");
            assert!(error.contains(expected), "{error}");
        }
    }
}
