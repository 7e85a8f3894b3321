//! The people who share a server, and the record of what they did: the traits [`Users`] and [`Record`].

use std::collections::BTreeSet;
use std::io;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Object;

/// The format of a [`RecordEntry`] that this release writes, and the newest that it reads.
pub const RECORD_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct User {
    /// Owns sessions and is named in the record. A user who is removed and added again has the same id.
    pub id: String,
    /// What to call them. It is the id, unless an identity provider gave another.
    pub name: String,
    pub groups: BTreeSet<String>,
}

/// What a token stands for. The token itself is never stored.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Credential {
    /// From [`Credential::digest_of`].
    pub digest: String,
    pub user: User,
    pub created: DateTime<Utc>,
    /// A browser's sign-in expires. A token from `reigner user add` does not, and a user has only one of those.
    pub expires: Option<DateTime<Utc>>,
}

impl Credential {
    /// Tokens are long and random, so a fast hash is enough.
    pub fn digest_of(token: &str) -> String {
        hex::encode(Sha256::digest(token))
    }
}

/// Keeps credentials. A change is durable when its call returns, and every process sees it at its next call.
pub trait Users: Send + Sync {
    /// Fails with `AlreadyExists` if neither this credential nor another of the same user expires.
    fn add(&self, credential: &Credential) -> io::Result<()>;

    /// Every request asks this, so it must be cheap. One that has expired is not found.
    fn find(&self, digest: &str) -> io::Result<Option<Credential>>;

    /// Those that have not expired, in order of the user's id.
    fn list(&self) -> io::Result<Vec<Credential>>;

    /// Removes one credential, if it is there.
    fn revoke(&self, digest: &str) -> io::Result<()>;

    /// Removes all of a user's credentials, and says whether there were any.
    fn remove(&self, user_id: &str) -> io::Result<bool>;

    /// Whether a credential has been added since the last [`Users::reset`], even if none is left. That keeps a server
    /// closed when its last user is removed. Until it is true, every request asks it.
    fn is_in_use(&self) -> io::Result<bool>;

    /// Removes every credential, and forgets that there were any.
    fn reset(&self) -> io::Result<()>;
}

/// One line of the record.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct RecordEntry {
    /// Of this format.
    pub version: u32,
    pub ts: DateTime<Utc>,
    /// The user's id.
    pub user: String,
    pub action: String,
    /// How many runs it counts as, against the user's daily budget.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub runs: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cost_usd: f64,
    /// What is particular to the action, such as a question or the documents that were shown.
    #[serde(flatten)]
    pub details: Object,
}

/// The sums of one user's entries for one day.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    pub runs: u64,
    pub cost_usd: f64,
}

/// Keeps who did what. Entries are only ever added.
pub trait Record: Send + Sync {
    fn append(&self, entry: &RecordEntry) -> io::Result<()>;

    /// Appends `entry` only if `admits` accepts what its user has spent on its day, and says whether it did. No other
    /// such call for that user, in any process, comes between the two steps.
    fn append_if(&self, entry: &RecordEntry, admits: &dyn Fn(Spent) -> bool) -> io::Result<bool>;

    /// `day` is by UTC.
    fn spent(&self, user_id: &str, day: NaiveDate) -> io::Result<Spent>;

    /// Gives each entry to `visit`, oldest first, without holding them all in memory.
    fn read(&self, visit: &mut dyn FnMut(RecordEntry) -> io::Result<()>) -> io::Result<()>;
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
