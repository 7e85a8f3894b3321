//! What the HTTP server is set up with.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::uri::Authority;
use reigner::Profile;
use reigner::updater::Updater;

/// How to serve.
pub struct Options {
    /// The name or address to listen on.
    pub host: String,
    /// 0 takes any free port.
    pub port: u16,
    /// The most that a request may ask for, and what it gets if it does not ask.
    pub profile: Profile,
    /// Other names by which clients reach the server.
    pub allowed_hosts: Vec<HostName>,
    /// A project with no users is closed to all, where it would otherwise be its owner's.
    pub users_only: bool,
    pub max_runs: NonZeroUsize,
    /// How long a client may take to send a request, or to take more of a reply.
    pub client_timeout: Duration,
    /// How long a shutdown waits for the runs under way.
    pub grace: Duration,
    /// What keeps the library current, if anything does. Its owner runs it.
    pub updater: Option<Arc<Updater>>,
    /// With this and an updater, documents can be uploaded and removed.
    pub max_upload_bytes: Option<u64>,
}

/// A host's name or address in lower case, and its port if that is not HTTP's or HTTPS's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostName {
    pub(crate) name: String,
    port: Option<u16>,
}

/// It may be given as an origin is, with a scheme.
impl FromStr for HostName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let bare = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or(&text);
        let authority = bare.parse::<Authority>().ok().filter(|_| !bare.contains(['@', '*']));
        let authority =
            authority.ok_or("give one name, such as docs.example.com or docs.example.com:8443")?;
        Ok(Self {
            name: authority.host().trim_end_matches('.').trim_matches(['[', ']']).to_owned(),
            port: authority.port_u16().filter(|port| ![80, 443].contains(port)),
        })
    }
}
