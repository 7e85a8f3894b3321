//! An identity provider that speaks OpenID Connect: the code flow with PKCE, and its access tokens.

mod claims;
mod discovery;

use std::collections::BTreeSet;
use std::error::Error as StdError;

use async_trait::async_trait;
use openidconnect::core::{self, CoreAuthenticationFlow, CoreClientAuthMethod, CoreGenderClaim};
use openidconnect::url::{Host, Url};
use openidconnect::{
    AccessToken, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EmptyAdditionalClaims,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, IssuerUrl, LogoutRequest, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, PostLogoutRedirectUrl, RedirectUrl, RequestTokenError, Scope,
    StandardErrorResponse, StandardTokenIntrospectionResponse, SubjectIdentifier, TokenIntrospectionResponse,
    TokenResponse,
};
use reigner::Error;
use reigner_core::config::Oidc;
use reigner_core::env::Env;
use reigner_core::team::User;

use self::claims::{Claims, Jwt};
use self::discovery::{Discovery, Metadata};
use super::sign_in::Provider;
use super::{Denied, Flow};

const PROVIDER: &str = "the identity provider";
/// Asked for by default, where the provider lists them.
const USUAL_SCOPES: [&str; 3] = ["profile", "email", "groups"];

/// The crate's `CoreClient`, except that introspection keeps claims beyond the standard ones, such as groups.
type Client = openidconnect::Client<
    EmptyAdditionalClaims,
    core::CoreAuthDisplay,
    CoreGenderClaim,
    core::CoreJweContentEncryptionAlgorithm,
    core::CoreJsonWebKey,
    core::CoreAuthPrompt,
    StandardErrorResponse<core::CoreErrorResponseType>,
    core::CoreTokenResponse,
    StandardTokenIntrospectionResponse<Claims, core::CoreTokenType>,
    core::CoreRevocableToken,
    core::CoreRevocationErrorResponse,
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub(super) struct OpenId {
    config: Oidc,
    secret: Option<ClientSecret>,
    callback: RedirectUrl,
    discovery: Discovery,
}

impl OpenId {
    /// A provider that is down gets only a warning, so that a server can start before it does.
    pub async fn connect(config: &Oidc, env: &Env) -> Result<Self, Error> {
        check_url("issuer", &config.issuer)?;
        check_url("public_url", &config.public_url)?;
        let secret = config.client_secret_env.as_ref().map(|name| {
            let unset =
                || Error::Usage(format!("{name} is not set, and `server.oidc.client_secret_env` names it"));
            env.get(name).map(|secret| ClientSecret::new(secret.trim().to_owned())).ok_or_else(unset)
        });
        let malformed = |error| Error::Usage(format!("`server.oidc`: {error}"));
        let this = Self {
            config: config.clone(),
            secret: secret.transpose()?,
            callback: RedirectUrl::new(config.url("/auth/callback")).map_err(malformed)?,
            discovery: Discovery::new(IssuerUrl::new(config.issuer.clone()).map_err(malformed)?)?,
        };
        if let Err(Denied::Unavailable { cause, .. }) = this.discovery.current().await {
            tracing::warn!("{cause}. Nobody can sign in until that is mended");
        }
        Ok(this)
    }

    fn client(&self, metadata: &Metadata) -> Client {
        // Basic is the default of the standard, for a provider that lists no method.
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        Client::from_provider_metadata(metadata.clone(), self.client_id(), self.secret.clone())
            .set_redirect_uri(self.callback.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
    }

    fn client_id(&self) -> ClientId {
        ClientId::new(self.config.client_id.clone())
    }

    /// Asks the provider about a token that says nothing itself. No answer is kept, so a revoked one stops at once.
    async fn introspect(&self, token: &str) -> Result<Claims, Denied> {
        let metadata = self.discovery.current().await?;
        let Some(endpoint) = metadata.additional_metadata().introspection_endpoint.clone() else {
            return Err(refused("it is no JWT, and the provider has no introspection endpoint"));
        };
        let client = self.client(&metadata).set_introspection_url(endpoint);
        let token = AccessToken::new(token.to_owned());
        let request = client.introspect(&token).set_token_type_hint("access_token");
        let reply = request.request_async(&self.discovery.http).await;
        let reply = reply.map_err(|error| request_failure("look up a token", &error))?;
        if !reply.active() {
            return Err(refused("the provider says that it is not active"));
        }
        Claims::of(&reply)
    }

    async fn user_info(&self, client: &Client, token: AccessToken, subject: &str) -> Result<Claims, Denied> {
        let subject = SubjectIdentifier::new(subject.to_owned());
        // A provider need not have this endpoint.
        let Ok(request) = client.user_info(token, Some(subject)) else { return Ok(Claims::default()) };
        let reply = request.request_async::<Claims, _, CoreGenderClaim>(&self.discovery.http).await;
        Claims::of(&reply.map_err(|error| unavailable("read the user's details", &error))?)
    }
}

#[async_trait]
impl Provider for OpenId {
    async fn scopes(&self) -> Result<BTreeSet<String>, Denied> {
        let metadata = self.discovery.current().await?;
        let listed = metadata.scopes_supported().into_iter().flatten().map(|scope| scope.as_str());
        let usual = listed.filter(|scope| USUAL_SCOPES.contains(scope)).map(str::to_owned).collect();
        Ok(self.config.scopes.clone().unwrap_or(usual).into_iter().chain(["openid".to_owned()]).collect())
    }

