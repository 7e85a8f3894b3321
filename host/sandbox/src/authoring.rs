//! What building and testing a plugin need of the sandbox, and a project does not.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reigner_core::Failure;
use reigner_core::config::{ConfigError, PluginEntry};

use crate::call::{Access, Call};
use crate::limits::Budget;
use crate::runtime::Runtime;
use crate::{Export, Sandbox, Services};

/// The function that [`Sandbox::snapshot`] calls: `func(name: string, input: list<u8>) -> list<u8>`.
pub const SNAPSHOT_EXPORT: &str = "snapshot";
/// A guest may hand over an eighth of its memory limit, and here it hands over all the memory that it uses.
const SNAPSHOT_BUDGET: Budget = Budget { memory_mb: 8192, timeout: Duration::from_secs(600) };

impl Sandbox {
    /// As [`Self::new`], for components that change with each edit: native code is reused module by module.
    pub fn for_author(cache_dir: PathBuf, services: Services) -> Self {
        let runtime = Runtime::in_parts(cache_dir.clone());
        Self { runtime: Arc::new(runtime), ..Self::new(cache_dir, services) }
    }

    /// Has a component run its set-up function `name` on `input`, with no grants, and returns its memory afterwards.
    /// A guest that fails returns no memory, and the error is then what it wrote to its stderr.
    pub async fn snapshot(
        &self,
        entry: &PluginEntry,
        name: &'static str,
        input: Vec<u8>,
    ) -> Result<Vec<u8>, Failure> {
        let refused = |error: ConfigError| Failure::Failed(error.to_string());
        let export = self.inspect(entry, None).map_err(refused)?.exports.first().copied();
        let plugin = self.plugin(entry, export.unwrap_or(Export::Tools)).map_err(refused)?;
        let call = Call { access: Access::Describe, ..Call::new(SNAPSHOT_EXPORT, SNAPSHOT_BUDGET) };
        let called = plugin.call(call, move |store, instance| {
            Box::pin(async move {
                let function =
                    instance.get_typed_func::<(&str, &[u8]), (Vec<u8>,)>(&mut *store, SNAPSHOT_EXPORT)?;
                let (memory,) = function.call_async(&mut *store, (name, &input)).await?;
                Ok(Ok((memory, store.data().stdio.stderr.text())))
            })
        });
        let (memory, stderr) = called.await?;
        if memory.is_empty() { Err(Failure::Failed(stderr.trim().to_owned())) } else { Ok(memory) }
    }
}
