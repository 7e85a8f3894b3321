//! A component's instructions, which the agent loads when it needs them.

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::config::ConfigError;
use reigner_core::skill::{Skill, SkillSpec};
use wasmtime::Store;
use wasmtime::component::Instance;

use crate::bindings::skills::{self, Guest};
use crate::call::{Access, Call};
use crate::imports::Host;
use crate::limits::Budget;
use crate::plugin::{Plugin, Work};
use crate::text;

const MAX_SKILLS: usize = 200;

pub struct WasmSkill {
    plugin: Arc<Plugin>,
    spec: SkillSpec,
}

impl WasmSkill {
    pub async fn all(plugin: Plugin) -> Result<Vec<Self>, ConfigError> {
        let plugin = Arc::new(plugin);
        let listed = plugin.describe("list-skills", list).await?;
        if listed.len() > MAX_SKILLS {
            return Err(plugin.config_error(&format!("has more than {MAX_SKILLS} skills")));
        }
        Ok(listed.into_iter().map(|spec| Self { plugin: Arc::clone(&plugin), spec }).collect())
    }
}

#[async_trait]
impl Skill for WasmSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    async fn instructions(&self) -> Result<String, Failure> {
        let name = self.spec.name.clone();
        // `load_skill` is a read-only tool.
        let call = Call { access: Access::ReadOnly, ..Call::new("instructions", Budget::DEFAULT) };
        let instructions = self.plugin.call(call, move |store, instance| {
            Box::pin(async move { Guest::of(store, instance)?.call_instructions(store, &name).await })
        });
        instructions.await
    }
}

fn list(store: &mut Store<Host>, instance: Instance) -> Work<'_, Vec<SkillSpec>> {
    // Each is one line of the prompt's menu.
    let spec = |skill: skills::Skill| SkillSpec {
        name: text::line(&skill.name),
        description: text::line(&skill.description),
        tools_required: skill.tools_required.iter().map(|name| text::line(name)).collect(),
    };
    Box::pin(async move {
        let skills = Guest::of(store, instance)?.call_list_skills(store).await?;
        Ok(skills.map(|skills| skills.into_iter().map(spec).collect()))
    })
}
