//! A stream over a file, whose non-blocking read has data at once, as an operating system's does.
//!
//! wasmtime's own returns no bytes while it reads in the background. WASI's adapter for preview 1 reports that as the
//! end of the file, so Go, which opens every file as non-blocking, would find them all empty.

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

const MAX_READ_BYTES: usize = 64 << 10;

pub struct FileReader {
    pub file: Arc<File>,
    pub position: u64,
}

impl FileReader {
    fn advance(&mut self, size: usize, read: io::Result<Vec<u8>>) -> StreamResult<Bytes> {
        let bytes = read.map_err(|error| StreamError::LastOperationFailed(error.into()))?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.position += bytes.len() as u64;
        Ok(bytes.into())
    }
}

#[async_trait::async_trait]
impl InputStream for FileReader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.advance(size, read_at(&self.file, self.position, size))
    }

    /// On another thread, so that the call's deadline holds on a slow disk.
    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        let file = Arc::clone(&self.file);
        let position = self.position;
        let read = tokio::task::spawn_blocking(move || read_at(&file, position, size)).await;
        self.advance(size, read.unwrap_or_else(|error| Err(error.into())))
    }
}

#[async_trait::async_trait]
impl Pollable for FileReader {
    async fn ready(&mut self) {}
}

fn read_at(file: &File, position: u64, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; size.min(MAX_READ_BYTES)];
    #[cfg(unix)]
    let length = std::os::unix::fs::FileExt::read_at(file, &mut bytes, position)?;
    #[cfg(windows)]
    let length = std::os::windows::fs::FileExt::seek_read(file, &mut bytes, position)?;
    bytes.truncate(length);
    Ok(bytes)
}
