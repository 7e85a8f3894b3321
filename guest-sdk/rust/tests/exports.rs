//! All five exports in one crate, driven as the bindings drive them.

use std::collections::BTreeMap;

use reigner_sdk::__private::{Tool, handle};
use reigner_sdk::schemars::{self, JsonSchema};
use reigner_sdk::{
    Block, Document, Extraction, Failure, Hooks, Job, Loader, MapReduceExtractor, Object, Result, Sections,
    Skill, Source, Value, hook, json, model,
};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Case {
    Upper,
    Lower,
}

/// Change a text's case.
///
/// # Arguments
///
/// * `text` - What to change.
#[reigner_sdk::tool(readonly, cache, truncate_chars = 500)]
fn recase(text: &str, r#type: Option<Case>) -> String {
    match r#type {
        Some(Case::Lower) => text.to_lowercase(),
        Some(Case::Upper) | None => text.to_uppercase(),
    }
}

mod numbers {
    /// Read a number.
    #[reigner_sdk::tool(name = "read-number")]
    pub fn parse(text: String) -> Result<reigner_sdk::Value, std::num::ParseIntError> {
        Ok(reigner_sdk::json!({ "number": text.parse::<i32>()? }))
    }
}

/// Do nothing.
#[reigner_sdk::tool]
fn idle() {}

struct Plugin;

#[reigner_sdk::hooks]
impl Hooks for Plugin {
    fn check_config() -> Result<()> {
        Ok(())
    }

    fn on_final_answer(text: String) -> Result<Option<String>> {
        Ok(Some(text + "!"))
    }

    fn on_error(event: hook::RunError) -> Result<()> {
        Err(Failure::Failed(event.error))
    }
}

impl Loader for Plugin {
    const EXTENSIONS: &str = "log";

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        Ok(Document { blocks: vec![Block::new(String::from_utf8(bytes)?)], ..Document::default() })
    }
}

impl MapReduceExtractor for Plugin {
    const MAP_PROMPT: &str = r#"{"a": {file}} {section_spec}"#;
    const REDUCE_PROMPT: &str = "{section}";
    const MAP_EXCLUDE: &[&str] = &["summary"];

    fn prompt_context(_: &Job) -> Result<BTreeMap<String, String>> {
        Ok([("file".into(), "{file}.pdf".into())].into())
    }

    fn reduce(plan: &model::Plan, _: &Job) -> Result<Sections> {
        assert_eq!(plan.map_prompt, r#"{"a": {file}.pdf} {section_spec}"#);
        assert_eq!(plan.sections.iter().map(|section| &section.name).collect::<Vec<_>>(), ["body"]);
        Ok([("body".into(), plan.pages.join("|")), ("empty".into(), " ".into())].into())
    }

    fn summarize(sections: &Sections, _: &Job) -> Result<Sections> {
        Ok([("summary".into(), sections["body"].clone())].into())
    }

    fn post_process(sections: &Sections, _: &Job) -> Result<Object> {
        Ok(Object::from_iter([("metadata.json".into(), json!({ "filled": sections.len() }))]))
    }
}

reigner_sdk::export_tools!(recase, numbers::parse, idle);
reigner_sdk::export_skills!(Skill::new("a", "B.", &reigner_sdk::config::<Value>()?.to_string()));
reigner_sdk::export_hooks!(Plugin);
reigner_sdk::export_loader!(Plugin);
reigner_sdk::export_map_reduce!(Plugin);

#[test]
fn a_tool_is_described_by_its_signature() {
    let tool = recase::DEFINITION;
    assert_eq!((tool.name, tool.description), ("recase", "Change a text's case."));
    assert_eq!((tool.readonly, tool.cache, tool.truncate_chars), (true, true, Some(500)));
    let properties = json!({
        "text": { "type": "string", "description": "What to change." },
        "type": { "type": ["string", "null"], "enum": ["upper", "lower", null] },
    });
    assert_eq!(
        tool.input_schema(),
        json!({ "type": "object", "properties": properties, "required": ["text"], "additionalProperties": false })
    );
    assert_eq!(numbers::parse::DEFINITION.name, "read-number");
}

#[test]
fn a_tool_is_called_with_json() {
    #[track_caller]
    fn check<T: Tool>(args: &str, expected: Result<Value>) {
        assert_eq!(T::DEFINITION.call(args), expected);
    }
    let invalid = |text: &str| Err(Failure::InvalidInput(text.into()));
    check::<recase>(r#"{"text": "a\n"}"#, Ok(json!({ "result": "A\n" })));
    check::<recase>(r#"{"text": "A", "type": "lower"}"#, Ok(json!({ "result": "a" })));
    check::<recase>("{}", invalid("the argument `text` is missing"));
    check::<numbers::parse>(
        r#"{"text": 1}"#,
        invalid("the argument `text` is wrong: invalid type: integer `1`, expected a string"),
    );
    check::<numbers::parse>(r#"{"text": "7"}"#, Ok(json!({ "number": 7 })));
    check::<numbers::parse>(r#"{"text": "x"}"#, Err(Failure::Failed("invalid digit found in string".into())));
    check::<idle>("{}", Ok(json!({ "result": null })));
}

#[test]
fn hooks_subscribe_to_what_was_written() {
    assert_eq!(Plugin::POINTS, ["on_final_answer", "on_error"]);
    assert_eq!(handle::<Plugin>("on_final_answer", r#"{"text": "Hi"}"#), Ok(Some(json!({ "text": "Hi!" }))));
    assert_eq!(handle::<Plugin>("on_error", r#"{"seq": 1, "error": "x"}"#), Err(Failure::Failed("x".into())));
    assert_eq!(handle::<Plugin>("before_tool_call", r#"{"name": "a", "args": {}}"#), Ok(None));
}

#[test]
fn instructions_lose_their_common_indentation() {
    assert_eq!(Skill::new("a", "B.", "\n    One:\n\n      two\n  ").instructions, "One:\n\n  two");
}

#[test]
fn map_reduce_runs_its_steps_in_order() {
    let block = |text, page| Block { page: Some(page), ..Block::new(text) };
    let job = Job {
        document: Document {
            blocks: vec![block("éa", 1), block("b", 1), block("c", 2)],
            ..Document::default()
        },
        schema: json!({ "sections": [{ "name": "summary", "max_chars": 1 }, { "name": "body" }] }),
        ..Job::default()
    };
    let expected = Extraction::default().section("body", "éa\n\nb|c").section("summary", "é");
    assert_eq!(Plugin::extract(job), Ok(expected.json("metadata.json", json!({ "filled": 2 }))));
}
