//! The scorecard and the report.

use reigner_checker::citation_id;
use reigner_core::text::count;

use crate::checks::INTRINSIC;
use crate::escape::{block, inline, one_line};
use crate::{CaseResult, Change, CheckResult, Comparison, Results, Status};

/// A cell holds this many characters of a detail. The lines under the table have all of it.
const CELL_CHARS: usize = 80;

impl Results {
    /// Markdown: a table of cases and checks, the totals, each failure, and any comparison with a baseline.
    pub fn scorecard(&self) -> String {
        let totals = format!(
            "{} · {} passed · {} failed",
            count(self.cases.len(), "case"),
            self.n_passed,
            self.n_failed
        );
        let failures = self.cases.iter().flat_map(|case| {
            let line = |check: &CheckResult| {
                format!("- ✗ {} · {}: {}", inline(&case.id), check.name, inline(&check.detail))
            };
            case.failures().map(line)
        });
        let mut parts =
            vec![format!("## Eval results — {}", self.date), self.table(), totals, lines(failures)];
        if !self.not_run.is_empty() {
            parts.push(format!("Stopped before these had finished: {}", inline(&self.not_run.join(", "))));
        }
        parts.extend(self.baseline.iter().map(comparison));
        paragraphs(parts)
    }

    /// Markdown: the scorecard, then each case's question, response, calls, citations, cost and verdicts.
    pub fn report(&self) -> String {
        paragraphs([self.scorecard()].into_iter().chain(self.cases.iter().map(breakdown)))
    }

    fn table(&self) -> String {
        let made = || self.cases.iter().flat_map(|case| &case.checks).map(|check| check.name.as_str());
        let mut columns: Vec<&str> =
            INTRINSIC.into_iter().filter(|name| made().any(|made| made == *name)).collect();
        for name in made() {
            if !columns.contains(&name) {
                columns.push(name);
            }
        }
        let rows = self.cases.iter().map(|case| {
            let cell = |name: &&str| match case.checks.iter().find(|check| check.name == *name) {
                Some(check) => verdict(check.status, &clip(&check.detail)),
                None => "—".to_owned(),
            };
            format!("| {} | {} |", inline(&case.id), columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
        });
        let head =
            [format!("| Case | {} |", columns.join(" | ")), format!("|---|{}", "---|".repeat(columns.len()))];
        lines(head.into_iter().chain(rows))
    }
}

fn verdict(status: Status, detail: &str) -> String {
    match status {
        Status::Pass if detail.is_empty() => "✓".to_owned(),
        Status::Pass => format!("✓ ({})", inline(detail)),
        Status::Fail => format!("✗ — {}", inline(detail)),
        Status::Na => "n/a".to_owned(),
    }
}

fn clip(detail: &str) -> String {
    let line = one_line(detail);
    match line.char_indices().nth(CELL_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn breakdown(case: &CaseResult) -> String {
    let response = match (&case.answer, &case.clarification) {
        (Some(answer), _) => format!("**Response**\n\n{}", block(answer)),
        (_, Some(question)) => format!("**Response** (a clarification)\n\n{}", block(question)),
        _ => "**Response**: none".to_owned(),
    };
    let calls = (1..).zip(&case.calls).map(|(number, call)| {
        let failure = call.error.as_ref().map(|error| format!("\n   failed: {}", one_line(error)));
        format!("{number}. {} {}{}", one_line(&call.name), call.args, failure.unwrap_or_default())
    });
    let citations = case.citations.iter().map(|citation| {
        let id = one_line(&citation_id(citation));
        let quote = one_line(&citation.quote);
        let page = citation.origin.as_ref().and_then(|origin| origin.position.page_in_words());
        let cell = citation.cell.as_ref().map(|cell| cell.with_text());
        let remarks = page.into_iter().chain(cell).chain(citation.caveats());
        let remarks: String = remarks.map(|remark| format!("\n    {}", one_line(&remark))).collect();
        format!("[{}] {id} = {}\n    quote found: {quote}{remarks}", citation.number, citation.value)
    });
    let findings = case.findings.iter().map(|finding| {
        let place = case
            .answer
            .as_ref()
            .and_then(|answer| Some(answer[..finding.place(answer)?.start].matches('\n').count() + 1));
        place.map(|line| format!("line {line}: ")).unwrap_or_default() + &one_line(&finding.to_string())
    });
    let listing = |title: &str, items: String| match items.as_str() {
        "" => format!("**{title}**: none"),
        items => format!("**{title}**\n\n{}", block(items)),
    };
    let checks =
        case.checks.iter().map(|check| format!("- {}: {}", check.name, verdict(check.status, &check.detail)));
    paragraphs([
        format!("### {} — {}", inline(&case.id), if case.passed { "✓ passed" } else { "✗ failed" }),
        format!("**Query**\n\n{}", block(&case.query)),
        response,
        listing("Tool calls", lines(calls)),
        listing("Citations", lines(citations)),
        case.findings.first().map(|_| listing("Findings", lines(findings))).unwrap_or_default(),
        format!("**Cost**: {}", case.spend),
        case.session_id.as_ref().map(|id| format!("**Session**: {id}")).unwrap_or_default(),
        format!("**Checks**\n\n{}", lines(checks)),
    ])
}

fn comparison(comparison: &Comparison) -> String {
    let Comparison { better, worse, unchanged, added, not_run, before, after } = comparison;
    let change = |direction: &str, change: &Change| {
        let mark = |passed| if passed { '✓' } else { '✗' };
        let id = inline(&change.id);
        let from = mark(change.passed_before);
        let to = mark(change.passed);
        let mut line = format!("- {direction}: {id} ({from} → {to})");
        for (label, names) in [("now fails", &change.broken), ("no longer fails", &change.fixed)] {
            if !names.is_empty() {
                line += &format!(" · {label} {}", inline(&names.join(", ")));
            }
        }
        line
    };
    let changes = (worse.iter().map(|case| change("worse", case)))
        .chain(better.iter().map(|case| change("better", case)))
        .chain(added.iter().map(|id| format!("- new: {}", inline(id))))
        .chain(not_run.iter().map(|id| format!("- not run: {}", inline(id))));
    paragraphs([
        "## Against the baseline".to_owned(),
        format!("{} better · {} worse · {unchanged} unchanged", better.len(), worse.len()),
        lines(changes),
        format!("The cases in both runs: {before} → {after}"),
    ])
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
