//! How identifiers become a folder, and a folder identifiers.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Identifiers, check_segment, repeated};

/// The template for an entity's folder, such as `{entity_id}/{version}`: one placeholder to a level.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct EntityPath(Vec<String>);

impl EntityPath {
    /// The placeholders, outermost first. Never empty.
    pub fn keys(&self) -> &[String] {
        &self.0
    }

    /// The entity's folder below the library's root, with `/` separators. It is also the entity's id.
    pub fn folder(&self, identifiers: &Identifiers) -> Result<String, String> {
        if let Some(extra) = identifiers.keys().find(|key| !self.0.contains(key)) {
            return Err(format!("`{extra}` is not a placeholder of the entity path {self}"));
        }
        let values = self.0.iter().map(|key| {
            let value =
                identifiers.get(key).ok_or_else(|| format!("there is no value for `{key}` in {self}"))?;
            check_segment(value).map_err(|cause| format!("the {key} `{}` {cause}", value.escape_debug()))?;
            Ok(value.as_str())
        });
        Ok(values.collect::<Result<Vec<_>, String>>()?.join("/"))
    }

    /// The identifiers of the entity that `path`, below the library's root, is or lies in.
    pub fn identifiers(&self, path: &str) -> Option<Identifiers> {
        let found: Identifiers = self.0.iter().cloned().zip(path.split('/').map(str::to_owned)).collect();
        (found.len() == self.0.len()).then_some(found)
    }
}

impl Default for EntityPath {
    fn default() -> Self {
        Self(vec!["entity_id".to_owned(), "version".to_owned()])
    }
}

impl TryFrom<String> for EntityPath {
    type Error = String;

    fn try_from(template: String) -> Result<Self, String> {
        let key = |level: &str| {
            let name = level.strip_prefix('{')?.strip_suffix('}')?;
            let valid = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            valid.then(|| name.to_owned())
        };
        match template.trim_matches('/').split('/').map(key).collect::<Option<Vec<_>>>() {
            Some(keys) if repeated(keys.iter()).is_none() => Ok(Self(keys)),
            _ => Err(format!(
                "`{template}` is not an entity path. Give each folder one placeholder of its own, \
                 as in \"{{entity_id}}/{{version}}\"."
            )),
        }
    }
}

impl From<EntityPath> for String {
    fn from(path: EntityPath) -> Self {
        path.to_string()
    }
}

impl fmt::Display for EntityPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.0.join("}/{"))
    }
}
