//! Foresees an ingest, with no model, no network and no writes.

use std::collections::HashSet;

use reigner_core::model::{Usage, estimate_tokens};
use serde::Serialize;

use crate::assess::Work;
use crate::fetch::Planned;
use crate::pipeline::Pipeline;
use crate::plan::{Cause, Plan};
use crate::report::Discarded;
use crate::unpack::Cursor;

/// The instructions and schema that go with a document.
const PROMPT_TOKENS: u64 = 500;
/// What a scanned page is taken to hold, since reading it would take too long.
const SCANNED_PAGE_TOKENS: u64 = 600;
/// What a section with no `max_chars` is taken to hold, and a JSON artifact.
const ARTIFACT_CHARS: usize = 2000;

/// What an ingest would do, and roughly what it would cost.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// For each document, in the plan's order: `ingest`, `load`, `reuse`, `fetch`, `skip`, `fail` or `leave`.
    #[serde(skip)]
    pub actions: Vec<&'static str>,
    /// Tokens that the model would read.
    pub tokens_in: u64,
    /// Tokens that the model would write.
    pub tokens_out: u64,
    /// `None` if the model's price is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// The paid work that pruning or forcing would throw away.
    pub discarded: Discarded,
}

/// What would become of one document.
#[derive(Default)]
struct Forecast {
    action: &'static str,
    /// Of text that the model would be given.
    tokens: u64,
    /// The hash of its file, if it would then have a paid extraction.
    paid_hash: Option<String>,
    discards: Discarded,
}

impl Forecast {
    fn of(action: &'static str) -> Self {
        Self { action, ..Self::default() }
    }
}

impl Pipeline {
    pub async fn estimate(&self, plan: &Plan) -> Estimate {
        let sections = self.schema.sections.iter().map(|it| it.max_chars.map_or(ARTIFACT_CHARS, |n| n.get()));
        let reply_chars =
            sections.fold(self.schema.json_artifacts.len() * ARTIFACT_CHARS, usize::saturating_add);
        let cost_usd = if self.calls_model { self.model.cost(&Usage::default()) } else { Some(0.0) };
        let mut estimate = Estimate { cost_usd, ..Estimate::default() };
        let mut paid_hashes = Vec::new();
        let mut taken = 0;
        let mut cursor = Cursor::default();
        for document in &plan.documents {
            let forecast = match &document.unchanged {
                Some(it) => {
                    Forecast { paid_hash: it.is_paid.then(|| it.sha256.clone()), ..Forecast::of("skip") }
                }
                None if self.limit.is_some_and(|limit| taken >= limit) => Forecast::of("leave"),
                None if document.url_list().is_some() => Forecast::of("fetch"),
                None => self.forecast(document, plan, &mut cursor).await.unwrap_or(Forecast::of("fail")),
            };
            taken += usize::from(matches!(forecast.action, "ingest" | "reuse" | "fetch"));
            if forecast.tokens > 0 {
                let reply = (reply_chars as u64 / 4).min(forecast.tokens.max(PROMPT_TOKENS));
                let usage = Usage::new(forecast.tokens + PROMPT_TOKENS, reply, 0, 0);
                estimate.tokens_in += usage.prompt;
                estimate.tokens_out += usage.completion;
                estimate.cost_usd =
                    estimate.cost_usd.zip(self.model.cost(&usage)).map(|(sum, cost)| sum + cost);
            }
            estimate.discarded += forecast.discards;
            estimate.actions.push(forecast.action);
            paid_hashes.extend(forecast.paid_hash);
        }
        let paid_hashes: HashSet<&str> = paid_hashes.iter().map(String::as_str).collect();
        let would_prune = self.prune && !estimate.actions.contains(&"leave");
        for orphan in
            plan.orphans.iter().filter(|orphan| !matches!(orphan.cause, Cause::Offline | Cause::Broken))
        {
            if would_prune && orphan.record.is_paid() && !orphan.is_among(&paid_hashes) {
                estimate.discarded += Discarded::one(orphan.record.bill.cost_usd);
            }
        }
        estimate
    }

    /// `None` if it would fail.
    async fn forecast(&self, document: &Planned, plan: &Plan, cursor: &mut Cursor) -> Option<Forecast> {
        let raw = self.fetch(document, cursor).await.ok()?;
        let assessment = self.assess(document, &raw, &plan.sources, &plan.reusable, self.force).ok()?;
        let (action, is_paid) = match &assessment.work {
            Work::Keep(own) => ("skip", own.record.is_paid()),
            Work::Load(own) => ("load", own.record.is_paid()),
            Work::Reuse(_) => ("reuse", true),
            Work::Extract => ("ingest", self.calls_model),
        };
        let mut tokens = 0;
        if matches!(assessment.work, Work::Extract) && self.calls_model {
            let loaded = self.load(&raw).await.ok()?;
            let scans = loaded.ocr_pages.len() as u64;
            tokens = loaded.document.blocks.iter().map(|block| estimate_tokens(&block.text) as u64).sum();
            if scans > 0 && self.scanner.obstacle().is_none() {
                tokens += scans * SCANNED_PAGE_TOKENS;
            }
            if tokens == 0 {
                return None;
            }
        } else if document.unpack_failure.is_some() && action == "ingest" {
            self.load(&raw).await.ok().filter(|loaded| !loaded.document.is_blank())?;
        }
        let paid_hash = is_paid.then_some(raw.hashes.exact);
        Some(Forecast { action, tokens, paid_hash, discards: assessment.discards })
    }
}
