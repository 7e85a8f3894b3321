//! A sentence-transformers model of the BERT family, run on this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use reigner_core::config::ConfigError;
use reigner_core::embed::{Embedder, Purpose};
use reigner_core::env::{Env, cache_dir, resolve_path};
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::bert::{Bert, Config, Pooling};
use super::hub;

/// A vocabulary of one language has about 30,000 pieces, and one of many over 100,000.
const MULTILINGUAL_PIECES: usize = 100_000;

/// How many texts one thread takes at a time: enough to pay for packing the weights, and few enough to stay in its cache.
const GROUP: usize = 4;

pub struct Local {
    name: String,
    folder: PathBuf,
    /// `None` if it is a folder of the user's.
    hub: Option<Env>,
    loaded: OnceLock<Result<(Tokenizer, Bert), String>>,
}

impl Local {
    pub fn new(name: &str, env: &Env, root: &Path) -> Result<Self, ConfigError> {
        let own = resolve_path(root, Path::new(name));
        let (folder, hub) = match own.is_dir() {
            true => (own, None),
            false if hub::is_name(name) => (cache_dir()?.join("models").join(name), Some(env.clone())),
            false => {
                return Err(ConfigError::new(format!(
                    "tools.search.embeddings.model: `{name}` is neither a folder nor a name on Hugging Face, such as \
                     sentence-transformers/all-MiniLM-L6-v2. For a model at an endpoint, add `base_url`"
                )));
            }
        };
        Ok(Self { name: name.to_owned(), folder, hub, loaded: OnceLock::new() })
    }

    fn model(&self) -> Result<&(Tokenizer, Bert), String> {
        let load = || {
            self.hub.iter().try_for_each(|env| hub::fetch(&self.name, &self.folder, env))?;
            self.load().map_err(|cause| {
                format!("{} does not hold a BERT model that can be used: {cause}", self.folder.display())
            })
        };
        self.loaded.get_or_init(load).as_ref().map_err(String::clone)
    }

    fn load(&self) -> Result<(Tokenizer, Bert), Box<dyn std::error::Error + Send + Sync>> {
        let read = |file: &str| fs::read(self.folder.join(file)).map_err(|error| format!("{file}: {error}"));
        let optional = |file: &str| {
            read(file).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok()).unwrap_or_default()
        };
        let config: Config = serde_json::from_slice(&read("config.json")?)?;
        let longest = optional("sentence_bert_config.json")["max_seq_length"]
            .as_u64()
            .map_or(usize::MAX, |length| length as usize);
        let max_length = longest.min(config.max_position_embeddings);
        let pooling = if optional("1_Pooling/config.json")["pooling_mode_cls_token"] == true {
            Pooling::First
        } else {
            Pooling::Mean
        };
        let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?)?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
        Ok((tokenizer, Bert::load(&config, pooling, read("model.safetensors")?)?))
    }
}

impl Embedder for Local {
    fn name(&self) -> &str {
        &self.name
    }

    /// A folder's content may change under the same name.
    fn id(&self) -> String {
        let stamp = |(file, _): &(&str, bool)| {
            fs::metadata(self.folder.join(file)).map(|it| (it.len(), it.modified().ok())).ok()
        };
        format!("{} {:?}", self.name, self.hub.is_none().then(|| hub::FILES.each_ref().map(stamp)))
    }

    fn is_multilingual(&self) -> Result<bool, String> {
        Ok(self.model()?.1.pieces() > MULTILINGUAL_PIECES)
    }

    fn embed(&self, texts: &[String], purpose: Purpose) -> Result<Vec<Vec<f32>>, String> {
        let (tokenizer, bert) = self.model()?;
        // The E5 models were trained with these words before each text.
        let prefix = match (self.name.to_lowercase().contains("e5-"), purpose) {
            (false, _) => "",
            (true, Purpose::Query) => "query: ",
            (true, Purpose::Passage) => "passage: ",
        };
        let pieces =
            |text: &String| Ok(tokenizer.encode_fast(format!("{prefix}{text}"), true)?.get_ids().to_vec());
        let embed = |texts: &[String]| {
            Ok(bert.embed(&texts.iter().map(pieces).collect::<tokenizers::Result<Vec<_>>>()?)?)
        };
        let groups = texts.par_chunks(GROUP).map(embed).collect::<tokenizers::Result<Vec<_>>>();
        Ok(groups.map_err(|error| error.to_string())?.concat())
    }
}
