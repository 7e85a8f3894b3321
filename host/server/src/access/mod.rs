//! Gives each caller a harness that has only the documents which they may read, and keeps sessions to their users.

mod sessions;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use reigner::access::{self, Clearance, Rules, Visibility};
use reigner::{Error, Harness, Profile, Project};
use reigner_core::model::Model;

pub(crate) use self::sessions::{Refusal, Right};
use crate::http::Caller;
use crate::mcp;
use crate::record::{Action, NotAdmitted};
use crate::runs::{Runs, on_own_thread};

/// Who sent a request, and their harness. No route has any other.
#[derive(Clone)]
pub(crate) struct Visit {
    pub caller: Caller,
    pub harness: Harness,
}

pub(crate) struct Access {
    rules: Arc<Rules>,
    mcp: mcp::Services,
    /// For a project that has no users.
    owner: Served,
    /// By the user's id and the digest of their clearance, since two sign-ins of theirs may have different groups.
    users: Mutex<HashMap<(String, String), Kept>>,
}

/// What serves one caller.
#[derive(Clone)]
pub(crate) struct Served {
    pub harness: Harness,
    pub mcp: mcp::Service,
}

struct Kept {
    served: Served,
    clearance: Clearance,
    last_used: Instant,
}

impl Access {
    /// `harness` is of the whole library. It fails if a rule is not valid, and warns of one that matches nothing.
    pub fn new(project: &Project, harness: Harness, cap: Profile, runs: Runs) -> Result<Self, Error> {
        let rules = Arc::new(Rules::of(harness.clone())?);
        for warning in rules.check()? {
            tracing::warn!("{warning}");
        }
        let services = mcp::Services::new(project, harness.clone(), cap, runs);
        let mcp = services.serving(Visit { caller: Caller::Owner, harness: harness.clone() });
        Ok(Self { rules, mcp: services, owner: Served { harness, mcp }, users: Mutex::default() })
    }

    /// It goes by the groups that `caller` has in this request.
    pub async fn serve(&self, caller: &Caller) -> Result<Served, Error> {
        let Some(user) = caller.user() else { return Ok(self.owner.clone()) };
        let rules = self.rules.clone();
        let groups = user.groups.clone();
        let clearance = blocking(move || rules.clearance(&groups)).await?;
        let key = (user.id.clone(), clearance.digest().to_owned());
        if let Some(kept) = self.users().get_mut(&key).filter(|kept| kept.clearance == clearance) {
            kept.last_used = Instant::now();
            return Ok(kept.served.clone());
        }

        let harness = self.wire(caller, &user.id, &clearance).await?;
        let mcp = self.mcp.serving(Visit { caller: caller.clone(), harness: harness.clone() });
        let mut users = self.users();
        users.retain(|known, kept| {
            kept.last_used.elapsed() < mcp::IDLE_SESSION && (*known != key || kept.clearance == clearance)
        });
        // Another request of theirs may have got here first, and begun an MCP session.
        let new = Kept { served: Served { harness, mcp }, clearance, last_used: Instant::now() };
        Ok(users.entry(key).or_insert(new).served.clone())
    }

    async fn wire(&self, caller: &Caller, user_id: &str, clearance: &Clearance) -> Result<Harness, Error> {
        let rules = self.rules.clone();
        let account = Arc::new(caller.clone());
        let user_id = user_id.to_owned();
        let clearance = clearance.clone();
        let wired = on_own_thread(async move { rules.harness(&user_id, clearance, account).await }).await;
        wired.map_err(|_| Error::Failed("a thread that was wiring an agent failed".to_owned()))?
    }

    fn users(&self) -> MutexGuard<'_, HashMap<(String, String), Kept>> {
        self.users.lock().unwrap_or_else(PoisonError::into_inner)
    }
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

impl access::Account for Caller {
    fn meter(&self, model: Arc<dyn Model>) -> Arc<dyn Model> {
        Caller::meter(self, model)
    }

    fn record_shown(&self, session_id: Option<&str>, documents: BTreeSet<String>) -> io::Result<()> {
        self.record(&Action::Shown { session_id: session_id.map(str::to_owned), documents })
    }
}

/// Does `work`, which blocks briefly, off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Failed(error.to_string()))?
}
