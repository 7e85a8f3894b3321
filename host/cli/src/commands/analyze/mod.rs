//! `reigner analyze`.

mod view;

use anyhow::ensure;
use reigner_knowledge::{AgentName, Changes, Filter, Stage};
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// What went wrong most often, and what fixed it
    Failures {
        #[command(flatten)]
        runs: Runs,
        /// Show, and write, only this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Write the commonest to common-failures.md
        #[arg(long, conflicts_with = "global")]
        update_knowledge: bool,
    },
    /// How often each agent succeeds, and the sequences of tools that work
    Success {
        #[command(flatten)]
        runs: Runs,
        /// Only the sequences that work this often [default: knowledge.min_success_rate]
        #[arg(long, value_name = "PERCENT", value_parser = percentage)]
        min_success_rate: Option<f64>,
        /// Write the best to success-patterns.md
        #[arg(long, conflicts_with = "global")]
        update_knowledge: bool,
    },
    /// What the runs cost
    Costs {
        #[command(flatten)]
        runs: Runs,
        /// Split the cost by agent, not by stage
        #[arg(long)]
        by_agent: bool,
        /// List the runs, dearest first
        #[arg(long)]
        show_runs: bool,
    },
    /// Each agent's rate, time, cost and commonest failures
    Agents {
        #[command(flatten)]
        runs: Runs,
        /// Give each of an agent's models a row
        #[arg(long)]
        compare_models: bool,
    },
}

#[derive(clap::Args)]
pub struct Runs {
    /// How far back to look, in days or weeks
    #[arg(long, value_name = "Nd", default_value = "30d", value_parser = days)]
    since: u32,
    /// Only this agent's runs
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    /// Only the runs of chat, ingest or ask
    #[arg(long)]
    stage: Option<Stage>,
    /// Your runs in every project, and those of `reigner ask`
    #[arg(long)]
    global: bool,
}

pub fn days(text: &str) -> Result<u32, &'static str> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim() {
        "d" | "day" | "days" => Some(1),
        "w" | "week" | "weeks" => Some(7),
        _ => None,
    };
    let days = number.parse::<u32>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    days.filter(|days| *days > 0).ok_or("give a number of days or weeks, such as 30d or 2w")
}

pub fn percentage(text: &str) -> Result<f64, String> {
    let rate = text.trim().trim_end_matches('%').trim().replace(',', ".").parse().ok();
    rate.filter(|rate| (0.0..=100.0).contains(rate))
        .ok_or_else(|| "give a percentage from 0 to 100".to_owned())
}

pub fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    let knowledge = common.knowledge()?;
    ensure!(
        knowledge.config.enabled,
        "knowledge and its telemetry are turned off, by REIGNER_KNOWLEDGE or knowledge.enabled"
    );
    let (Command::Failures { runs, .. }
    | Command::Success { runs, .. }
    | Command::Costs { runs, .. }
    | Command::Agents { runs, .. }) = &command;
    let filter =
        Filter { days: runs.since, agent: runs.agent.clone(), stage: runs.stage, global: runs.global };
    let days = filter.days;
    let mut learned = None;
    let mut report = match command {
        Command::Failures { limit, update_knowledge, .. } => {
            if update_knowledge {
                learned = Some(("common-failures.md", knowledge.learn_failures(&filter, limit)?));
            }
            let mut failures = knowledge.failures(&filter)?;
            failures.groups.truncate(limit.unwrap_or(usize::MAX));
            if !common.json {
                view::failures(&failures, days)?;
            }
            json!({ "runs": failures.runs, "failures": failures.groups })
        }
        Command::Success { min_success_rate, update_knowledge, .. } => {
            let least = min_success_rate.unwrap_or(knowledge.config.min_success_rate);
            if update_knowledge {
                learned = Some(("success-patterns.md", knowledge.learn_patterns(&filter, least)?));
            }
            let agents = knowledge.agents(&filter)?;
            let mut patterns = knowledge.sequences(&filter)?;
            patterns.retain(|pattern| pattern.tally.success_rate >= Some(least));
            if !common.json {
                view::success(&agents, &patterns, least, days)?;
            }
            json!({ "agents": agents, "patterns": patterns })
        }
        Command::Costs { by_agent, show_runs, .. } => {
            let mut costs = knowledge.costs(&filter)?;
            if !show_runs {
                costs.runs = costs.runs.into_iter().filter(|run| !run.success).take(3).collect();
            }
            let split =
                if by_agent { ("Agent", &costs.by_agent[..]) } else { ("Stage", &costs.by_stage[..]) };
            if !common.json {
                view::costs(&costs, split, if show_runs { "Runs" } else { "The dearest failed runs" }, days)?;
            }
            json!(costs)
        }
        Command::Agents { compare_models, .. } => {
            let agents = knowledge.agents(&filter)?;
            let show = if compare_models { view::models } else { view::agents };
            if !common.json {
                show(&agents, days)?;
            }
            json!({ "agents": agents })
        }
    };
    report["days"] = json!(days);
    if let Some((file, changes)) = learned {
        report["knowledge"] = json!(changes);
        let Changes { added, updated, pruned } = changes;
        return common
            .report(&report, format_args!("\n✓ {file}: {added} added, {updated} updated, {pruned} pruned"));
    }
    if common.json {
        output::json(&report)?;
    }
    Ok(Exit::Done)
}
