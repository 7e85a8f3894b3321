//! `session verify`.

use console::style;
use reigner::{EventKind, Grounding};
use serde_json::json;

use super::show::{marker, quoted};
use crate::answer::{cell, findings};
use crate::flags::Common;
use crate::output::{self, Exit, count, one_line};

pub fn verify(id: &str, common: &Common) -> anyhow::Result<Exit> {
    let project = common.project()?;
    let session = project.session_store().read(id)?;
    let checks = project.verify(&session)?;
    let failed = checks.iter().filter(|check| !check.holds).count();
    let exit = if failed == 0 { Exit::Done } else { Exit::Failed };
    let answers = (1..).zip(session.rounds()).filter_map(|(round, events)| match &events.last()?.kind {
        EventKind::FinalAnswer { text, metadata } if !metadata.findings.is_empty() => {
            Some((round, text, metadata))
        }
        _ => None,
    });
    if common.json {
        let flagged: Vec<_> =
            answers.map(|(round, _, it)| json!({ "round": round, "findings": it.findings })).collect();
        output::json(&json!({
            "session_id": session.meta().session_id, "ok": failed == 0,
            "checked": checks.len(), "failed": failed, "citations": checks, "flagged": flagged,
        }))?;
        return Ok(exit);
    }
    for check in &checks {
        let citation = &check.citation;
        let sign = output::verdict(check.holds);
        output::line(format_args!(
            "{sign} {} {} (round {})",
            marker(citation),
            one_line(&citation.source),
            check.round
        ))?;
        let page = citation.origin.as_ref().and_then(|origin| origin.position.page_in_words());
        let remarks: Vec<String> = page.into_iter().chain(citation.caveats()).collect();
        let remarks = (!remarks.is_empty()).then(|| one_line(&remarks.join("; ")));
        remarks
            .into_iter()
            .chain(cell(citation))
            .try_for_each(|line| output::line(format_args!("    {line}")))?;
        output::line(format_args!("    {}", style(quoted(citation)).dim()))?;
        if let Some(reason) = &check.reason {
            output::line(format_args!("    {}", one_line(reason)))?;
        } else if let Some(query) = &citation.query {
            let how =
                if query.masked { "not compared, as a plugin had masked its table" } else { "run again" };
            output::line(format_args!("    the query was {how}: {}", one_line(&query.sql)))?;
        } else if citation.grounding == Some(Grounding::Tool) {
            output::line("    as the tool returned it then; the tool was not run again")?;
        }
    }
    for (round, text, metadata) in answers {
        output::line(format_args!("The answer of round {round} was flagged when it was given:"))?;
        let lines = findings(Some(text.as_str()).filter(|_| !metadata.withheld), &[], &metadata.findings);
        lines.iter().try_for_each(|line| output::line(format_args!("    {line}")))?;
    }
    output::line(match checks.len() {
        0 => "The session has no citations.".to_owned(),
        all => format!("{} checked: {} found, {failed} not found.", count(all, "citation"), all - failed),
    })?;
    Ok(exit)
}
