//! `reigner plugin sync`.

use std::path::PathBuf;

use reigner_workshop::adopt::{Packages, SyncOptions, Vendor};

use super::add::show;
use crate::flags::Common;
use crate::output::{Exit, count, one_line, ticked};
use crate::pin_view;
use crate::prompt::is_approved;

#[derive(clap::Args)]
pub struct Flags {
    /// Fail if a pin is missing, left over or wrong, or a local plugin is missing, and change no pin
    #[arg(long)]
    locked: bool,
    /// Accept a new tool that writes, in a plugin that was pinned before
    #[arg(short, long, conflicts_with = "locked")]
    yes: bool,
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
    let plan = Packages::open(common.project()?)?.sync(&options).await?;
    for change in &plan.changes {
        show(&pin_view::change(change), common)?;
    }
    let reasons: Vec<_> = pin_view::tools_to_approve(&plan.changes).collect();
    if !reasons.is_empty() && !flags.yes && !is_approved("Pin these tools?", &reasons.join(", and "))? {
        return Ok(Exit::Failed);
    }
    let applied = plan.apply().await?;
    let mut lines: Vec<_> = pin_view::advice(&applied.changes).collect();
    let plugins = count(applied.plugins.len(), "registry plugin");
    let vendored = applied.vendor.as_ref().map(|folder| format!(", and vendored in {}", one_line(folder)));
    lines.push(ticked(format_args!("{plugins} pinned and checked{}", vendored.unwrap_or_default())));
    common.report(&applied, lines.join("\n"))
}
