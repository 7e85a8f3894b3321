//! `reigner plugin list`.

use reigner_workshop::adopt::{Listed, Packages};
use serde_json::json;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit};

/// `sha256:` and twelve digits.
const DIGEST_CHARS: usize = 19;

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let plugins = Packages::open(common.project()?)?.list()?;
    if common.json {
        output::json(&json!({ "plugins": plugins }))?;
    } else if plugins.is_empty() {
        output::line("This project uses no plugins. Add one with `reigner plugin add`.")?;
    } else {
        let rows: Vec<_> = plugins.iter().map(row).collect();
        layout::table(["name", "version", "listed as", "status", "digest", "reference"], 2, &rows)?;
    }
    Ok(Exit::Done)
}

fn row(plugin: &Listed) -> [String; 6] {
    let kinds: Vec<_> = plugin.listed_as.iter().map(|export| export.as_str()).collect();
    [
        plugin.name.clone(),
        plugin.version.clone().unwrap_or_default(),
        kinds.join(", "),
        format!("{}{}", plugin.status, if plugin.signer.is_some() { ", signed" } else { "" }),
        plugin.digest.iter().flat_map(|digest| digest.chars().take(DIGEST_CHARS)).collect(),
        plugin.address(),
    ]
}
