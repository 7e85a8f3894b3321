//! The five tools, and how they are described to a model.

mod grep;
mod list;
mod read;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::tool::{CallContext, Tool, ToolSpec};
use serde_json::{Value, json};

use crate::Repos;

/// Each tool caps its own result. This is room for a full one.
const RESULT_CHARS: usize = 20_000;

type Run = fn(&Repos, Value) -> Result<Value, Failure>;

/// A function that blocks on files, and so runs off the async threads.
struct FsTool {
    spec: ToolSpec,
    repos: Arc<Repos>,
    run: Run,
}

#[async_trait]
impl Tool for FsTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, _context: &CallContext) -> Result<Value, Failure> {
        let (repos, run) = (Arc::clone(&self.repos), self.run);
        tokio::task::spawn_blocking(move || run(&repos, args))
            .await
            .map_err(|error| Failure::Failed(format!("`{}` did not finish: {error}", self.spec.name)))?
    }
}

impl Repos {
    /// The four tools that read and, if writing is enabled, `fs_write`.
    pub fn tools(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        let mut tools: Vec<(ToolSpec, Run)> = vec![
            (read::spec(), read::run),
            (grep::spec(), grep::run),
            (list::glob_spec(), list::glob),
            (list::ls_spec(), list::ls),
        ];
        if self.write_enabled {
            tools.push((write::spec(), write::run));
        }
        let paths = match self.root_names().join(", ") {
            names if names.is_empty() => " Paths are relative to the root.".to_owned(),
            names => format!(" A path starts with the name of a root: {names}."),
        };
        let tool = |(mut spec, run): (ToolSpec, Run)| {
            spec.description += &paths;
            Arc::new(FsTool { spec, repos: Arc::clone(self), run }) as Arc<dyn Tool>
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
