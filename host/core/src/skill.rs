//! Instructions that the agent loads when it needs them.

use async_trait::async_trait;

use crate::Failure;

/// A skill as the menu lists it, without its instructions.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct SkillSpec {
    /// The name that a model loads it by.
    pub name: String,
    /// Its line in the menu, which is the model's only cue to load it.
    pub description: String,
    /// The tools that its instructions rely on.
    pub tools_required: Vec<String>,
}

#[async_trait]
pub trait Skill: Send + Sync {
    fn spec(&self) -> &SkillSpec;
    async fn instructions(&self) -> Result<String, Failure>;
}
