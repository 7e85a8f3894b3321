//! `role.skills`: a menu in the prompt, and the `load_skill` tool that gives a skill's instructions.

mod markdown;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::skill::{Skill, SkillSpec};
use reigner_core::suggest;
use reigner_core::tool::{CallContext, Tool, ToolSpec};
use reigner_sandbox::{Export, Sandbox};
use serde::Serialize;
use serde_json::{Value, json};

use self::markdown::MarkdownSkill;
use crate::{Error, Project};

/// Where a skill that is given by name is looked for, before the bundled ones.
const SKILLS_FOLDER: &str = ".reigner/skills";
/// The component that holds the bundled skills.
const BUNDLE: &str = "skills";
/// Half a procedure is worse than none, so a skill has more room than other results.
const RESULT_CHARS: usize = 32_000;

/// The agent's instructions, and its menu of skills.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Role {
    /// Where the instructions are kept.
    pub file: PathBuf,
    /// The instructions.
    pub role: String,
    /// The skills, in the order of the config.
    pub skills: Vec<SkillSpec>,
}

/// A project's skills, in the order of its config.
pub(crate) struct Skills {
    skills: Vec<Arc<dyn Skill>>,
    tool: ToolSpec,
}

/// What an item of `role.skills` names.
pub(crate) enum Located {
    Markdown(PathBuf),
    /// Every skill of a component.
    Component(PluginEntry),
    /// One skill of the bundled component.
    Bundled(PluginEntry, String),
}

impl Project {
    /// What the agent is told. This needs no key, and starts only the plugins that hold skills.
    pub async fn describe_role(&self) -> Result<Role, Error> {
        let mut entries = self.agent_components();
        entries.retain(|(export, _)| *export == Export::Skills);
        let skills = self.skills(&self.sandbox_for(&entries, self.services()?).await?).await?;
        Ok(Role {
            file: self.path(&self.config.role.file),
            role: self.role()?,
            skills: skills.iter().flat_map(|skills| skills.specs().cloned()).collect(),
        })
    }

    pub(crate) fn locate_skill(&self, entry: &PluginEntry) -> Located {
        match &entry.reference {
            PluginRef::Name(name) if name != BUNDLE => {
                let folder = self.path(SKILLS_FOLDER);
                let places = [folder.join(format!("{name}.md")), folder.join(name)];
                let bundle = PluginEntry { reference: PluginRef::Name(BUNDLE.to_owned()), ..entry.clone() };
                let local = places.into_iter().find(|path| path.exists());
                local.map_or_else(|| Located::Bundled(bundle, name.clone()), Located::Markdown)
            }
            PluginRef::Path(path)
                if !path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm")) =>
            {
                Located::Markdown(self.path(path))
            }
            _ => Located::Component(entry.clone()),
        }
    }

    /// `None` if the project has no skills.
    pub(crate) async fn skills(&self, sandbox: &Sandbox) -> Result<Option<Skills>, ConfigError> {
        let mut skills: Vec<Arc<dyn Skill>> = Vec::new();
        for entry in &self.config.role.skills {
            match self.locate_skill(entry) {
                Located::Markdown(path) => skills.push(Arc::new(MarkdownSkill::load(&path)?)),
                Located::Component(entry) => skills.extend(sandbox.skills(&entry).await?),
                Located::Bundled(bundle, name) => skills.push(pick(&name, sandbox.skills(&bundle).await?)?),
            }
        }
        let mut seen = BTreeSet::new();
        if let Some(twice) = skills.iter().map(|skill| &skill.spec().name).find(|name| !seen.insert(*name)) {
            return Err(ConfigError::new(format!(
                "`role.skills` has two skills named `{twice}`. Remove or rename one."
            )));
        }
        Ok((!skills.is_empty()).then(|| Skills::new(skills)))
    }
}

fn pick(name: &str, bundled: Vec<Arc<dyn Skill>>) -> Result<Arc<dyn Skill>, ConfigError> {
    bundled.iter().find(|skill| skill.spec().name == name).cloned().ok_or_else(|| {
        let known: Vec<_> = bundled.iter().map(|skill| skill.spec().name.as_str()).collect();
        let advice = suggest::advice(name, &known);
        ConfigError::new(format!("the skill `{name}` is neither bundled nor in {SKILLS_FOLDER}/. {advice}"))
    })
}

impl Skills {
    fn new(skills: Vec<Arc<dyn Skill>>) -> Self {
        let schema = json!({
            "type": "object",
            "properties": { "name": { "type": "string", "description": "A name from the list of available skills." } },
            "required": ["name"],
        });
        let description = "Get the instructions of one of the available skills.";
        let tool = ToolSpec::read_only("builtin", "load_skill", description, schema);
        Self { skills, tool: ToolSpec { truncate_chars: Some(RESULT_CHARS), ..tool } }
    }

    pub fn specs(&self) -> impl Iterator<Item = &SkillSpec> {
        self.skills.iter().map(|skill| skill.spec())
    }

    /// What follows the role in the prompt.
    pub fn menu(&self) -> String {
        let lines = self
            .skills
            .iter()
            .map(|skill| format!("\n- {}: {}", skill.spec().name, skill.spec().description));
        format!(
            "## Available skills\n\nWhen one of these fits the question, call `load_skill` with its name, and follow \
             what it says.\n{}",
            lines.collect::<String>()
        )
    }

    /// Refuses a skill whose instructions assume a tool that is not among `wired`.
    pub fn check_tools(&self, wired: &[ToolSpec]) -> Result<(), ConfigError> {
        for spec in self.skills.iter().map(|skill| skill.spec()) {
            let is_missing = |name: &&String| wired.iter().all(|tool| tool.name != **name);
            if let Some(missing) = spec.tools_required.iter().find(is_missing) {
                return Err(ConfigError::new(format!(
                    "the skill `{}` requires the tool `{missing}`, which is not wired. Add the tool under `tools` in \
                     reigner.yaml, or remove the skill from `role.skills`.",
                    spec.name
                )));
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Tool for Skills {
    fn spec(&self) -> &ToolSpec {
        &self.tool
    }

    async fn call(&self, args: Value, _: &CallContext) -> Result<Value, Failure> {
        let name = args["name"].as_str().unwrap_or_default();
        match self.skills.iter().find(|skill| skill.spec().name == name) {
            Some(skill) => Ok(json!({ "skill": name, "instructions": skill.instructions().await? })),
            None => {
                let known: BTreeSet<_> = self.skills.iter().map(|skill| &skill.spec().name).collect();
                Ok(json!({ "error": format!("unknown skill: {name}"), "available_skills": known }))
            }
        }
    }
}
