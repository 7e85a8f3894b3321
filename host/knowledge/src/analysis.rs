//! What telemetry says about failures, successes, costs and the worth of knowledge.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Utc};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::learn::LEAST_RUNS;
use crate::lesson::commonest_fix;
use crate::mistake::Mistake;
use crate::run::{AGENT_COMPLETE, PREVENTED, TASK_ERROR};
use crate::telemetry::{Row, Telemetry};
use crate::{AgentName, Error, Knowledge, Stage, days_ago};

/// Which runs to look at.
#[derive(Clone, Debug)]
pub struct Filter {
    pub days: u32,
    pub agent: Option<AgentName>,
    pub stage: Option<Stage>,
    /// Those of every project, from the user's database. Outside a project there are no others.
    pub global: bool,
}

/// An agent's part in one run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RunSummary {
    #[serde(skip_deserializing)]
    pub run_id: String,
    #[serde(skip_deserializing)]
    pub time: DateTime<Utc>,
    pub session: Option<String>,
    pub agent: AgentName,
    pub stage: Stage,
    pub model: String,
    pub success: bool,
    #[serde(alias = "duration")]
    pub duration_ms: Option<u64>,
    #[serde(default)]
    pub tokens: u64,
    #[serde(alias = "costUsd")]
    pub cost_usd: Option<f64>,
    #[serde(default)]
    pub consulted: bool,
    /// It only took a turn in another agent's run.
    #[serde(default, skip_serializing)]
    assisted: bool,
    #[serde(default, skip_serializing)]
    sequence: Vec<String>,
}

/// Some runs, summed up.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub runs: usize,
    pub successes: usize,
    /// As a percentage. `None` if there are no runs.
    pub success_rate: Option<f64>,
    pub mean_duration_ms: Option<u64>,
    pub tokens: u64,
    /// Of the runs whose price is known. `None` if there are none.
    pub cost_usd: Option<f64>,
    pub mean_cost_usd: Option<f64>,
    pub unpriced_runs: usize,
}

#[derive(Debug, Serialize)]
pub struct Share {
    pub name: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Debug, Serialize)]
pub struct Failures {
    pub runs: usize,
    /// Commonest first.
    pub groups: Vec<Group>,
}

/// The runs that had one kind of failure.
#[derive(Debug, Serialize)]
pub struct Group {
    pub pattern: String,
    #[serde(rename = "type")]
    pub cause: &'static str,
    pub agent: AgentName,
    pub occurrences: usize,
    pub last_seen: DateTime<Utc>,
    pub latest_run: String,
    /// What most often worked next.
    pub fixed_by: Option<String>,
    pub advice: &'static str,
    #[serde(skip)]
    pub(crate) subject: String,
}

#[derive(Debug, Serialize)]
pub struct Sequence {
    pub agent: AgentName,
    pub tools: Vec<String>,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(skip)]
    pub(crate) subject: String,
}

#[derive(Debug, Serialize)]
pub struct AgentReport {
    pub agent: String,
    #[serde(flatten)]
    pub tally: Tally,
    pub models: Vec<Share>,
    /// Its three commonest, with how many runs had each.
    pub failures: Vec<(String, usize)>,
}

#[derive(Debug, Serialize)]
pub struct Costs {
    pub total: Tally,
    pub successful: Tally,
    pub failed: Tally,
    pub by_stage: Vec<Share>,
    pub by_agent: Vec<Share>,
    /// Dearest first.
    pub runs: Vec<RunSummary>,
}

#[derive(Debug, Serialize)]
pub struct Stats {
    pub files: usize,
    pub entries: usize,
    pub days: u32,
    pub consulted: Tally,
    pub baseline: Tally,
    /// In percentage points. `None` unless there are runs of both kinds.
    pub improvement: Option<f64>,
    pub prevented_failures: usize,
}

impl Tally {
    fn of<'a>(runs: impl IntoIterator<Item = &'a RunSummary>) -> Self {
        let runs: Vec<_> = runs.into_iter().collect();
        let successes = runs.iter().filter(|run| run.success).count();
        let costs: Vec<f64> = runs.iter().filter_map(|run| run.cost_usd).collect();
        let durations: Vec<u64> = runs.iter().filter_map(|run| run.duration_ms).collect();
        let cost_usd = (!costs.is_empty()).then(|| costs.iter().sum::<f64>());
        Self {
            runs: runs.len(),
            successes,
            success_rate: (!runs.is_empty()).then(|| 100.0 * successes as f64 / runs.len() as f64),
            mean_duration_ms: durations.iter().sum::<u64>().checked_div(durations.len() as u64),
            tokens: runs.iter().fold(0, |sum, run| sum.saturating_add(run.tokens)),
            cost_usd,
            mean_cost_usd: cost_usd.map(|sum| sum / costs.len() as f64),
            unpriced_runs: runs.len() - costs.len(),
        }
    }
}

impl Knowledge {
    pub(crate) fn telemetry(&self, filter: &Filter) -> Result<Option<Telemetry>, Error> {
        Telemetry::open(
            &self.project_database().filter(|_| !filter.global).unwrap_or_else(|| self.user_database()),
        )
    }

    fn rows<T: serde::de::DeserializeOwned>(
        &self,
        name: &str,
        filter: &Filter,
    ) -> Result<Vec<Row<T>>, Error> {
        self.telemetry(filter)?
            .map_or(Ok(Vec::new()), |telemetry| telemetry.since(name, days_ago(filter.days)))
    }

