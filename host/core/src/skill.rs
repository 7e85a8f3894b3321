//! Instructions that the agent loads when it needs them.

use async_trait::async_trait;

use crate::Failure;

#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct SkillSpec {
    pub name: String,
    /// Its line in the menu, which is the model's only cue to load it.
    pub description: String,
    pub tools_required: Vec<String>,
}

#[async_trait]
pub trait Skill: Send + Sync {
    fn spec(&self) -> &SkillSpec;
    async fn instructions(&self) -> Result<String, Failure>;
}
