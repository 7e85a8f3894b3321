//! `extractors/pipeline.yaml`: how raw files become entities.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use super::{ModelSpec, PluginEntry, PluginRef, model, positive};
use crate::env::Env;

crate::keywords! {
    /// What a failed document does to the rest of an ingest.
    #[non_exhaustive]
    pub enum OnError {
        /// The ingest stops.
        Raise = "raise",
        /// It is reported, and the others go on.
        Skip = "skip",
        /// As `Skip`, and what is known of it is written to the dead-letter folder.
        DeadLetter = "dead_letter",
    }
}

crate::keywords! {
    /// What an ingest writes.
    pub enum Writer {
        Artifacts = "artifacts",
        Index = "index",
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pipeline {
    /// Tried before the bundled loaders.
    pub loaders: Vec<PluginEntry>,
    pub extractor: PluginEntry,
    /// `None` means the project's model.
    #[serde(deserialize_with = "model::short_form")]
    pub model: Option<ModelSpec>,
    pub identifiers: Option<Identifiers>,
    pub ocr: Ocr,
    pub writers: Vec<Writer>,
    #[serde(deserialize_with = "positive")]
    pub concurrency: usize,
    pub on_error: OnError,
    pub dead_letter_path: PathBuf,
}

impl Pipeline {
    /// Where a project keeps its pipeline.
    pub const FILE: &str = "extractors/pipeline.yaml";
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            loaders: Vec::new(),
            extractor: PluginRef::Name("outline".to_owned()).into(),
            model: None,
            identifiers: None,
            ocr: Ocr::default(),
            writers: vec![Writer::Artifacts, Writer::Index],
            concurrency: 4,
            on_error: OnError::Skip,
            dead_letter_path: "dead/".into(),
        }
    }
}

/// How scans are read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ocr {
    pub engine: OcrChoice,
    /// In the engine's codes. One item may join several, as in `eng+deu`.
    #[serde(deserialize_with = "one_or_many")]
    languages: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "PluginEntry")]
pub enum OcrChoice {
    #[default]
    Tesseract,
    None,
    Plugin(Box<PluginEntry>),
}

impl From<PluginEntry> for OcrChoice {
    fn from(entry: PluginEntry) -> Self {
        match &entry.reference {
            PluginRef::Name(name) if name == "tesseract" => Self::Tesseract,
            PluginRef::Name(name) if name == "none" => Self::None,
            _ => Self::Plugin(Box::new(entry)),
        }
    }
}

impl Ocr {
    /// Gives the languages where no pipeline does, as for `ask`.
    const LANGUAGES: &str = "REIGNER_OCR_LANGUAGES";

    pub fn languages(&self, env: &Env) -> Vec<String> {
        let written = [Some(self.languages.join("+")), env.get(Self::LANGUAGES)];
        let split = |all: String| -> Vec<String> {
            all.split(['+', ',', ' ']).filter(|code| !code.is_empty()).map(str::to_owned).collect()
        };
        let chosen = written.into_iter().flatten().map(split).find(|codes| !codes.is_empty());
        chosen.unwrap_or_else(|| vec!["eng".to_owned()])
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of languages, such as [eng, deu]")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }

    Ok(match Written::deserialize(deserializer)? {
        Written::One(item) => vec![item],
        Written::Many(items) => items,
    })
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identifiers {
    /// A regular expression over a file's relative path, with a named group for each identifier.
    pub pattern: String,
    pub case: Option<Case>,
}

crate::keywords! {
    /// The letter case that what a pattern captures is put in.
    pub enum Case {
        Lower = "lower",
        Upper = "upper",
    }
}
