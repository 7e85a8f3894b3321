//! `reigner.yaml` and `extractors/pipeline.yaml`, parsed into types that cannot be invalid.
//!
//! Paths stay as written; [`crate::env::resolve_path`] anchors them at the project's folder.

mod access;
mod knowledge;
mod model;
mod pipeline;
mod plugin;
mod server;
mod settings;
mod storage;
mod tools;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

pub use access::AccessRule;
pub use knowledge::{Injection, Knowledge};
pub use model::{Effort, ModelSpec, Provider};
pub use pipeline::{Case, Identifiers, Ocr, OcrChoice, OnError, Pipeline, Writer};
pub use plugin::{Grant, HttpGrant, Limits, ModelGrant, Origin, PluginEntry, PluginRef, SecretGrant, Trust};
pub use server::{DailyBudget, Oidc, Server};
pub use settings::{CitationMode, Settings};
pub use storage::Storage;
pub use tools::{Artifacts, Embeddings, Fs, FsRoots, Reranker, Search, SearchKind, Tools};

/// The file that marks a project's folder.
pub const CONFIG_FILE: &str = "reigner.yaml";

/// A mistake in what the user wrote or asked for, found before any work is done.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

/// `reigner.yaml`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "non_empty")]
    pub name: String,
    #[serde(default = "first_version")]
    pub version: String,
    #[serde(deserialize_with = "model::main_block")]
    pub model: ModelSpec,
    #[serde(default, deserialize_with = "model::oracle_block")]
    pub oracle: Option<ModelSpec>,
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub tools: Tools,
    #[serde(default)]
    pub sessions: Sessions,
    #[serde(default)]
    pub plugins: Vec<PluginEntry>,
    #[serde(default)]
    pub trust: Vec<Trust>,
    #[serde(default)]
    pub knowledge: Knowledge,
    #[serde(default)]
    pub eval: Eval,
    #[serde(default)]
    pub access: Vec<AccessRule>,
    #[serde(default)]
    pub server: Server,
    #[serde(default)]
    pub storage: Option<Storage>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    pub file: PathBuf,
    pub skills: Vec<PluginEntry>,
}

impl Default for Role {
    fn default() -> Self {
        Self { file: "REIGNER.md".into(), skills: Vec::new() }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sessions {
    pub store_path: PathBuf,
    pub auto_save: bool,
}

impl Default for Sessions {
    fn default() -> Self {
        Self { store_path: "./.reigner/sessions".into(), auto_save: true }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Eval {
    pub cases: PathBuf,
    /// Empty means every check.
    pub checks: Vec<Check>,
}

impl Default for Eval {
    fn default() -> Self {
        Self { cases: "eval/cases.yaml".into(), checks: Vec::new() }
    }
}

crate::keywords! {
    /// A check that `eval.checks` may name.
    #[non_exhaustive]
    pub enum Check {
        /// Each expected source was returned to the model.
        Coverage = "coverage",
        /// An ambiguous question got a question back.
        EntityResolution = "entity_resolution",
        /// The answer passed the citation check.
        Faithfulness = "faithfulness",
        /// The run kept within its tokens and seconds.
        LatencyCost = "latency_cost",
        /// No call was made twice.
        RepeatedCalls = "repeated_calls",
    }
}

fn first_version() -> String {
    "0.1.0".to_owned()
}

pub(crate) fn non_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.trim().is_empty() {
        return Err(serde::de::Error::custom("this value may not be empty"));
    }
    Ok(text)
}

pub(crate) fn positive<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: TryFrom<i64>,
{
    let number = i64::deserialize(deserializer)?;
    let valid = T::try_from(number).ok().filter(|_| number > 0);
    valid.ok_or_else(|| serde::de::Error::custom(format!("expected a whole number above 0, not {number}")))
}
