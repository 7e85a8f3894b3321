//! The project's model. Denied to every plugin.

use super::{Host, deny};
use crate::bindings::common::Failure;
use crate::bindings::model::{self, Reply};

const ACTION: &str = "call the model";

impl model::Host for Host {
    async fn complete(
        &mut self,
        _prompt: String,
        _input: String,
        _options: String,
    ) -> Result<Reply, Failure> {
        Err(deny(&self.entry.id, ACTION))
    }

    async fn map_reduce(&mut self, _pages: Vec<String>, _options: String) -> Result<String, Failure> {
        Err(deny(&self.entry.id, ACTION))
    }
}
