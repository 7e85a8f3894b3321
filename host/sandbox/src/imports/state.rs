//! State that outlives a call. Denied to every plugin.

use super::{Host, deny};
use crate::bindings::common::Failure;
use crate::bindings::state;

const ACTION: &str = "keep state";

impl state::Host for Host {
    async fn get(&mut self, _key: String) -> Result<Option<Vec<u8>>, Failure> {
        Err(deny(&self.entry.id, ACTION))
    }

    async fn set(&mut self, _key: String, _value: Vec<u8>) -> Result<(), Failure> {
        Err(deny(&self.entry.id, ACTION))
    }

    async fn remove(&mut self, _key: String) -> Result<(), Failure> {
        Err(deny(&self.entry.id, ACTION))
    }

    async fn swap(
        &mut self,
        _key: String,
        _expected: Option<Vec<u8>>,
        _value: Vec<u8>,
    ) -> Result<bool, Failure> {
        Err(deny(&self.entry.id, ACTION))
    }
}
