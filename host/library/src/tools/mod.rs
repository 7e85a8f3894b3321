//! The nine tools through which a model reads the library.

mod artifacts;
mod grep;
mod search;
mod text;
mod windows;

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::tool::{CallContext, Tool, ToolSpec, Window};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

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

/// How many calls may run at once on this machine's own files. The rest wait in order. With no limit, a busy server
/// would start a thread for each, and they would only take memory and get in each other's way.
static PERMITS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from).max(8)));

impl LibraryTool {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Library) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let library = self.library.clone();
        let may_wait_for_server = library.shared().is_some() || library.embedder.is_some();
        let permit = if may_wait_for_server { None } else { PERMITS.acquire().await.ok() };
        let joined = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&library)
        });
        joined
            .await
            .map_err(|error| Failure::Failed(format!("`{}` did not finish: {error}", self.spec.name)))?
    }
}

#[async_trait]
impl Tool for LibraryTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, args: Value, _context: &CallContext) -> Result<Value, Failure> {
        let run = self.run;
        self.blocking(move |library| run(library, args)).await
    }

    async fn windows(&self, args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
        let [args, result] = [args, result].map(Value::clone);
        self.blocking(move |library| windows::of(library, &args, &result)).await
    }
}

fn tool(library: &Library, spec: ToolSpec, run: Run) -> Arc<dyn Tool> {
    Arc::new(LibraryTool { spec, library: library.clone(), run })
}

/// The JSON Schema of a tool's arguments.
fn parameters(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}
