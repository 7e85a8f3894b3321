//! A sentence-transformers model of the BERT family, run on this machine.

mod bert;
mod files;
mod hub;
mod kernels;
mod reranker;
mod settings;

use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use reigner_core::config::ConfigError;
use reigner_core::embed::{Embedder, Purpose};
use reigner_core::env::Env;
use tokenizers::{Tokenizer, TruncationParams};

use self::bert::{Bert, Config};
use self::files::{CONFIG, Files, Kind, TOKENIZER, WEIGHTS};
pub use self::reranker::CrossEncoder;
use self::settings::Settings;

/// How many texts one thread takes at a time. Fewer would repeat the set-up of each matrix product too often, and
/// more would not fit the processor's cache.
const BATCH: usize = 4;

pub struct Local {
    name: String,
    files: Files,
    pub embeds_pages: bool,
    loaded: OnceLock<Result<Loaded, String>>,
}

struct Loaded {
    tokenizer: Tokenizer,
    bert: Bert,
    settings: Settings,
}

impl Local {
    pub fn new(name: &str, env: &Env, root: &Path) -> Result<Self, ConfigError> {
        let files = Files::find(name, Kind::Embedder, env, root)?;
        Ok(Self { name: name.to_owned(), files, embeds_pages: true, loaded: OnceLock::new() })
    }

    fn model(&self) -> Result<&Loaded, String> {
        self.loaded.get_or_init(|| self.load()).as_ref().map_err(|cause| {
            format!(
                "cannot use {}: {cause}. Set tools.search.embeddings.model to the name or the folder of a BERT model",
                self.name
            )
        })
    }

    /// The small files come first, so a model that cannot be used is refused before its weights are downloaded.
    fn load(&self) -> Result<Loaded, String> {
        let config = self.files.read(CONFIG, Config::parse)?;
        let settings = Settings::read(&self.name, &self.files)?;
        let max_length =
            settings.input.max_seq_length.unwrap_or(usize::MAX).min(config.max_position_embeddings);
        let tokenizer = read_tokenizer(&self.files, max_length)?;
        let bert = self.files.read(WEIGHTS, |bytes| Bert::load(&config, settings.pooling, bytes))?;
        Ok(Loaded { tokenizer, bert, settings })
    }
}

/// The model's tokenizer, which pads nothing and keeps at most `max_length` tokens.
fn read_tokenizer(files: &Files, max_length: usize) -> Result<Tokenizer, String> {
    let mut tokenizer = files.read(TOKENIZER, |bytes| Tokenizer::from_bytes(bytes))?;
    let truncation = TruncationParams { max_length, ..TruncationParams::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|error| error.to_string())?;
    Ok(tokenizer)
}

impl Embedder for Local {
    fn name(&self) -> &str {
        &self.name
    }

    fn id(&self) -> String {
        format!("{} {}", self.name, self.files.version())
    }

    fn embeds_pages(&self) -> bool {
        self.embeds_pages
    }

    fn is_multilingual(&self) -> Result<bool, String> {
        Ok(self.model()?.bert.is_multilingual())
    }