    /// Each agent's part in each run. A run has two if the oracle took a turn.
    fn parts(&self, filter: &Filter) -> Result<Vec<RunSummary>, Error> {
        let rows = self.rows::<RunSummary>(AGENT_COMPLETE, filter)?.into_iter();
        let parts = rows.map(|Row { run_id, time, data }| RunSummary { run_id, time, ..data });
        let is_wanted = |part: &RunSummary| {
            filter.agent.as_ref().is_none_or(|agent| *agent == part.agent)
                && filter.stage.is_none_or(|stage| stage == part.stage)
        };
        Ok(parts.filter(is_wanted).collect())
    }

    /// Each run once, oldest first.
    pub fn runs(&self, filter: &Filter) -> Result<Vec<RunSummary>, Error> {
        Ok(self.parts(filter)?.into_iter().filter(|part| !part.assisted).collect())
    }

    pub fn failures(&self, filter: &Filter) -> Result<Failures, Error> {
        let runs: HashSet<String> = self.parts(filter)?.into_iter().map(|part| part.run_id).collect();
        let mut rows = self.rows::<Mistake>(TASK_ERROR, filter)?;
        rows.retain(|row| {
            runs.contains(&row.run_id) && filter.agent.as_ref().is_none_or(|agent| *agent == row.data.agent)
        });
        let group = |(subject, rows): (String, Vec<&Row<Mistake>>)| {
            let latest = rows.last()?;
            let mistakes = rows.iter().map(|row| row.data.clone()).collect::<Vec<_>>();
            Some(Group {
                pattern: latest.data.title(),
                cause: latest.data.cause.as_str(),
                agent: latest.data.agent.clone(),
                occurrences: rows.len(),
                last_seen: latest.time,
                latest_run: latest.run_id.clone(),
                fixed_by: commonest_fix(&mistakes).map(|(fix, _)| fix.words()),
                advice: latest.data.advice(),
                subject,
            })
        };
        let mut groups: Vec<_> =
            grouped(&rows, |row| row.data.subject()).into_iter().filter_map(group).collect();
        groups.sort_by_key(|group| Reverse((group.occurrences, group.last_seen)));
        Ok(Failures { runs: runs.len(), groups })
    }

    /// The sequences of tools that enough runs took to give a rate, best first.
    pub fn sequences(&self, filter: &Filter) -> Result<Vec<Sequence>, Error> {
        let runs = self.runs(filter)?;
        let with_tools = runs.iter().filter(|run| !run.sequence.is_empty());
        let groups =
            grouped(with_tools, |run| format!("{}:{}", run.agent, run.sequence.join("+"))).into_iter();
        let mut sequences: Vec<_> = (groups.filter(|(_, runs)| runs.len() as u64 >= LEAST_RUNS))
            .map(|(subject, runs)| Sequence {
                agent: runs[0].agent.clone(),
                tools: runs[0].sequence.clone(),
                tally: Tally::of(runs),
                subject,
            })
            .collect();
        sequences.sort_by_key(|it| Reverse((it.tally.successes * 1000 / it.tally.runs, it.tally.runs)));
        Ok(sequences)
    }

    pub fn agents(&self, filter: &Filter) -> Result<Vec<AgentReport>, Error> {
        let parts = self.parts(filter)?;
        let failures = self.failures(filter)?.groups;
        let report = |(agent, parts): (String, Vec<&RunSummary>)| {
            let own = failures.iter().filter(|group| group.agent.as_str() == agent).take(3);
            AgentReport {
                failures: own.map(|group| (group.pattern.clone(), group.occurrences)).collect(),
                models: shares(parts.iter().copied(), |part| part.model.clone()),
                tally: Tally::of(parts),
                agent,
            }
        };
        Ok(grouped(&parts, |part| part.agent.to_string()).into_iter().map(report).collect())
    }

    pub fn costs(&self, filter: &Filter) -> Result<Costs, Error> {
        let mut runs = self.runs(filter)?;
        runs.sort_by(|a, b| {
            b.cost_usd.unwrap_or(0.0).total_cmp(&a.cost_usd.unwrap_or(0.0)).then(b.tokens.cmp(&a.tokens))
        });
        Ok(Costs {
            total: Tally::of(&runs),
            successful: Tally::of(runs.iter().filter(|run| run.success)),
            failed: Tally::of(runs.iter().filter(|run| !run.success)),
            by_stage: shares(&runs, |run| run.stage.to_string()),
            by_agent: shares(&runs, |run| run.agent.to_string()),
            runs,
        })
    }

    /// An ingest succeeds by another measure than a question does, so only `chat` runs are compared.
    pub fn stats(&self, days: u32) -> Result<Stats, Error> {
        let files = self.folder()?.list();
        let filter = Filter { days, agent: None, stage: Some(Stage::Chat), global: false };
        let runs = self.runs(&filter)?;
        let [consulted, baseline] =
            [true, false].map(|told| Tally::of(runs.iter().filter(|run| run.consulted == told)));
        Ok(Stats {
            files: files.len(),
            entries: files.iter().filter_map(|file| file.entries).sum(),
            days,
            consulted,
            baseline,
            improvement: consulted
                .success_rate
                .zip(baseline.success_rate)
                .map(|(with, without)| with - without),
            prevented_failures: self.rows::<IgnoredAny>(PREVENTED, &filter)?.len(),
        })
    }
}

fn grouped<'a, T>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&T) -> String,
) -> BTreeMap<String, Vec<&'a T>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    items.into_iter().for_each(|item| groups.entry(key(item)).or_default().push(item));
    groups
}

fn shares<'a>(
    runs: impl IntoIterator<Item = &'a RunSummary>,
    key: impl Fn(&RunSummary) -> String,
) -> Vec<Share> {
    grouped(runs, key).into_iter().map(|(name, runs)| Share { name, tally: Tally::of(runs) }).collect()
}
