//! A guest's stdout and stderr. Only the end of each is kept, and neither reaches the host's own.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::text;

/// Enough for a panic's message and the stack traces that Go prints after it.
const KEPT_BYTES: usize = 64 << 10;
const LOGGED_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Stdio {
    pub stdout: Tail,
    pub stderr: Tail,
}

impl Stdio {
    pub fn log(&self, plugin: &str) {
        for (stream, tail) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let kept = tail.text();
            let start = kept.ceil_char_boundary(kept.len().saturating_sub(LOGGED_BYTES));
            for line in kept[start..].lines().filter(|line| !line.is_empty()) {
                tracing::debug!(target: "plugins", "{plugin} {stream}: {}", text::line(line));
            }
        }
    }
}

/// The last bytes written, which hold a crash's message. A write never blocks or fails, however much a guest prints.
#[derive(Clone, Default)]
pub struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.0.lock().unwrap_or_else(PoisonError::into_inner).make_contiguous())
            .into_owned()
    }

    fn push(&self, bytes: &[u8]) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }
}

impl IsTerminal for Tail {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Tail {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    /// The default writes from another task, which could lose a panic's message to the trap that follows it.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Tail {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(KEPT_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for Tail {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Tail {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
