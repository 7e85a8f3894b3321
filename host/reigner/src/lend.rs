//! What a harness lends to a model that runs somewhere else: its read-only tools and its skills.

use reigner_agent::{Control, ToolOutcome, ToolSession};
use reigner_core::skill::SkillSpec;
use reigner_core::tool::ToolSpec;
use serde_json::Value;

use crate::Harness;

impl Harness {
    /// The tools that the agent is offered, in the order that it sees them.
    pub fn tools(&self) -> &[ToolSpec] {
        self.agent.tools()
    }

    /// The tools that change nothing, with the citation check.
    pub fn external_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.agent.external_tools()
    }

    /// Calls one of [`Self::external_tools`] as the agent would. `None` if there is no such tool.
    #[doc(hidden)]
    pub async fn call_in(
        &self,
        session: &ToolSession,
        name: &str,
        args: Value,
        control: &Control,
    ) -> Option<ToolOutcome> {
        self.agent.call_in(session, name, args, control).await
    }

    /// The skills on the agent's menu.
    pub fn skills(&self) -> &[SkillSpec] {
        &self.skills
    }
}