    async fn start(&self, flow: &Flow) -> Result<String, Denied> {
        let metadata = self.discovery.current().await?;
        let scopes = self.scopes().await?;
        let state = CsrfToken::new(flow.state());
        let nonce = nonce(flow);
        let (url, _, _) = self
            .client(&metadata)
            .disable_openid_scope()
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, move || state, move || nonce)
            .add_scopes(scopes.into_iter().map(Scope::new))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier(flow)))
            .url();
        Ok(url.into())
    }

    async fn finish(&self, flow: &Flow, code: String) -> Result<User, Denied> {
        let client = self.client(&*self.discovery.current().await?);
        let request = client.exchange_code(AuthorizationCode::new(code));
        let request = request.map_err(|error| unavailable("redeem a code", &error))?;
        let tokens = request.set_pkce_verifier(verifier(flow)).request_async(&self.discovery.http).await;
        let tokens = tokens.map_err(|error| request_failure("redeem a code", &error))?;
        let id_token = tokens.id_token().ok_or_else(|| refused("the provider sent no ID token"))?;
        let id_token: Jwt = id_token.to_string().parse().map_err(refused)?;
        let mut claims = self.discovery.verify(&id_token).await?;
        claims.check_id_token(&self.config.client_id, nonce(flow).secret())?;
        // In the code flow, a provider may keep all but the subject for its UserInfo endpoint.
        if !claims.is_complete(&self.config) {
            let more = self.user_info(&client, tokens.access_token().clone(), claims.subject()?).await?;
            claims.fill_from(more);
        }
        claims.user(&self.config)
    }

    async fn holder_of(&self, token: &str) -> Result<User, Denied> {
        let claims = match token.parse::<Jwt>() {
            Ok(jwt) => self.discovery.verify(&jwt).await?,
            Err(_) => self.introspect(token).await?,
        };
        claims.check_access_token(&self.config)?;
        claims.user(&self.config)
    }

    async fn sign_out_url(&self) -> Option<String> {
        let metadata = self.discovery.current().await.ok()?;
        let request = LogoutRequest::from(metadata.additional_metadata().end_session_endpoint.clone()?)
            .set_client_id(self.client_id())
            .set_post_logout_redirect_uri(PostLogoutRedirectUrl::new(self.config.url("/")).ok()?);
        Some(request.http_get_url().into())
    }
}

fn nonce(flow: &Flow) -> Nonce {
    Nonce::new(flow.value_for("nonce"))
}

fn verifier(flow: &Flow) -> PkceCodeVerifier {
    PkceCodeVerifier::new(flow.value_for("verifier"))
}

/// Keys and cookies cross these addresses, so plain HTTP is only for this machine.
fn check_url(key: &str, written: &str) -> Result<(), Error> {
    let is_safe = |url: Url| {
        let is_loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        let is_bare = url.username().is_empty() && url.query().is_none() && url.fragment().is_none();
        is_bare && (url.scheme() == "https" || (url.scheme() == "http" && is_loopback))
    };
    if written.bytes().all(|byte| byte.is_ascii_graphic()) && Url::parse(written).is_ok_and(is_safe) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "`server.oidc.{key}` must be an address such as https://example.com, not `{written}`. Only loopback may use http"
    )))
}

fn refused(cause: impl std::fmt::Display) -> Denied {
    Denied::Unknown(format!("the token is refused: {cause}"))
}

fn unavailable(task: &str, error: &(dyn StdError + 'static)) -> Denied {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let causes: Vec<String> = causes.map(ToString::to_string).collect();
    let cause = format!("cannot {task} at {PROVIDER}: {}", causes.join(": "));
    Denied::Unavailable { what: PROVIDER, cause }
}

/// An error that the provider itself sent is a refusal, and any other is an outage.
fn request_failure<E: openidconnect::ErrorResponse + 'static>(
    task: &str,
    error: &RequestTokenError<reqwest::Error, E>,
) -> Denied {
    match error {
        RequestTokenError::ServerResponse(reply) => {
            refused(format_args!("the provider would not {task}: {reply}"))
        }
        other => unavailable(task, other),
    }
}
