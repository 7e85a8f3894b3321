//! Bytes that outlive a call, private to the plugin. Needs the `state` grant. A read-only tool may only
//! [`get`].

use crate::{Result, imports};

/// The key's value, if it has one.
pub fn get(key: &str) -> Result<Option<Vec<u8>>> {
    imports::get(key)
}

/// Sets the key, whatever it held.
pub fn set(key: &str, value: impl AsRef<[u8]>) -> Result<()> {
    imports::set(key, value.as_ref())
}

/// Forgets the key.
pub fn remove(key: &str) -> Result<()> {
    imports::remove(key)
}

/// Sets the key only if it still holds `expected`, and says whether it did. Calls can run side by side, so
/// use this to change a value that you read.
pub fn swap(key: &str, expected: Option<&[u8]>, value: impl AsRef<[u8]>) -> Result<bool> {
    imports::swap(key, expected, value.as_ref())
}
