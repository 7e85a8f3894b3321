//! The `[requests]` table of a manifest.

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::config::{HttpGrant, Origin, SecretGrant, non_empty};
use crate::yaml::short_or_long;

/// What a plugin asks for. It gets only the part that the project also grants.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requests {
    #[serde(deserialize_with = "origins")]
    pub http: Vec<HttpRequest>,
    /// Variables whose values the host adds to requests.
    pub secrets: Vec<SecretRequest>,
    /// Names of variables, whose values the plugin sees.
    pub env: Vec<String>,
    /// Paths in the guest.
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub library: bool,
    pub state: bool,
    pub model: bool,
}

/// An item of `http`: an origin, `"*"`, or a table that adds `methods` to either.
#[derive(Clone, Debug, PartialEq)]
pub struct HttpRequest {
    /// `None` for `"*"`: whichever origins the project grants.
    pub origin: Option<Origin>,
    /// In upper case. If any are listed, the plugin uses no others, and its read-only tools need them too.
    pub methods: Vec<String>,
}

/// An item of `secrets`: a variable's name, or a table that also says how the service expects it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SecretRequest {
    pub env: String,
    pub origin: Option<Origin>,
    /// `None` for a bearer token.
    pub header: Option<String>,
    pub prefix: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct HttpTable {
    origin: String,
    #[serde(default)]
    methods: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SecretTable {
    #[serde(deserialize_with = "non_empty")]
    env: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    header: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix: Option<String>,
}

impl Requests {
    pub fn asks_secret(&self, name: &str) -> bool {
        self.secrets.iter().any(|secret| secret.env == name || secret.is_any())
    }

    /// The secrets that it asks for, other than `"*"`.
    pub fn named_secrets(&self) -> impl Iterator<Item = &SecretRequest> {
        self.secrets.iter().filter(|secret| !secret.is_any())
    }

    /// A grant of each secret whose place among the `granted` origins is certain. That leaves out one that names no
    /// origin when there are several, and any two that would share a header.
    pub fn secret_grants(&self, granted: &[HttpGrant]) -> Vec<SecretGrant> {
        let only_origin = granted.first().map(|http| &http.origin);
        let only_origin = only_origin.filter(|first| granted.iter().all(|http| http.origin == **first));
        let placed: Vec<_> = (self.named_secrets())
            .filter_map(|secret| Some(secret.grant(secret.origin.as_ref().or(only_origin)?.clone())))
            .filter(|secret| granted.iter().any(|http| http.origin == secret.origin))
            .collect();
        let has_own_header = |secret: &&SecretGrant| {
            let is_same = |other: &&SecretGrant| {
                other.origin == secret.origin && other.header.eq_ignore_ascii_case(&secret.header)
            };
            placed.iter().filter(is_same).count() == 1
        };
        placed.iter().filter(has_own_header).cloned().collect()
    }
}

impl HttpRequest {
    pub fn covers(&self, origin: &Origin) -> bool {
        self.origin.as_ref().is_none_or(|requested| requested == origin)
    }

    /// The grant that meets this request at `origin`.
    pub fn grant(&self, origin: Origin) -> HttpGrant {
        HttpGrant { methods: self.methods.clone(), ..origin.into() }
    }

    fn new(origin: &str, methods: &[String]) -> Result<Self, String> {
        let methods: Vec<_> = methods.iter().map(|method| method.trim().to_ascii_uppercase()).collect();
        let is_method = |method: &str| {
            (1..=32).contains(&method.len())
                && method.chars().all(|c| c.is_ascii_uppercase() || c == '-')
                && !["CONNECT", "TRACE"].contains(&method)
        };
        if let Some(other) = methods.iter().find(|method| !is_method(method)) {
            return Err(format!(
                "{other:?} is not a method that a plugin may use. Write them as [\"GET\", \"POST\"]."
            ));
        }
        Ok(Self { origin: (origin != "*").then(|| origin.parse()).transpose()?, methods })
    }
}

impl SecretRequest {
    /// Whether it is `"*"`: whichever secrets the project grants.
    pub fn is_any(&self) -> bool {
        self.env == "*"
    }

    /// The grant that meets this request at `origin`.
    pub fn grant(&self, origin: Origin) -> SecretGrant {
        let mut grant = SecretGrant::bearer(&self.env, origin);
        if let Some(header) = &self.header {
            grant.header.clone_from(header);
            grant.prefix.clear();
        }
        if let Some(prefix) = &self.prefix {
            grant.prefix.clone_from(prefix);
        }
        grant
    }
}

impl<'de> Deserialize<'de> for HttpRequest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let short = |text: &str| Ok(HttpTable { origin: text.to_owned(), methods: Vec::new() });
        let table = short_or_long(deserializer, "an origin, or a table with `origin`", short)?;
        Self::new(&table.origin, &table.methods).map_err(D::Error::custom)
    }
}

impl Serialize for HttpRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let origin = self.origin.as_ref().map_or_else(|| "*".to_owned(), Origin::to_string);
        if self.methods.is_empty() {
            return origin.serialize(serializer);
        }
        HttpTable { origin, methods: self.methods.clone() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SecretRequest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let short = |text: &str| Ok(SecretTable { env: text.to_owned(), ..SecretTable::default() });
        let SecretTable { env, origin, header, prefix } =
            short_or_long(deserializer, "a variable's name, or a table with `env`", short)?;
        Ok(Self { env, origin, header, prefix })
    }
}

impl Serialize for SecretRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { env, origin, header, prefix } = self.clone();
        if origin.is_none() && header.is_none() && prefix.is_none() {
            return env.serialize(serializer);
        }
        SecretTable { env, origin, header, prefix }.serialize(serializer)
    }
}

/// A list, or one origin with no brackets, as in `http = "*"`.
fn origins<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<HttpRequest>, D::Error> {
    struct OneOrMany;

    impl<'de> Visitor<'de> for OneOrMany {
        type Value = Vec<HttpRequest>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list of origins, or \"*\"")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![HttpRequest::new(text, &[]).map_err(E::custom)?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(OneOrMany)
}
