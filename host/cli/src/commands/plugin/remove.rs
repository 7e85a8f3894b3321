//! `reigner plugin remove`.

use console::style;
use reigner::packages::Packages;
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit, one_line};

#[derive(clap::Args)]
pub struct Flags {
    /// A name, reference or path from `reigner plugin list`
    #[arg(value_name = "NAME|REF")]
    plugin: String,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let plugin = Packages::open(common.project()?)?.remove(&flags.plugin)?;
    if common.json {
        output::json(&json!({ "removed": plugin }))?;
    } else {
        let what = one_line(&format!("{} ({})", plugin.name, plugin.reference));
        output::line(format_args!("{} Removed {what}", style("✓").green()))?;
        if plugin.listed_as.iter().any(|export| export.as_str() == "extractor") {
            output::line("The pipeline now uses the default extractor, `outline`.")?;
        }
    }
    Ok(Exit::Done)
}
