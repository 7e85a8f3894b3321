//! Outgoing requests, through `wasi:http`.
//!
//! `permit` checks a request against the grant before any name is resolved. `exchange` then reads it whole, adds the
//! secrets, sends it and has the response scrubbed, all within the call's quota. The request's task belongs to the
//! call's store, so the deadline ends it too.

mod address;
mod exchange;
mod network;
mod permit;
mod problem;
mod quota;
mod scrub;
mod secrets;

use std::sync::{Arc, OnceLock};

use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

pub use self::secrets::check as check_secrets;

use self::exchange::Exchange;
use self::permit::{Permit, Rejection};
use self::quota::{MAX_HEADER_BYTES, MAX_REQUESTS, Quota};
use super::Host;
use crate::call::{Access, Call};
use crate::entry::Entry;
use crate::record::Record;

/// Answers permitted requests in place of the network, for a plugin's own tests.
///
/// The grant, the caps and the scrubbing apply as usual. No name is resolved.
pub trait HttpStub: Send + Sync {
    /// The error reaches the guest and the user as the cause of a failed connection.
    fn reply(&self, request: &http::Request<Vec<u8>>) -> Result<http::Response<Vec<u8>>, String>;
}

/// What one entry keeps from call to call. It is empty until the first request.
#[derive(Default)]
pub struct Outbound {
    network: network::Network,
    secrets: OnceLock<Result<secrets::Secrets, secrets::TooLong>>,
}

/// Ends when a body has been transferred.
type Transfer = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub struct Http {
    ctx: WasiHttpCtx,
    gate: Gate,
}

struct Gate {
    entry: Arc<Entry>,
    record: Record,
    access: Access,
    quota: Arc<Quota>,
    /// Refused ones count too, which bounds the warnings that a call can cause.
    requests: usize,
}

impl Http {
    pub fn new(entry: Arc<Entry>, call: &Call, record: Record) -> Self {
        let mut ctx = WasiHttpCtx::new();
        ctx.set_field_size_limit(MAX_HEADER_BYTES);
        let quota = Arc::new(Quota::new(call.budget));
        Self { ctx, gate: Gate { entry, record, access: call.access, quota, requests: 0 } }
    }
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http.ctx, hooks: &mut self.http.gate, table: &mut self.table }
    }
}

impl Gate {
    fn admit(&mut self, request: &http::Request<WasiBody>) -> Result<Permit, Error> {
        let name = &self.entry.id.name;
        self.requests = self.requests.saturating_add(1);
        if self.requests > MAX_REQUESTS {
            let message = format!(
                "plugin `{name}` made more than {MAX_REQUESTS} requests in one call. Give it less to do at once."
            );
            if self.requests == MAX_REQUESTS + 1 {
                tracing::warn!("{message}");
            }
            return Err(Error::InternalError(Some(message)));
        }
        let permit = Permit::new(&self.entry.grant.http, self.access, request.method(), request.uri());
        permit.and_then(|permit| permit.within(self.entry.requests())).map_err(|rejection| {
            match rejection {
                Rejection::Uri => Error::HttpRequestUriInvalid,
                Rejection::Method => Error::HttpRequestMethodInvalid,
                Rejection::Ungranted(need) => {
                    // `wasi:http` has no room for the denial's words. The record shows them to the user.
                    self.record.denied(need);
                    Error::HttpRequestDenied
                }
            }
        })
    }
}

impl WasiHttpHooks for Gate {
    /// The client derives `Host` from the URL that was checked.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _sent: Transfer,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Transfer), Error>> + Send> {
        let exchange = self.admit(&request).map(|permit| Exchange {
            entry: Arc::clone(&self.entry),
            record: self.record.clone(),
            quota: Arc::clone(&self.quota),
            timeouts: options.unwrap_or_default(),
            permit,
        });
        Box::new(async { Ok((exchange?.run(request).await?, Box::new(async { Ok(()) }) as Transfer)) })
    }
}
