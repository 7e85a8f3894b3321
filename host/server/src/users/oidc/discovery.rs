//! The provider's endpoints and keys, fetched again as they change, and the check of a JWT against them.

use std::sync::Arc;
use std::time::Duration;

use axum::http::Response;
use futures::future::BoxFuture;
use openidconnect::core::{self, CoreIdTokenVerifier};
use openidconnect::{
    AdditionalProviderMetadata, AsyncHttpClient, ClaimsVerificationError, ClientId, EndSessionUrl,
    HttpRequest, HttpResponse, IntrospectionUrl, IssuerUrl, Nonce, ProviderMetadata,
};
use reigner::Error;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, RwLock};
use tokio::time::{Instant, sleep_until};

use super::claims::{Claims, Jwt};
use super::{PROVIDER, refused, unavailable};
use crate::users::Denied;

/// How long a key that the provider has withdrawn may still be believed.
const MAX_AGE: Duration = Duration::from_secs(5 * 60);
/// Anyone can send a token with an unknown key, so the fetches that those cause are spaced out.
const MIN_GAP: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) type Metadata = ProviderMetadata<
    Endpoints,
    core::CoreAuthDisplay,
    core::CoreClientAuthMethod,
    core::CoreClaimName,
    core::CoreClaimType,
    core::CoreGrantType,
    core::CoreJweContentEncryptionAlgorithm,
    core::CoreJweKeyManagementAlgorithm,
    core::CoreJsonWebKey,
    core::CoreResponseMode,
    core::CoreResponseType,
    core::CoreSubjectIdentifierType,
>;

/// The endpoints that the core standard leaves out.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Endpoints {
    pub introspection_endpoint: Option<IntrospectionUrl>,
    pub end_session_endpoint: Option<EndSessionUrl>,
}

impl AdditionalProviderMetadata for Endpoints {}

pub(super) struct Discovery {
    pub http: Http,
    issuer: IssuerUrl,
    /// The last metadata that was fetched, and when it is due to be fetched again.
    known: RwLock<Option<(Arc<Metadata>, Instant)>>,
    /// The last try. Whoever fetches holds this lock, and those who wait for it share the result.
    last_fetch: Mutex<Option<Fetch>>,
}

struct Fetch {
    began: Instant,
    result: Result<Arc<Metadata>, Denied>,
}

impl Discovery {
    pub fn new(issuer: IssuerUrl) -> Result<Self, Error> {
        // A redirect could take the client's secret or a user's token elsewhere.
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
        let client =
            client.build().map_err(|error| Error::Failed(format!("cannot set up HTTPS: {error}")))?;
        Ok(Self { http: Http(client), issuer, known: RwLock::default(), last_fetch: Mutex::default() })
    }

    /// While the provider is down, what it last said still holds.
    pub async fn current(&self) -> Result<Arc<Metadata>, Denied> {
        let known = self.known.read().await.clone();
        match known {
            Some((metadata, due)) if Instant::now() < due => Ok(metadata),
            Some((metadata, _)) => Ok(self.fetch().await.unwrap_or(metadata)),
            None => self.fetch().await,
        }
    }

    /// The claims of a JWT that the provider signed and that has not expired. Its audience is left to the caller.
    pub async fn verify(&self, jwt: &Jwt) -> Result<Claims, Denied> {
        let check = |metadata: &Metadata| {
            let keys = metadata.jwks().clone();
            // With no secret, this takes neither a shared-key algorithm nor `none`.
            let verifier = CoreIdTokenVerifier::new_public_client(
                ClientId::new(String::new()),
                self.issuer.clone(),
                keys,
            )
            .require_audience_match(false)
            .allow_any_alg()
            .allow_all_jose_types();
            jwt.claims(&verifier, |_: Option<&Nonce>| Ok(()))
        };
        let mut checked = check(&*self.current().await?);
        // The provider may have a new key.
        if matches!(checked, Err(ClaimsVerificationError::SignatureVerification(_))) {
            checked = check(&*self.fetch().await?);
        }
        Claims::of(checked.map_err(refused)?)
    }

    /// The result of a fetch that began after this call did.
    async fn fetch(&self) -> Result<Arc<Metadata>, Denied> {
        let asked = Instant::now();
        let mut last = self.last_fetch.lock().await;
        if let Some(Fetch { began, result }) = &*last {
            if *began >= asked {
                return result.clone();
            }
            sleep_until(*began + MIN_GAP).await;
        }
        let began = Instant::now();
        // If this request is dropped half-way, the next must still keep the gap.
        let cut_off =
            Denied::Unavailable { what: PROVIDER, cause: "a fetch of its keys was cut off".to_owned() };
        *last = Some(Fetch { began, result: Err(cut_off) });
        let found = Metadata::discover_async(self.issuer.clone(), &self.http).await;
        let result = found.map(Arc::new).map_err(|error| unavailable("read the configuration", &error));
        let mut known = self.known.write().await;
        let metadata = result.clone().ok().or(known.take().map(|(metadata, _)| metadata));
        *known = metadata.map(|metadata| (metadata, began + MAX_AGE));
        *last = Some(Fetch { began, result: result.clone() });
        result
    }
}

/// Makes `openidconnect` use the version of reqwest that the rest of reigner uses.
pub(super) struct Http(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = reqwest::Error;
    type Future = BoxFuture<'c, reqwest::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let reply = self.0.execute(request.try_into()?).await?;
            let mut response = Response::new(Vec::new());
            *response.status_mut() = reply.status();
            *response.headers_mut() = reply.headers().clone();
            *response.body_mut() = reply.bytes().await?.into();
            Ok(response)
        })
    }
}
