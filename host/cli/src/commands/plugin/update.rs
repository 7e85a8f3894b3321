//! `reigner plugin update`.

use reigner_workshop::adopt::Packages;
use serde_json::json;

use super::add::show;
use crate::flags::Common;
use crate::output::{Exit, count, ticked};
use crate::pin_view;
use crate::prompt::is_approved;

#[derive(clap::Args)]
pub struct Flags {
    /// A plugin of the project, or the reference of another version of one [default: every registry plugin]
    #[arg(value_name = "NAME|REF")]
    plugins: Vec<String>,
    /// Accept a version that asks for more. Its grant stays as it is
    #[arg(short, long)]
    yes: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let plan = Packages::open(common.project()?)?.update(&flags.plugins).await?;
    for change in &plan.changes {
        show(&pin_view::change(change), common)?;
    }
    let pins = count(plan.changes.len(), "pin");
    if flags.dry_run {
        return common.report(&json!({ "changes": plan.changes }), format_args!("{pins} would change"));
    }
    let asking = plan.changes.iter().filter(|change| change.asks_more());
    let names: Vec<_> =
        asking.filter_map(|change| Some(format!("`{}`", change.after.as_ref()?.name))).collect();
    if !names.is_empty() && !flags.yes {
        let reason = format!("the new version of {} asks for more", names.join(" and "));
        if !is_approved("Update, and leave the grants as they are?", &reason)? {
            return Ok(Exit::Failed);
        }
    }
    let applied = plan.apply().await?;
    if applied.changes.is_empty() {
        let text =
            "Nothing to update: each pin is what its tag names. For another version, give its reference.";
        return common.report(&applied, text);
    }
    let mut lines: Vec<_> = pin_view::advice(&applied.changes).collect();
    lines.push(ticked(format_args!("Updated {pins}. No grant was changed.")));
    common.report(&applied, lines.join("\n"))
}
