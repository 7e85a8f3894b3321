//! `reigner plugin sync`.

use std::path::PathBuf;

use console::style;
use reigner::packages::{Packages, SyncOptions, Vendor};

use crate::flags::Common;
use crate::output::{self, Exit, count, one_line};
use crate::pin_view;

#[derive(clap::Args)]
pub struct Flags {
    /// Fail if a pin is missing, left over or wrong, and change none
    #[arg(long)]
    locked: bool,
    /// Keep a copy of each plugin in this folder from now on, so that the project needs no network
    #[arg(long, value_name = "DIR")]
    vendor: Option<PathBuf>,
    /// Stop using the vendor folder, and leave its files alone
    #[arg(long, conflicts_with = "vendor")]
    no_vendor: bool,
    /// Pin the plugins of another pipeline file too, from now on
    #[arg(long, value_name = "FILE", conflicts_with = "locked")]
    pipeline: Vec<PathBuf>,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let vendor = match flags.vendor {
        Some(folder) => Vendor::Folder(folder),
        None if flags.no_vendor => Vendor::None,
        None => Vendor::AsLocked,
    };
    let options = SyncOptions { locked: flags.locked, vendor, pipelines: flags.pipeline };
    let applied = Packages::open(common.project()?)?.sync(&options).await?.apply().await?;
    if common.json {
        output::json(&applied)?;
        return Ok(Exit::Done);
    }
    for change in &applied.changes {
        output::line(format_args!("{}\n", pin_view::change(change)))?;
    }
    pin_view::advice(&applied.changes).try_for_each(output::line)?;
    let vendored = applied.vendor.map(|folder| format!(", and vendored in {}", one_line(&folder)));
    let plugins = count(applied.plugins.len(), "registry plugin");
    output::line(format_args!(
        "{} {plugins} pinned and checked{}",
        style("✓").green(),
        vendored.unwrap_or_default()
    ))?;
    Ok(Exit::Done)
}