    fn embed(&self, texts: &[String], purpose: Purpose) -> Result<Vec<Vec<f32>>, String> {
        let Loaded { tokenizer, bert, settings } = self.model()?;
        let prompt = match purpose {
            Purpose::Query => &settings.query_prompt,
            Purpose::Passage => &settings.passage_prompt,
        };
        let tokens = |text: &String| {
            let text = format!("{prompt}{text}");
            let text = if settings.input.do_lower_case { text.to_lowercase() } else { text };
            tokenizer.encode_fast(text, true)
        };
        let embed = |texts: &[String]| {
            Ok(bert.embed(&texts.iter().map(tokens).collect::<tokenizers::Result<Vec<_>>>()?)?)
        };
        let batches = texts.par_chunks(BATCH).map(embed).collect::<tokenizers::Result<Vec<_>>>();
        Ok(batches.map_err(|error| error.to_string())?.concat())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::fs;

    use candle_core::{DType, Device, Tensor};
    use serde_json::{Value, json};

    use super::files::{MODULES, POOLING, PROMPTS};
    use super::*;

    /// Embeds with a BERT of no layers that knows the words `a` to `d`, and has one more `file`.
    fn embed(file: &str, content: Value, text: &str, purpose: Purpose) -> Result<Vec<Vec<f32>>, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("1_Pooling")).unwrap();
        let config = json!({
            "model_type": "bert", "hidden_act": "gelu", "vocab_size": 4, "hidden_size": 4, "num_hidden_layers": 0,
            "num_attention_heads": 1, "intermediate_size": 4, "max_position_embeddings": 4, "type_vocab_size": 4,
            "layer_norm_eps": 1e-9,
        });
        let words = json!({"type": "WordLevel", "unk_token": "a", "vocab": {"a": 0, "b": 1, "c": 2, "d": 3}});
        let tokenizer = json!({"pre_tokenizer": {"type": "Whitespace"}, "model": words});
        for (name, json) in [(CONFIG, config), (TOKENIZER, tokenizer), (file, content)] {
            fs::write(folder.path().join(name), json.to_string()).unwrap();
        }
        let weights = [
            ("word_embeddings.weight", Tensor::eye(4, DType::F32, &Device::Cpu)),
            ("position_embeddings.weight", Tensor::zeros((4, 4), DType::F32, &Device::Cpu)),
            ("token_type_embeddings.weight", Tensor::zeros((4, 4), DType::F32, &Device::Cpu)),
            ("LayerNorm.weight", Tensor::ones(4, DType::F32, &Device::Cpu)),
            ("LayerNorm.bias", Tensor::zeros(4, DType::F32, &Device::Cpu)),
        ];
        let weights =
            HashMap::from(weights.map(|(name, tensor)| (format!("embeddings.{name}"), tensor.unwrap())));
        candle_core::safetensors::save(&weights, folder.path().join(WEIGHTS)).unwrap();
        Local::new(".", &Env::default(), folder.path()).unwrap().embed(&[text.to_owned()], purpose)
    }

    fn mean_of(text: &str) -> Result<Vec<Vec<f32>>, String> {
        Ok(embed(POOLING, json!({}), text, Purpose::Query).unwrap())
    }

    #[test]
    fn pooling_is_read_in_both_spellings() {
        assert_ne!(mean_of("b c"), mean_of("b"));
        for (pooling, same_as) in [
            (json!({"pooling_mode": "cls"}), "b"),
            (json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}), "b"),
            (json!({"pooling_mode": ["mean"], "include_prompt": false}), "b c"),
        ] {
            assert_eq!(embed(POOLING, pooling, "b c", Purpose::Query), mean_of(same_as));
        }
    }

    #[test]
    fn prompts_come_before_the_text() {
        let prompts = json!({"prompts": {"query": "a ", "document": "", "passage": "d "}});
        assert_eq!(embed(PROMPTS, prompts.clone(), "b", Purpose::Query), mean_of("a b"));
        assert_eq!(embed(PROMPTS, prompts, "b", Purpose::Passage), mean_of("d b"));
        let default = json!({"prompts": {"any": "c "}, "default_prompt_name": "any"});
        assert_eq!(embed(PROMPTS, default, "b", Purpose::Passage), mean_of("c b"));
    }

    #[test]
    fn what_is_not_supported_is_refused_by_name() {
        for (file, content, name) in [
            (POOLING, json!({"pooling_mode": "lasttoken"}), "`lasttoken`"),
            (
                POOLING,
                json!({"pooling_mode_cls_token": true, "pooling_mode_max_tokens": true}),
                "`max_tokens`",
            ),
            (MODULES, json!([{"type": "sentence_transformers.models.Dense"}]), "`Dense`"),
        ] {
            assert!(embed(file, content, "b", Purpose::Query).unwrap_err().contains(name));
        }
    }
}
