//! Instructions that the agent loads when it needs them.

use crate::Result;

/// One line in the agent's menu, and the instructions behind it.
///
/// ```
/// use reigner_sdk::Skill;
///
/// reigner_sdk::export_skills!(
///     Skill::new("show_working", "Show the sum behind a derived figure.", "Give each operand, then the formula.")
///         .requires("calculate"),
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skill {
    /// What the model passes to `load_skill`.
    pub name: String,
    /// The model's only cue to load it, so say when it applies.
    pub description: String,
    /// What `load_skill` returns.
    pub instructions: String,
    /// A project that lacks one of these tools does not start.
    pub tools_required: Vec<String>,
    /// Carried with the skill, and not shown to the model.
    pub examples: Vec<String>,
}

impl Skill {
    /// A skill that requires no tool. `instructions` loses its common indentation and outer white space.
    pub fn new(name: impl Into<String>, description: impl Into<String>, instructions: &str) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            instructions: dedent(instructions),
            tools_required: Vec::new(),
            examples: Vec::new(),
        }
    }

    /// Adds a tool that the instructions rely on.
    #[must_use]
    pub fn requires(mut self, tool: impl Into<String>) -> Self {
        self.tools_required.push(tool.into());
        self
    }

    /// Adds an example.
    #[must_use]
    pub fn example(mut self, example: impl Into<String>) -> Self {
        self.examples.push(example.into());
        self
    }
}

fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines: Vec<_> = text.lines().map(|line| &line[common.min(indent(line))..]).collect();
    lines.join("\n").trim().to_owned()
}

#[doc(hidden)]
pub trait Skills {
    fn all() -> Result<Vec<Skill>>;
}

/// Makes [`Skill`]s this component's skills. Each is an expression, which may use `?`.
#[macro_export]
macro_rules! export_skills {
    ($($skill:expr),+ $(,)?) => {
        const _: () = {
            struct __ReignerSkills;
            impl $crate::__private::Skills for __ReignerSkills {
                fn all() -> $crate::Result<::std::vec::Vec<$crate::Skill>> {
                    Ok(::std::vec![$($skill),+])
                }
            }
            $crate::__export!(__ReignerSkills, $crate::__private::Skills, skills);
        };
    };
}
