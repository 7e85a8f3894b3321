//! Reads a local model's files: from the user's folder, or from the cache, which downloads what it lacks.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use reigner_core::config::ConfigError;
use reigner_core::env::{Env, cache_dir, resolve_path};
use reigner_core::files::write_atomically;
use serde::de::DeserializeOwned;

use super::hub;

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const MODULES: &str = "modules.json";
pub const POOLING: &str = "1_Pooling/config.json";
pub const INPUT: &str = "sentence_bert_config.json";
pub const PROMPTS: &str = "config_sentence_transformers.json";

const REQUIRED: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
/// The cache keeps this in place of a file that the model does not have, so the hub is asked only once.
const ABSENT: &[u8] = b"null";

/// What a model is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Embedder,
    Reranker,
}

pub struct Files {
    folder: PathBuf,
    /// The model's name on the hub and the variables to download it with, if `folder` is reigner's to fill.
    download: Option<(String, Env)>,
}

impl Files {
    pub fn find(model: &str, kind: Kind, env: &Env, root: &Path) -> Result<Self, ConfigError> {
        let own = resolve_path(root, Path::new(model));
        if own.is_dir() {
            return Ok(Self { folder: own, download: None });
        }
        if !hub::is_name(model) {
            let (key, advice) = match kind {
                Kind::Embedder => (
                    "embeddings",
                    "sentence-transformers/all-MiniLM-L6-v2. For a model at an endpoint, add `base_url`",
                ),
                Kind::Reranker => ("reranker", "cross-encoder/ms-marco-MiniLM-L6-v2"),
            };
            return Err(ConfigError::new(format!(
                "tools.search.{key}.model: `{model}` is neither a folder nor a name on Hugging Face, such as {advice}"
            )));
        }
        let cached = cache_dir()?.join("models").join(model);
        let has_model = |folder: &Path| REQUIRED.iter().all(|file| folder.join(file).is_file());
        // A program other than sentence-transformers fetches the weights without the files that say how to pool.
        let is_whole = |folder: &PathBuf| {
            has_model(folder)
                && (kind == Kind::Reranker || folder.join(MODULES).is_file() || hub::is_offline())
        };
        Ok(match hub::snapshot(model).filter(|folder| is_whole(folder) && !has_model(&cached)) {
            Some(folder) => Self { folder, download: None },
            None => Self { folder: cached, download: Some((model.to_owned(), env.clone())) },
        })
    }

    /// Changes when the files of a folder that reigner does not fill are changed.
    pub fn version(&self) -> String {
        let stamp = |file| fs::metadata(self.folder.join(file)).map(|it| (it.len(), it.modified().ok())).ok();
        match self.download {
            Some(_) => "main".to_owned(),
            None => {
                format!("{:?}", [CONFIG, TOKENIZER, WEIGHTS, MODULES, POOLING, INPUT, PROMPTS].map(stamp))
            }
        }
    }

    /// A JSON file that a model need not have.
    pub fn optional<T: DeserializeOwned + Default>(&self, file: &str) -> Result<T, String> {
        Ok(self.read(file, |bytes| serde_json::from_slice::<Option<T>>(bytes))?.unwrap_or_default())
    }

    /// A download is kept only if `parse` takes it, and a cached file that `parse` refuses is downloaded again.
    pub fn read<T, E: Display>(
        &self,
        file: &str,
        parse: impl Fn(&[u8]) -> Result<T, E>,
    ) -> Result<T, String> {
        let failed = |cause: &dyn Display| format!("{file}: {cause}");
        let parse = |bytes: &[u8]| parse(bytes).map_err(|error| failed(&error));
        let is_optional = !REQUIRED.contains(&file);
        let path = self.folder.join(file);
        let stored = fs::read(&path);
        let Some((name, env)) = &self.download else {
            return match stored {
                Err(error) if is_optional && error.kind() == ErrorKind::NotFound => parse(ABSENT),
                other => parse(&other.map_err(|error| failed(&error))?),
            };
        };
        if let Some(parsed) = stored.as_ref().ok().and_then(|bytes| parse(bytes).ok()) {
            return Ok(parsed);
        }
        if file == WEIGHTS && !hub::is_offline() {
            tracing::info!("Downloading {name}, once, to {}", self.folder.display());
        }
        let bytes = match hub::download(name, file, env) {
            Ok(Some(bytes)) => bytes,
            Ok(None) if is_optional => ABSENT.to_vec(),
            Ok(None) => return Err(failed(&"the hub does not have it, or does not allow it")),
            // A model that was copied to a machine with no network may lack the markers for absent files.
            Err(_) if is_optional && stored.is_err() && self.folder.join(WEIGHTS).is_file() => {
                return parse(ABSENT);
            }
            Err(cause) => return Err(failed(&cause)),
        };
        let parsed = parse(&bytes)?;
        save(&path, &bytes).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(parsed)
    }
}

fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    write_atomically(path, bytes)
}
