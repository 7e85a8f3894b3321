//! A caller together with their harness, which is all that a route or an MCP tool has to work with.

mod sessions;

use std::io;

use reigner::Harness;
use reigner::access::Visibility;

pub(crate) use self::sessions::{Right, SessionRefusal};
use crate::caller::Caller;
use crate::record::{Action, NotAdmitted};

/// Who sent a request, and a harness that has only the documents which they may read.
#[derive(Clone)]
pub(crate) struct Visit {
    pub caller: Caller,
    pub harness: Harness,
}

impl Visit {
    /// `None` if the project has no users.
    pub fn user_id(&self) -> Option<&str> {
        self.caller.user().map(|user| user.id.as_str())
    }

    pub fn visibility(&self) -> Visibility<'_> {
        Visibility::of(&self.harness)
    }

    /// Adds `action` to the record. A run goes to [`Caller::admit`] instead.
    pub async fn record(&self, action: Action) -> Result<(), NotAdmitted> {
        let caller = self.caller.clone();
        Ok(tokio::task::spawn_blocking(move || caller.record(&action)).await.map_err(io::Error::other)??)
    }
}
