//! Points in the agent's loop at which a plugin may look, change or refuse. `wit/exports.wit` gives the payloads.

use async_trait::async_trait;
use serde_json::Value;

use crate::Failure;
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
