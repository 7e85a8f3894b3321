//! The tools that act on the loop itself. They are never cached or cut, and do not count as errors.

use reigner_checker::{QuoteDigest, Refusal, citation_id};
use reigner_core::event::{Citation, Details, EventKind, Grounding};
use reigner_core::evidence::Exhibit;
use reigner_core::hook::Point;
use reigner_core::model::{StopReason, ToolCall, Turn};
use reigner_core::table::Cell;
use reigner_core::tool::CitationReceipt;
use reigner_core::{CallFailure, Failure, Input};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::CallResult;
use super::{Ending, Round};
use crate::SessionError;
use crate::history::PrivateEvent;
use crate::hooks::HookError;
use crate::toolbox::LoopTool;
use crate::windows::move_margins;

/// A marker has at most three digits, so a model's own numbers must leave room above them.
const MAX_WANTED_NUMBER: u32 = 500;

impl Round<'_> {
    pub(super) async fn run_loop_tool(
        &mut self,
        tool: LoopTool,
        call: &ToolCall,
    ) -> Result<Option<Ending>, SessionError> {
        self.announce(call)?;
        let mut ending = None;
        let done = match tool {
            // The note is the call itself: compaction reads it from the log.
            LoopTool::SaveNote => text(call, "text").map(|_| json!({ "ok": true })).into(),
            LoopTool::Stop => CallResult::from(text(call, "reason").map(|text| {
                let reply = Turn { text, ..Turn::default() };
                ending = Some(Ending::Answer { reply, stop_reason: StopReason::Stop, is_call: true });
                json!({ "ok": true })
            })),
            LoopTool::Clarify => CallResult::from(text(call, "question").map(|question| {
                ending = Some(Ending::Clarification {
                    question,
                    candidates: candidates(&call.args["candidates"]),
                });
                json!({ "ok": true, "awaiting_user_reply": true })
            })),
            LoopTool::Escalate => {
                self.arm_oracle(text(call, "reason").unwrap_or_default()).await?;
                CallResult::ok(json!({ "ok": true, "armed_for_next_turn": true }))
            }
            LoopTool::Cite | LoopTool::Submit => {
                let (done, ended) = if tool == LoopTool::Cite {
                    self.register(call, None).await?
                } else {
                    self.submit(call).await?
                };
                ending = ended;
                done
            }
        };
        self.report(call, done)?;
        Ok(ending)
    }

    /// Runs `register_citation`, and emits the citation if it holds. A new one gets the `wanted` number if that is free.
    pub(super) async fn register(
        &mut self,
        call: &ToolCall,
        wanted: Option<u32>,
    ) -> Result<(CallResult, Option<Ending>), SessionError> {
        let (cited, done) = match self.cite(call, wanted).await {
            Ok(outcome) => outcome,
            Err(error) => {
                let ending = error.into();
                return Ok((CallResult::not_run(&ending), Some(ending)));
            }
        };
        if let Some(Cited { citation, digest }) = cited {
            if let Some(digest) = digest {
                self.session.append_private(PrivateEvent::Digest(digest))?;
            }
            self.emit(EventKind::Citation(citation))?;
        }
        Ok((done, None))
    }

    async fn arm_oracle(&mut self, reason: String) -> Result<(), SessionError> {
        let Some(oracle) = &self.agent.oracle else { return Ok(()) };
        self.oracle_armed = true;
        let (from_model, to_model) = (self.agent.model.id().to_owned(), oracle.id().to_owned());
        let kind = EventKind::Oracle { reason, from_model, to_model };
        self.emit_observed(Point::OnOracleEscalation, kind, Details::default()).await
    }

    /// The result quotes a document, so unlike the other loop tools' it goes through `after_tool_call`.
    async fn cite(
        &mut self,
        call: &ToolCall,
        wanted: Option<u32>,
    ) -> Result<(Option<Cited>, CallResult), HookError> {
        let exhibit = match self.open_source(&call.args) {
            Ok(exhibit) => exhibit,
            Err(refusal) => return Ok((None, self.refuse(call, refusal).await?)),
        };
        let unmasked =
            |round: &Self| round.ledger.check_masked(&call.args, &round.session.masks, exhibit.as_ref());
        let checked = self.ledger.check_citation(&call.args, exhibit.as_ref());
        let is_masked = checked.is_err();
        let checked = match checked.or_else(|refusal| unmasked(self).ok_or(refusal)) {
            Ok(checked) => checked,
            Err(refusal) => {
                let done = self.refuse(call, refusal).await?;
                // A resumed session remembers no masks, but hooks have just masked `closest`, which may be the passage.
                match done.raw.as_ref().and_then(|_| unmasked(self)) {
                    Some(checked) => checked,
                    None => return Ok((None, done)),
                }
            }
        };
        let (mut checked, mut window) = checked.into_parts();
        let is_free =
            |number: &u32| (1..MAX_WANTED_NUMBER).contains(number) && !self.ledger.has_number(*number);
        checked.number = wanted
            .filter(is_free)
            .filter(|_| !self.ledger.has_number(checked.number))
            .unwrap_or(checked.number);
        let mut citation = self.agent.hooks.on_citation(checked.clone(), &self.context).await?;
        move_margins(&mut window.margins, &checked.quote, &citation.quote);
        let receipt = CitationReceipt {
            ok: true,
            citation_id: citation_id(&citation),
            number: citation.number,
            quote: citation.quote.clone(),
        };
        let mut result = json!(receipt);
        if let Some(cell) = &citation.cell {
            result["cell"] = json!(cell);
        }
        if let Some(mark) = citation.mark {
            result["note"] =
                format!("Some of this is {mark} in the document, and that part is not in force.").into();
        }
        let done = self.show_to_hooks(call, CallResult::ok(result), vec![window]).await?;
        citation.cell = citation
            .cell
            .filter(|_| !done.masked_by_context)
            .and_then(|_| Cell::deserialize(&done.result["cell"]).ok());
        if done.masked_by_context {
            citation.quote = done.result["quote"].as_str().unwrap_or_default().to_owned();
        }
        let is_rewritten = is_masked || citation.quote != checked.quote || citation.value != checked.value;
        let needs_digest = is_rewritten && checked.grounding != Some(Grounding::Tool);
        let digest = needs_digest.then(|| QuoteDigest::new(&checked, &citation));
        Ok((Some(Cited { citation, digest }), done))
    }

    /// The document or file that a citation names. `None` if it names a tool.
    fn open_source(&self, args: &Value) -> Result<Option<Exhibit>, Refusal> {
        let Some(source) = self.ledger.source_to_open(args) else { return Ok(None) };
        let exhibit = self.agent.sources.open(source)?;
        if self.writes.includes(&exhibit.path, &self.agent.sources) {
            return Err(Refusal::plain(format!(
                "{} was written in this session, so it is not evidence; cite what it was made from",
                exhibit.path
            )));
        }
        Ok(Some(exhibit))
    }

    async fn refuse(&mut self, call: &ToolCall, refusal: Refusal) -> Result<CallResult, HookError> {
        let result = json!({ "ok": false, "error": refusal.error, "closest": refusal.closest });
        let mut done = CallResult::failed(CallFailure::RefusedCitation, result);
        done.wrong = refusal.wrong;
        self.show_to_hooks(call, done, vec![refusal.window]).await
    }
}

/// A citation as the hooks left it.
struct Cited {
    citation: Citation,
    /// A digest of the original quote, if a hook rewrote it.
    digest: Option<QuoteDigest>,
}

/// The one argument that a loop tool cannot do without.
fn text(call: &ToolCall, key: &str) -> Result<String, Failure> {
    let given = call.args[key].as_str().filter(|text| !text.trim().is_empty());
    given.map(str::to_owned).ok_or_else(|| {
        Failure::Wrong(
            Input::Argument(Some(key.into())),
            format!("invalid arguments for `{}`: `{key}` must be a string with words in it", call.name),
        )
    })
}

/// Models also offer years as numbers, or nothing at all.
fn candidates(given: &Value) -> Vec<String> {
    let as_text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    given.as_array().into_iter().flatten().map(as_text).collect()
}
