//! The `server` block: who administers a shared server, what a user may spend, and how users sign in.

use serde::{Deserialize, Serialize};

use super::non_empty;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// The group whose members are administrators.
    #[serde(deserialize_with = "non_empty")]
    pub admin_group: String,
    pub daily_budget: DailyBudget,
    pub oidc: Option<Oidc>,
}

impl Default for Server {
    fn default() -> Self {
        Self { admin_group: "admins".to_owned(), daily_budget: DailyBudget::default(), oidc: None }
    }
}

/// The most that each user may spend in a day, by UTC. What is not given has no limit.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DailyBudget {
    pub runs: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// Sign-in by OpenID Connect.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Oidc {
    #[serde(deserialize_with = "non_empty")]
    pub issuer: String,
    #[serde(deserialize_with = "non_empty")]
    pub client_id: String,
    /// A public client has no secret.
    #[serde(default)]
    pub client_secret_env: Option<String>,
    /// Where browsers reach this server.
    #[serde(deserialize_with = "non_empty")]
    pub public_url: String,
    /// The claim that lists a user's groups, if it is not `groups`.
    #[serde(default)]
    pub groups_claim: Option<String>,
    /// What an access token must be meant for, if that is not `public_url`.
    #[serde(default)]
    pub audience: Option<String>,
    /// To ask for besides `openid`.
    #[serde(default)]
    pub scopes: Option<Vec<String>>,
}

impl Oidc {
    /// The public address of `path`, which is empty or starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.trim_end_matches('/'))
    }
}
