//! Where plugins' state is kept: one file for each plugin, whose format only the sandbox knows.

use std::io;

/// Below the project's folder, on one machine.
pub const FOLDER: &str = ".reigner/plugin-state";

/// Those files, on a server that several machines use. An error names the server.
pub trait SharedState: Send + Sync {
    fn names(&self) -> io::Result<Vec<String>>;

    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>>;

    /// Writes `content` only if the file is still as `expected`, and says whether it did.
    fn swap(&self, name: &str, expected: Option<&[u8]>, content: &[u8]) -> io::Result<bool>;
}
