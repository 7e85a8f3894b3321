//! Turns a model's configured effort and temperature into the ones that it accepts.

use reigner_core::config::{Effort, ModelSpec};

use crate::catalog::Facts;

/// How a vendor's model is steered. Models that reason refuse a temperature, so it is one or the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tuning {
    Level(Effort),
    /// Tokens to think in, for models that have no levels.
    Budget(u64),
    Temperature(f64),
    Default,
}

impl Tuning {
    pub fn of(spec: &ModelSpec, facts: &Facts) -> Self {
        let wanted = spec.effort.unwrap_or(Effort::Medium);
        // An unlisted model may refuse an effort, so it gets one only on request.
        let level = facts.effort(wanted).filter(|_| spec.effort.is_some() || facts.lists_efforts());
        let budget = facts.budget(wanted).filter(|_| spec.effort.is_some() || spec.temperature.is_none());
        let reasoning = level.map(Self::Level).or(budget.map(Self::Budget));
        let tuning = reasoning.or(spec.temperature.map(Self::Temperature)).unwrap_or(Self::Default);
        tracing::debug!(target: "models", "{spec}: sending {tuning:?}");
        tuning
    }

    pub fn level(self) -> Option<Effort> {
        if let Self::Level(level) = self { Some(level) } else { None }
    }

    pub fn temperature(self) -> Option<f64> {
        if let Self::Temperature(temperature) = self { Some(temperature) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[track_caller]
    fn check(model: &str, effort: Option<Effort>, temperature: Option<f64>, expected: Tuning) {
        let spec = ModelSpec { effort, temperature, ..model.parse().unwrap() };
        assert_eq!(Tuning::of(&spec, &Catalog::built_in().facts(&spec.name)), expected);
    }

    #[test]
    fn effort_or_temperature() {
        check("openai:gpt-5.5", None, Some(0.2), Tuning::Level(Effort::Medium));
        check("openai:gpt-6.1", Some(Effort::Max), None, Tuning::Level(Effort::Max));
        check("openai:o3", Some(Effort::Max), None, Tuning::Level(Effort::High));
        check("openai:gpt-4o", Some(Effort::High), Some(0.2), Tuning::Temperature(0.2));
        check("openai:unlisted", None, None, Tuning::Default);
        check("openai:unlisted", Some(Effort::Low), None, Tuning::Level(Effort::Low));
        check("anthropic:claude-opus-4-6", Some(Effort::XHigh), None, Tuning::Level(Effort::High));
        check("anthropic:claude-haiku-4-5", Some(Effort::Max), Some(0.2), Tuning::Budget(16_000));
        check("anthropic:claude-haiku-4-5", None, Some(0.2), Tuning::Temperature(0.2));
        check("gemini:gemini-3-pro-preview", None, None, Tuning::Level(Effort::Low));
        check("gemini:gemini-2.5-flash", Some(Effort::Low), None, Tuning::Budget(1024));
    }
}
