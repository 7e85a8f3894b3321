//! `reigner plugin pack`.

use std::path::PathBuf;

use reigner::author;

use crate::flags::Common;
use crate::output::{self, Exit};
use crate::plugin_view;

#[derive(clap::Args)]
pub struct Flags {
    /// The component
    file: PathBuf,
    /// The manifest to put in it
    #[arg(long, value_name = "FILE", default_value = "plugin.toml")]
    manifest: PathBuf,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let plugin = author::pack(&flags.file, &flags.manifest, &flags.output)?;
    if plugin.exports.is_empty() {
        output::warning(
            "the component exports no tool, skill, hook, loader or extractor, so no project can use it",
        );
    }
    if common.json {
        output::json(&plugin)?;
    } else {
        output::line(plugin_view::written("Packed", &plugin))?;
    }
    Ok(Exit::Done)
}
