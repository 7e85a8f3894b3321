//! The engine, and the components that it has compiled. Nothing starts until a plugin is called.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine, Module};

use crate::binary::digest;
use crate::cache::{Cache, Key};
use crate::deadline::Ticker;
use crate::imports::{self, Host};
use crate::parts::{self, Parts};
use crate::pool::{self, Slots};
use crate::resolve::Code;

pub struct Runtime {
    cache: Cache,
    compilation: Compilation,
    machine: OnceLock<Result<Machine, String>>,
    /// By digest.
    prepared: Mutex<HashMap<String, Arc<PreparedOnce>>>,
}

/// How a component that is not in the cache is compiled.
#[derive(Clone, Copy, PartialEq)]
enum Compilation {
    Whole,
    /// Where that saves work. See [`crate::parts`].
    InParts,
}

/// A failure is kept too, so that a bad component is not compiled once for each file.
type PreparedOnce = OnceCell<Result<Prepared, String>>;

/// A component that is compiled and linked.
#[derive(Clone)]
pub struct Prepared {
    pub pre: InstancePre<Host>,
    pub ticker: Arc<Ticker>,
    pub slots: Slots,
    pub slots_needed: u32,
}

/// The engine, and what all of its instances share.
struct Machine {
    engine: Engine,
    linker: Linker<Host>,
    ticker: Arc<Ticker>,
    slots: Slots,
}

impl Runtime {
    pub fn new(cache_dir: PathBuf) -> Self {
        Self {
            cache: Cache::new(cache_dir),
            compilation: Compilation::Whole,
            machine: OnceLock::new(),
            prepared: Mutex::default(),
        }
    }

    pub fn in_parts(cache_dir: PathBuf) -> Self {
        Self { compilation: Compilation::InParts, ..Self::new(cache_dir) }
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
        let mut linker = Cow::Borrowed(&machine.linker);
        let component = self.compile(machine, code, &mut linker).map_err(|error| {
            format!("could not be compiled: {}. Build or fetch it again.", error.root_cause())
        })?;
        let pre = linker.instantiate_pre(&component).map_err(|error| {
            format!("needs something that this host lacks: {error:#}. Build it against this release's wit/.")
        })?;
        let ticker = Arc::clone(&machine.ticker);
        let slots = machine.slots.clone();
        Ok(Prepared { pre, ticker, slots, slots_needed: Slots::needed_by(&component) })
    }

    /// Parts that are compiled alone are added to `linker`.
    fn compile(
        &self,
        machine: &Machine,
        code: &Code,
        linker: &mut Cow<Linker<Host>>,
    ) -> wasmtime::Result<Component> {
        let key = machine.key(&code.code_digest);
        if let Some(component) = self.load(machine, &key, Component::deserialize) {
            return Ok(component);
        }
        let _compiling = machine.ticker.compiling();
        let bytes = code.bytes().map_err(wasmtime::Error::msg)?;
        if self.compilation == Compilation::InParts
            && let Some(parts) = Parts::of(&bytes)
        {
            return self.compile_parts(machine, &parts, linker.to_mut());
        }
        tracing::info!("Compiling plugin `{}` for its first use", code.name);
        self.compile_component(machine, &key, &bytes)
    }

    fn compile_parts(
        &self,
        machine: &Machine,
        parts: &Parts,
        linker: &mut Linker<Host>,
    ) -> wasmtime::Result<Component> {
        let count = parts.modules().count();
        let mut modules = Vec::new();
        for (index, bytes) in parts.modules().enumerate() {
            let key = machine.key(&digest(bytes));
            let module = match self.load(machine, &key, Module::deserialize) {
                Some(module) => module,
                None => {
                    tracing::info!("Compiling the plugin: part {} of {count}", index + 1);
                    let module = Module::from_binary(&machine.engine, bytes)?;
                    self.cache.put(&key, &module.serialize()?);
                    module
                }
            };
            linker.root().module(&parts::import_name(index), &module)?;
            modules.push(module);
        }
        let shell = parts.shell(&modules)?;
        let key = machine.key(&digest(&shell));
        let cached = self.load(machine, &key, Component::deserialize);
        cached.map_or_else(|| self.compile_component(machine, &key, &shell), Ok)
    }

    fn compile_component(&self, machine: &Machine, key: &Key, bytes: &[u8]) -> wasmtime::Result<Component> {
        let component = Component::from_binary(&machine.engine, bytes)?;
        self.cache.put(key, &component.serialize()?);
        Ok(component)
    }

    fn load<T>(
        &self,
        machine: &Machine,
        key: &Key,
        deserialize: unsafe fn(&Engine, Vec<u8>) -> wasmtime::Result<T>,
    ) -> Option<T> {
        let native = self.cache.get(key)?;
        // SAFETY: only this file writes under a code key, and `get` has checked that these are the bytes it wrote.
        #[expect(unsafe_code, reason = "loading native code cannot be checked by the compiler")]
        let loaded = unsafe { deserialize(&machine.engine, native) };
        loaded
            .inspect_err(|error| tracing::debug!(target: "plugins", "cached code is refused: {error:#}"))
            .ok()
    }
}

impl Machine {
    /// Where the cache has this engine's native code for the WebAssembly with this digest.
    fn key(&self, digest: &str) -> Key {
        let mut settings = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut settings);
        Key::code(digest, settings.finish())
    }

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
