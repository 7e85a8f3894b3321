//! Foresees an ingest, with no model, no network and no writes.

use reigner_core::model::{Usage, estimate_tokens};
use serde::Serialize;

use crate::fingerprint::Fingerprint;
use crate::plan::Origin;
use crate::reuse::Donors;
use crate::verdict::Verdict;
use crate::{Pipeline, Plan, Planned};

/// The instructions and schema that go with a document.
const PROMPT_TOKENS: u64 = 500;
/// What a section with no `max_chars` is taken to hold, and a JSON artifact.
const ARTIFACT_CHARS: usize = 2000;

/// What an ingest would do, and roughly what it would cost.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// For each document, in the plan's order: `ingest`, `reuse`, `fetch`, `skip`, `fail` or `leave`.
    #[serde(skip)]
    pub actions: Vec<&'static str>,
    /// Tokens that the model would read.
    pub tokens_in: u64,
    /// Tokens that the model would write.
    pub tokens_out: u64,
    /// `None` if the model's price is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Pipeline {
    pub async fn estimate(&self, plan: &Plan) -> Estimate {
        let donors = Donors::of(self, &plan.sources);
        let (mut estimate, mut taken) = (Estimate::default(), 0);
        let sections = self.schema.sections.iter().map(|it| it.max_chars.map_or(ARTIFACT_CHARS, |n| n.get()));
        let reply_chars =
            sections.fold(self.schema.json_artifacts.len() * ARTIFACT_CHARS, usize::saturating_add);
        for file in &plan.documents {
            let (action, tokens) = match self.limit.is_some_and(|limit| taken >= limit) {
                true => ("leave", 0),
                false => self.foresee(file, plan, &donors).await.unwrap_or(("fail", 0)),
            };
            taken += usize::from(matches!(action, "ingest" | "reuse" | "fetch"));
            if tokens > 0 {
                estimate.tokens_in += tokens + PROMPT_TOKENS;
                estimate.tokens_out += (reply_chars as u64 / 4).min(tokens.max(PROMPT_TOKENS));
            }
            estimate.actions.push(action);
        }
        estimate.cost_usd = match self.calls_model {
            true => self.model.cost(&Usage::new(estimate.tokens_in, estimate.tokens_out, 0, 0)),
            false => Some(0.0),
        };
        estimate
    }

    /// What would be done, and how many tokens of text the model would be given. `None` if it would fail.
    async fn foresee(&self, file: &Planned, plan: &Plan, donors: &Donors) -> Option<(&'static str, u64)> {
        if plan.is_settled {
            return Some(("skip", 0));
        }
        if let Origin::Url { .. } = file.origin {
            return Some(("fetch", 0));
        }
        let raw = self.fetch(file).await.ok()?;
        let now = Fingerprint::new(&raw.bytes, &self.schema, raw.loader.id(), self.extractor.id());
        if !matches!(self.judge(file, &now, &plan.sources).ok()?, Verdict::Compile) {
            return Some(("skip", 0));
        }
        if !self.calls_model {
            return Some(("ingest", 0));
        }
        if self.reusable(donors, file, &now).is_some() {
            return Some(("reuse", 0));
        }
        let document = crate::document::load(&raw).await.ok()?;
        Some(("ingest", document.blocks.iter().map(|block| estimate_tokens(&block.text) as u64).sum()))
    }
}
