//! Makes users' tokens, and the other secrets of a sign-in.

use std::io;

use chrono::{SubsecRound, TimeDelta, Utc};
use reigner_core::team::{Credential, User, Users};
use uuid::Uuid;

/// Starts each token, so that people and secret scanners can tell what it is for.
pub(super) const TOKEN_PREFIX: &str = "reigner_";

/// 64 hexadecimal digits that nobody can guess.
pub(super) fn new_secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

/// Adds a credential for `user`, and returns its token, which is not kept.
pub fn issue_token(users: &dyn Users, user: User, lifetime: Option<TimeDelta>) -> io::Result<String> {
    let token = format!("{TOKEN_PREFIX}{}", new_secret());
    let created = Utc::now().trunc_subsecs(0);
    let expires = lifetime.map(|lifetime| created + lifetime);
    users.add(&Credential { digest: Credential::digest_of(&token), user, created, expires })?;
    Ok(token)
}
