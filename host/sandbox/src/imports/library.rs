//! The compiled documents. Denied to every plugin.

use super::{Host, deny};
use crate::bindings::common::Failure;
use crate::bindings::library;

impl library::Host for Host {
    async fn query(&mut self, _tool: String, _args: String) -> Result<String, Failure> {
        Err(deny(&self.entry.id, "read the library"))
    }
}
