//! A plugin's entry in a project: what to run, its config, what it is granted, and its limits.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

use super::{non_empty, positive};
use crate::{Object, yaml};

/// Where a plugin comes from.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum PluginRef {
    /// A bundled plugin, or a skill in `.reigner/skills/`.
    Name(String),
    /// A component, a Markdown skill or a skill's folder, relative to the project.
    Path(PathBuf),
    /// `registry/name:tag`, without the `oci://`.
    Oci(String),
}

impl FromStr for PluginRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        if let Some(reference) = text.strip_prefix("oci://") {
            Ok(Self::Oci(reference.to_owned()))
        } else if text.contains("://") || text.is_empty() {
            Err(format!(
                "`{text}` is not a plugin. Write a bundled name, a path, or oci://registry/name:tag."
            ))
        } else if text.contains(['/', '\\']) || lower.ends_with(".wasm") || lower.ends_with(".md") {
            Ok(Self::Path(text.into()))
        } else if text.contains(['.', ':']) {
            Err(format!(
                "`{text}` is a dotted Python path. Plugins are WebAssembly components: write a bundled name, \
                 a path to a .wasm file, or oci://registry/name:tag. See docs/porting.md."
            ))
        } else {
            Ok(Self::Name(text.to_owned()))
        }
    }
}

impl TryFrom<String> for PluginRef {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<PluginRef> for String {
    fn from(reference: PluginRef) -> Self {
        reference.to_string()
    }
}

impl fmt::Display for PluginRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Path(path) => write!(f, "{}", path.display()),
            Self::Oci(reference) => write!(f, "oci://{reference}"),
        }
    }
}

/// One item of `tools.custom`, `role.skills`, `plugins` or the pipeline: a bare reference, or the long form.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PluginEntry {
    #[serde(rename = "use")]
    pub reference: PluginRef,
    pub config: Object,
    pub grant: Grant,
    pub limits: Limits,
    /// The only tools of the plugin that the agent gets. `None` enables them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// The tools of a plain component or an MCP server that the project vouches for as read-only.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readonly: Vec<String>,
    /// Put before the name of each of its tools. `tools` and `readonly` name them without it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prefix: String,
}

impl PluginEntry {
    pub fn enables(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|enabled| enabled.iter().any(|name| name == tool))
    }
}

impl From<PluginRef> for PluginEntry {
    fn from(reference: PluginRef) -> Self {
        Self {
            reference,
            config: Object::new(),
            grant: Grant::default(),
            limits: Limits::default(),
            tools: None,
            readonly: Vec::new(),
            prefix: String::new(),
        }
    }
}

impl<'de> Deserialize<'de> for PluginEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Long {
            r#use: PluginRef,
            config: Option<Object>,
            grant: Option<Grant>,
            limits: Option<Limits>,
            tools: Option<Vec<String>>,
            readonly: Option<Vec<String>>,
            prefix: Option<String>,
        }

        let short = |text: &str| {
            Ok(Long {
                r#use: text.parse()?,
                config: None,
                grant: None,
                limits: None,
                tools: None,
                readonly: None,
                prefix: None,
            })
        };
        let long = yaml::short_or_long(deserializer, "a plugin reference, or a mapping with `use`", short)?;
        Ok(Self {
            reference: long.r#use,
            config: long.config.unwrap_or_default(),
            grant: long.grant.unwrap_or_default(),
            limits: long.limits.unwrap_or_default(),
            tools: long.tools,
            readonly: long.readonly.unwrap_or_default(),
            prefix: long.prefix.unwrap_or_default(),
        })
    }
}

/// What the project allows a plugin. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grant {
    pub http: Vec<HttpGrant>,
    pub secrets: Vec<SecretGrant>,
    /// Path in the guest to folder on the host.
    pub read: BTreeMap<String, PathBuf>,
    pub write: BTreeMap<String, PathBuf>,
    pub env: Vec<String>,
    pub library: bool,
    pub state: bool,
    #[serde(deserialize_with = "model_grant")]
    pub model: Option<ModelGrant>,
}

/// A scheme, host and port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(Url);

impl Origin {
    /// The origin that a request for `url` goes to. `None` unless it is HTTP or HTTPS.
    pub fn of(url: &Url) -> Option<Self> {
        matches!(url.scheme(), "http" | "https")
            .then(|| url.origin().ascii_serialization().parse().ok())?
            .map(Self)
    }

    pub fn url(&self) -> &Url {
        &self.0
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|_| !text.contains('*'));
        url.and_then(|url| Self::of(&url).filter(|origin| origin.0 == url)).ok_or_else(|| {
            format!("`{text}` is not an origin. Write a scheme and one host with no path, such as https://api.example.com.")
        })
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HttpGrant {
    pub origin: Origin,
    /// The name may resolve to a loopback, private or link-local address.
    pub private: bool,
    /// In upper case. Empty means GET and HEAD for a read-only tool, and any method otherwise.
    pub methods: Vec<String>,
}

impl From<Origin> for HttpGrant {
    fn from(origin: Origin) -> Self {
        Self { origin, private: false, methods: Vec::new() }
    }
}

impl<'de> Deserialize<'de> for HttpGrant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Long {
            origin: Origin,
            #[serde(default)]
            private: bool,
            #[serde(default)]
            methods: Vec<String>,
        }

        let short = |text: &str| Ok(Long { origin: text.parse()?, private: false, methods: Vec::new() });
        let long = yaml::short_or_long(deserializer, "an origin, or a mapping with `origin`", short)?;
        let methods = long.methods.iter().map(|method| method.to_ascii_uppercase()).collect();
        Ok(Self { origin: long.origin, private: long.private, methods })
    }
}

/// A header that the host adds to a plugin's requests to one origin.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SecretGrant {
    #[serde(deserialize_with = "non_empty")]
    pub env: String,
    pub origin: Origin,
    #[serde(default = "authorization")]
    pub header: String,
    #[serde(default)]
    pub prefix: String,
}

impl SecretGrant {
    /// Sends the variable `env` to `origin` as a bearer token.
    pub fn bearer(env: &str, origin: Origin) -> Self {
        Self { env: env.to_owned(), origin, header: authorization(), prefix: "Bearer ".to_owned() }
    }
}

fn authorization() -> String {
    "Authorization".to_owned()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ModelGrant {
    pub max_tokens: Option<std::num::NonZeroU64>,
}

/// `model: true`, `model: false` or `model: { max_tokens: N }`.
fn model_grant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ModelGrant>, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Bool(granted) => Ok(granted.then(ModelGrant::default)),
        other => Option::deserialize(other)
            .map_err(|error| D::Error::custom(format!("`model` takes true or {{ max_tokens: N }}: {error}"))),
    }
}

/// What one call may use. `None` takes the default for the kind of call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "some_positive")]
    pub memory_mb: Option<u32>,
    #[serde(deserialize_with = "seconds")]
    pub timeout_seconds: Option<f64>,
}

fn some_positive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    positive(deserializer).map(Some)
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        seconds if seconds > 0.0 && seconds <= 86_400.0 => Ok(Some(seconds)),
        _ => Err(D::Error::custom("expected a number of seconds above 0 and at most 86400")),
    }
}

/// References under `prefix` must be signed by one of `keys`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    #[serde(deserialize_with = "non_empty")]
    pub prefix: String,
    pub keys: Vec<PathBuf>,
}
