//! The nine tools through which a model reads the library.

mod artifacts;
mod grep;
mod search;
mod text;
mod windows;

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::tool::{CallContext, Tool, ToolSpec, Window};
use serde_json::{Value, json};
use tokio::task::{JoinError, spawn_blocking};

pub use self::artifacts::tools as artifact_tools;
pub use self::search::tools as search_tools;
use crate::Library;

type Run = fn(&Library, Value) -> Result<Value, Failure>;

/// A function of the library that blocks on files, and so runs off the async threads.
struct LibraryTool {
    spec: ToolSpec,
    library: Library,
    run: Run,
}

#[async_trait]
impl Tool for LibraryTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, _context: &CallContext) -> Result<Value, Failure> {
        let library = self.library.clone();
        let run = self.run;
        finished(&self.spec, spawn_blocking(move || run(&library, args)).await)
    }

    async fn windows(&self, args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
        let library = self.library.clone();
        let [args, result] = [args, result].map(Value::clone);
        finished(&self.spec, spawn_blocking(move || windows::of(&library, &args, &result)).await)
    }
}

fn finished<T>(spec: &ToolSpec, joined: Result<Result<T, Failure>, JoinError>) -> Result<T, Failure> {
    joined.map_err(|error| Failure::Failed(format!("`{}` did not finish: {error}", spec.name)))?
}

fn tool(library: &Library, spec: ToolSpec, run: Run) -> Arc<dyn Tool> {
    Arc::new(LibraryTool { spec, library: library.clone(), run })
}

/// The JSON Schema of a tool's arguments.
fn parameters(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}
