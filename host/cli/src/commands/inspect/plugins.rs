//! `reigner inspect plugins`.

use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit};
use crate::plugin_view;

pub async fn run(common: &Common) -> anyhow::Result<Exit> {
    let plugins = common.project()?.plugins().await?;
    if common.json {
        output::json(&json!({ "plugins": plugins }))?;
    } else if plugins.is_empty() {
        output::line("This project uses no plugins.")?;
    } else {
        output::line(plugins.iter().map(plugin_view::entry).collect::<Vec<_>>().join("\n\n"))?;
    }
    Ok(Exit::Done)
}
