//! The engine, and the components that it has compiled. Nothing starts until a plugin is called.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine};

use crate::cache::{Cache, Key};
use crate::deadline::Ticker;
use crate::imports::{self, Host};
use crate::pool::{self, Slots};
use crate::resolve::Code;

pub struct Runtime {
    cache: Cache,
    machine: OnceLock<Result<Machine, String>>,
    /// By digest.
    prepared: Mutex<HashMap<String, Arc<Slot>>>,
}

/// A failure is kept too, so that a bad component is not compiled once for each file.
type Slot = OnceCell<Result<Prepared, String>>;

/// A component that is compiled and linked.
#[derive(Clone)]
pub struct Prepared {
    pub pre: InstancePre<Host>,
    pub ticker: Arc<Ticker>,
    pub slots: Slots,
    pub slots_needed: u32,
}

struct Machine {
    engine: Engine,
    linker: Linker<Host>,
    ticker: Arc<Ticker>,
    slots: Slots,
}

impl Runtime {
    pub fn new(cache_dir: PathBuf) -> Self {
        Self { cache: Cache::new(cache_dir), machine: OnceLock::new(), prepared: Mutex::default() }
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// Callers that arrive together share one compilation. The error continues "plugin `name` …".
    pub async fn prepare(self: &Arc<Self>, code: &Arc<Code>) -> Result<Prepared, String> {
        let cell = {
            let mut prepared = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(prepared.entry(code.digest.clone()).or_default())
        };
        let prepare = || async {
            let runtime = Arc::clone(self);
            let code = Arc::clone(code);
            let work = tokio::task::spawn_blocking(move || runtime.link(&code));
            work.await.unwrap_or_else(|error| Err(format!("could not be compiled: {error}")))
        };
        cell.get_or_init(prepare).await.clone()
    }

    fn link(&self, code: &Code) -> Result<Prepared, String> {
        let start = || Machine::start().map_err(|error| format!("has no engine to run on: {error:#}"));
        let machine = self.machine.get_or_init(start).as_ref().map_err(String::clone)?;
        let component = self.compile(machine, code).map_err(|error| {
            format!("could not be compiled: {}. Build or fetch it again.", error.root_cause())
        })?;
        let pre = machine.linker.instantiate_pre(&component).map_err(|error| {
            format!("needs something that this host lacks: {error:#}. Build it against this release's wit/.")
        })?;
        let ticker = Arc::clone(&machine.ticker);
        let slots = machine.slots.clone();
        Ok(Prepared { pre, ticker, slots, slots_needed: Slots::needed_by(&component) })
    }

    fn compile(&self, machine: &Machine, code: &Code) -> wasmtime::Result<Component> {
        let mut settings = DefaultHasher::new();
        machine.engine.precompile_compatibility_hash().hash(&mut settings);
        let key = Key::code(&code.code_digest, settings.finish());

        if let Some(native) = self.cache.get(&key) {
            // SAFETY: only the `put` below writes under a code key, and `get` has checked that these are its bytes.
            #[expect(unsafe_code, reason = "loading native code cannot be checked by the compiler")]
            match unsafe { Component::deserialize(&machine.engine, native) } {
                Ok(component) => return Ok(component),
                Err(error) => {
                    tracing::debug!(target: "plugins", "cached `{}` is refused: {error:#}", code.name)
                }
            }
        }
        tracing::info!("Compiling plugin `{}` for its first use", code.name);
        let _compiling = machine.ticker.compiling();
        let component =
            Component::from_binary(&machine.engine, &code.bytes().map_err(wasmtime::Error::msg)?)?;
        self.cache.put(&key, &component.serialize()?);
        Ok(component)
    }
}

impl Machine {
    fn start() -> wasmtime::Result<Self> {
        let mut config = Config::new();
        // No backtrace is ever shown, so the tables that would locate its frames are left out too.
        config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
        // A plain component's functions may take or return a `map`.
        config.wasm_component_model_map(true);
        // The pool reserves much address space, which a small or restricted machine may refuse.
        let pooled = Engine::new(config.clone().allocation_strategy(pool::config()));
        let engine = pooled.or_else(|_| Engine::new(&config))?;
        Ok(Self {
            linker: imports::linker(&engine)?,
            ticker: Arc::new(Ticker::start(engine.clone())?),
            slots: Slots::default(),
            engine,
        })
    }
}
