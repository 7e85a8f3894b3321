//! `reigner inspect plugins`.

use serde_json::json;

use crate::flags::Common;
use crate::output::Exit;
use crate::plugin_view;

pub async fn run(common: &Common) -> anyhow::Result<Exit> {
    let plugins = reigner::plugins::inspect(&common.project()?).await?;
    let text = plugins.iter().map(plugin_view::entry).collect::<Vec<_>>().join("\n\n");
    let text = if plugins.is_empty() { "This project uses no plugins." } else { &text };
    common.report(&json!({ "plugins": plugins }), text)
}
