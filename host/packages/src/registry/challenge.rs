//! How a registry asks for a login, and the `Authorization` header that answers it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oci_client::secrets::RegistryAuth;
use reqwest::header::{HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Client, Response, StatusCode};
use serde::Deserialize;
use url::Url;

use super::request_error::RequestError;
use super::transport::{read, send, successful};
use crate::auth::is_token;

const MAX_TOKEN_BYTES: u64 = 1 << 20;

pub enum Challenge {
    Basic,
    /// The address of a token service, which trades a login for a bearer token.
    Bearer(Url),
}

#[derive(Deserialize)]
struct Issued {
    token: Option<String>,
    access_token: Option<String>,
}

impl Challenge {
    /// `None` unless `response` is a 401 from the registry at `base` itself, with a challenge that is safe to answer.
    pub fn of(response: &Response, base: &Url) -> Option<Self> {
        if response.status() != StatusCode::UNAUTHORIZED || response.url().origin() != base.origin() {
            return None;
        }
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
        let challenges: Vec<_> = headers
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .collect();
        let Some(bearer) = challenges.iter().find(|it| it.scheme.eq_ignore_ascii_case("bearer")) else {
            return Some(Self::Basic);
        };
        let parameter = |name: &str| {
            let found = bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let mut service = Url::parse(&parameter("realm")?).ok()?;
        service.query_pairs_mut().extend_pairs(parameter("service").map(|name| ("service", name)));
        // A password for a registry that has TLS is never sent without it.
        [base.scheme(), "https"].contains(&service.scheme()).then_some(Self::Bearer(service))
    }

    /// The header that presents `login` for `scope`, or `None` if there is nothing to present.
    pub async fn answer(
        challenge: Option<&Self>,
        client: &Client,
        login: &RegistryAuth,
        scope: &str,
    ) -> Result<Option<HeaderValue>, RequestError> {
        let text = match (challenge, login) {
            (_, RegistryAuth::Bearer(token)) => format!("Bearer {token}"),
            (Some(Self::Bearer(service)), _) => {
                format!("Bearer {}", token(client, service, login, scope).await?)
            }
            (Some(Self::Basic), RegistryAuth::Basic(user, password)) => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
            }
            _ => return Ok(None),
        };
        let mut header = HeaderValue::try_from(text).map_err(|_| RequestError::Refused)?;
        header.set_sensitive(true);
        Ok(Some(header))
    }
}

async fn token(
    client: &Client,
    service: &Url,
    login: &RegistryAuth,
    scope: &str,
) -> Result<String, RequestError> {
    let mut url = service.clone();
    url.query_pairs_mut().append_pair("scope", scope);
    let request = match login {
        RegistryAuth::Basic(user, password) => client.get(url).basic_auth(user, Some(password)),
        _ => client.get(url),
    };
    let response = match successful(send(client, &request.build()?).await?).await {
        // Token services turn down a login or a scope with several statuses.
        Err(RequestError::Missing | RequestError::Rejected(_)) => return Err(RequestError::Refused),
        other => other?,
    };
    let issued = serde_json::from_slice::<Issued>(&read(response, MAX_TOKEN_BYTES).await?).ok();
    let token = issued.and_then(|issued| issued.token.filter(|it| !it.is_empty()).or(issued.access_token));
    token
        .filter(|token| is_token(token))
        .ok_or_else(|| RequestError::Failed("it issued a malformed token".into()))
}
