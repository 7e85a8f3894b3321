//! `reigner plugin build`.

use std::path::PathBuf;

use reigner::author;

use crate::flags::Common;
use crate::output::{self, Exit};
use crate::plugin_view;

#[derive(clap::Args)]
pub struct Flags {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let plugin = author::build(&flags.dir).await?;
    if common.json {
        output::json(&plugin)?;
    } else {
        output::line(plugin_view::written("Built", &plugin))?;
    }
    Ok(Exit::Done)
}
