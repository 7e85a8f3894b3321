//! Which addresses a granted name may stand for, and the resolver that lets a connection reach only those.

use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reigner_core::config::Origin;
use reigner_core::net::is_public;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Host;

/// What the names of one origin may resolve to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Public,
    Anywhere,
}

#[derive(Debug, thiserror::Error)]
#[error("the name resolves to {0}, which is not a public address")]
pub struct NotPublic(pub IpAddr);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unresolved(io::Error);

impl Reach {
    /// An address or `localhost` already says where it leads, so whoever granted it needs no `private: true`.
    pub fn implied_by(origin: &Origin) -> Self {
        match origin.url().host() {
            Some(Host::Domain(name)) if name.trim_end_matches('.') != "localhost" => Self::Public,
            _ => Self::Anywhere,
        }
    }

    /// One bad address refuses them all: a name that mixes the two kinds is not what the project meant to grant.
    pub fn check(self, addresses: &[IpAddr]) -> Result<(), NotPublic> {
        match addresses.iter().find(|address| self == Self::Public && !is_public(**address)) {
            Some(address) => Err(NotPublic(*address)),
            None => Ok(()),
        }
    }
}

/// The client connects to what this returns and looks nothing up again, so a name cannot change after its check.
impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = *self;
        Box::pin(async move {
            let addresses = look_up(name.as_str()).await.map_err(Unresolved)?;
            reach.check(&addresses)?;
            let addresses = addresses.into_iter().map(|address| SocketAddr::new(address, 0));
            Ok::<_, Box<dyn Error + Send + Sync>>(Box::new(addresses) as Addrs)
        })
    }
}

pub async fn look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    if is_localhost(name) {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect())
}

pub fn is_this_machine(origin: &Origin) -> bool {
    match origin.url().host() {
        Some(Host::Domain(name)) => is_localhost(name),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// RFC 6761 reserves these names for loopback, so no name server has a say in them.
fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `answer` is what a name server would say. Nothing is looked up or connected to.
    #[track_caller]
    fn check(origin: &str, answer: &str, allowed: bool) {
        let reach = Reach::implied_by(&origin.parse().expect("an origin"));
        let addresses: Vec<_> = answer.split(' ').map(|text| text.parse().expect("an address")).collect();
        assert_eq!(reach.check(&addresses).is_ok(), allowed, "{origin} at {answer}");
    }

    #[test]
    fn a_name_may_resolve_to_public_addresses() {
        let public = "1.2.3.4 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
            198.20.0.0 223.255.255.255 2600::1 2001:200::1 ::ffff:1.2.3.4 64:ff9b::1.2.3.4 2002:102:304::1";
        check("https://api.example", public, true);
    }

    #[test]
    fn a_name_may_not_resolve_to_any_other() {
        let others = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 169.254.1.1 \
            172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 203.0.113.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:169.254.1.1 64:ff9b::10.0.0.1 \
            64:ff9b:1::1 2001::1 2001:db8::1 2002:c0a8:101::1 3fff::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        for address in others.split(' ') {
            check("https://api.example", address, false);
            check("https://api.example", &format!("1.2.3.4 {address}"), false);
        }
    }

    #[test]
    fn a_grant_that_says_where_it_leads_is_not_refused() {
        check("http://10.0.0.1:8080", "10.0.0.1", true);
        check("http://[::1]", "::1", true);
        check("http://LOCALHOST:8080", "127.0.0.1 ::1", true);
        check("http://app.localhost", "127.0.0.1", false);
        check("http://localhost.example", "127.0.0.1", false);
    }
}
