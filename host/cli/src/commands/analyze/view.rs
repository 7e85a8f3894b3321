//! The reports of `reigner analyze`, for people.

use std::io;

use console::style;
use reigner_knowledge::{AgentReport, Costs, Failures, Sequence, Share, Tally};

use crate::layout::{paragraph, table};
use crate::output::{self, cost_or_unpriced, count, one_line};

/// An agent that succeeds less often than this is pointed out.
const LOW_SUCCESS_RATE: f64 = 80.0;

/// Prints the heading, and returns whether there are runs to report on.
fn heading(title: &str, runs: usize, days: u32) -> io::Result<bool> {
    output::line(
        style(format!("{title}, last {}: {}", count(days as usize, "day"), count(runs, "run"))).bold(),
    )?;
    Ok(runs > 0)
}

fn rate(tally: &Tally) -> String {
    tally
        .success_rate
        .map_or("-".to_owned(), |rate| format!("{rate:.0}% ({}/{})", tally.successes, tally.runs))
}

fn seconds(milliseconds: Option<u64>) -> String {
    milliseconds.map_or("-".to_owned(), |time| format!("{:.1}s", time as f64 / 1000.0))
}

fn short(id: &str) -> String {
    id.chars().take(8).collect()
}

pub fn failures(failures: &Failures, days: u32) -> io::Result<()> {
    if heading("Failures", failures.runs, days)? && failures.groups.is_empty() {
        output::line("None.")?;
    }
    for (rank, group) in (1..).zip(&failures.groups) {
        let runs = count(group.occurrences, "run");
        let seen = group.last_seen.format("%Y-%m-%d %H:%M UTC");
        output::line(format_args!("\n{rank}. {}", one_line(&group.pattern)))?;
        output::line(format_args!(
            "   {runs} of {}; the latest was {}, at {seen}",
            group.agent,
            one_line(&short(&group.latest_run))
        ))?;
        let fix =
            group.fixed_by.as_ref().map(|fix| format!("Most often fixed by {fix}. ")).unwrap_or_default();
        output::line(format_args!("   {fix}{}", group.advice))?;
    }
    Ok(())
}

fn total_runs(agents: &[AgentReport]) -> usize {
    agents
        .iter()
        .filter(|agent| agent.tally.mean_duration_ms.is_some() || agents.len() == 1)
        .map(|agent| agent.tally.runs)
        .sum()
}

pub fn success(agents: &[AgentReport], patterns: &[Sequence], least: f64, days: u32) -> io::Result<()> {
    if !heading("Success", total_runs(agents), days)? {
        return Ok(());
    }
    let row = |AgentReport { agent, tally, models, .. }: &AgentReport| {
        let shares =
            models.iter().map(|model| format!("{} {}%", model.name, 100 * model.tally.runs / tally.runs));
        [agent.clone(), rate(tally), seconds(tally.mean_duration_ms), shares.collect::<Vec<_>>().join(", ")]
    };
    table(["Agent", "Success", "Mean time", "Models"], 3, &agents.iter().map(row).collect::<Vec<_>>())?;
    output::line("")?;
    if patterns.is_empty() {
        return paragraph(&format!(
            "No sequence of tools has worked in {least}% or more of three or more runs."
        ));
    }
    let rows: Vec<_> =
        patterns.iter().map(|it| [it.tools.join(" → "), it.agent.to_string(), rate(&it.tally)]).collect();
    table(["Sequence of tools", "Agent", "Success"], 0, &rows)
}

pub fn costs(costs: &Costs, (key, shares): (&str, &[Share]), listed: &str, days: u32) -> io::Result<()> {
    if !heading("Costs", costs.total.runs, days)? {
        return Ok(());
    }
    let row = |name: &str, tally: &Tally| {
        let cost = if tally.runs == 0 { "-".to_owned() } else { cost_or_unpriced(tally.cost_usd) };
        [name.to_owned(), tally.runs.to_string(), tally.tokens.to_string(), cost]
    };
    let outcomes =
        [row("Total", &costs.total), row("Successful", &costs.successful), row("Failed", &costs.failed)];
    table(["Outcome", "Runs", "Tokens", "Cost"], 0, &outcomes)?;
    output::line("")?;
    table(
        [key, "Runs", "Tokens", "Cost"],
        0,
        &shares.iter().map(|it| row(&it.name, &it.tally)).collect::<Vec<_>>(),
    )?;
    if costs.total.unpriced_runs > 0 {
        output::line(format_args!(
            "\nThe costs leave out {} with no known price.",
            count(costs.total.unpriced_runs, "run")
        ))?;
    }
    if costs.runs.is_empty() {
        return Ok(());
    }
    output::line(style(format!("\n{listed}")).bold())?;
    let rows = costs.runs.iter().map(|run| {
        let session = short(run.session.as_deref().unwrap_or("-"));
        let ended = if run.success { "ok" } else { "failed" };
        [
            short(&run.run_id),
            session,
            run.agent.to_string(),
            ended.to_owned(),
            run.tokens.to_string(),
            cost_or_unpriced(run.cost_usd),
        ]
    });
    table(["Run", "Session", "Agent", "Outcome", "Tokens", "Cost"], 2, &rows.collect::<Vec<_>>())
}

fn measures(name: String, tally: &Tally) -> [String; 4] {
    [name, rate(tally), seconds(tally.mean_duration_ms), cost_or_unpriced(tally.mean_cost_usd)]
}

pub fn agents(agents: &[AgentReport], days: u32) -> io::Result<()> {
    if !heading("Agents", total_runs(agents), days)? {
        return Ok(());
    }
    let rows: Vec<_> = agents.iter().map(|it| measures(it.agent.clone(), &it.tally)).collect();
    table(["Agent", "Success", "Mean time", "Mean cost"], 0, &rows)?;
    for AgentReport { agent, tally, failures, .. } in agents {
        let remark = tally.success_rate.filter(|rate| *rate < LOW_SUCCESS_RATE);
        let remark = remark.map(|rate| format!(" fails {:.0}% of its runs", 100.0 - rate));
        if remark.is_some() || !failures.is_empty() {
            output::line(style(format!("\n{agent}{}", remark.unwrap_or_default())).bold())?;
        }
        failures.iter().try_for_each(|(title, runs)| {
            output::line(format_args!("  {title} ({})", count(*runs, "run")))
        })?;
    }
    Ok(())
}

pub fn models(agents: &[AgentReport], days: u32) -> io::Result<()> {
    if !heading("Models", total_runs(agents), days)? {
        return Ok(());
    }
    let rows = agents.iter().flat_map(|it| {
        it.models.iter().map(|model| measures(format!("{} on {}", it.agent, model.name), &model.tally))
    });
    table(["Agent and model", "Success", "Mean time", "Mean cost"], 0, &rows.collect::<Vec<_>>())
}
