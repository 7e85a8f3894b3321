//! `reigner inspect tools`.

use reigner::{Harness, Project, ToolSpec};
use reigner_agent::Agent;
use serde::Serialize;
use serde_json::json;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit};

#[derive(Serialize)]
struct Tool {
    #[serde(flatten)]
    spec: ToolSpec,
    /// The loop handles it itself.
    pseudo: bool,
}

pub async fn run(project: &Project, common: &Common) -> anyhow::Result<Exit> {
    let harness = Harness::for_tools(project).await?;
    let describe = |spec: &ToolSpec| Tool { pseudo: Agent::is_pseudo(&spec.name), spec: spec.clone() };
    let tools: Vec<_> = harness.tools().iter().map(describe).collect();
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
