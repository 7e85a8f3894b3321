//! The project's `trust:` list: which references need a signature, and whose.

use std::path::{Path, PathBuf};

use reigner_core::config::{self, ConfigError};
use reigner_core::env::resolve_path;

use crate::keys::{PublicKey, Signer};
use crate::reference::DOCKER_HUB;
use crate::{Error, Package, Reference, Signatures};

#[derive(Debug, Default)]
pub struct Trust {
    /// The narrowest last.
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    written: String,
    prefix: TrustedPrefix,
    files: Vec<PathBuf>,
    keys: Vec<PublicKey>,
}

impl Trust {
    /// Reads every key. Their paths start at `root`.
    pub fn load(entries: &[config::Trust], root: &Path) -> Result<Self, ConfigError> {
        let mut rules = Vec::new();
        for entry in entries {
            let in_entry = |cause| ConfigError::new(format!("`trust:` entry `{}`: {cause}", entry.prefix));
            rules.push(Rule::load(entry, root).map_err(in_entry)?);
        }
        rules.sort_by_key(|rule| rule.prefix.path.len());
        Ok(Self { rules })
    }

    /// Whether `reference` needs a signature.
    pub fn applies(&self, reference: &Reference) -> bool {
        self.rules.iter().any(|rule| rule.prefix.covers(reference))
    }

    /// The signer, or `None` if no prefix applies. Every prefix that applies must be satisfied, so adding an
    /// entry never lets more through.
    pub fn check(
        &self,
        reference: &Reference,
        package: &Package,
        signatures: &Signatures,
    ) -> Result<Option<Signer>, Error> {
        let mut signer = None;
        for rule in self.rules.iter().filter(|rule| rule.prefix.covers(reference)) {
            signer = Some(rule.check(reference, package, signatures)?);
        }
        Ok(signer)
    }
}

impl Rule {
    fn load(entry: &config::Trust, root: &Path) -> Result<Self, ConfigError> {
        let prefix = TrustedPrefix::parse(&entry.prefix).ok_or_else(|| {
            ConfigError::new(
                "a prefix is a registry and whole parts of a path, such as registry.example.com/acme/, with \
                 no tag, digest or wildcard",
            )
        })?;
        let mut keys = Vec::new();
        for file in &entry.keys {
            keys.extend(PublicKey::load(&resolve_path(root, file))?);
        }
        if keys.is_empty() {
            return Err(ConfigError::new("`keys` is empty. List the publisher's .pub file"));
        }
        Ok(Self { written: entry.prefix.clone(), prefix, files: entry.keys.clone(), keys })
    }

    fn check(
        &self,
        reference: &Reference,
        package: &Package,
        signatures: &Signatures,
    ) -> Result<Signer, Error> {
        let mut instead = None;
        for key in &self.keys {
            for claim in signatures.claims_by(key) {
                match claim.covers(reference, package) {
                    Ok(()) => return Ok(key.signer()),
                    Err(signed) => instead = Some(signed),
                }
            }
        }
        let cause = match instead {
            Some(signed) => format!("has a signature that was made for {signed}"),
            None if signatures.is_empty() => "is not signed".to_owned(),
            None => "has no valid signature from a trusted key".to_owned(),
        };
        let files: Vec<_> = self.files.iter().map(|file| file.to_string_lossy()).collect();
        Err(Error::Untrusted(format!(
            "{reference} {cause}\n  `trust:` requires everything under {} to be signed by {}. Its publisher \
             can sign it with:\n\n      reigner plugin publish FILE {}:{} --key KEY",
            self.written,
            files.join(" or "),
            reference.name(),
            reference.tag().unwrap_or("TAG"),
        )))
    }
}

/// The `prefix` of a rule. In a doubtful case it covers a reference, since one that no rule covers needs no signature.
#[derive(Debug)]
struct TrustedPrefix {
    host: String,
    /// With none, every port of the host is covered.
    port: Option<u16>,
    path: Vec<String>,
}

impl TrustedPrefix {
    /// `None` if no reference could be under it. Such a rule would look like protection and give none.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let bare = ["oci://", "https://", "http://"].iter().find_map(|scheme| text.strip_prefix(scheme));
        let bare = bare.unwrap_or(&text).trim_end_matches('/');
        let mut parts = bare.split('/');
        // As in Docker, `acme/` is a path that has lost its registry, not a host.
        parts.next().filter(|host| host.contains(['.', ':']) || *host == "localhost")?;
        let (host, port) = address(&format!("{bare}/name:tag").parse().ok()?);
        Some(Self { host, port, path: parts.map(str::to_owned).collect() })
    }

    fn covers(&self, reference: &Reference) -> bool {
        let (host, port) = address(reference);
        let is_under = |repository: &str| {
            let mut parts = repository.split('/');
            self.path.iter().all(|part| parts.next() == Some(part))
        };
        // Docker Hub's `x` is `library/x`.
        let short = reference.repository().strip_prefix("library/").filter(|_| host == DOCKER_HUB);
        host == self.host
            && (self.port.is_none() || self.port == port)
            && (is_under(reference.repository()) || short.is_some_and(is_under))
    }
}

/// The host, with all of this machine's names as one, and the port unless it is the default.
fn address(reference: &Reference) -> (String, Option<u16>) {
    let registry = reference.registry();
    let with_port = registry.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = with_port.map_or((registry, None), |(host, port)| (host, Some(port)));
    (if reference.is_loopback() { "localhost" } else { host }.to_owned(), port)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(prefix: &str, inside: &[&str], outside: &[&str]) {
        let prefix = TrustedPrefix::parse(prefix).unwrap();
        let covers = |text: &&&str| prefix.covers(&text.parse().unwrap());
        let wrong: Vec<_> =
            inside.iter().filter(|text| !covers(text)).chain(outside.iter().filter(covers)).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }

    #[test]
    fn no_spelling_escapes_a_prefix() {
        for prefix in
            ["r.example/acme/", "r.example/acme", " OCI://R.Example.:443/Acme/ ", "https://r.example/acme"]
        {
            check(
                prefix,
                &[
                    "r.example/acme/a:1",
                    "oci://R.EXAMPLE.:443/acme/a/b",
                    "r.example:5000/acme/a",
                    "r.example/acme:1",
                ],
                &[
                    "r.example/acme-labs/a",
                    "r.example/x/acme/a",
                    "r.example.org/acme/a",
                    "x.r.example/acme/a",
                ],
            );
        }
        check("r.example", &["r.example/a"], &["r.examples/a"]);
        check(
            "localhost:5000/",
            &["127.0.0.1:5000/a", "127.1:05000/a", "[::1]:5000/a"],
            &["localhost:5001/a"],
        );
        check("[::1]/a", &["localhost:5000/a/b"], &["localhost/b"]);
        check("index.docker.io/a", &["docker.io/a", "registry-1.docker.io/a/b"], &["docker.io/b/a"]);
        check("docker.io/library/", &["docker.io/a"], &["docker.io/a/b"]);
    }

    #[test]
    fn a_prefix_that_would_cover_nothing_is_refused() {
        let useless = [
            "acme/",
            "/",
            "*.example/",
            "r.example/acme/*",
            "r.example/a:1",
            "r.example/prod-",
            "r.example//a",
        ];
        let taken: Vec<_> = useless.into_iter().filter(|text| TrustedPrefix::parse(text).is_some()).collect();
        assert!(taken.is_empty(), "{taken:?}");
    }
}
