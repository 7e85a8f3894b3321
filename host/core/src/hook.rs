//! Points in the agent's loop at which a plugin may look, change or refuse. `wit/exports.wit` gives the payloads.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::Value;

use crate::Failure;
use crate::model::ToolCall;
use crate::tool::CallContext;

crate::keywords! {
    /// A point in the loop.
    pub enum Point {
        BeforeToolCall = "before_tool_call",
        AfterToolCall = "after_tool_call",
        OnFinalAnswer = "on_final_answer",
        OnCitation = "on_citation",
        OnCompaction = "on_compaction",
        OnError = "on_error",
        OnOracleEscalation = "on_oracle_escalation",
        OnSteering = "on_steering",
    }
}

#[async_trait]
pub trait Hook: Send + Sync {
    fn name(&self) -> &str;
    fn points(&self) -> &[Point];
    /// `None` leaves the value unchanged.
    async fn handle(
        &self,
        point: Point,
        payload: &Value,
        context: &CallContext,
    ) -> Result<Option<Value>, Failure>;
}

/// What hooks are shown at [`Point::AfterToolCall`]. They get it as JSON, in this shape.
///
/// Released hooks mask a document's words only there. So words that reach a model or a reader by another way, such as
/// the table under a query, are shown to them as the result of a call that the host makes up.
#[derive(Debug, Serialize)]
pub struct FinishedCall<'a> {
    #[serde(flatten)]
    pub call: &'a ToolCall,
    pub result: Value,
    /// Whether the result is over its budget. It is cut after the hooks have seen it.
    pub truncated: bool,
    pub cached: bool,
    pub duration_ms: u64,
}

impl<'a> FinishedCall<'a> {
    /// A call that no model made, which carries `result` to the hooks.
    pub fn made_by_host(call: &'a ToolCall, result: Value) -> Self {
        Self { call, result, truncated: false, cached: false, duration_ms: 0 }
    }
}

/// Those of `hooks` that are called at `point`, in order.
pub fn subscribers(hooks: &[Arc<dyn Hook>], point: Point) -> impl Iterator<Item = &Arc<dyn Hook>> {
    hooks.iter().filter(move |hook| hook.points().contains(&point))
}
