//! The nine tools through which a model reads the library.

mod artifacts;
mod grep;
mod search;

use std::sync::Arc;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::tool::{CallContext, Tool, ToolSpec};
use serde_json::{Value, json};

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
        let (library, run) = (self.library.clone(), self.run);
        tokio::task::spawn_blocking(move || run(&library, args))
            .await
            .map_err(|error| Failure::Failed(format!("`{}` did not finish: {error}", self.spec.name)))?
    }
}

fn tool(library: &Library, spec: ToolSpec, run: Run) -> Arc<dyn Tool> {
    Arc::new(LibraryTool { spec, library: library.clone(), run })
}

/// The JSON Schema of a tool's arguments.
fn parameters(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}
