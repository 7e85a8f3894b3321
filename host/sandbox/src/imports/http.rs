//! Outgoing requests, through `wasi:http`. Each is denied before any name is resolved.

use std::sync::Arc;

use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use super::{Host, deny};
use crate::entry::Entry;
use crate::text;

/// For one set of headers, which the host holds outside the guest's memory.
const MAX_HEADER_BYTES: usize = 32 << 10;

/// Answers permitted requests in place of the network, for a plugin's own tests.
///
/// The grant, the caps and the scrubbing apply as usual. No name is resolved, and a secret whose variable is unset
/// has the value `placeholder-for-NAME`.
pub trait HttpStub: Send + Sync {
    /// The error reaches the guest and the user as the cause of a failed connection.
    fn reply(&self, request: &http::Request<Vec<u8>>) -> Result<http::Response<Vec<u8>>, String>;
}

/// Ends when a body has been transferred.
type Transfer = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub struct Http {
    ctx: WasiHttpCtx,
    gate: Gate,
}

struct Gate {
    entry: Arc<Entry>,
}

impl Http {
    pub fn new(entry: Arc<Entry>) -> Self {
        let mut ctx = WasiHttpCtx::new();
        ctx.set_field_size_limit(MAX_HEADER_BYTES);
        Self { ctx, gate: Gate { entry } }
    }
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http.ctx, hooks: &mut self.http.gate, table: &mut self.table }
    }
}

impl WasiHttpHooks for Gate {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _options: Option<RequestOptions>,
        _sent: Transfer,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Transfer), Error>> + Send> {
        // `wasi:http` has no room for the message, so only the debug log gets it.
        deny(&self.entry.id, &format!("reach {}", text::line(request.uri().host().unwrap_or_default())));
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}
