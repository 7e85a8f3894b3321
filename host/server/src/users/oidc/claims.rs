//! What a provider says of a token, whether that came in a JWT or from one of its endpoints.

use chrono::Utc;
use openidconnect::core::{CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm};
use openidconnect::{AdditionalClaims, ExtraTokenFields, IdToken};
use reigner_core::Object;
use reigner_core::config::Oidc;
use reigner_core::team::User;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::refused;
use crate::users::Denied;

/// The claims that may name a person, best first.
const NAMES: [&str; 4] = ["preferred_username", "email", "username", "name"];
/// How far the provider's clock may be ahead of this one, in seconds.
const CLOCK_SKEW: f64 = 60.0;

/// An access token in JWT form has the required claims of an ID token, so one type reads both.
pub(super) type Jwt =
    IdToken<Claims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Claims {
    #[serde(flatten)]
    fields: Object,
}

impl AdditionalClaims for Claims {}
impl ExtraTokenFields for Claims {}

impl Claims {
    /// All of a reply's claims, standard or not.
    pub fn of(reply: &impl Serialize) -> Result<Self, Denied> {
        serde_json::to_value(reply).and_then(serde_json::from_value).map_err(refused)
    }

    pub fn check_id_token(&self, client_id: &str, nonce: &str) -> Result<(), Denied> {
        let is_ours = strings(self.fields.get("aud")).any(|audience| audience == client_id)
            && self.text("azp").is_none_or(|party| party == client_id);
        if !is_ours || self.text("nonce") != Some(nonce) {
            return Err(refused("it is not the ID token of this sign-in"));
        }
        Ok(())
    }

    /// A token for another service must not open this one.
    pub fn check_access_token(&self, config: &Oidc) -> Result<(), Denied> {
        let ours = match &config.audience {
            Some(audience) => vec![audience.clone()],
            None => ["", "/", "/mcp"].map(|path| config.url(path)).into(),
        };
        if !strings(self.fields.get("aud")).any(|audience| ours.iter().any(|own| own == audience)) {
            return Err(refused(format_args!("its audience is not {}", ours[0])));
        }
        let starts = self.fields.get("nbf").and_then(Value::as_f64);
        if starts.is_some_and(|starts| starts > Utc::now().timestamp() as f64 + CLOCK_SKEW) {
            return Err(refused("it is not valid yet"));
        }
        if self.fields.contains_key("cnf") {
            return Err(refused("it is bound to a key, and this server takes only bearer tokens"));
        }
        Ok(())
    }

    /// A token must have a subject. If its client's id stood in for one, all who use that client would be one user.
    pub fn subject(&self) -> Result<&str, Denied> {
        self.text("sub").ok_or_else(|| refused("it has no subject"))
    }

    /// Whether it has both a name and groups.
    pub fn is_complete(&self, config: &Oidc) -> bool {
        self.name().is_some() && self.groups(config).is_some()
    }

    /// Adds the claims of `more` that it lacks.
    pub fn fill_from(&mut self, more: Self) {
        for (key, value) in more.fields {
            self.fields.entry(key).or_insert(value);
        }
    }

    /// A name can change hands, so the id is the issuer and the subject. No name from `reigner user add` has a `#`.
    pub fn user(&self, config: &Oidc) -> Result<User, Denied> {
        let subject = self.subject()?;
        Ok(User {
            id: format!("{}#{subject}", config.issuer),
            name: self.name().unwrap_or(subject).to_owned(),
            groups: strings(self.groups(config)).map(str::to_owned).collect(),
        })
    }

    fn name(&self) -> Option<&str> {
        NAMES.iter().find_map(|key| self.text(key))
    }

    /// The claim's name may be a URL, with dots of its own, or a path such as `realm_access.roles`.
    fn groups(&self, config: &Oidc) -> Option<&Value> {
        let name = config.groups_claim.as_deref().unwrap_or("groups");
        self.fields.get(name).or_else(|| {
            let mut path = name.split('.');
            let outer = self.fields.get(path.next()?)?;
            path.try_fold(outer, |value, key| value.get(key))
        })
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().filter(|text| !text.is_empty())
    }
}

/// A claim that holds one string or a list of them.
fn strings(claim: Option<&Value>) -> impl Iterator<Item = &str> {
    let values = claim.map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice));
    values.into_iter().flatten().filter_map(Value::as_str)
}
