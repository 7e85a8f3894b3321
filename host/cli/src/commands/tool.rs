//! `reigner tool call`.

use reigner::Harness;
use serde_json::json;

use crate::flags::{Common, ScopeFlag};
use crate::output::{self, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run one tool as the agent would, and print its JSON result
    Call {
        /// The tool's name
        name: String,
        /// Its arguments, as a JSON object
        #[arg(default_value = "{}", value_name = "JSON")]
        arguments: String,
        #[command(flatten)]
        scope: ScopeFlag,
    },
}

pub async fn run(Command::Call { name, arguments, scope }: Command, common: &Common) -> anyhow::Result<Exit> {
    let harness = Harness::for_tools(&common.project()?).await?.within(&scope.globs).await?;
    let result = match serde_json::from_str(&arguments) {
        Ok(arguments) => harness.call_tool(&name, arguments).await,
        Err(error) => {
            let message = format!("the arguments are not JSON: {error}");
            output::json(&json!({ "error": message }))?;
            return Err(output::usage(message));
        }
    };
    let (Ok(value) | Err(value)) = &result;
    output::json(value)?;
    Ok(if result.is_ok() { Exit::Done } else { Exit::Failed })
}
