//! `knowledge add-failure` and `add-pattern`: the flags, and the questions that stand in for them.

use reigner_knowledge::{Added, AgentName, NewFailure, NewPattern};

use crate::commands::analyze::percentage;
use crate::flags::Common;
use crate::output::{Exit, one_line, ticked, usage};
use crate::prompt;

#[derive(clap::Args)]
pub struct Failure {
    /// What went wrong, as a title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    issue: Option<String>,
    /// What to do about it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    solution: Option<String>,
    /// The agent to tell [default: all]
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    /// An example, which is set as code
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    example: Option<String>,
}

#[derive(clap::Args)]
pub struct Pattern {
    /// What works, as a title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// Its steps; \n starts a new line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    approach: Option<String>,
    /// How often it works, from 0 to 100
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    success_rate: Option<f64>,
}

impl Failure {
    pub fn complete(self) -> anyhow::Result<NewFailure> {
        let asks = self.issue.is_none() || self.solution.is_none();
        Ok(NewFailure {
            issue: required(self.issue, "Issue:", "--issue")?,
            solution: required(self.solution, "Solution:", "--solution")?,
            agent: optional(self.agent, asks, "Agent (empty for all):", |name| Ok(name.parse()?))?,
            example: optional(self.example, asks, "Example (optional):", |text| Ok(text.to_owned()))?,
        })
    }
}

impl Pattern {
    pub fn complete(self) -> anyhow::Result<NewPattern> {
        let asks = self.description.is_none();
        Ok(NewPattern {
            description: required(self.description, "Description:", "--description")?,
            approach: optional(self.approach, asks, "Approach (optional):", |text| Ok(text.to_owned()))?,
            success_rate: optional(
                self.success_rate,
                asks,
                "Success rate, 0 to 100 (optional):",
                percentage,
            )?,
        })
    }
}

fn required(given: Option<String>, question: &str, flag: &str) -> anyhow::Result<String> {
    let answer = optional(given, true, question, |text| Ok(text.to_owned()))?;
    answer.ok_or_else(|| usage(format!("nothing was added. Answer the question, or give {flag}")))
}

fn optional<T>(
    given: Option<T>,
    asks: bool,
    question: &str,
    accept: impl FnMut(&str) -> Result<T, String>,
) -> anyhow::Result<Option<T>> {
    if given.is_none() && asks { prompt::skippable(question, accept) } else { Ok(given) }
}

pub fn report(added: &Added, common: &Common) -> anyhow::Result<Exit> {
    let Added { file, occurrences, .. } = added;
    let title = one_line(&added.title);
    let text = if added.merged {
        format!("Added to “{title}” in {file}, now seen {occurrences} times")
    } else {
        format!("Added “{title}” to {file}")
    };
    common.report(added, ticked(text))
}
