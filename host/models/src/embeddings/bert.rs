//! BERT's encoder on candle, for one text at a time.

use candle_core::{DType, Device, Module, Result, Tensor, bail};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{LayerNorm, Linear, VarBuilder, layer_norm, linear};
use serde::Deserialize;

/// The part of a model's `config.json` that matters here.
#[derive(Deserialize)]
pub struct Config {
    model_type: String,
    hidden_act: String,
    vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    pub max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f64,
}

/// How the vectors of a text's pieces become one.
pub enum Pooling {
    Mean,
    First,
}

pub struct Bert {
    words: Tensor,
    /// With the embedding of the first segment added, since a text is only one.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
    heads: usize,
    pooling: Pooling,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: (Linear, LayerNorm),
    widened: Linear,
    output: (Linear, LayerNorm),
}

impl Bert {
    pub fn load(config: &Config, pooling: Pooling, safetensors: Vec<u8>) -> Result<Self> {
        let Config { hidden_size: width, intermediate_size: wide, num_attention_heads: heads, .. } = *config;
        if config.model_type != "bert" || config.hidden_act != "gelu" || heads == 0 {
            bail!("it is of the type `{}`, with `{}`", config.model_type, config.hidden_act);
        }
        let weights = VarBuilder::from_buffered_safetensors(safetensors, DType::F32, &Device::Cpu)?;
        let weights = if weights.contains_tensor("bert.embeddings.word_embeddings.weight") {
            weights.pp("bert")
        } else {
            weights
        };
        let norm = |at: &VarBuilder| layer_norm(width, config.layer_norm_eps, at.pp("LayerNorm"));
        let layer = |number: usize| {
            let at = weights.pp(format!("encoder.layer.{number}"));
            let square = |name: &str| linear(width, width, at.pp(name));
            Ok(Layer {
                query: square("attention.self.query")?,
                key: square("attention.self.key")?,
                value: square("attention.self.value")?,
                attended: (square("attention.output.dense")?, norm(&at.pp("attention.output"))?),
                widened: linear(width, wide, at.pp("intermediate.dense"))?,
                output: (linear(wide, width, at.pp("output.dense"))?, norm(&at.pp("output"))?),
            })
        };
        let table = |name: &str, rows: usize| {
            weights.get((rows, width), &format!("embeddings.{name}_embeddings.weight"))
        };
        let segment = table("token_type", config.type_vocab_size)?.get(0)?;
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?.broadcast_add(&segment)?,
            norm: norm(&weights.pp("embeddings"))?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            heads,
            pooling,
        })
    }

    /// The size of its vocabulary.
    pub fn pieces(&self) -> usize {
        self.words.dims()[0]
    }

    pub fn embed(&self, pieces: &[u32]) -> Result<Vec<f32>> {
        let words = self.words.index_select(&Tensor::new(pieces, &Device::Cpu)?, 0)?;
        let mut state = self.norm.forward(&(words + self.positions.narrow(0, 0, pieces.len())?)?)?;
        for layer in &self.layers {
            state = layer.forward(&state, self.heads)?;
        }
        match self.pooling {
            Pooling::Mean => state.mean(0)?.to_vec1(),
            Pooling::First => state.get(0)?.to_vec1(),
        }
    }
}

impl Layer {
    fn forward(&self, state: &Tensor, heads: usize) -> Result<Tensor> {
        let (length, width) = state.dims2()?;
        let by_head = |linear: &Linear| {
            linear.forward(state)?.reshape((length, heads, width / heads))?.transpose(0, 1)?.contiguous()
        };
        let query = (by_head(&self.query)? / ((width / heads) as f64).sqrt())?;
        let attention = softmax_last_dim(&query.matmul(&by_head(&self.key)?.t()?)?)?;
        let attended = attention.matmul(&by_head(&self.value)?)?.transpose(0, 1)?.reshape((length, width))?;
        let state = self.attended.1.forward(&(self.attended.0.forward(&attended)? + state)?)?;
        let widened = self.widened.forward(&state)?.gelu_erf()?;
        self.output.1.forward(&(self.output.0.forward(&widened)? + state)?)
    }
}
