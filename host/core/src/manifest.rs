//! `plugin.toml`: what a component calls itself, and the capabilities that it asks for.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::Origin;

/// The custom section of a component that holds its manifest.
pub const SECTION: &str = "reigner-plugin";
/// The format that this release reads, and that a manifest with no `format` key is in.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(default = "first_format")]
    pub format: u32,
    #[serde(deserialize_with = "name")]
    pub name: String,
    #[serde(deserialize_with = "crate::config::non_empty")]
    pub version: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub requests: Requests,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extractor: Option<ExtractorTraits>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loader: Option<LoaderTraits>,
}

/// What a loader says of itself.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoaderTraits {
    /// Its files have no text but what OCR finds, and may be photographs. One with no words is not a failure.
    pub only_pictures: bool,
}

/// What an extractor says of itself, so that an ingest does no work twice. Each default is the cautious choice.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtractorTraits {
    /// With one, documents are extracted again when this number changes, and not whenever the code does.
    pub revision: Option<u32>,
    /// Keys of its config that change how the work is done, and never its result.
    pub tuning_keys: Vec<String>,
    /// Its `identify` checks its config when it is given the schema, as `meta.schema`, in place of a document.
    pub checks_config: bool,
    /// Its result does not depend on the file's name, so a renamed file can keep its extraction.
    pub ignores_name: bool,
    /// It does not use the raw file's bytes, so it is not handed a copy of them.
    pub ignores_raw: bool,
    /// It only copies from the text. So it runs again when the text changes, and never replaces a model's work.
    pub only_copies: bool,
}

/// What a plugin asks for. It gets only the part that the project also grants.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requests {
    #[serde(deserialize_with = "origins")]
    pub http: Vec<HttpRequest>,
    /// Names of variables, whose values the host adds to requests.
    pub secrets: Vec<String>,
    /// Names of variables, whose values the plugin sees.
    pub env: Vec<String>,
    /// Paths in the guest.
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub library: bool,
    pub state: bool,
    pub model: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum HttpRequest {
    /// `"*"`: whichever origins the project grants.
    Any,
    Origin(Origin),
}

impl Manifest {
    /// The error gives the line and the cause. The caller names the file.
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            #[serde(default = "first_format")]
            format: u32,
        }

        let located = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let place = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
            format!("{}{}", place.unwrap_or_default(), error.message())
        };
        // The format is read first, so that a later one is not reported as an unknown key.
        match toml::from_str::<Versioned>(text).map_err(located)?.format {
            FORMAT => toml::from_str(text).map_err(located),
            other => {
                Err(format!("it is in format {other}, and this release reads {FORMAT}. Upgrade reigner."))
            }
        }
    }
}

impl TryFrom<String> for HttpRequest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text == "*" { Ok(Self::Any) } else { text.parse().map(Self::Origin) }
    }
}

impl From<HttpRequest> for String {
    fn from(request: HttpRequest) -> Self {
        match request {
            HttpRequest::Any => "*".to_owned(),
            HttpRequest::Origin(origin) => origin.to_string(),
        }
    }
}

fn first_format() -> u32 {
    1
}

/// A name is a stranger's text that every message about the plugin repeats, so it is kept plain.
fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && name.chars().count() <= 64;
    plain.then_some(name).ok_or_else(|| {
        D::Error::custom(
            "a name is up to 64 letters, digits, `-`, `_` and `.`, and starts with a letter or digit",
        )
    })
}

/// A list, or one item with no brackets, as in `http = "*"`.
fn origins<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<HttpRequest>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of origins, or \"*\"")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }

    let items = match Written::deserialize(deserializer)? {
        Written::One(item) => vec![item],
        Written::Many(items) => items,
    };
    items.into_iter().map(|item| item.try_into().map_err(D::Error::custom)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "name = 'tickets'\nversion = '1.0.0'\n";

    #[track_caller]
    fn check(text: &str, expected: Result<&[&str], &str>) {
        let http = Manifest::parse(text).map(|manifest| manifest.requests.http.into_iter().map(String::from));
        match (http.map(Vec::from_iter), expected) {
            (Ok(http), Ok(expected)) => assert_eq!(http, expected),
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
            (got, _) => panic!("{got:?}"),
        }
    }

    #[test]
    fn reads_requests() {
        check(HEAD, Ok(&[]));
        check(&format!("\u{feff}{}", HEAD.replace('\n', "\r\n")), Ok(&[]));
        check(&format!("{HEAD}[requests]\nhttp = '*'"), Ok(&["*"]));
        check(
            &format!("{HEAD}[requests]\nhttp = ['https://A.example/', '*']"),
            Ok(&["https://a.example", "*"]),
        );
    }

    #[test]
    fn refuses_mistakes() {
        check("name = 'tickets'", Err("missing field `version`"));
        check("name = '../x'\nversion = '1'", Err("line 1: a name is"));
        check(&format!("{HEAD}[requests]\nnetwork = true"), Err("line 4: unknown field `network`"));
        check(&format!("{HEAD}[requests]\nhttp = ['https://a.example/v1']"), Err("is not an origin"));
        check(&format!("{HEAD}format = 2\nlater = true"), Err("format 2"));
    }
}
