//! Finds out who sent a request: the owner, a user with a token, or one whom an identity provider vouches for.
//!
//! Nothing about a user is kept here, so every server that shares the project's [`Users`] gives the same answer.

pub(crate) mod sign_in;
mod token;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{HeaderMap, header};
use reigner::{Error, Project};
use reigner_core::team::{Credential, User, Users};
use subtle::ConstantTimeEq;

pub(crate) use self::sign_in::{Flow, SignIn};
use self::token::TOKEN_PREFIX;
pub use self::token::issue_token;
use crate::http::{Caller, Member, Options};
use crate::record::Ledger;

pub(crate) const TOKEN_VARIABLE: &str = "REIGNER_SERVER_TOKEN";

pub(crate) struct Authenticator {
    users: Arc<dyn Users>,
    /// It never goes back to false, so nothing opens a running server.
    has_users: AtomicBool,
    /// Of the one token that a project with no users may have. Digests are all one length, so comparing them does not
    /// give away the token's.
    owner_digest: Option<String>,
    admin_group: String,
    ledger: Arc<Ledger>,
    pub sign_in: Option<SignIn>,
}

/// Why a request has no [`Caller`].
#[derive(Clone, Debug)]
pub(crate) enum Denied {
    /// What the client must send instead.
    Unknown(String),
    /// Something could not be asked. Anyone may be told `what`, but the `cause` is for the log.
    Unavailable { what: &'static str, cause: String },
}

impl Authenticator {
    /// Refuses a project whose access rules would bind nobody.
    pub async fn new(project: &Project, options: &Options) -> Result<Self, Error> {
        let config = project.config();
        let token = project.env().get(TOKEN_VARIABLE);
        let token = token.as_deref().map(str::trim);
        if token.is_some_and(|token| !token.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
            return Err(Error::Usage(format!(
                "{TOKEN_VARIABLE} has a character that a header cannot carry. Use printable ASCII only"
            )));
        }
        let users = project.users();
        let ledger = Ledger::of(project)?;
        let sign_in = SignIn::of(project).await?;
        let unreadable = |error| Error::Failed(format!("cannot read the users: {error}"));
        let has_users = options.users_only || sign_in.is_some() || users.is_in_use().map_err(unreadable)?;
        let is_empty = sign_in.is_none() && users.list().map_err(unreadable)?.is_empty();
        if is_empty && !config.access.is_empty() {
            return Err(Error::Usage(
                "will not serve with `access` rules and no users, since the rules would bind nobody\n  \
                 Add one with `reigner user add NAME --group GROUP`, or set up `server.oidc`."
                    .to_owned(),
            ));
        }
        if has_users && is_empty {
            let or_open =
                if options.users_only { "" } else { ", or `reigner user reset` to serve without any" };
            tracing::warn!(
                "nobody can get in, because there are no users. Run `reigner user add NAME`{or_open}"
            );
        }
        if has_users && token.is_some() {
            tracing::warn!("{TOKEN_VARIABLE} is not accepted, because this server admits only users");
        }
        if !has_users && ledger.has_budget() {
            tracing::warn!("`server.daily_budget` binds nobody until `reigner user add` adds a user");
        }
        Ok(Self {
            users,
            has_users: has_users.into(),
            owner_digest: token.map(Credential::digest_of),
            admin_group: config.server.admin_group.clone(),
            ledger,
            sign_in,
        })
    }

    /// Whether a request with no token is served.
    pub fn is_open(&self) -> bool {
        self.owner_digest.is_none() && !self.has_users.load(Ordering::Relaxed)
    }

    pub async fn caller(&self, headers: &HeaderMap) -> Result<Caller, Denied> {
        if !self.has_users().await? {
            return self.owner(bearer(headers));
        }
        let user = self.user(headers).await?;
        let is_admin = user.groups.contains(&self.admin_group);
        let account = self.ledger.account(&user);
        Ok(Caller::User(Arc::new(Member { user, is_admin, account })))
    }

    /// Does `work`, which may block, away from the runtime's workers.
    pub async fn with_users<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Users) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Denied> {
        let users = self.users.clone();
        let done = tokio::task::spawn_blocking(move || work(&*users)).await;
        let done = done.map_err(io::Error::other).flatten();
        done.map_err(|error| {
            let is_outage = matches!(error.kind(), io::ErrorKind::NotConnected | io::ErrorKind::TimedOut);
            let what = if is_outage { "PostgreSQL" } else { "the list of users" };
            Denied::Unavailable { what, cause: format!("cannot reach the users: {error}") }
        })
    }

    async fn has_users(&self) -> Result<bool, Denied> {
        if !self.has_users.load(Ordering::Relaxed) && self.with_users(|users| users.is_in_use()).await? {
            self.has_users.store(true, Ordering::Relaxed);
        }
        Ok(self.has_users.load(Ordering::Relaxed))
    }

    fn owner(&self, token: Option<&str>) -> Result<Caller, Denied> {
        let Some(digest) = &self.owner_digest else { return Ok(Caller::Owner) };
        let given = token.map(Credential::digest_of).unwrap_or_default();
        if given.as_bytes().ct_eq(digest.as_bytes()).into() {
            return Ok(Caller::Owner);
        }
        Err(Denied::Unknown(format!("send the server's {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`")))
    }

    async fn user(&self, headers: &HeaderMap) -> Result<User, Denied> {
        let Some(token) = bearer(headers).or_else(|| self.sign_in.as_ref()?.token_in(headers)) else {
            return Err(Denied::Unknown("send your own token as `Authorization: Bearer TOKEN`".to_owned()));
        };
        // A token of ours is never shown to the provider.
        if let Some(sign_in) = self.sign_in.as_ref().filter(|_| !token.starts_with(TOKEN_PREFIX)) {
            return sign_in.provider.holder_of(token).await;
        }
        let digest = Credential::digest_of(token);
        let found = self.with_users(move |users| users.find(&digest)).await?;
        found.map(|credential| credential.user).ok_or_else(|| {
            Denied::Unknown("the token is no user's: it is mistyped, expired or removed".to_owned())
        })
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
