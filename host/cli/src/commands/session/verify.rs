//! `session verify`.

use console::style;
use reigner::Grounding;
use serde_json::json;

use super::show::{marker, quoted};
use crate::flags::Common;
use crate::output::{self, Exit, count, one_line};

pub fn verify(id: &str, common: &Common) -> anyhow::Result<Exit> {
    let project = common.project()?;
    let session = project.session_store().read(id)?;
    let checks = project.verify(&session)?;
    let failed = checks.iter().filter(|check| !check.holds).count();
    let exit = if failed == 0 { Exit::Done } else { Exit::Failed };
    if common.json {
        output::json(&json!({
            "session_id": session.meta().session_id, "ok": failed == 0,
            "checked": checks.len(), "failed": failed, "citations": checks,
        }))?;
        return Ok(exit);
    }
    for check in &checks {
        let citation = &check.citation;
        let sign = if check.holds { style("✓").green() } else { style("✗").red() };
        output::line(format_args!(
            "{sign} {} {} (round {})",
            marker(citation),
            one_line(&citation.source),
            check.round
        ))?;
        output::line(format_args!("    {}", style(quoted(citation)).dim()))?;
        if let Some(reason) = &check.reason {
            output::line(format_args!("    {}", one_line(reason)))?;
        } else if citation.grounding == Some(Grounding::Tool) {
            output::line("    as the tool returned it then; the tool was not run again")?;
        }
    }
    output::line(match checks.len() {
        0 => "The session has no citations.".to_owned(),
        all => format!("{} checked: {} found, {failed} not found.", count(all, "citation"), all - failed),
    })?;
    Ok(exit)
}
