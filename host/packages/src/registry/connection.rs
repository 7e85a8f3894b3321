//! A connection to one repository: HTTP or HTTPS, and the first login that it accepts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, RegistryOperation};
use reigner_core::env::Env;
use reqwest::StatusCode;
use reqwest::redirect::Policy;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::PATIENCE;
use super::request_error::RequestError;
use crate::auth::{Logins, is_token};
use crate::{Error, Reference, Result};

const CONNECT: Duration = Duration::from_secs(10);

pub struct Connection {
    protocol: ClientProtocol,
    logins: Logins,
    /// One for each login, since a client keeps the first that it is given.
    clients: Vec<OnceCell<Client>>,
    /// The login that last worked.
    accepted: AtomicUsize,
}

/// What one request is made with.
pub struct Session {
    pub client: Client,
    pub auth: RegistryAuth,
    pub image: oci_client::Reference,
}

impl Connection {
    pub async fn open(reference: &Reference, env: &Env, is_alone: bool) -> Result<Self> {
        let env = env.clone();
        let registry = reference.registry().to_owned();
        let logins = tokio::task::spawn_blocking(move || Logins::find(&env, &registry, is_alone)).await;
        let logins = logins.map_err(|error| Error::Invalid(format!("cannot look up a login: {error}")))??;
        let mut connection = Self {
            protocol: ClientProtocol::Https,
            clients: vec![OnceCell::new(); logins.offers.len()],
            logins,
            accepted: AtomicUsize::new(0),
        };
        if reference.is_loopback() {
            let protocol = loopback_protocol(reference).await;
            connection.protocol = protocol.map_err(|error| connection.explain(reference, error))?;
        }
        Ok(connection)
    }

    /// Makes `request` with each login in turn, until one is not refused.
    pub async fn call<T, F>(&self, reference: &Reference, request: impl Fn(Session) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, RequestError>>,
    {
        for login in self.accepted.load(Ordering::Relaxed)..self.clients.len() {
            let outcome = match self.session(reference, login).await {
                Ok(session) => request(session).await,
                Err(error) => Err(error),
            };
            if !matches!(outcome, Err(RequestError::Refused)) {
                self.accepted.store(login, Ordering::Relaxed);
                return outcome.map_err(|error| self.explain(reference, error));
            }
        }
        Err(self.explain(reference, RequestError::Refused))
    }

    async fn session(&self, reference: &Reference, login: usize) -> Result<Session, RequestError> {
        let registry = reference.registry().to_owned();
        let repository = reference.repository().to_owned();
        let image = match (reference.digest(), reference.tag().unwrap_or_default()) {
            (Some(digest), _) => oci_client::Reference::with_digest(registry, repository, digest.to_string()),
            (None, tag) => oci_client::Reference::with_tag(registry, repository, tag.to_owned()),
        };
        let auth = self.logins.offers[login].clone();
        let log_in = || async {
            let client = Client::try_from(self.config(reference))?;
            match timeout(PATIENCE, client.auth(&image, &auth, RegistryOperation::Pull)).await?? {
                // The client would panic on it.
                Some(token) if !is_token(&token) => {
                    Err(RequestError::Failed("it issued a malformed token".into()))
                }
                _ => Ok(client),
            }
        };
        let client = self.clients[login].get_or_try_init(log_in).await?.clone();
        Ok(Session { client, auth, image })
    }

    fn config(&self, reference: &Reference) -> ClientConfig {
        ClientConfig {
            protocol: self.protocol.clone(),
            // Not every registry takes a blob in chunks.
            use_monolithic_push: true,
            connect_timeout: Some(CONNECT),
            user_agent: concat!("reigner/", env!("CARGO_PKG_VERSION")),
            // A proxy has a loopback of its own. Naming one that exempts every host is the only way to turn
            // off the environment's.
            http_proxy: reference.is_loopback().then(|| format!("http://{}", reference.registry())),
            no_proxy: Some("*,0.0.0.0/0,::/0".to_owned()),
            ..ClientConfig::default()
        }
    }

    fn explain(&self, at: &Reference, error: RequestError) -> Error {
        let reference = at.to_string();
        match error {
            RequestError::Refused => self.logins.refusal(at),
            RequestError::Missing => Error::Missing { reference },
            RequestError::Altered => Error::Altered { reference },
            RequestError::Unreachable(cause) => Error::Unreachable { reference, cause },
            RequestError::Interrupted(cause) => Error::Interrupted { reference, cause },
            RequestError::Failed(cause) => Error::Registry { reference, cause },
        }
    }
}

/// Probes a loopback registry with plain HTTP and no login. A TLS server answers that with 400, or hangs up.
async fn loopback_protocol(reference: &Reference) -> Result<ClientProtocol, RequestError> {
    let client = reqwest::Client::builder().no_proxy().redirect(Policy::none()).build()?;
    match timeout(CONNECT, client.get(format!("http://{}/v2/", reference.registry())).send()).await? {
        Ok(answer) if answer.status() != StatusCode::BAD_REQUEST => Ok(ClientProtocol::Http),
        _ => Ok(ClientProtocol::Https),
    }
}
