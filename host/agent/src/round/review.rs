//! `settings.review`: a second model reads each claim that has no figure beside its quotes. It can only add findings.

use reigner_checker::{Assertion, Verdict};
use reigner_core::finding::{Finding, FindingKind};
use reigner_core::model::{Message, Request};
use serde::Deserialize;
use serde_json::json;

use super::Round;
use crate::history::PrivateEvent;
use crate::{SessionError, prompts};

/// The findings of one review, or why there was none.
pub(super) type Review = Result<Vec<Finding>, String>;

#[derive(Deserialize)]
struct Reply {
    unsupported: Vec<Doubt>,
}

#[derive(Deserialize)]
struct Doubt {
    claim: usize,
    reason: String,
}

impl Round<'_> {
    /// The reviewer's opinion of `text`. One text is reviewed only once.
    pub(super) async fn review(&mut self, text: &str, verdict: &Verdict) -> Result<Review, SessionError> {
        let Some(model) = self.agent.reviewer.as_ref().filter(|_| !verdict.assertions.is_empty()) else {
            return Ok(Ok(Vec::new()));
        };
        if let Some((_, review)) = self.reviewed.as_ref().filter(|(reviewed, _)| reviewed == text) {
            return Ok(review.clone());
        }
        let claim = |(number, assertion): (usize, &Assertion)| json!({ "claim": number, "text": text[assertion.place.clone()], "quotes": assertion.numbers });
        let claims: Vec<_> = (1..).zip(&verdict.assertions).map(claim).collect();
        let quotes = verdict.sources.iter().map(|source| {
            json!({ "number": source.number, "quote": source.quote, "cell": source.cell, "mark": source.mark })
        });
        let material = json!({ "answer": text, "claims": claims, "quotes": quotes.collect::<Vec<_>>() });
        let doubt = json!({
            "type": "object", "required": ["claim", "reason"], "additionalProperties": false,
            "properties": { "claim": { "type": "integer" }, "reason": { "type": "string" } },
        });
        let schema = json!({
            "type": "object", "required": ["unsupported"], "additionalProperties": false,
            "properties": { "unsupported": { "type": "array", "items": doubt } },
        });
        let messages = [Message::User(material.to_string())];
        let request = Request {
            system: prompts::REVIEW,
            messages: &messages,
            output_schema: Some(&schema),
            ..Request::default()
        };
        let review = match self.control.unless_cancelled(model.complete(request, &mut |_| {})).await {
            None => Err("the run was stopped".to_owned()),
            Some(Err(error)) => Err(error.to_string()),
            Some(Ok(reply)) => {
                self.session.append_private(PrivateEvent::Spent {
                    usage: reply.usage,
                    cost_usd: model.cost(&reply.usage),
                })?;
                let finding = |Doubt { claim, reason }| {
                    let place = verdict.assertions.get(claim.checked_sub(1)?)?.place.clone();
                    let reason = format!(
                        "in the opinion of {}, this does not follow from its quote: {reason}",
                        model.id()
                    );
                    Some(Finding::new(FindingKind::Review, text, place, reason))
                };
                let parsed = serde_json::from_str::<Reply>(&reply.turn.text);
                let findings =
                    parsed.map(|reply| reply.unsupported.into_iter().filter_map(finding).collect());
                findings.map_err(|_| "its reply was not the JSON that was asked for".to_owned())
            }
        };
        self.reviewed = Some((text.to_owned(), review.clone()));
        Ok(review)
    }
}

/// A review that was asked for and not made must not pass for one that found nothing.
pub(super) fn unreviewed(text: &str, verdict: &Verdict, cause: &str) -> Vec<Finding> {
    let reason = format!("the model in `settings.review` gave no opinion of this: {cause}");
    let finding = |assertion: &Assertion| {
        Finding::new(FindingKind::Review, text, assertion.place.clone(), reason.clone())
    };
    verdict.assertions.iter().map(finding).collect()
}
