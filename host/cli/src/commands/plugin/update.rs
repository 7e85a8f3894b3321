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
    /// Accept a version that asks for more, or has a new tool that writes. Its grant stays as it is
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
    let asking = plan.changes.iter().filter(|change| change.asks_more()).filter_map(|it| it.after.as_ref());
    let asking = asking.map(|pin| format!("the new version of `{}` asks for more", pin.name));
    let reasons: Vec<_> = asking.chain(pin_view::tools_to_approve(&plan.changes)).collect();
    let question = "Update, and leave the grants as they are?";
    if !reasons.is_empty() && !flags.yes && !is_approved(question, &reasons.join(", and "))? {
        return Ok(Exit::Failed);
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
