//! A cross-encoder of the BERT family, run on this machine.

use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use reigner_core::config::ConfigError;
use reigner_core::embed::Reranker;
use reigner_core::env::Env;
use tokenizers::Tokenizer;

use super::bert::{Classifier, Config};
use super::files::{CONFIG, Files, Kind, WEIGHTS};
use super::{BATCH, read_tokenizer};

/// How many tokens of the query and the text together are read. The time that a pair takes is in proportion.
const LONGEST_INPUT: usize = 256;

pub struct CrossEncoder {
    name: String,
    files: Files,
    loaded: OnceLock<Result<(Tokenizer, Classifier), String>>,
}

impl CrossEncoder {
    pub fn new(name: &str, env: &Env, root: &Path) -> Result<Self, ConfigError> {
        let files = Files::find(name, Kind::Reranker, env, root)?;
        Ok(Self { name: name.to_owned(), files, loaded: OnceLock::new() })
    }

    fn model(&self) -> Result<&(Tokenizer, Classifier), String> {
        self.loaded.get_or_init(|| self.load()).as_ref().map_err(|cause| {
            format!(
                "cannot use {}: {cause}. Set tools.search.reranker.model to the name or the folder of a BERT \
                 cross-encoder",
                self.name
            )
        })
    }

    fn load(&self) -> Result<(Tokenizer, Classifier), String> {
        let config = self.files.read(CONFIG, Config::parse)?;
        let tokenizer = read_tokenizer(&self.files, LONGEST_INPUT.min(config.max_position_embeddings))?;
        Ok((tokenizer, self.files.read(WEIGHTS, |bytes| Classifier::load(&config, bytes))?))
    }
}

impl Reranker for CrossEncoder {
    fn is_multilingual(&self) -> Result<bool, String> {
        let (_, classifier) = self.model()?;
        Ok(classifier.bert.is_multilingual())
    }

    fn score(&self, query: &str, texts: &[String]) -> Result<Vec<f32>, String> {
        let (tokenizer, classifier) = self.model()?;
        let score = |texts: &[String]| {
            let pairs = texts.iter().map(|text| tokenizer.encode_fast((query, text.as_str()), true));
            Ok(classifier.score(&pairs.collect::<tokenizers::Result<Vec<_>>>()?)?)
        };
        let batches = texts.par_chunks(BATCH).map(score).collect::<tokenizers::Result<Vec<_>>>();
        Ok(batches.map_err(|error| error.to_string())?.concat())
    }
}
