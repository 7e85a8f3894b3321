//! The tools that act on the loop itself. They are never cached or cut, and do not count as errors.

use reigner_core::event::{Details, EventKind};
use reigner_core::hook::Point;
use reigner_core::model::{StopReason, ToolCall};
use reigner_core::{Failure, Input};
use serde_json::{Value, json};

use super::calls::CallResult;
use super::{Ending, Round};
use crate::SessionError;
use crate::toolbox::LoopTool;

impl Round<'_> {
    pub(super) async fn run_loop_tool(
        &mut self,
        tool: LoopTool,
        call: &ToolCall,
    ) -> Result<Option<Ending>, SessionError> {
        self.announce(call)?;
        let (done, ending) = match tool {
            // The note is the call itself: compaction reads it from the log.
            LoopTool::SaveNote => (text(call, "text").map(|_| json!({ "ok": true })).into(), None),
            LoopTool::Stop => match text(call, "reason") {
                Ok(text) => {
                    (CallResult::ok(json!({ "ok": true })), Some(Ending::handed_in(text, StopReason::Stop)))
                }
                Err(failure) => (Err(failure).into(), None),
            },
            LoopTool::Clarify => match text(call, "question") {
                Ok(question) => (
                    CallResult::ok(json!({ "ok": true, "awaiting_user_reply": true })),
                    Some(Ending::Clarification {
                        question,
                        candidates: candidates(&call.args["candidates"]),
                    }),
                ),
                Err(failure) => (Err(failure).into(), None),
            },
            LoopTool::Escalate => {
                self.arm_oracle(text(call, "reason").unwrap_or_default()).await?;
                (CallResult::ok(json!({ "ok": true, "armed_for_next_turn": true })), None)
            }
            LoopTool::Cite => self.register(call, None).await?,
            LoopTool::Submit => self.submit(call).await?,
        };
        self.report(call, done)?;
        Ok(ending)
    }

    async fn arm_oracle(&mut self, reason: String) -> Result<(), SessionError> {
        let Some(oracle) = &self.agent.oracle else { return Ok(()) };
        self.oracle_armed = true;
        let from_model = self.agent.model.id().to_owned();
        let kind = EventKind::Oracle { reason, from_model, to_model: oracle.id().to_owned() };
        self.emit_observed(Point::OnOracleEscalation, kind, Details::default()).await
    }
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
