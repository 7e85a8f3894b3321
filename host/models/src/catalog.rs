//! Prices and abilities of models: the built-in `models.yaml`, overridden by a project's own.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use reigner_core::config::{ConfigError, Effort, Provider};
use reigner_core::model::Usage;
use reigner_core::yaml;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const FILE_NAME: &str = "models.yaml";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    defaults: BTreeMap<Provider, String>,
    models: BTreeMap<String, Facts>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Overrides {
    models: Option<BTreeMap<String, Facts>>,
}

/// What is known about one model. `None` is unknown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    pub price: Option<Price>,
    efforts: Option<Vec<Effort>>,
    /// Tokens to think in at each effort, for a model that has no `efforts`.
    thinking_budgets: Option<BTreeMap<Effort, u64>>,
    /// The cap on a reply, for a vendor that demands one.
    pub max_output_tokens: Option<u64>,
    pub structured_output: Option<bool>,
    /// In tokens. The agent keeps its prompts within it, and Ollama is asked for it.
    pub context_window: Option<NonZeroUsize>,
    /// On Chat Completions, the cap on a reply must have this name instead of `max_tokens`.
    pub max_completion_tokens: Option<bool>,
    /// A project's price is meant for every name that starts with the id; a built-in one is not.
    #[serde(skip)]
    prices_variants: bool,
}

/// US dollars per million tokens. Cached tokens with no rate of their own cost what other input does.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: Rate,
    output: Rate,
    cache_read: Option<Rate>,
    cache_write: Option<Rate>,
    long: Option<LongPrompt>,
}

/// How much dearer all of a request is when its prompt is `above` so many tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPrompt {
    above: u64,
    input_times: Rate,
    output_times: Rate,
}

#[derive(Clone, Copy, Debug)]
struct Rate(f64);

impl Catalog {
    pub fn built_in() -> Self {
        yaml::parse(include_str!("../models.yaml"), Path::new(FILE_NAME))
            .expect("tests parse the built-in file")
    }

    pub fn for_project(root: &Path) -> Result<Self, ConfigError> {
        let path = root.join(FILE_NAME);
        let overrides = if path.exists() { yaml::load(&path)? } else { None };
        Ok(Self::built_in().with_overrides(overrides))
    }

    fn with_overrides(mut self, overrides: Option<Overrides>) -> Self {
        for (id, facts) in overrides.and_then(|file| file.models).unwrap_or_default() {
            let known = self.models.remove(&id).unwrap_or_default();
            self.models.insert(id, Facts { prices_variants: facts.price.is_some(), ..facts.or(known) });
        }
        self
    }

    pub fn default_model(&self, provider: Provider) -> Option<&str> {
        self.defaults.get(&provider).map(String::as_str)
    }

    /// Each fact comes from the longest id that starts `name` and states it.
    pub fn facts(&self, name: &str) -> Facts {
        // The prefixes of one name sort from shortest to longest.
        let prefixes = self.models.iter().filter(|(id, _)| name.starts_with(id.as_str()));
        prefixes.fold(Facts::default(), |shorter, (id, facts)| {
            let price = facts.price.filter(|_| facts.prices_variants || is_snapshot(&name[id.len()..]));
            Facts { price, ..facts.clone() }.or(shorter)
        })
    }
}

/// Whether `suffix`, which follows a listed id, only marks a release of that model, such as `-20260301`.
/// `-pro` or `-5` names another model, with its own price.
fn is_snapshot(suffix: &str) -> bool {
    let is_date = |part: &str| part.len() > 1 && part.bytes().all(|byte| byte.is_ascii_digit());
    let mut parts = suffix.split('-');
    parts.next() == Some("") && parts.all(|part| matches!(part, "preview" | "latest") || is_date(part))
}

impl Facts {
    fn or(self, other: Self) -> Self {
        Self {
            price: self.price.or(other.price),
            efforts: self.efforts.or(other.efforts),
            thinking_budgets: self.thinking_budgets.or(other.thinking_budgets),
            max_output_tokens: self.max_output_tokens.or(other.max_output_tokens),
            structured_output: self.structured_output.or(other.structured_output),
            context_window: self.context_window.or(other.context_window),
            max_completion_tokens: self.max_completion_tokens.or(other.max_completion_tokens),
            prices_variants: self.prices_variants,
        }
    }

