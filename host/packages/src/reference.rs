//! Where a package is: `oci://registry/name:tag@digest`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{Digest, Error};

const SCHEME: &str = "oci://";
pub(crate) const DOCKER_HUB: &str = "docker.io";

/// A reference in its one normal spelling, so that two which name the same thing are equal.
///
/// It has a tag, a digest or both; written with neither, its tag is `latest`. It displays with `oci://`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Reference {
    registry: String,
    repository: String,
    tag: Option<String>,
    digest: Option<Digest>,
}

impl Reference {
    /// The host, with its port unless that is the default.
    pub fn registry(&self) -> &str {
        &self.registry
    }

    /// The path in the registry, as in `acme/tickets`.
    pub fn repository(&self) -> &str {
        &self.repository
    }

    /// `registry/repository`, which all versions of a package share.
    pub fn name(&self) -> String {
        format!("{}/{}", self.registry, self.repository)
    }

    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub fn digest(&self) -> Option<&Digest> {
        self.digest.as_ref()
    }

    /// The same reference, fetched by `digest` whatever its tag points to now.
    #[must_use]
    pub fn with_digest(&self, digest: &Digest) -> Self {
        Self { digest: Some(digest.clone()), ..self.clone() }
    }

    /// Another tag of the same repository, with no digest.
    pub fn with_tag(&self, tag: &str) -> Result<Self, Error> {
        let tag = parse_tag(tag).map_err(|cause| invalid(&format!("{}:{tag}", self.name()), &cause))?;
        Ok(Self { tag: Some(tag), digest: None, ..self.clone() })
    }

    pub(crate) fn is_loopback(&self) -> bool {
        Url::parse(&format!("https://{}", self.registry)).is_ok_and(|url| is_loopback(&url))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let text = match text.split_at_checked(SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(SCHEME) => rest,
            _ => text,
        };
        if text.contains("://") {
            return Err(format!("its scheme is not {SCHEME}"));
        }
        let (registry, rest) = text.split_once('/').ok_or("it needs both a registry and a name")?;
        let registry = parse_registry(registry)?;
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        if path.len() > 255 || !path.split('/').all(is_path_part) {
            return Err(
                "a name is up to 255 lower-case letters and digits, parted by `/`, `.`, `_` or `-`".into()
            );
        }
        let is_official = registry == DOCKER_HUB && !path.contains('/');
        Ok(Self {
            registry,
            repository: if is_official { format!("library/{path}") } else { path.to_owned() },
            tag: tag.or(digest.is_none().then_some("latest")).map(parse_tag).transpose()?,
            digest: digest.map(str::parse).transpose()?,
        })
    }
}

/// The normal spelling of `host` or `host:port`: lower case, with no default port, final dot or alias.
pub(crate) fn parse_registry(text: &str) -> Result<String, String> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c));
    let url = Url::parse(&format!("https://{text}")).ok().filter(|_| is_plain);
    let url = url.ok_or("a registry is a host, with a port if it needs one")?;
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    // Loopback may be plain HTTP, which makes 80 a default there too.
    Ok(match (host, url.port().filter(|port| *port != 80 || !is_loopback(&url))) {
        ("", _) => return Err("it names no registry".into()),
        ("index.docker.io" | "registry-1.docker.io" | "registry.hub.docker.com", None) => DOCKER_HUB.into(),
        (host, None) => host.to_owned(),
        (host, Some(port)) => format!("{host}:{port}"),
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.') == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

fn is_path_part(part: &str) -> bool {
    let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |text: &str| matches!(text, "." | "_" | "__") || text.chars().all(|c| c == '-');
    part.starts_with(is_word) && part.ends_with(is_word) && part.split(is_word).all(is_separator)
}

fn parse_tag(tag: &str) -> Result<String, String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if tag.len() <= 128 && tag.starts_with(is_word) && tag.chars().all(|c| is_word(c) || ".-".contains(c)) {
        Ok(tag.to_owned())
    } else {
        Err("a tag is up to 128 letters, digits, `_`, `.` and `-`, and starts with neither of the last two"
            .into())
    }
}

fn invalid(text: &str, cause: &str) -> Error {
    Error::Invalid(format!(
        "`{text}` is not a registry reference: {cause}\n  Write it as {SCHEME}registry.example.com/team/name:1.2.0"
    ))
}

impl FromStr for Reference {
    type Err = Error;

    /// With or without `oci://`.
    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text.trim()).map_err(|cause| invalid(text, &cause))
    }
}

