//! The five tools, and how they are described to a model.

mod grep;
mod list;
mod read;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::tool::{CallContext, Tool, ToolSpec, Window};
use serde_json::{Value, json};

use crate::Repos;

/// Each tool caps its own result. This is room for a full one.
const RESULT_CHARS: usize = 20_000;

type Run = fn(&Repos, Value) -> Result<Value, Failure>;
/// From a call's arguments and its result.
type FindWindows = fn(&Repos, &Value, &Value) -> Result<Vec<Window>, Failure>;

/// A function that blocks on files, and so runs off the async threads.
struct FsTool {
    spec: ToolSpec,
    repos: Arc<Repos>,
    run: Run,
    windows: Option<FindWindows>,
}

impl FsTool {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Repos) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let repos = Arc::clone(&self.repos);
        tokio::task::spawn_blocking(move || work(&repos))
            .await
            .map_err(|error| Failure::Failed(format!("`{}` did not finish: {error}", self.spec.name)))?
    }
}

#[async_trait]
impl Tool for FsTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, _context: &CallContext) -> Result<Value, Failure> {
        let run = self.run;
        self.blocking(move |repos| run(repos, args)).await
    }

    async fn windows(&self, args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
        let Some(windows) = self.windows else { return Ok(Vec::new()) };
        let [args, result] = [args, result].map(Value::clone);
        self.blocking(move |repos| windows(repos, &args, &result)).await
    }
}

impl Repos {
    /// The four tools that read and, if writing is enabled, `fs_write`.
    pub fn tools(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        let mut tools: Vec<(ToolSpec, Run, Option<FindWindows>)> = vec![
            (read::spec(), read::run, Some(read::windows)),
            (grep::spec(), grep::run, Some(grep::windows)),
            (list::glob_spec(), list::glob, None),
            (list::ls_spec(), list::ls, None),
        ];
        if self.write_enabled {
            tools.push((write::spec(), write::run, None));
        }
        let paths = match self.root_names().join(", ") {
            names if names.is_empty() => " Paths are relative to the root.".to_owned(),
            names => format!(" A path starts with the name of a root: {names}."),
        };
        let tool = |(mut spec, run, windows): (ToolSpec, Run, Option<FindWindows>)| {
            spec.description += &paths;
            Arc::new(FsTool { spec, repos: Arc::clone(self), run, windows }) as Arc<dyn Tool>
        };
        tools.into_iter().map(tool).collect()
    }
}

/// A read-only tool with these arguments.
fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let schema = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    ToolSpec {
        cache: true,
        truncate_chars: Some(RESULT_CHARS),
        ..ToolSpec::read_only("fs", name, description, schema)
    }
}

fn include_hidden() -> Value {
    json!({ "type": "boolean", "description": "Also take names that start with a dot." })
}
