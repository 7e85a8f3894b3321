//! The four bundled skills. Each one's instructions are the Markdown file of its name.

use reigner_sdk::Skill;

reigner_sdk::export_skills!(
    Skill::new(
        "citation_strict",
        "Load before stating any figure: how to register its citation first, and what to say if you cannot.",
        include_str!("citation_strict.md"),
    )
    .requires("register_citation"),
    Skill::new(
        "targeted_retrieval",
        "Load when looking for one fact in long documents: how to narrow down before you read.",
        include_str!("targeted_retrieval.md"),
    ),
    Skill::new(
        "clarify_when_ambiguous",
        "Load when a question could mean several things: when to ask the user, and how.",
        include_str!("clarify_when_ambiguous.md"),
    )
    .requires("request_clarification"),
    Skill::new(
        "scratchpad_discipline",
        "Load when a question needs many look-ups: what to save as notes before older turns are dropped.",
        include_str!("scratchpad_discipline.md"),
    )
    .requires("save_note"),
);
