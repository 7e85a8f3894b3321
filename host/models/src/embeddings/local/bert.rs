//! BERT's encoder on candle, for a few texts at a time. They are laid end to end, so none is padded.

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::{LayerNorm, VarBuilder, layer_norm};
use serde::Deserialize;
use tokenizers::Encoding;

use super::kernels::{each_row, gelu, softmax};

/// A vocabulary of one language has about 30,000 tokens, and one of many over 100,000.
const MULTILINGUAL_VOCABULARY: usize = 100_000;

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

impl Config {
    pub fn parse(json: &[u8]) -> std::result::Result<Self, String> {
        let config: Self = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        if config.model_type != "bert" || config.hidden_act != "gelu" || config.num_attention_heads == 0 {
            return Err(format!("it is of the type `{}`, with `{}`", config.model_type, config.hidden_act));
        }
        Ok(config)
    }
}

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy)]
pub enum Pooling {
    Mean,
    First,
}

pub struct Bert {
    words: Tensor,
    positions: Tensor,
    /// Tells a query from the text that it is paired with.
    segments: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
    heads: usize,
    pooling: Pooling,
}

/// BERT with a head that gives a pair of texts one number.
pub struct Classifier {
    pub bert: Bert,
    pooler: Linear,
    output: Linear,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: (Linear, LayerNorm),
    intermediate: Linear,
    output: (Linear, LayerNorm),
}

struct Linear {
    weight: Tensor,
    bias: Vec<f32>,
}

fn linear(from: usize, to: usize, at: VarBuilder) -> Result<Linear> {
    Ok(Linear {
        weight: at.get((to, from), "weight")?.t()?.contiguous()?,
        bias: at.get(to, "bias")?.to_vec1()?,
    })
}

impl Linear {
    fn forward(&self, state: &Tensor, then: impl Fn(f32) -> f32) -> Result<Tensor> {
        each_row(state.matmul(&self.weight)?, |row| {
            row.iter_mut().zip(&self.bias).for_each(|(x, bias)| *x = then(*x + bias))
        })
    }
}

/// The sum of two tensors of one shape, on this thread. candle's own would wait for a pool of others.
fn sum(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let mut values = a.flatten_all()?.to_vec1::<f32>()?;
    values.iter_mut().zip(b.flatten_all()?.to_vec1::<f32>()?).for_each(|(a, b)| *a += b);
    Tensor::from_vec(values, a.shape(), &Device::Cpu)
}

impl Classifier {
    pub fn load(config: &Config, safetensors: &[u8]) -> Result<Self> {
        let width = config.hidden_size;
        let weights = VarBuilder::from_slice_safetensors(safetensors, DType::F32, &Device::Cpu)?;
        Ok(Self {
            output: linear(width, 1, weights.pp("classifier"))?,
            pooler: linear(width, width, weights.pp("bert.pooler.dense"))?,
            bert: Bert::load(config, Pooling::First, safetensors)?,
        })
    }

    pub fn score(&self, pairs: &[Encoding]) -> Result<Vec<f32>> {
        let pooled = self.pooler.forward(&Tensor::new(self.bert.embed(pairs)?, &Device::Cpu)?, f32::tanh)?;
        self.output.forward(&pooled, |x| x)?.flatten_all()?.to_vec1()
    }
}

impl Bert {
    pub fn load(config: &Config, pooling: Pooling, safetensors: &[u8]) -> Result<Self> {
        let Config { hidden_size: width, intermediate_size: wide, num_attention_heads: heads, .. } = *config;
        let weights = VarBuilder::from_slice_safetensors(safetensors, DType::F32, &Device::Cpu)?;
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
                attention_output: (square("attention.output.dense")?, norm(&at.pp("attention.output"))?),
                intermediate: linear(width, wide, at.pp("intermediate.dense"))?,
                output: (linear(wide, width, at.pp("output.dense"))?, norm(&at.pp("output"))?),
            })
        };
        let table = |name: &str, rows: usize| {
            weights.get((rows, width), &format!("embeddings.{name}_embeddings.weight"))
        };
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", config.type_vocab_size)?,
            norm: norm(&weights.pp("embeddings"))?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            heads,
            pooling,
        })
    }

    pub fn is_multilingual(&self) -> bool {
        self.words.dims()[0] > MULTILINGUAL_VOCABULARY
    }

    /// One vector for each text, which is given as its tokens.
    pub fn embed(&self, texts: &[Encoding]) -> Result<Vec<Vec<f32>>> {
        let pick = |table: &Tensor, rows: fn(&Encoding) -> Vec<u32>| {
            table.index_select(&Tensor::new(Vec::from_iter(texts.iter().flat_map(rows)), &Device::Cpu)?, 0)
        };
        let words = pick(&self.words, |text| text.get_ids().to_vec())?;
        let positions = pick(&self.positions, |text| (0..text.len() as u32).collect())?;
        let segments = pick(&self.segments, |text| text.get_type_ids().to_vec())?;
        let mut state = self.norm.forward(&sum(&words, &sum(&positions, &segments)?)?)?;
        let ends =
            texts.iter().scan(0, |end, text| Some((std::mem::replace(end, *end + text.len()), text.len())));
        let spans: Vec<(usize, usize)> = ends.collect();
        for layer in &self.layers {
            state = layer.forward(&state, &spans, self.heads)?;
        }
        let pool = |(start, length): &(usize, usize)| match self.pooling {
            Pooling::Mean => state.narrow(0, *start, *length)?.mean(0)?.to_vec1(),
            Pooling::First => state.get(*start)?.to_vec1(),
        };
        spans.iter().map(pool).collect()
    }
}

impl Layer {
    /// `spans` has the first row and the length of each text.
    fn forward(&self, state: &Tensor, spans: &[(usize, usize)], heads: usize) -> Result<Tensor> {
        let width = state.dim(1)?;
        let plain = |linear: &Linear, state: &Tensor| linear.forward(state, |x| x);
        let query = plain(&self.query, state)?;
        let key = plain(&self.key, state)?;
        let value = plain(&self.value, state)?;
        let scale = 1.0 / ((width / heads) as f32).sqrt();
        let attend = |&(start, length): &(usize, usize)| {
            let by_head = |all: &Tensor| {
                all.narrow(0, start, length)?
                    .reshape((length, heads, width / heads))?
                    .transpose(0, 1)?
                    .contiguous()
            };
            let attention =
                each_row(by_head(&query)?.matmul(&by_head(&key)?.t()?)?, |row| softmax(row, scale))?;
            attention.matmul(&by_head(&value)?)?.transpose(0, 1)?.reshape((length, width))
        };
        let attended = Tensor::cat(&spans.iter().map(attend).collect::<Result<Vec<_>>>()?, 0)?;
        let state =
            self.attention_output.1.forward(&sum(&plain(&self.attention_output.0, &attended)?, state)?)?;
        self.output
            .1
            .forward(&sum(&plain(&self.output.0, &self.intermediate.forward(&state, gelu)?)?, &state)?)
    }
}
