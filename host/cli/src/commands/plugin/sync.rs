//! `reigner plugin sync`.

use std::path::PathBuf;

use reigner_workshop::adopt::{Packages, SyncOptions, Vendor};

use crate::flags::Common;
use crate::output::{Exit, count, one_line, ticked};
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
    let mut lines: Vec<_> = applied.changes.iter().map(|change| pin_view::change(change) + "\n").collect();
    lines.extend(pin_view::advice(&applied.changes));
    let plugins = count(applied.plugins.len(), "registry plugin");
    let vendored = applied.vendor.as_ref().map(|folder| format!(", and vendored in {}", one_line(folder)));
    lines.push(ticked(format_args!("{plugins} pinned and checked{}", vendored.unwrap_or_default())));
    common.report(&applied, lines.join("\n"))
}
