//! One entry of a project, and the one way to call it: in a fresh instance, under a deadline and a memory cap.

use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use reigner_core::Failure;
use reigner_core::config::{ConfigError, PluginEntry, PluginRef};
use reigner_core::document::PluginId;
use reigner_core::manifest::Manifest;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;
use wasmtime::Store;
use wasmtime::component::Instance;

use crate::bindings::common;
use crate::cache::{Cache, Key};
use crate::call::{Access, Call};
use crate::deadline::Deadline;
use crate::entry::Entry;
use crate::fault::Fault;
use crate::imports::Host;
use crate::limits::Budget;
use crate::record::Record;
use crate::resolve::{self, Code};
use crate::runtime::{Prepared, Runtime};
use crate::text;

/// What a caller does with the instance that was made for it. The outer error is a trap, the inner the guest's own.
pub type Work<'a, T> =
    Pin<Box<dyn Future<Output = wasmtime::Result<Result<T, common::Failure>>> + Send + 'a>>;

pub struct Plugin {
    runtime: Arc<Runtime>,
    code: Arc<Code>,
    entry: Arc<Entry>,
}

impl Plugin {
    pub fn new(runtime: &Arc<Runtime>, code: Code, entry: Entry) -> Self {
        Self { runtime: Arc::clone(runtime), code: Arc::new(code), entry: Arc::new(entry) }
    }

    pub fn id(&self) -> &PluginId {
        &self.entry.id
    }

    pub fn code(&self) -> &Code {
        &self.code
    }

    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    pub fn cache(&self) -> &Cache {
        self.runtime.cache()
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        self.entry.manifest.as_ref()
    }

    /// The bundled component `name`, to do a part of this plugin's work. It runs under this entry's limits, and so a
    /// message about them names this entry.
    pub fn delegate(&self, name: &str) -> Result<Self, Failure> {
        let code = resolve::from_bundle(name, None).map_err(Failure::Failed)?;
        let reference = self.id().reference.parse().map_err(Failure::Failed)?;
        let written = PluginEntry { limits: self.entry.limits, ..PluginRef::into(reference) };
        let entry = Entry::resolve(&code, &written, self.entry.export, &self.entry.services);
        Ok(Self::new(&self.runtime, code, entry.map_err(|error| Failure::Failed(error.to_string()))?))
    }

    /// Runs `work` on a new instance, which is then thrown away. Dropping the future stops the guest.
    pub async fn call<T, F>(&self, mut call: Call, work: F) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: for<'a> FnOnce(&'a mut Store<Host>, Instance) -> Work<'a, T> + Send + 'static,
    {
        let prepared = self.runtime.prepare(&self.code).await.map_err(|cause| self.failed(&cause))?;
        call.budget = call.budget.with(self.entry.limits);
        let function = call.function.clone();
        let budget = call.budget;
        let started = Instant::now();
        let record = Record::new(&self.entry, &call);
        let _audit = record.audit_on_drop();
        let outcome = drive(run(prepared, Arc::clone(&self.entry), call, record.clone(), work)).await;
        tracing::debug!(target: "plugins", "{}: `{function}` took {:.1?}", self.id().name, started.elapsed());
        outcome
            .ok_or_else(|| self.failed("was stopped by a fault in reigner itself"))
            .and_then(|ran| ran.map_err(|fault| fault.explain(self.id(), self.entry.export, budget)))
            .and_then(|returned| returned.map_err(Failure::from))
            .map_err(|failure| record.explain(failure))
    }

    /// As [`Self::call`], for an answer that depends only on the component and its config. It is asked once, and
    /// later runs read it from the cache.
    pub async fn describe<T, F>(&self, function: &str, work: F) -> Result<T, ConfigError>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
        F: for<'a> FnOnce(&'a mut Store<Host>, Instance) -> Work<'a, T> + Send + 'static,
    {
        let config = serde_json::Value::from(self.id().config.clone()).to_string();
        let key = Key::description(&[&self.id().digest, self.entry.export.as_str(), function, &config]);
        if let Some(answer) = self.runtime.cache().get_json(&key) {
            return Ok(answer);
        }
        let call = Call { access: Access::Describe, ..Call::new(function, Budget::DEFAULT) };
        let answer = self.call(call, work).await;
        let answer =
            answer.map_err(|failure| ConfigError::new(format!("{}: {failure}", self.id().reference)))?;
        self.runtime.cache().put_json(&key, &answer);
        Ok(answer)
    }

    /// For a plugin that cannot start, as when its list of tools breaks a rule. `cause` continues "plugin `name` …".
    pub fn config_error(&self, cause: &str) -> ConfigError {
        ConfigError::new(format!("{}: {}", self.id().reference, self.failed(cause)))
    }

    /// `cause` continues "plugin `name` …".
    pub fn failed(&self, cause: &str) -> Failure {
        Failure::Failed(format!("plugin `{}` {}", self.id().name, text::paragraph(cause)))
    }
}

/// Most calls end before they first yield, and so never leave this thread. One that goes on gets a task of its own,
/// so that calls which one task awaits use several cores. `None` if a host function panicked.
async fn drive<T: Send + 'static>(call: impl Future<Output = T> + Send + 'static) -> Option<T> {
    let mut call = Box::pin(AssertUnwindSafe(call).catch_unwind());
    if let Some(outcome) = call.as_mut().now_or_never() {
        return outcome.ok();
    }
    let mut task = JoinSet::new();
    task.spawn(call);
    task.join_next().await?.ok()?.ok()
}

async fn run<T, F>(
    prepared: Prepared,
    entry: Arc<Entry>,
    call: Call,
    record: Record,
    work: F,
) -> Result<Result<T, common::Failure>, Fault>
where
    F: for<'a> FnOnce(&'a mut Store<Host>, Instance) -> Work<'a, T>,
{
    let _slots = prepared.slots.take(prepared.slots_needed).await;
    let budget = call.budget;
    let host = Host::new(entry, call, record)?;
    let clock = host.deadline.clone();
    let mut store = Store::new(prepared.pre.engine(), host);
    store.limiter(|host| &mut host.limiter);
    store.set_hostcall_fuel(budget.transfer_bytes());
    let deadline = Deadline::start(&mut store, &prepared.ticker, clock, budget.timeout);
    // Instantiating runs the guest's own start-up code, so it is under the deadline too.
    let call = async {
        let instance = prepared.pre.instantiate_async(&mut store).await?;
        work(&mut store, instance).await
    };
    let outcome = deadline.run(call).await;
    let host = store.data();
    host.stdio.log(&host.entry.id.name);
    outcome.ok_or(Fault::Timeout)?.map_err(|error| Fault::of(&error, &host.stdio.stderr.text()))
}
