//! `plugin.toml`: what a component calls itself, and the capabilities that it asks for.

mod appendix;
mod requests;

use std::path::PathBuf;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::appendix::{Appendix, ToolSummary};
pub use self::requests::{HttpRequest, Requests, SecretRequest};
use crate::Object;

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
    /// An SPDX expression, such as `MIT OR Apache-2.0`.
    #[serde(default, alias = "licence", skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Where its source is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    #[serde(default, deserialize_with = "authors", skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<String>,
    /// A path from the manifest's folder. Without one, a `README.md` there is taken.
    #[serde(default, skip_serializing)]
    pub readme: Option<PathBuf>,
    /// A JSON Schema for the `config` of its entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_schema: Option<Object>,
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

/// One name, or a list of them.
fn authors<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of names")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }

    Ok(match Written::deserialize(deserializer)? {
        Written::One(name) => vec![name],
        Written::Many(names) => names,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HEAD: &str = "name = 'tickets'\nversion = '1.0.0'\n";

    #[track_caller]
    fn check(text: &str, expected: Result<&[&str], &str>) {
        match (Manifest::parse(text).map(|manifest| json!(manifest.requests.http)), expected) {
            (Ok(http), Ok(expected)) => assert_eq!(http, json!(expected)),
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
        let http = |item| format!("{HEAD}[requests]\nhttp = [{item}]");
        check(&http("{ origin = '*', methods = ['GET, POST'] }"), Err("is not a method"));
        check(&http("{ origin = '*', private = true }"), Err("unknown field `private`"));
        check(&format!("{HEAD}format = 2\nlater = true"), Err("format 2"));
    }
}
