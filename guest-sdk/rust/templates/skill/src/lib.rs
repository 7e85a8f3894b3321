//! A skill. The model always sees its description, and loads the instructions when that applies.

use reigner_sdk::Skill;

const INSTRUCTIONS: &str = "
    Lead with the figure that was asked for, with its unit and its citation.
    Then give one sentence of context, and stop.
";

reigner_sdk::export_skills!(Skill::new(
    "house_style",
    "Load before answering with a figure, to word it in the house style.",
    INSTRUCTIONS,
));
