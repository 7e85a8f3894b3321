//! Gives each caller a harness that has only the documents which they may read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use reigner::access::{Clearance, Rules};
use reigner::{Error, Harness, Profile, Project};

use crate::caller::Caller;
use crate::mcp;
use crate::runs::Runs;
use crate::threads::{blocking, on_own_thread};
use crate::visit::Visit;

pub(crate) struct Access {
    rules: Arc<Rules>,
    mcp: mcp::Services,
    /// For a project that has no users.
    owner: Served,
    /// By the user's id and the digest of their clearance, since two sign-ins of theirs may have different groups.
    users: Mutex<HashMap<(String, String), Cached>>,
}

/// What serves one caller.
#[derive(Clone)]
pub(crate) struct Served {
    pub harness: Harness,
    pub mcp: mcp::Service,
}

struct Cached {
    served: Served,
    clearance: Clearance,
    last_used: Instant,
}

impl Access {
    /// `harness` must have the whole library. This fails if a rule is not valid, and warns of one that matches nothing.
    pub fn new(project: &Project, harness: Harness, cap: Profile, runs: Runs) -> Result<Self, Error> {
        let rules = Arc::new(Rules::of(harness.clone())?);
        for warning in rules.check()? {
            tracing::warn!("{warning}");
        }
        let services = mcp::Services::new(project, cap, runs);
        let mcp = services.serving(Visit { caller: Caller::Owner, harness: harness.clone() });
        Ok(Self { rules, mcp: services, owner: Served { harness, mcp }, users: Mutex::default() })
    }

    /// What serves `caller`, by the groups that they have in this request. It is reused until their access changes.
    pub async fn serve(&self, caller: &Caller) -> Result<Served, Error> {
        let Some(user) = caller.user() else { return Ok(self.owner.clone()) };
        let rules = self.rules.clone();
        let groups = user.groups.clone();
        let clearance = blocking(move || rules.clearance(&groups)).await?;
        let key = (user.id.clone(), clearance.digest().to_owned());
        if let Some(cached) = self.users().get_mut(&key).filter(|cached| cached.clearance == clearance) {
            cached.last_used = Instant::now();
            return Ok(cached.served.clone());
        }

        let harness = self.wire(caller, &user.id, &clearance).await?;
        let mcp = self.mcp.serving(Visit { caller: caller.clone(), harness: harness.clone() });
        let mut users = self.users();
        users.retain(|known, cached| {
            cached.last_used.elapsed() < mcp::IDLE_SESSION && (*known != key || cached.clearance == clearance)
        });
        // Another request of theirs may have got here first, and begun an MCP session.
        let new = Cached { served: Served { harness, mcp }, clearance, last_used: Instant::now() };
        Ok(users.entry(key).or_insert(new).served.clone())
    }

    async fn wire(&self, caller: &Caller, user_id: &str, clearance: &Clearance) -> Result<Harness, Error> {
        let rules = self.rules.clone();
        let account = Arc::new(caller.clone());
        let user_id = user_id.to_owned();
        let clearance = clearance.clone();
        on_own_thread(async move { rules.harness(&user_id, clearance, account).await }).await?
    }

    fn users(&self) -> MutexGuard<'_, HashMap<(String, String), Cached>> {
        self.users.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
