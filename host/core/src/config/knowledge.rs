//! The `knowledge:` block.

use serde::{Deserialize, Deserializer, Serialize};

use super::positive;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Knowledge {
    pub enabled: bool,
    pub auto_update: bool,
    pub max_failures: usize,
    pub max_patterns: usize,
    #[serde(deserialize_with = "positive")]
    pub failure_ttl_days: u32,
    #[serde(deserialize_with = "positive")]
    pub pattern_ttl_days: u32,
    #[serde(deserialize_with = "percentage")]
    pub min_success_rate: f64,
    #[serde(deserialize_with = "positive")]
    pub lookback_days: u32,
    #[serde(deserialize_with = "positive")]
    pub retention_days: u32,
    pub injection: Injection,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self {
            enabled: true,
            auto_update: true,
            max_failures: 50,
            max_patterns: 30,
            failure_ttl_days: 90,
            pattern_ttl_days: 60,
            min_success_rate: 85.0,
            lookback_days: 7,
            retention_days: 180,
            injection: Injection::default(),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Injection {
    pub max_failures_per_agent: usize,
    pub max_patterns_per_agent: usize,
    pub include_project_conventions: bool,
    #[serde(deserialize_with = "positive")]
    pub max_tokens: usize,
}

impl Default for Injection {
    fn default() -> Self {
        Self {
            max_failures_per_agent: 10,
            max_patterns_per_agent: 5,
            include_project_conventions: true,
            max_tokens: 4000,
        }
    }
}

fn percentage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let rate = f64::deserialize(deserializer)?;
    if !(0.0..=100.0).contains(&rate) {
        return Err(serde::de::Error::custom("expected a percentage from 0 to 100"));
    }
    Ok(rate)
}