    pub fn lists_efforts(&self) -> bool {
        self.efforts.is_some()
    }

    /// The budget of the highest effort that is not above `wanted`, or else of the lowest.
    pub fn budget(&self, wanted: Effort) -> Option<u64> {
        let budgets = self.thinking_budgets.as_ref()?;
        budgets.range(..=wanted).next_back().or(budgets.first_key_value()).map(|(_, tokens)| *tokens)
    }

    /// The model's highest level that is not above `wanted`, or else its lowest. `None` if it takes no level.
    pub fn effort(&self, wanted: Effort) -> Option<Effort> {
        let Some(levels) = &self.efforts else { return Some(wanted) };
        levels.iter().filter(|level| **level <= wanted).max().or(levels.iter().min()).copied()
    }
}

impl Price {
    /// The cost of one request.
    pub fn of(&self, usage: &Usage) -> f64 {
        let inputs = [
            (usage.prompt, self.input),
            (usage.cache_read, self.cache_read.unwrap_or(self.input)),
            (usage.cache_write, self.cache_write.unwrap_or(self.input)),
        ];
        let mut input: f64 = inputs.iter().map(|(tokens, rate)| *tokens as f64 * rate.0).sum();
        let mut output = usage.completion as f64 * self.output.0;
        if let Some(long) = self.long.filter(|long| usage.prompt.saturating_add(usage.cached) > long.above) {
            input *= long.input_times.0;
            output *= long.output_times.0;
        }
        (input + output) / 1e6
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer)? {
            rate if rate.is_finite() && rate >= 0.0 => Ok(Self(rate)),
            _ => Err(D::Error::custom("a price is a number of dollars, zero or more")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Prices one million plain input tokens, and two, three and four million of the other kinds.
    #[track_caller]
    fn check(overrides: &str, name: &str, expected: Option<f64>) {
        let catalog =
            Catalog::built_in().with_overrides(yaml::parse(overrides, Path::new(FILE_NAME)).unwrap());
        let usage = Usage::new(1_000_000, 2_000_000, 3_000_000, 4_000_000);
        assert_eq!(catalog.facts(name).price.map(|price| price.of(&usage)), expected);
    }

    #[test]
    fn prices() {
        check("", "claude-opus-4-8", Some(81.5));
        check("", "claude-opus-4-8-20260301", Some(81.5));
        check("", "gemini-3.1-pro-preview", Some(57.2));
        check("", "claude-opus", None);
        check("", "gpt-5.5-2026-04-23", Some(143.0));
        check("", "gpt-5.5-turbo", None);
        check("", "claude-sonnet-5", Some(32.6));
        check("", "claude-sonnet-5-9", None);
        check("# nothing yet\nmodels:\n", "qwen3", None);
        check("models: {qwen: {price: {input: 1, output: 2}}}", "qwen3", Some(12.0));
        check("models: {gpt-5.5-mini: {price: {input: 0, output: 1}}}", "gpt-5.5-mini-2", Some(2.0));
        check("models: {gpt-5.5: {efforts: [low]}}", "gpt-5.5", Some(143.0));
    }

    #[test]
    fn only_a_long_prompt_pays_the_higher_rate() {
        let price = Catalog::built_in().facts("gpt-5.5").price.unwrap();
        let costs = [200_000, 300_000].map(|tokens| price.of(&Usage::new(tokens, 0, 0, 0)));
        assert_eq!(costs, [1.0, 3.0]);
    }

    #[test]
    fn effort_is_lowered_to_one_that_the_model_has() {
        let catalog = Catalog::built_in();
        for (name, wanted, sent) in [
            ("gpt-5.5", Effort::Max, Some(Effort::XHigh)),
            ("gpt-5.5-pro", Effort::Low, Some(Effort::Medium)),
            ("claude-sonnet-4-6", Effort::XHigh, Some(Effort::High)),
            ("claude-haiku-4-5", Effort::High, None),
            ("qwen3", Effort::Max, Some(Effort::Max)),
        ] {
            assert_eq!(catalog.facts(name).effort(wanted), sent, "{name}");
        }
    }
}
