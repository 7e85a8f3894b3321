//! The HTTP client for each origin: direct or through a proxy, and with which certificates.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use reigner_core::config::Origin;
use reqwest::{Certificate, Client, Proxy};
use tokio::sync::Mutex;

use super::address::{self, Reach};
use super::problem::Problem;

/// Where only the proxy can resolve names, a local lookup may hang rather than fail.
const FIRST_LOOKUP: Duration = Duration::from_secs(2);

/// One entry's clients. Each is made on first use, and keeps its connections from call to call.
#[derive(Default)]
pub struct Network(Mutex<HashMap<Origin, Route>>);

#[derive(Clone)]
pub struct Route {
    client: Client,
    proxy: Option<http::Uri>,
}

impl Network {
    /// `reach` must be the same for every request to `origin`.
    pub async fn route(&self, origin: &Origin, reach: Reach) -> Result<Route, Problem> {
        let mut routes = self.0.lock().await;
        if let Some(route) = routes.get(origin) {
            return Ok(route.clone());
        }
        if reach == Reach::Public {
            // Refuses a plainly private name before anything counts as used. Each direct connection is checked
            // again by its resolver; a proxy does its own lookup, so there this is the only check.
            let lookup = address::look_up(origin.url().host_str().unwrap_or_default());
            if let Ok(Ok(addresses)) = tokio::time::timeout(FIRST_LOOKUP, lookup).await {
                reach.check(&addresses)?;
            }
        }
        let owned = origin.clone();
        // Reading the system's certificates blocks.
        let route = tokio::task::spawn_blocking(move || Route::new(&owned, reach)).await;
        let route = route.map_err(|error| Problem::Transport(error.to_string()))??;
        routes.insert(origin.clone(), route.clone());
        Ok(route)
    }
}

impl Route {
    pub async fn send(&self, request: reqwest::Request) -> Result<reqwest::Response, Problem> {
        self.client.execute(request).await.map_err(|error| match (error.into(), &self.proxy) {
            (Problem::Transport(cause), Some(proxy)) => {
                Problem::Transport(format!("through the proxy {proxy}: {cause}"))
            }
            (problem, _) => problem,
        })
    }

    fn new(origin: &Origin, reach: Reach) -> Result<Self, Problem> {
        let proxy = proxy_for(origin, &Matcher::from_system());
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("reigner/", env!("CARGO_PKG_VERSION")))
            .no_proxy();
        // The route is chosen here and not by the client, so no direct connection can miss the address check.
        let mut builder = match &proxy {
            Some(proxy) => builder.proxy(through(proxy)?),
            None => builder.dns_resolver(reach),
        };
        let proxy = proxy.map(|proxy| proxy.uri().clone());
        let schemes = [Some(origin.url().scheme()), proxy.as_ref().and_then(http::Uri::scheme_str)];
        if !schemes.contains(&Some("https")) {
            // Plain HTTP must work on a machine that has no certificates.
            builder = builder.tls_certs_only([]);
        } else if let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty()) {
            // The verifiers of macOS and Windows do not read this variable themselves.
            builder = builder.tls_certs_merge(authorities(file.as_ref())?);
        }
        Ok(Self { client: builder.build()?, proxy })
    }
}

/// Loopback addresses bypass the proxy: it would reach its own machine, and would see a local server's secret.
fn proxy_for(origin: &Origin, proxies: &Matcher) -> Option<Intercept> {
    proxies.intercept(&origin.to_string().parse().ok()?).filter(|_| !address::is_this_machine(origin))
}

fn through(proxy: &Intercept) -> Result<Proxy, Problem> {
    let address = proxy.uri();
    if !matches!(address.scheme_str(), Some("http" | "https")) {
        return Err(Problem::Setup(format!(
            "{address} is not an HTTP proxy. Name one in HTTPS_PROXY and HTTP_PROXY, or add the host to NO_PROXY."
        )));
    }
    let plain = Proxy::all(address.to_string())?;
    Ok(match proxy.basic_auth() {
        Some(credentials) => plain.custom_http_auth(credentials.clone()),
        None => plain,
    })
}

fn authorities(file: &Path) -> Result<Vec<Certificate>, Problem> {
    let unusable = |cause: String| {
        Problem::Setup(format!(
            "SSL_CERT_FILE names {}: {cause}. Set it to a PEM file, or unset it.",
            file.display()
        ))
    };
    let pem = std::fs::read(file).map_err(|error| unusable(error.to_string()))?;
    let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
    certificates.ok_or_else(|| unusable("it holds no certificate that can be read".to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(origin: &str, expected: Option<&str>) {
        let proxies =
            Matcher::builder().http("plain.example:1").https("tls.example:2").no("corp.example").build();
        let proxy = proxy_for(&origin.parse().expect("an origin"), &proxies);
        assert_eq!(proxy.as_ref().and_then(|proxy| proxy.uri().host()), expected, "{origin}");
    }

    /// Guards against DNS rebinding, where a name is public at first and private later.
    #[tokio::test]
    async fn a_connection_checks_its_own_addresses() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
        let port = server.local_addr().expect("an address").port();
        let origin: Origin = format!("http://app.localhost:{port}").parse().expect("an origin");
        let mut request = reqwest::Request::new(http::Method::GET, origin.url().clone());
        *request.timeout_mut() = Some(Duration::from_secs(10));
        let outcome = Route::new(&origin, Reach::Public).expect("a client").send(request).await;
        assert!(matches!(outcome, Err(Problem::NotPublic(_))), "{outcome:?}");
    }

    #[test]
    fn the_proxy_serves_all_but_this_machine_and_the_exceptions() {
        check("http://api.example", Some("plain.example"));
        check("https://api.example", Some("tls.example"));
        check("https://10.0.0.1", Some("tls.example"));
        check("https://wiki.corp.example", None);
        check("http://localhost:8080", None);
        check("http://127.0.0.2", None);
        check("http://[::ffff:127.0.0.1]", None);
    }
}
