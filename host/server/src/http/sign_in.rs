//! Signing in and out, saying who is signed in, and telling MCP clients where tokens come from.

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use reigner_core::team::Credential;
use serde::Deserialize;
use serde_json::{Value, json};

use super::App;
use crate::caller::Caller;
use crate::problem::Problem;
use crate::users::{Denied, Flow, SignIn, issue_token};

/// Where RFC 9728 puts a resource's metadata. The resource's own path follows it.
const METADATA: &str = "/.well-known/oauth-protected-resource";

/// What the provider sends the browser back with.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Callback {
    state: String,
    code: Option<String>,
    error: String,
    error_description: String,
}

/// None of these needs a token.
pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/auth/login", get(login))
        .route("/auth/callback", get(callback))
        .route("/auth/logout", post(logout))
        .route(METADATA, get(metadata))
        .route(&format!("{METADATA}/{{*resource}}"), get(metadata))
}

/// The reply to a request for `uri` that has no caller. It says where to get a token, if there is a provider.
pub(super) fn refusal(app: &App, denied: Denied, uri: &Uri) -> Problem {
    let problem = Problem::from(denied);
    let Some(SignIn { config, .. }) = &app.guard.authenticator.sign_in else { return problem };
    let metadata = config.url(&format!("{METADATA}{}", resource_path(uri)));
    problem.with_sign_in(config.url("/auth/login"), &metadata)
}

pub(super) async fn me(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Value>, Problem> {
    let Caller::User(member) = caller else { return Ok(Json(json!({ "user": null }))) };
    let account = member.account.clone();
    let spent = app.as_reader(async move { account.spent().map_err(Problem::internal) }).await?;
    Ok(Json(json!({
        "user": member.user, "is_admin": member.is_admin,
        "spent_today": { "runs": spent.runs, "cost_usd": spent.cost_usd },
        "daily_budget": app.project.config().server.daily_budget,
    })))
}

async fn login(State(app): State<Arc<App>>) -> Result<Response, Problem> {
    let sign_in = configured(&app)?;
    let flow = Flow::new();
    Ok(match sign_in.provider.start(&flow).await {
        Ok(url) => ([(header::SET_COOKIE, sign_in.flow_cookie(&flow))], Redirect::to(&url)).into_response(),
        Err(denied) => failure(sign_in, denied).into_response(),
    })
}

async fn callback(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    query: Result<Query<Callback>, QueryRejection>,
) -> Result<Response, Problem> {
    let sign_in = configured(&app)?;
    let Query(callback) = query.unwrap_or_default();
    let Some(flow) = sign_in.flow_in(&headers, &callback.state) else {
        return Ok(Redirect::to(&sign_in.config.url("/?sign_in=expired")).into_response());
    };
    let finished = async {
        let Callback { code, error, error_description, .. } = callback;
        let declined = || Denied::Unknown(format!("the provider said {error:?}: {error_description:?}"));
        let user = sign_in.provider.finish(&flow, code.ok_or_else(declined)?).await?;
        let users = &app.guard.authenticator;
        users.with_users(|users| issue_token(users, user, Some(SignIn::LIFETIME))).await
    };
    let mut cookies = vec![sign_in.ended_flow_cookie(&flow)];
    let next = match finished.await {
        Ok(token) => {
            cookies.push(sign_in.token_cookie(Some(&token)));
            Redirect::to(&sign_in.config.url("/"))
        }
        Err(denied) => failure(sign_in, denied),
    };
    Ok((AppendHeaders(cookies.into_iter().map(|cookie| (header::SET_COOKIE, cookie))), next).into_response())
}

/// Ends this browser's sign-in on every server, and says where it can end the provider's too.
async fn logout(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, Problem> {
    let sign_in = configured(&app)?;
    if let Some(digest) = sign_in.token_in(&headers).map(Credential::digest_of) {
        app.guard.authenticator.with_users(move |users| users.revoke(&digest)).await?;
    }
    let next = sign_in.provider.sign_out_url().await.unwrap_or_else(|| sign_in.config.url("/"));
    Ok(([(header::SET_COOKIE, sign_in.token_cookie(None))], Json(json!({ "next": next }))).into_response())
}

async fn metadata(State(app): State<Arc<App>>, uri: Uri) -> Result<Json<Value>, Problem> {
    let SignIn { config, provider } = configured(&app)?;
    Ok(Json(json!({
        "resource": config.url(resource_path(&uri)),
        "authorization_servers": [config.issuer],
        "scopes_supported": provider.scopes().await?,
        "bearer_methods_supported": ["header"],
    })))
}

/// MCP clients expect `/mcp` to be a resource of its own. The rest of the server is one.
fn resource_path(uri: &Uri) -> &'static str {
    if uri.path().ends_with("/mcp") { "/mcp" } else { "" }
}

fn configured(app: &App) -> Result<&SignIn, Problem> {
    let absent =
        || Problem::new(StatusCode::NOT_FOUND, "this server has no identity provider (`server.oidc`)");
    app.guard.authenticator.sign_in.as_ref().ok_or_else(absent)
}

/// Sends the browser back to the page, which says that the sign-in failed. Only the log has the cause.
fn failure(sign_in: &SignIn, denied: Denied) -> Redirect {
    let (Denied::Unknown(cause) | Denied::Unavailable { cause, .. }) = denied;
    tracing::warn!("a sign-in failed: {cause:.500}");
    Redirect::to(&sign_in.config.url("/?sign_in=failed"))
}
