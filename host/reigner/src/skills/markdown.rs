//! A skill that is a Markdown file, or a folder with a `SKILL.md`.

use std::path::Path;

use async_trait::async_trait;
use reigner_core::config::ConfigError;
use reigner_core::files::read_text;
use reigner_core::skill::{Skill, SkillSpec};
use reigner_core::{Failure, yaml};
use serde::Deserialize;

const FOLDER_FILE: &str = "SKILL.md";

pub(super) struct MarkdownSkill {
    spec: SkillSpec,
    instructions: String,
}

/// Other keys are allowed, so that a skill written for another agent loads as it is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
    #[serde(alias = "tools-required")]
    tools_required: Vec<String>,
}

impl MarkdownSkill {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let file = if path.is_dir() { path.join(FOLDER_FILE) } else { path.to_owned() };
        let text = read_text(&file).map_err(|error| ConfigError::in_file(&file, error))?;
        let (front, body) = split(&text)
            .ok_or_else(|| ConfigError::in_file(&file, "its front matter has no closing `---` line"))?;
        let front = yaml::parse::<Option<FrontMatter>>(front, &file)?.unwrap_or_default();
        let instructions = body.trim().to_owned();
        let Some(opening) = instructions.lines().next() else {
            return Err(ConfigError::in_file(&file, "the skill has no instructions"));
        };

        let named_by = if file.ends_with(FOLDER_FILE) {
            file.parent().and_then(Path::file_name)
        } else {
            file.file_stem()
        };
        let name = front.name.unwrap_or_else(|| named_by.unwrap_or_default().display().to_string());
        let description = front.description.as_deref().unwrap_or(opening.trim_start_matches('#'));
        let spec = SkillSpec {
            name: one_line(&name),
            description: one_line(description),
            tools_required: front.tools_required,
        };
        Ok(Self { spec, instructions })
    }
}

#[async_trait]
impl Skill for MarkdownSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    async fn instructions(&self) -> Result<String, Failure> {
        Ok(self.instructions.clone())
    }
}

/// The front matter, with its opening line so that errors count lines as the file does, and the body.
fn split(text: &str) -> Option<(&str, &str)> {
    let mut end = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        end += line.len();
        (end - line.len(), line.trim(), end)
    });
    if lines.find(|(_, line, _)| !line.is_empty()).is_none_or(|(_, line, _)| line != "---") {
        return Some(("", text));
    }
    lines.find(|(_, line, _)| *line == "---").map(|(start, _, end)| (&text[..start], &text[end..]))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
