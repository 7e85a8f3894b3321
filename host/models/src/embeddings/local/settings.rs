//! What a sentence-transformers model says about its own use: its prompts, its longest input and its pooling.
//!
//! Anything that would give other vectors than sentence-transformers does is refused by name.

use std::collections::BTreeMap;

use reigner_core::Object;
use serde::Deserialize;
use serde_json::Value;

use super::bert::Pooling;
use super::files::{Files, INPUT, MODULES, POOLING, PROMPTS};
use crate::draft::{list, text};

pub struct Settings {
    pub pooling: Pooling,
    pub input: Input,
    pub query_prompt: String,
    pub passage_prompt: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub max_seq_length: Option<usize>,
    pub do_lower_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: BTreeMap<String, Option<String>>,
    default_prompt_name: Option<String>,
}

impl Settings {
    pub fn read(name: &str, files: &Files) -> Result<Self, String> {
        for module in files.optional::<Vec<Value>>(MODULES)? {
            let kind = text(&module["type"]).rsplit('.').next().unwrap_or_default();
            if !["Transformer", "Pooling", "Normalize"].contains(&kind) {
                return Err(format!("{MODULES}: the module `{kind}` is not supported"));
            }
        }
        let Prompts { prompts, default_prompt_name } = files.optional(PROMPTS)?;
        // The E5 models were trained with a prompt before each text, but their files do not say so.
        let is_e5 = name.to_lowercase().contains("e5-");
        let prompt = |keys: &[&str], for_e5: &str| {
            let mut keys = keys.iter().copied().chain(default_prompt_name.as_deref());
            let stated = keys.find_map(|key| prompts.get(key)?.clone().filter(|prompt| !prompt.is_empty()));
            stated.or_else(|| is_e5.then(|| for_e5.to_owned())).unwrap_or_default()
        };
        let query_prompt = prompt(&["query"], "query: ");
        let passage_prompt = prompt(&["document", "passage", "corpus"], "passage: ");
        let pooling: Object = files.optional(POOLING)?;
        let has_prompts = !query_prompt.is_empty() || !passage_prompt.is_empty();
        if has_prompts && pooling.get("include_prompt") == Some(&Value::Bool(false)) {
            return Err(format!("{POOLING}: `include_prompt: false` is not supported"));
        }
        Ok(Self {
            pooling: pooling_in(&pooling)?,
            input: files.optional(INPUT)?,
            query_prompt,
            passage_prompt,
        })
    }
}

/// Newer files name the mode. Older ones have a switch for each, such as `pooling_mode_cls_token`.
fn pooling_in(config: &Object) -> Result<Pooling, String> {
    let modes: Vec<&str> = match config.get("pooling_mode") {
        Some(Value::String(mode)) => vec![mode],
        Some(modes @ Value::Array(_)) => list(modes).iter().map(text).collect(),
        _ => config
            .iter()
            .filter(|(_, on)| **on == true)
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
            .collect(),
    };
    match modes[..] {
        // The last differs from the mean only in its length, which a cosine ignores.
        [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::First),
        _ => Err(format!("{POOLING}: pooling by `{}` is not supported", modes.join("` and `"))),
    }
}
