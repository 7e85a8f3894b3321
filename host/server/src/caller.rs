//! Who sent a request. The guard puts a [`Caller`] in the extensions of each request that it admits.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use reigner::access;
use reigner_core::model::Model;
use reigner_core::team::User;

use crate::record::{Account, Action, NotAdmitted};

/// Who sent a request. It is cheap to clone.
#[derive(Clone)]
pub(crate) enum Caller {
    /// The project has no users. No rule or budget binds this caller, and nothing is recorded.
    Owner,
    User(Arc<Member>),
}

/// A user, as this server knows them.
pub(crate) struct Member {
    pub user: User,
    pub is_admin: bool,
    pub account: Account,
}

impl Caller {
    /// `None` for the owner.
    pub fn user(&self) -> Option<&User> {
        self.member().map(|member| &member.user)
    }

    /// The owner counts as one.
    pub fn is_admin(&self) -> bool {
        self.member().is_none_or(|member| member.is_admin)
    }

    /// Records a question or a grid, unless its runs do not fit the daily budget. Call it before any model.
    pub async fn admit(&self, action: Action) -> Result<(), NotAdmitted> {
        let Self::User(member) = self.clone() else { return Ok(()) };
        let admitted = tokio::task::spawn_blocking(move || member.account.admit(&action)).await;
        admitted.map_err(io::Error::other)?
    }

    /// Adds any other action to the record. It blocks.
    pub fn record(&self, action: &Action) -> io::Result<()> {
        self.member().map_or(Ok(()), |member| member.account.record(action))
    }

    fn member(&self) -> Option<&Member> {
        match self {
            Self::Owner => None,
            Self::User(member) => Some(member),
        }
    }
}

impl access::Account for Caller {
    /// `model`, with each of its calls charged to this caller, and refused once their daily budget is spent.
    fn meter(&self, model: Arc<dyn Model>) -> Arc<dyn Model> {
        match self {
            Self::Owner => model,
            Self::User(member) => member.account.meter(model),
        }
    }

    fn record_shown(&self, session_id: Option<&str>, documents: BTreeSet<String>) -> io::Result<()> {
        self.record(&Action::Shown { session_id: session_id.map(str::to_owned), documents })
    }
}
