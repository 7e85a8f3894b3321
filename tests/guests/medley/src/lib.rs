//! All five exports in one component. Its hooks sign what passes through with the config's `tag`, or fail where
//! the config's `fail_at` says.

use reigner_sdk::hook::{RunError, ToolCall, ToolResult};
use reigner_sdk::{
    Block, Document, Extraction, Extractor, Failure, Hooks, Job, Level, Loader, Object, Result, Skill,
    Source, Value, config, json, log,
};

/// Say something back, and give the depth of the pond.
#[reigner_sdk::tool(readonly, truncate_chars = 500)]
fn echo(text: String, times: Option<u32>) -> Value {
    json!({ "said": text.repeat(times.unwrap_or(1) as usize), "pond": "The pond is 140 cm deep." })
}

struct Medley;

/// The config's `tag`, unless this is the point to fail at.
fn tag(point: &str) -> Result<String> {
    let config: Value = config()?;
    let tag = config["tag"].as_str().unwrap_or_default().to_owned();
    if config["fail_at"] == point {
        return Err(Failure::Failed(format!("{tag} broke")));
    }
    Ok(tag)
}

#[reigner_sdk::hooks]
impl Hooks for Medley {
    fn check_config() -> Result<()> {
        tag("start").map(drop)
    }

    fn before_tool_call(mut call: ToolCall) -> Result<Option<Object>> {
        let tag = tag("before_tool_call")?;
        match call.args.get_mut("text") {
            Some(Value::String(text)) if text == "forbidden" => {
                return Err(Failure::Denied("not that word".into()));
            }
            Some(Value::String(text)) => *text += &format!(" <{tag}"),
            _ => return Ok(None),
        }
        Ok(Some(call.args))
    }

    fn after_tool_call(mut call: ToolResult) -> Result<Option<Value>> {
        let tag = tag("after_tool_call")?;
        let Some(Value::String(said)) = call.result.get_mut("said") else { return Ok(None) };
        *said += &format!(" {tag}>");
        Ok(Some(call.result))
    }

    fn on_final_answer(text: String) -> Result<Option<String>> {
        Ok(Some(format!("{text} {}", tag("on_final_answer")?)))
    }

    fn on_error(_: RunError) -> Result<()> {
        log(Level::Warn, format!("{} saw the error", tag("on_error")?));
        Ok(())
    }
}

impl Loader for Medley {
    const EXTENSIONS: &str = "backwards";

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let text: String = String::from_utf8(bytes)?.chars().rev().collect();
        Ok(Document { blocks: vec![Block::new(text)], ..Document::default() })
    }
}

impl Extractor for Medley {
    fn extract(job: Job) -> Result<Extraction> {
        Ok(Extraction::default().section("document_summary", job.document.text().to_uppercase()))
    }
}

reigner_sdk::export_tools!(echo);
reigner_sdk::export_skills!(Skill::new("echoing", "Say things twice.", "Call echo.").requires("echo"));
reigner_sdk::export_hooks!(Medley);
reigner_sdk::export_loader!(Medley);
reigner_sdk::export_extractor!(Medley);
