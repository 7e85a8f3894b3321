//! `reigner plugin update`.

use console::style;
use reigner::packages::Packages;
use serde_json::json;

use super::add::{is_approved, show};
use crate::flags::Common;
use crate::output::{self, Exit, count};
use crate::pin_view;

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
    let (is_current, pins) = (plan.changes.is_empty(), count(plan.changes.len(), "pin"));
    if flags.dry_run {
        if common.json {
            output::json(&json!({ "changes": plan.changes }))?;
        } else {
            output::line(format_args!("{pins} would change"))?;
        }
        return Ok(Exit::Done);
    }
    let greedy = plan.changes.iter().filter(|change| change.asks_more());
    let names: Vec<_> =
        greedy.filter_map(|change| Some(format!("`{}`", change.after.as_ref()?.name))).collect();
    if !names.is_empty() && !flags.yes {
        let reason = format!("the new version of {} asks for more", names.join(" and "));
        if !is_approved("Update, and leave the grants as they are?", &reason)? {
            return Ok(Exit::Failed);
        }
    }
    let applied = plan.apply().await?;
    if common.json {
        output::json(&applied)?;
    } else if is_current {
        output::line(
            "Nothing to update: each pin is what its tag names. For another version, give its reference.",
        )?;
    } else {
        pin_view::advice(&applied.changes).try_for_each(output::line)?;
        output::line(format_args!("{} Updated {pins}. No grant was changed.", style("✓").green()))?;
    }
    Ok(Exit::Done)
}
