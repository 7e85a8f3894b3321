//! The `skills` export.

use self::exports::reigner::plugin::skills::{Failure, Guest, Skill};
use super::{Export, lower_failure};
use crate::json;
use crate::skill::Skills;

super::world!("skill-plugin");

impl<T: Skills> Guest for Export<T> {
    fn list_skills() -> Result<Vec<Skill>, Failure> {
        Ok(T::all().map_err(lower_failure)?.into_iter().map(lower_skill).collect())
    }

    fn instructions(name: String) -> Result<String, Failure> {
        let skill = T::all().map_err(lower_failure)?.into_iter().find(|skill| skill.name == name);
        let skill =
            skill.ok_or_else(|| Failure::InvalidInput(format!("there is no skill named `{name}`")))?;
        Ok(skill.instructions)
    }
}

fn lower_skill(crate::Skill { name, description, tools_required, examples, .. }: crate::Skill) -> Skill {
    Skill { name, description, tools_required, options: json!({ "examples": examples }).to_string() }
}
