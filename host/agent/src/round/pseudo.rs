//! The tools that act on the loop itself. They are never cached or cut, and do not count as errors.

use reigner_core::Failure;
use reigner_core::event::{Citation, Details, EventKind, Grounding};
use reigner_core::hook::Point;
use reigner_core::model::{StopReason, ToolCall, Turn};
use serde_json::{Value, json};

use super::calls::Done;
use super::{Ending, Round};
use crate::SessionError;
use crate::citations::{Seal, citation_id};
use crate::history::Aside;
use crate::hooks::HookError;
use crate::toolbox::Pseudo;

impl Round<'_> {
    pub(super) async fn run_pseudo(
        &mut self,
        tool: Pseudo,
        call: &ToolCall,
    ) -> Result<Option<Ending>, SessionError> {
        self.announce(call)?;
        let mut ending = None;
        let done = match tool {
            // The note is the call itself: compaction reads it from the log.
            Pseudo::SaveNote => text(call, "text").map(|_| json!({ "ok": true })).into(),
            Pseudo::Stop => Done::from(text(call, "reason").map(|text| {
                let reply = Turn { text, ..Turn::default() };
                ending = Some(Ending::Answer { reply, stop_reason: StopReason::Stop });
                json!({ "ok": true })
            })),
            Pseudo::Clarify => Done::from(text(call, "question").map(|question| {
                ending = Some(Ending::Clarification {
                    question,
                    candidates: candidates(&call.args["candidates"]),
                });
                json!({ "ok": true, "awaiting_user_reply": true })
            })),
            Pseudo::Escalate => {
                self.arm_oracle(text(call, "reason").unwrap_or_default()).await?;
                Done::ok(json!({ "ok": true, "armed_for_next_turn": true }))
            }
            Pseudo::Cite => match self.cite(call).await {
                Ok((citation, done)) => {
                    if let Some(Cited { citation, seal }) = citation {
                        if let Some(seal) = seal {
                            self.session.append_aside(Aside::Seal(seal))?;
                        }
                        self.emit(EventKind::Citation(citation))?;
                    }
                    done
                }
                Err(error) => Done::not_run(ending.insert(error.into())),
            },
        };
        self.report(call, done)?;
        Ok(ending)
    }

    async fn arm_oracle(&mut self, reason: String) -> Result<(), SessionError> {
        let Some(oracle) = &self.agent.oracle else { return Ok(()) };
        self.oracle_armed = true;
        let (from_model, to_model) = (self.agent.model.id().to_owned(), oracle.id().to_owned());
        let kind = EventKind::Oracle { reason, from_model, to_model };
        self.emit_observed(Point::OnOracleEscalation, kind, Details::default()).await
    }

    /// The result quotes a document, so unlike the other pseudo-tools' it goes through `after_tool_call`.
    async fn cite(&mut self, call: &ToolCall) -> Result<(Option<Cited>, Done), HookError> {
        let agent = self.agent;
        let unmasked =
            |round: &Self| round.ledger.check_masked(&call.args, &round.session.masks, &agent.evidence);
        let checked = self.ledger.check_citation(&call.args, &agent.evidence);
        let is_masked = checked.is_err();
        let checked = match checked.or_else(|refusal| unmasked(self).ok_or(refusal)) {
            Ok(checked) => checked,
            Err(refusal) => {
                let result = json!({ "ok": false, "error": refusal.error, "closest": refusal.closest });
                let done = self.show_to_hooks(call, Done::failed("refused_citation", result)).await?;
                // The closest passage, once masked, may be the very one: a resumed session has seen none yet.
                match done.raw.as_ref().and_then(|_| unmasked(self)) {
                    Some(checked) => checked,
                    None => return Ok((None, done)),
                }
            }
        };
        let checked = checked.into_citation();
        let citation = agent.hooks.on_citation(checked.clone(), &self.context).await?;
        let is_sealed = (is_masked || citation != checked) && checked.grounding != Some(Grounding::Tool);
        let seal = is_sealed.then(|| Seal::new(&checked, &citation));
        let result = json!({
            "ok": true, "citation_id": citation_id(&citation),
            "number": citation.number, "quote": citation.quote,
        });
        Ok((Some(Cited { citation, seal }), self.show_to_hooks(call, Done::ok(result)).await?))
    }
}

/// A citation as the hooks left it.
struct Cited {
    citation: Citation,
    /// If it is not in the source's own words.
    seal: Option<Seal>,
}

/// The one argument that a pseudo-tool cannot do without.
fn text(call: &ToolCall, key: &str) -> Result<String, Failure> {
    let given = call.args[key].as_str().filter(|text| !text.trim().is_empty());
    given.map(str::to_owned).ok_or_else(|| {
        Failure::InvalidInput(format!(
            "invalid arguments for `{}`: `{key}` must be a string with words in it",
            call.name
        ))
    })
}

/// Models also offer years as numbers, or nothing at all.
fn candidates(given: &Value) -> Vec<String> {
    let as_text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    given.as_array().into_iter().flatten().map(as_text).collect()
}
