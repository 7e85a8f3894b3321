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

/// Why an export did not start. Each holds the cause, without the plugin's reference.
pub enum StartError {
    /// The sandbox stopped it or turned down its answer, so no project could use it.
    Broken(String),
    /// It returned an error of its own, and may only need a config.
    Refused(String),
}

impl Sandbox {
    /// As [`Self::new`], for components that change with each edit: native code is reused module by module.
    pub fn for_author(cache_dir: PathBuf, services: Services) -> Self {
        let runtime = Runtime::in_parts(cache_dir.clone());
        Self { runtime: Arc::new(runtime), ..Self::new(cache_dir, services) }
    }

    /// Starts one export of the plugin `name`, as a project would.
    pub async fn start(&self, entry: &PluginEntry, name: &str, export: Export) -> Result<(), StartError> {
        let started = match export {
            Export::Tools => self.tools(entry).await.map(drop),
            Export::Skills => self.skills(entry).await.map(drop),
            Export::Hooks => self.hook(entry).await.map(drop),
            Export::Loader | Export::Container | Export::Renderer => self.loader(entry).await.map(drop),
            Export::Extractor => self.extractor(entry).await.map(drop),
            Export::Ocr => match self.ocr(entry, Vec::new()) {
                Ok(_) => self.compile(&entry.reference).await,
                Err(error) => Err(error),
            },
        };
        let Err(message) = started.map_err(|error| error.to_string()) else { return Ok(()) };
        let cause = message.strip_prefix(&format!("{}: ", entry.reference)).unwrap_or(&message).to_owned();
        // This crate's messages start this way. So does a denial that the guest passed on, which is as final.
        let is_ours = cause.starts_with(&format!("plugin `{name}` "));
        Err(if is_ours { StartError::Broken(cause) } else { StartError::Refused(cause) })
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
