//! `reigner plugin inspect`.

use reigner::internal::author;

use crate::flags::Common;
use crate::output::{self, Exit};
use crate::plugin_view;

#[derive(clap::Args)]
pub struct Flags {
    /// A .wasm file, a plugin's folder, or a bundled plugin's name
    #[arg(value_name = "FILE|REF")]
    plugin: String,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let plugin = author::inspect(&flags.plugin)?;
    if common.json {
        output::json(&plugin)?;
    } else {
        output::line(plugin_view::component(&plugin))?;
    }
    Ok(Exit::Done)
}
