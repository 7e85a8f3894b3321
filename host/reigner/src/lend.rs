//! What a harness lends to a model that runs somewhere else: its read-only tools and its skills.

use reigner_agent::{Control, Desk, Served};
use reigner_core::skill::SkillSpec;
use reigner_core::tool::ToolSpec;
use serde_json::Value;

use crate::Harness;

impl Harness {
    /// The tools that change nothing, with the citation check.
    #[doc(hidden)]
    pub fn lent_tools(&self) -> impl Iterator<Item = &ToolSpec> {
        self.agent.lent_tools()
    }

    /// Calls one of [`Self::lent_tools`] as the agent would. `None` if there is no such tool.
    #[doc(hidden)]
    pub async fn call_at(&self, desk: &Desk, name: &str, args: Value, control: &Control) -> Option<Served> {
        self.agent.call_at(desk, name, args, control).await
    }

    /// What the `load_skill` tool can load.
    #[doc(hidden)]
    pub fn skills(&self) -> &[SkillSpec] {
        &self.skills
    }
}
