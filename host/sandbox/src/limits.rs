//! What one call may use, and the check on its memories and tables.

use std::time::Duration;

use reigner_core::config::Limits;
use wasmtime::ResourceLimiter;

use crate::fault::Fault;

const MB: usize = 1 << 20;
/// Of core modules, in one component.
pub const MAX_INSTANCES: u32 = 1000;
pub const MAX_TABLES: u32 = 100;
pub const MAX_MEMORIES: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub memory_mb: u32,
    pub timeout: Duration,
}

impl Budget {
    /// For a call that is given no document, such as a tool's or a hook's.
    pub const DEFAULT: Self = Self { memory_mb: 256, timeout: Duration::from_secs(30) };

    /// For loading or extracting a document of this size. Even a small one may be a PDF of a thousand pages. A large
    /// one gets enough to return twice its size, as a CSV file does when it becomes a Markdown table.
    pub fn for_document(bytes: usize) -> Self {
        let megabytes = bytes / MB;
        let memory_mb = ((megabytes + 1) * 16).clamp(1024, 4096) as u32;
        Self { memory_mb, timeout: Duration::from_secs(120 + megabytes as u64) }
    }

    /// For drawing or reading one page. A large photograph takes several copies of some hundred megabytes.
    pub const PICTURE: Self = Self { memory_mb: 2048, timeout: Duration::from_secs(300) };

    /// For handing back all the children of a file of this size. One of them may be as large as any file.
    pub fn for_unpacking(bytes: usize) -> Self {
        let document = Self::for_document(bytes);
        Self { memory_mb: document.memory_mb.max(2304), timeout: document.timeout * 2 }
    }

    /// These defaults, under an entry's `limits`.
    pub fn with(self, limits: Limits) -> Self {
        let timeout = limits.timeout_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self {
            memory_mb: limits.memory_mb.unwrap_or(self.memory_mb),
            timeout: timeout.unwrap_or(self.timeout),
        }
    }

    pub fn memory_bytes(self) -> usize {
        (self.memory_mb as usize).saturating_mul(MB)
    }

    /// The most that the host copies out of a guest at once. It follows the memory cap, so one setting raises both.
    pub fn transfer_bytes(self) -> usize {
        self.memory_bytes() / 8
    }

    /// The most that one call writes to its folders.
    pub fn written_bytes(self) -> u64 {
        self.memory_bytes() as u64 / 4
    }

    /// The most files and folders that one call makes.
    pub fn files(self) -> u64 {
        u64::from(self.memory_mb) * 4
    }
}

/// Counts all of an instance's memories and tables against one cap, so that having several gains it nothing.
pub struct Limiter {
    remaining: usize,
}

impl Limiter {
    pub fn new(budget: Budget) -> Self {
        Self { remaining: budget.memory_bytes() }
    }

    /// Refuses growth past the module's own `maximum`, as WebAssembly requires. Growth past the cap traps instead: a
    /// refused guest aborts, and that would hide the cause.
    fn grow(&mut self, bytes: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.remaining = self.remaining.checked_sub(bytes).ok_or(Fault::Memory)?;
        Ok(true)
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current), desired, maximum)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()), desired, maximum)
    }

    /// An interpreter's component has a core instance for each native module, and many adapters.
    fn instances(&self) -> usize {
        MAX_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    /// Each reserves gigabytes of address space.
    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}
