//! Sign-in through an identity provider: what is asked of one, and the cookies that hold a browser's part.

use std::collections::BTreeSet;

use async_trait::async_trait;
use axum::http::{HeaderMap, header};
use chrono::TimeDelta;
use reigner::{Error, Project};
use reigner_core::config::Oidc;
use reigner_core::files::sha256;
use reigner_core::team::User;

use super::Denied;
use super::token::new_secret;

/// How long a person may take at the provider.
const FLOW_LIFETIME: TimeDelta = TimeDelta::minutes(15);

#[async_trait]
pub(crate) trait Provider: Send + Sync {
    /// What a client should ask for, so that its token has a name and groups.
    async fn scopes(&self) -> Result<BTreeSet<String>, Denied>;

    /// Where to send the browser.
    async fn start(&self, flow: &Flow) -> Result<String, Denied>;

    /// Who has signed in, given the code that the browser came back with.
    async fn finish(&self, flow: &Flow, code: String) -> Result<User, Denied>;

    /// Whose access token this is, if it is meant for this server.
    async fn holder_of(&self, token: &str) -> Result<User, Denied>;

    /// Where a browser ends its session with the provider, if there is such a place.
    async fn sign_out_url(&self) -> Option<String>;
}

pub(crate) struct SignIn {
    pub provider: Box<dyn Provider>,
    pub config: Oidc,
}

/// One sign-in that is under way. The browser keeps its secret in a cookie, so any server can finish it.
pub(crate) struct Flow {
    secret: String,
}

impl Flow {
    pub fn new() -> Self {
        Self { secret: new_secret() }
    }

    /// A value for one `purpose`, such as the nonce, which tells nothing of the others.
    pub fn value_for(&self, purpose: &str) -> String {
        sha256(format!("{purpose} {}", self.secret).as_bytes())
    }

    pub fn state(&self) -> String {
        self.value_for("state")
    }
}

impl SignIn {
    /// How long a browser stays signed in, and so how long it may keep a group that the provider has taken away.
    pub const LIFETIME: TimeDelta = TimeDelta::hours(8);

    /// `None` if the project has no `server.oidc`.
    pub async fn of(project: &Project) -> Result<Option<Self>, Error> {
        let Some(config) = project.config().server.oidc.clone() else { return Ok(None) };
        Ok(Some(Self { provider: connect(&config, project).await?, config }))
    }

    /// The token of a browser that has signed in.
    pub fn token_in<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        self.cookie(headers, "token")
    }

    /// A `Set-Cookie` value that keeps `token`, or with `None` clears it.
    pub fn token_cookie(&self, token: Option<&str>) -> String {
        self.set_cookie("token", token, Self::LIFETIME)
    }

    /// The flow with this `state`, if this browser began it.
    pub fn flow_in(&self, headers: &HeaderMap, state: &str) -> Option<Flow> {
        let flow = Flow { secret: self.cookie(headers, state)?.to_owned() };
        (flow.state() == state).then_some(flow)
    }

    /// Each flow has a cookie of its own, so that two tabs can sign in at once.
    pub fn flow_cookie(&self, flow: &Flow) -> String {
        self.set_cookie(&flow.state(), Some(&flow.secret), FLOW_LIFETIME)
    }

    pub fn ended_flow_cookie(&self, flow: &Flow) -> String {
        self.set_cookie(&flow.state(), None, FLOW_LIFETIME)
    }

    fn cookie<'a>(&self, headers: &'a HeaderMap, kind: &str) -> Option<&'a str> {
        let name = self.cookie_name(kind);
        // Another application's cookie need not be ASCII, or even UTF-8.
        let lines = headers.get_all(header::COOKIE).iter();
        let pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        pairs
            .filter_map(|pair| str::from_utf8(pair).ok())
            .find_map(|pair| pair.trim().strip_prefix(&name)?.strip_prefix('='))
    }

    fn set_cookie(&self, kind: &str, value: Option<&str>, lifetime: TimeDelta) -> String {
        let name = self.cookie_name(kind);
        let seconds = value.map_or(0, |_| lifetime.num_seconds());
        let secure = if self.is_https() { "; Secure" } else { "" };
        format!(
            "{name}={}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}",
            value.unwrap_or_default()
        )
    }

    /// Projects on one host share its cookies, hence the digest. No other host can set a `__Host-` cookie.
    fn cookie_name(&self, kind: &str) -> String {
        let prefix = if self.is_https() { "__Host-" } else { "" };
        format!("{prefix}reigner-{:.8}-{kind:.16}", sha256(self.config.url("").as_bytes()))
    }

    fn is_https(&self) -> bool {
        self.config.url("").to_ascii_lowercase().starts_with("https:")
    }
}

#[cfg(feature = "oidc")]
async fn connect(config: &Oidc, project: &Project) -> Result<Box<dyn Provider>, Error> {
    Ok(Box::new(crate::oidc::OpenId::connect(config, project.env()).await?))
}

#[cfg(not(feature = "oidc"))]
async fn connect(_: &Oidc, _: &Project) -> Result<Box<dyn Provider>, Error> {
    Err(Error::Usage(
        "the config has `server.oidc`, but this reigner was built without the feature `oidc`\n  \
         Install it again with `--features oidc`."
            .to_owned(),
    ))
}
