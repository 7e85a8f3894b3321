//! Requests to OpenSearch. Every error names the server, and none holds its password.

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reigner_library::index::{IndexError, Result};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Method, StatusCode, Url};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::runtime::block_on;

const FORM: &str = "https://USER:PASSWORD@HOST:PORT";
/// A merge may take this many times the timeout, since its time grows with the index.
const MERGE_PATIENCE: u32 = 100;
/// A refresh or a flush writes only what the server has buffered. Any longer, and a hung server would hang an ingest.
const WRITE_PATIENCE: u32 = 3;
/// In characters. A cause may quote the whole query.
const LONGEST_REASON: usize = 300;
/// How long to wait before each further try at what the server was too busy for.
pub const BACKOFF: [Duration; 5] = [
    Duration::from_millis(250),
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

pub struct Client {
    /// With no user, password or closing slash.
    address: String,
    /// The user and the password.
    login: Option<(String, String)>,
    /// `None` stands for those that the system trusts.
    authorities: Option<Vec<Certificate>>,
    timeout: Duration,
    /// Made on first use, since reading the system's authorities takes a while.
    http: OnceLock<Result<reqwest::Client, String>>,
}

/// What OpenSearch says of a failure.
#[derive(Deserialize)]
pub struct Cause {
    #[serde(rename = "type")]
    pub kind: String,
    reason: Option<String>,
    caused_by: Option<Box<Cause>>,
    #[serde(default)]
    root_cause: Vec<Cause>,
}

/// On how many shards a request ran.
#[derive(Default, Deserialize)]
pub struct Shards {
    pub total: u32,
    pub successful: u32,
    pub failed: u32,
    #[serde(default)]
    failures: Vec<ShardFailure>,
}

#[derive(Deserialize)]
struct ShardFailure {
    reason: Cause,
}

impl Client {
    /// No error repeats `url`.
    pub fn new(url: &str, timeout: Duration) -> Result<Self, String> {
        let parsed = Url::parse(url.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let escapes = "In a password, write / as %2F, ? as %3F and # as %23";
        let wrong = || format!("it is not a URL of the form {FORM}. {escapes}");
        let url = parsed.ok_or_else(wrong)?;
        // Otherwise a part of the password would be taken for the host or the path, and be shown.
        if url.path().contains('@')
            || url.query().is_some_and(|it| it.contains('@'))
            || url.fragment().is_some()
        {
            return Err(wrong());
        }
        let is_plain = url.scheme() == "http";
        let mut authorities = is_plain.then(Vec::new);
        for (key, path) in url.query_pairs() {
            if key != "sslrootcert" || is_plain {
                return Err("its only option is `sslrootcert`, with https".to_owned());
            }
            authorities = (path != "system").then(|| read_authorities(&path)).transpose()?;
        }
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let has_login = !url.username().is_empty() || url.password().is_some();
        Ok(Self {
            address: url.origin().ascii_serialization() + url.path().trim_end_matches('/'),
            login: has_login.then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default()))),
            authorities,
            timeout,
            http: OnceLock::new(),
        })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, Vec::new(), self.timeout)
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: impl Into<Vec<u8>>) -> Result<T> {
        self.send(Method::POST, path, body.into(), self.timeout)
    }

    pub fn put<T: DeserializeOwned>(&self, path: &str, body: impl Into<Vec<u8>>) -> Result<T> {
        self.send(Method::PUT, path, body.into(), self.timeout)
    }

    pub fn delete(&self, path: &str) -> Result<()> {
        self.send::<IgnoredAny>(Method::DELETE, path, Vec::new(), self.timeout).map(drop)
    }

    /// Runs `action`, such as `_refresh`, on every shard of `index`.
    pub fn maintain(&self, index: &str, action: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Reply {
            _shards: Shards,
        }
        let patience = if action.starts_with("_forcemerge") { MERGE_PATIENCE } else { WRITE_PATIENCE };
        let timeout = self.timeout.saturating_mul(patience);
        let reply: Reply = self.send(Method::POST, &format!("{index}/{action}"), Vec::new(), timeout)?;
        // The total includes replicas that have no machine, so it may be more than those that succeeded.
        if reply._shards.failed > 0 { Err(self.partial(&reply._shards)) } else { Ok(()) }
    }

    /// `what` continues the sentence "OpenSearch at …".
    pub fn refusal(&self, what: impl fmt::Display) -> IndexError {
        IndexError::Refused(format!("OpenSearch at {} {what}", self.address))
    }

    pub fn failure(&self, cause: &Cause) -> IndexError {
        if cause.kind == "index_not_found_exception" {
            return IndexError::Missing;
        }
        self.refusal(format_args!("says: {cause}"))
    }

    pub fn partial(&self, shards: &Shards) -> IndexError {
        let cause = shards.failures.first().map(|it| format!(": {}", it.reason)).unwrap_or_default();
        self.refusal(format_args!(
            "answered for only {} of {} shards{cause}",
            shards.successful, shards.total
        ))
    }

    fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Vec<u8>,
        timeout: Duration,
    ) -> Result<T> {
        tracing::trace!(target: "opensearch", "{method} {path}");
        let mut request = self.http()?.request(method, format!("{}/{path}", self.address)).timeout(timeout);
        if let Some((user, password)) = &self.login {
            request = request.basic_auth(user, Some(password));
        }
        if !body.is_empty() {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let exchange = block_on(async {
            let mut waits = BACKOFF.into_iter();
            loop {
                let response = request.try_clone().expect("its body is no stream").send().await?;
                match waits.next().filter(|_| response.status() == StatusCode::TOO_MANY_REQUESTS) {
                    Some(wait) => tokio::time::sleep(wait).await,
                    None => return Ok((response.status(), response.bytes().await?)),
                }
            }
        });
        let (status, reply) = exchange.map_err(|error| self.unreachable(&error, timeout))?;
        if !status.is_success() {
            return Err(self.rejection(status, &reply));
        }
        // What is not OpenSearch's own error is never shown, since a proxy's page may repeat the request's headers.
        serde_json::from_slice(&reply)
            .map_err(|_| self.refusal("gave a reply that OpenSearch would not. Check its URL"))
    }

    fn rejection(&self, status: StatusCode, reply: &[u8]) -> IndexError {
        if status == StatusCode::UNAUTHORIZED {
            return self.refusal("did not accept the user and password of its URL (401)");
        }
        let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
        match Cause::deserialize(&reply["error"]) {
            Ok(cause) => self.failure(&cause),
            Err(_) if reply["found"] == false => IndexError::Damaged("it lacks its last commit".to_owned()),
            Err(_) => self.refusal(format_args!("answered {status}")),
        }
    }

    fn unreachable(&self, error: &reqwest::Error, timeout: Duration) -> IndexError {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let what = if error.is_timeout() {
            format!("did not answer within {} s (`storage.timeout_seconds`)", timeout.as_secs())
        } else if cause.contains("UnknownIssuer") {
            format!(
                "cannot be reached: {cause}. To trust a private authority, add ?sslrootcert=FILE to its URL"
            )
        } else {
            format!("cannot be reached: {cause}")
        };
        IndexError::Unavailable(format!("OpenSearch at {} {what}", self.address))
    }

    fn http(&self) -> Result<&reqwest::Client> {
        let build = || {
            // As for any database, a proxy that is set for the web is not used.
            let mut builder = reqwest::Client::builder().no_proxy().redirect(Policy::none());
            if let Some(authorities) = &self.authorities {
                builder = builder.tls_certs_only(authorities.iter().cloned());
            }
            builder.build().map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())
        };
        self.http
            .get_or_init(build)
            .as_ref()
            .map_err(|cause| self.refusal(format_args!("cannot be used: {cause}")))
    }
}

fn read_authorities(path: &str) -> Result<Vec<Certificate>, String> {
    let pem =
        std::fs::read(path).map_err(|cause| format!("its `sslrootcert`, {path}, cannot be read: {cause}"))?;
    let found = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("its `sslrootcert`, {path}, holds no PEM certificate"))
}

/// The innermost cause, since the outer ones say only such things as "all shards failed".
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(inner) = self.caused_by.as_deref().or(self.root_cause.first()) {
            return inner.fmt(f);
        }
        let reason = self.reason.as_deref().unwrap_or_default().replace(char::is_control, " ");
        write!(f, "{reason:.LONGEST_REASON$} ({})", self.kind)
    }
}
