//! What one call may add to its folders. Each write is charged before it is made.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use bytes::Bytes;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::fault::Fault;

/// How many bytes or files the call may still write. Clones share the count.
#[derive(Clone)]
pub struct WriteQuota {
    left: Arc<AtomicU64>,
    exhausted: Fault,
}

impl WriteQuota {
    pub fn new(allowed: u64, exhausted: Fault) -> Self {
        Self { left: Arc::new(AtomicU64::new(allowed)), exhausted }
    }

    /// The error is a trap: a guest that was only refused could report success with half of its output missing.
    pub fn take(&self, amount: u64) -> wasmtime::Result<()> {
        let taken = self.left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(amount));
        taken.map(drop).map_err(|_| self.exhausted.clone().into())
    }
}

/// A stream to a file, charged to a quota.
pub struct Metered {
    pub stream: DynOutputStream,
    pub quota: WriteQuota,
}

#[async_trait::async_trait]
impl OutputStream for Metered {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.quota.take(bytes.len() as u64).map_err(StreamError::Trap)?;
        self.stream.write(bytes)
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.quota.take(bytes.len() as u64).map_err(StreamError::Trap)?;
        self.stream.blocking_write_and_flush(bytes).await
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.stream.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.stream.check_write()
    }

    async fn cancel(&mut self) {
        self.stream.cancel().await;
    }
}

#[async_trait::async_trait]
impl Pollable for Metered {
    async fn ready(&mut self) {
        self.stream.ready().await;
    }
}
