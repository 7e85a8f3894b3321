//! `reigner inspect tools`.

use reigner::inspect::Inspector;
use serde_json::json;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit};

pub async fn run(project: &Inspector, common: &Common) -> anyhow::Result<Exit> {
    let tools = project.tools().await?;
    if common.json {
        output::json(&json!({ "tools": tools }))?;
        return Ok(Exit::Done);
    }
    let tick = |is_set: bool| if is_set { "✓" } else { "" }.to_owned();
    let rows = tools.into_iter().map(|tool| {
        [tool.spec.name, tick(tool.spec.readonly), tick(tool.pseudo), tick(tool.spec.cache), tool.spec.source]
    });
    layout::table(["name", "readonly", "pseudo", "cache", "source"], 4, &rows.collect::<Vec<_>>())?;
    Ok(Exit::Done)
}
