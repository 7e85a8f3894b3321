//! What a plugin can ask of the host: one file for each capability.
//!
//! Every import links, since a language's runtime imports much that its plugin never uses. A guest has clocks and
//! random numbers, and never sockets. Everything else needs a grant.

mod config;
mod env;
mod folders;
mod host;
pub mod http;
mod library;
pub mod model;
mod state;
mod stdio;

use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime_wasi::p2::bindings::{cli, filesystem};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub use self::folders::Mount;
use crate::bindings::{AnyPlugin, common, documents, pictures};
use crate::call::Call;
use crate::deadline::Clock;
use crate::entry::Entry;
use crate::fault::Fault;
use crate::limits::Limiter;
use crate::record::Record;

/// The streams, timers and headers that the host holds for one call.
const MAX_RESOURCES: usize = 4096;

/// The host's side of one call.
pub struct Host {
    pub entry: Arc<Entry>,
    pub call: Call,
    pub record: Record,
    pub deadline: Clock,
    pub limiter: Limiter,
    pub stdio: stdio::Stdio,
    log: host::Log,
    folders: folders::Folders,
    http: http::Http,
    model: model::Spent,
    wasi: WasiCtx,
    table: ResourceTable,
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    AnyPlugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host)?;
    config::add_to_linker(&mut linker)?;
    // These take the place of wasmtime's own.
    linker.allow_shadowing(true);
    cli::environment::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host)?;
    filesystem::types::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host)?;
    filesystem::preopens::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host)?;
    Ok(linker)
}

impl Host {
    pub fn new(entry: Arc<Entry>, call: Call, record: Record) -> Result<Self, Fault> {
        let budget = call.budget;
        let stdio = stdio::Stdio::default();
        let mut wasi = WasiCtx::builder();
        wasi.stdout(stdio.stdout.clone())
            .stderr(stdio.stderr.clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(budget.transfer_bytes() as u64);
        let folders = folders::Folders::open(&entry, &call, &record, &mut wasi)?;
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        let http = http::Http::new(Arc::clone(&entry), &call, record.clone());
        Ok(Self {
            entry,
            call,
            record,
            deadline: Clock::default(),
            limiter: Limiter::new(budget),
            stdio,
            log: host::Log::default(),
            folders,
            http,
            model: model::Spent::default(),
            wasi: wasi.build(),
            table,
        })
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

// These interfaces hold only types.
impl common::Host for Host {}
impl documents::Host for Host {}
impl pictures::Host for Host {}
