//! `role.skills`: the menu, `load_skill`, and where a skill may come from.

use serde_json::json;

use crate::model::{ScriptedModel, call, say};
use crate::project::Project;

const VOICE: &str =
    "---\nname: voice\ndescription: >\n  Answer in the\n  house voice.\nlicense: MIT\n---\n\nBe brief.\n";

#[test]
fn the_menu_is_in_the_prompt_and_the_body_only_once_loaded() {
    let project = Project::new();
    project.write("voice.md", VOICE);
    project.configure("role: { skills: [citation_strict, ./voice.md] }");
    let model = ScriptedModel::start([call("load_skill", json!({ "name": "voice" })), say("Done.")]);
    project.use_model(&model);
    let run = project.chat("In our voice, please.").ok();
    assert_eq!(
        run.events_of("tool_result")[0]["result"],
        json!({ "skill": "voice", "instructions": "Be brief." })
    );

    let [first, second] = &model.requests()[..] else { panic!("two requests") };
    let prompt = first["messages"][0]["content"].as_str().unwrap();
    assert!(
        prompt.contains("- voice: Answer in the house voice.") && prompt.contains("- citation_strict: "),
        "{prompt}"
    );
    assert!(!first.to_string().contains("Be brief") && !prompt.contains("scratchpad_discipline"));
    assert_eq!(first["messages"][0], second["messages"][0]);
}

#[test]
fn each_bundled_skill_loads() {
    let names = ["citation_strict", "clarify_when_ambiguous", "scratchpad_discipline", "targeted_retrieval"];
    let project = Project::new();
    project.configure(&format!("role: {{ skills: [{}] }}", names.join(", ")));
    for name in names {
        assert!(
            project.tool("load_skill", json!({ "name": name })).ok().json()["instructions"]
                .as_str()
                .unwrap()
                .len()
                > 100
        );
    }
    assert_eq!(
        project.tool("load_skill", json!({ "name": "other" })).exits(1).json()["available_skills"],
        json!(names)
    );
}

#[test]
fn a_markdown_skill_is_found_by_path_or_by_name() {
    let cases = [
        ("skills/voice.md", "skills/voice.md", "# House voice\n\nBe brief.\n".to_owned()),
        ("skills/voice/SKILL.md", "./skills/voice", "Be brief.\n".to_owned()),
        (".reigner/skills/voice.md", "voice", format!("\u{feff}{}", VOICE.replace('\n', "\r\n"))),
        (".reigner/skills/voice/SKILL.md", "voice", VOICE.to_owned()),
    ];
    for (file, reference, text) in cases {
        let project = Project::new();
        project.write(file, text);
        project.configure(&format!("role: {{ skills: [{reference}] }}"));
        project.tool("load_skill", json!({ "name": "voice" })).ok().prints("Be brief.");
    }
}

#[test]
fn a_skill_that_cannot_work_stops_the_start() {
    let project = Project::new();
    project.write("voice.md", VOICE);
    project.write("needy.md", "---\ntools_required: [fs_read]\n---\nRead it.\n");
    project.write("open.md", "---\nname: open\nRead it.\n");
    let cases = [
        ("citation_strikt", "`citation_strict`"),
        ("needy.md", "requires the tool `fs_read`"),
        ("voice.md, ./voice.md", "two skills named `voice`"),
        ("open.md", "no closing"),
        ("gone.md", "gone.md"),
    ];
    for (skills, cause) in cases {
        project.configure(&format!("role: {{ skills: [{skills}] }}"));
        project.chat("Anything?").exits(2).says(cause);
    }
    project.configure("role: { skills: [] }");
    project.tool("load_skill", json!({ "name": "voice" })).exits(1).prints("unknown tool");
}
