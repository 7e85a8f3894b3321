//! A connection to one registry: HTTP or HTTPS, the first login that it accepts, and another try when it is busy.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reigner_core::env::Env;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use tokio::time::timeout;
use url::Url;

use super::challenge::Challenge;
use super::request_error::RequestError;
use super::transport::{self, send};
use crate::auth::Logins;
use crate::reference::DOCKER_HUB;
use crate::{Error, Reference, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Connection {
    pub client: Client,
    /// Ends in `/v2/`.
    base: Url,
    logins: Logins,
    /// How the registry asked for a login when it was first reached.
    challenge: Option<Challenge>,
    /// The login that last worked for each scope, since one that opens a repository need not open its neighbour.
    accepted: Mutex<HashMap<String, Accepted>>,
}

#[derive(Clone)]
struct Accepted {
    /// An index into [`Logins::offers`].
    login: usize,
    authorization: Option<HeaderValue>,
}

impl Connection {
    /// `in_use` are all the registries that the project uses.
    pub async fn open(reference: &Reference, env: &Env, in_use: &[String]) -> Result<Self> {
        let env = env.clone();
        let in_use = in_use.to_vec();
        let registry = reference.registry().to_owned();
        let logins = tokio::task::spawn_blocking(move || Logins::find(&env, &registry, &in_use)).await;
        let logins = logins.map_err(|error| Error::Invalid(format!("cannot look up a login: {error}")))??;
        match ping(reference).await {
            Ok((client, base, challenge)) => {
                Ok(Self { client, base, logins, challenge, accepted: Mutex::default() })
            }
            Err(error) => Err(error.explain(reference, &logins)),
        }
    }

    /// `path` is below `/v2/`, and is made of a reference's checked parts.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("/v2/{path}"));
        url
    }

    /// Sends `request` with each login in turn, until one is not refused. `scope` is the right that it needs.
    pub async fn call(&self, scope: &str, request: RequestBuilder) -> Result<Response, RequestError> {
        let mut request = request.build()?;
        if request.url().origin() != self.base.origin() {
            // An upload may go to another host, which must not see the login.
            return transport::successful(send(&self.client, &request).await?).await;
        }
        let mut known = self.accepted().get(scope).cloned();
        for login in known.as_ref().map_or(0, |known| known.login)..self.logins.offers.len() {
            match self.call_as(login, known.take(), scope, &mut request).await {
                Err(RequestError::Refused) => {}
                outcome => return outcome,
            }
        }
        Err(RequestError::Refused)
    }

    pub fn explain(&self, reference: &Reference, error: RequestError) -> Error {
        error.explain(reference, &self.logins)
    }

    /// Sends `request` with the login at this index. `known` is how it was accepted before, if it was.
    async fn call_as(
        &self,
        login: usize,
        known: Option<Accepted>,
        scope: &str,
        request: &mut reqwest::Request,
    ) -> Result<Response, RequestError> {
        let offer = &self.logins.offers[login];
        let mut authorization = match known {
            Some(known) => known.authorization,
            None => Challenge::answer(self.challenge.as_ref(), &self.client, offer, scope).await?,
        };
        let mut response = self.send_with(request, authorization.clone()).await?;
        // A token may have expired, and some registries challenge only where a login is needed.
        if let Some(challenge) = Challenge::of(&response, &self.base) {
            let fresh = Challenge::answer(Some(&challenge), &self.client, offer, scope).await?;
            if fresh != authorization {
                authorization = fresh;
                response = self.send_with(request, authorization.clone()).await?;
            }
        }
        let outcome = transport::successful(response).await;
        if !matches!(outcome, Err(RequestError::Refused)) {
            self.accepted().insert(scope.to_owned(), Accepted { login, authorization });
        }
        outcome
    }

    async fn send_with(
        &self,
        request: &mut reqwest::Request,
        authorization: Option<HeaderValue>,
    ) -> Result<Response, RequestError> {
        request.headers_mut().remove(AUTHORIZATION);
        request.headers_mut().extend(authorization.map(|value| (AUTHORIZATION, value)));
        send(&self.client, request).await
    }

    fn accepted(&self) -> MutexGuard<'_, HashMap<String, Accepted>> {
        self.accepted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Asks `/v2/` with no login, to learn the protocol and how to log in.
async fn ping(reference: &Reference) -> Result<(Client, Url, Option<Challenge>), RequestError> {
    let host = if reference.registry() == DOCKER_HUB { "index.docker.io" } else { reference.registry() };
    let base_for = |scheme| Url::parse(&format!("{scheme}://{host}/v2/"));
    let mut base = base_for("https")?;
    let builder = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("reigner/", env!("CARGO_PKG_VERSION")));
    // A proxy has a loopback of its own.
    let client = if reference.is_loopback() { builder.no_proxy() } else { builder }.build()?;
    if reference.is_loopback() {
        // A TLS server answers plain HTTP with 400, or hangs up.
        let plain = base_for("http")?;
        let answer = timeout(CONNECT_TIMEOUT, client.get(plain.clone()).send()).await?;
        if answer.is_ok_and(|answer| answer.status() != StatusCode::BAD_REQUEST) {
            base = plain;
        }
    }
    let response = send(&client, &client.get(base.clone()).build()?).await?;
    let challenge = Challenge::of(&response, &base);
    match transport::successful(response).await {
        Err(busy @ RequestError::Unavailable(_)) => Err(busy),
        _ => Ok((client, base, challenge)),
    }
}