impl TryFrom<String> for Reference {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Reference> for String {
    fn from(reference: Reference) -> Self {
        reference.to_string()
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}/{}", self.registry, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

/// A registry, and the start of the names of some of its repositories.
#[derive(Clone, Debug)]
pub struct Prefix {
    registry: String,
    start: String,
}

impl Prefix {
    pub fn registry(&self) -> &str {
        &self.registry
    }

    /// The repository that it names, if it is a whole name.
    pub fn as_repository(&self) -> Option<Reference> {
        format!("{}/{}", self.registry, self.start).parse().ok()
    }

    /// `repository` of this registry, if it is under the prefix and its name is well formed.
    pub(crate) fn admit(&self, repository: &str) -> Option<Reference> {
        let reference: Reference = format!("{}/{repository}", self.registry).parse().ok()?;
        (reference.repository == repository && repository.starts_with(&self.start)).then_some(reference)
    }

    /// A reference that stands for the registry as a whole.
    pub(crate) fn placeholder(&self) -> Reference {
        Reference { registry: self.registry.clone(), repository: self.start.clone(), tag: None, digest: None }
    }
}

impl FromStr for Prefix {
    type Err = Error;

    /// With or without a scheme, since a registry's address is often copied from a browser.
    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_ascii_lowercase();
        let bare = [SCHEME, "https://", "http://"].iter().find_map(|scheme| lower.strip_prefix(scheme));
        let bare = bare.unwrap_or(&lower).trim_end_matches('*');
        let (registry, start) = bare.split_once('/').unwrap_or((bare, ""));
        // As in Docker, `acme` is a path that has lost its registry, not a host.
        let is_host = registry.contains(['.', ':']) || registry == "localhost";
        let is_path = start.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        match parse_registry(registry) {
            Ok(registry) if is_host && is_path && !start.starts_with('/') => {
                Ok(Self { registry, start: start.to_owned() })
            }
            _ => Err(Error::Invalid(format!(
                "`{text}` is not a registry and the start of a name\n  Write it with no tag, as \
                 registry.example.com/team/"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: Result<&str, &str>) {
        match (text.parse::<Reference>(), expected) {
            (Ok(reference), Ok(expected)) => {
                assert_eq!(reference.to_string(), format!("oci://{expected}"));
                assert_eq!(expected.parse::<Reference>().unwrap(), reference);
            }
            (Err(error), Err(expected)) => assert!(error.to_string().contains(expected), "{error}"),
            (got, _) => panic!("{got:?}"),
        }
    }

    #[test]
    fn has_one_spelling() {
        let digest = Digest::of(b"");
        check(" OCI://Reg.Example.:443/acme/a--b__c:V1.2\n", Ok("reg.example/acme/a--b__c:V1.2"));
        check("reg.example:05000/a", Ok("reg.example:5000/a:latest"));
        check("127.1:80/a:1", Ok("127.0.0.1/a:1"));
        check("[0::1]:5000/a:1", Ok("[::1]:5000/a:1"));
        check("index.docker.io/a:1", Ok("docker.io/library/a:1"));
        check(&format!("r.example/a@{digest}"), Ok(&format!("r.example/a@{digest}")));
        check(&format!("r.example/a:1@{digest}"), Ok(&format!("r.example/a:1@{digest}")));
    }

    #[test]
    fn refuses_what_could_name_something_else() {
        check("tickets:1.0", Err("both a registry and a name"));
        check("https://r.example/a:1", Err("scheme"));
        for registry in ["", "user@r.example", "r.example:port", "r.example\\x", "r.example?", "r.ex\tample"]
        {
            check(&format!("{registry}/a:1"), Err("a registry is a host"));
        }
        for name in ["", "Acme/a", "acme//a", "other/../acme/a", "acme/%61", "a/", "a..b", "a?x"] {
            check(&format!("r.example/{name}:1"), Err("a name is"));
        }
        for tag in ["", "1.0+build", "..", "1/../2"] {
            check(&format!("r.example/a:{tag}"), Err("a tag is"));
        }
        check("r.example/a@sha256:../..", Err("a digest is"));
    }

    #[test]
    fn only_this_machine_is_loopback() {
        let is_loopback = |host: &str| format!("{host}/a").parse::<Reference>().unwrap().is_loopback();
        assert!(["LOCALHOST:5000", "127.0.0.2", "[::1]:5000"].into_iter().all(is_loopback));
        assert!(!["localhost.example", "127.0.0.1.example", "192.0.2.1"].into_iter().any(is_loopback));
    }
}
